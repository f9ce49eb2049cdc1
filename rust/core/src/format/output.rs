//! Writes a file wholly or not at all.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

use crate::error::{Error, Result, named};

/// Where a file's contents go.
pub type Output<'a> = &'a mut (dyn io::Write + Send);

/// The file to replace, past any symbolic link; `None` for a device, a pipe or a descriptor, which must stay in place.
fn replaceable(path: &Path) -> Option<PathBuf> {
    let is_descriptor = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"].iter().any(|start| path.starts_with(start));
    let is_special = is_descriptor || path.metadata().is_ok_and(|metadata| !metadata.is_file());
    (!is_special).then(|| path.canonicalize().unwrap_or_else(|_| path.to_owned()))
}

/// Starts a file's replacement. A rename would ignore that the file is read-only, so that is checked here.
fn replace(path: PathBuf) -> io::Result<AtomicWriteFile> {
    if path.exists() {
        File::options().write(true).open(&path)?;
    }
    AtomicWriteFile::open(path)
}

/// Fails now if [`write_file`] could not create this file later.
pub fn check_writable(path: &Path) -> Result<()> {
    match replaceable(path) {
        Some(target) => replace(target).and_then(AtomicWriteFile::discard),
        None if path.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
        None => Ok(()),
    }
    .map_err(|error| named(path.display(), error))
}

/// Gives a file the contents that `write` produces. If that fails, an earlier file stays as it was.
pub fn write_file(path: &Path, write: impl FnOnce(Output) -> Result<()>) -> Result<()> {
    let attempt = || match replaceable(path) {
        Some(target) => {
            let mut file = replace(target)?;
            write(&mut file)?;
            Ok(file.commit()?)
        }
        None => write(&mut File::options().append(true).open(path)?),
    };
    attempt().map_err(|error| if let Error::Io(error) = error { named(path.display(), error) } else { error })
}

/// [`write_file`] for these bytes.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    write_file(path, |out| Ok(out.write_all(bytes)?))
}
