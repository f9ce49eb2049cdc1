//! A file or a stream as whole lines of UTF-8, whatever its compression, byte-order mark and line ends.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use memchr::{memchr2, memrchr2};

use super::diagnosis::foreign_format;
use super::table::make_room;
use crate::error::{Error, Result, named};

/// The length of the longest line that is read.
const MAX_LINE_BYTES: usize = 256 << 20;
/// A chunk and what is parsed from it stay in the second-level cache.
pub(super) const CHUNK_BYTES: usize = if cfg!(test) { 64 } else { 64 << 10 };
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// Text that is read once, from start to end.
pub struct Source<'a> {
    name: String,
    stream: Box<dyn Read + Send + 'a>,
    /// Bytes that were read; those from `cursor` on have not been handed out.
    held: Vec<u8>,
    cursor: usize,
    /// The lines that have been dealt with.
    pub(super) lines: usize,
    ends_mid_line: bool,
    is_compressed: bool,
    /// A handle that shares the stream's position, and the size, if this is a regular file.
    file: Option<(File, u64)>,
}

impl<'a> Source<'a> {
    /// Opens a file, a pipe or a device.
    pub fn open(path: &Path) -> Result<Self> {
        let open = || {
            let file = File::open(path)?;
            let metadata = file.metadata()?;
            Ok((if metadata.is_file() { Some((file.try_clone()?, metadata.len())) } else { None }, file))
        };
        let (file, stream) = open().map_err(|error| named(path.display(), error))?;
        Ok(Self { file, ..Self::new(path.display(), stream)? })
    }

    /// Reads a stream. Messages call it `name`.
    pub fn new(name: impl Display, mut stream: impl Read + Send + 'a) -> Result<Self> {
        let mut start = Vec::new();
        stream.by_ref().take(2).read_to_end(&mut start).map_err(|error| named(&name, error))?;
        let is_compressed = start == GZIP_MAGIC;
        let bytes = io::Cursor::new(start).chain(stream);
        let bytes: Box<dyn Read + Send> =
            if is_compressed { Box::new(MultiGzDecoder::new(bytes)) } else { Box::new(bytes) };
        let stream = Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes));
        let (name, held) = (name.to_string(), Vec::new());
        Ok(Self { name, stream, held, cursor: 0, lines: 0, ends_mid_line: false, is_compressed, file: None })
    }

    /// What messages call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The share that has been read, if the size is known.
    pub fn share_read(&self) -> Option<f64> {
        let (file, size) = self.file.as_ref()?;
        Some((&*file).stream_position().ok()? as f64 / (*size).max(1) as f64)
    }

    /// The bytes of text in all, if that is known.
    pub(super) fn size(&self) -> Option<usize> {
        self.file.as_ref().filter(|_| !self.is_compressed).and_then(|file| file.1.try_into().ok())
    }

    /// Whether the last line lacked its line end.
    pub(super) fn ends_mid_line(&self) -> bool {
        self.ends_mid_line
    }

    /// An error about the whole file.
    pub(super) fn error(&self, message: impl Display) -> Error {
        Error::Format(format!("{}: {message}", self.name))
    }

    /// An error about the line that [`Self::line`] returned last.
    pub(super) fn error_in_line(&self, message: impl Display) -> Error {
        line_error(&self.name, self.lines, message)
    }

    /// Replaces `chunk` by the next lines, each with its line end. It is empty at the end of the text.
    pub(super) fn next_chunk(&mut self, chunk: &mut Vec<u8>) -> Result<()> {
        chunk.clear();
        chunk.extend_from_slice(&self.held[std::mem::take(&mut self.cursor)..]);
        self.held.clear();
        let mut searched = 0;
        loop {
            make_room(chunk, CHUNK_BYTES + 1)?;
            let read = self.stream.by_ref().take(CHUNK_BYTES as u64).read_to_end(chunk);
            if read.map_err(|error| self.read_error(error))? < CHUNK_BYTES {
                // A terminal would wait for more after its end.
                self.stream = Box::new(io::empty());
                if chunk.last().is_some_and(|last| !matches!(last, b'\n' | b'\r')) {
                    self.ends_mid_line = true;
                    chunk.push(b'\n');
                }
                return Ok(());
            }
            // A final carriage return may be the first half of a line end.
            let settled = chunk.len() - usize::from(chunk.ends_with(b"\r"));
            if let Some(end) = memrchr2(b'\n', b'\r', &chunk[searched..settled]) {
                self.held.extend(chunk.drain(searched + end + 1..));
                return Ok(());
            }
            if settled > MAX_LINE_BYTES {
                let too_long = format!("a line is longer than the limit of {} MiB", MAX_LINE_BYTES >> 20);
                return Err(self.error(foreign_format(chunk).unwrap_or(&too_long)));
            }
            searched = settled;
        }
    }

    fn read_error(&self, error: io::Error) -> Error {
        if self.is_compressed && error.raw_os_error().is_none() {
            return self.error(format_args!("this gzip file is damaged or cut short: {error}"));
        }
        named(&self.name, error)
    }

    /// The next line that is not blank, without its line end.
    pub(super) fn line(&mut self) -> Result<Option<Vec<u8>>> {
        loop {
            let rest = &self.held[self.cursor..];
            let Some(end) = memchr2(b'\n', b'\r', rest).filter(|&end| &rest[end..] != b"\r") else {
                let mut chunk = Vec::new();
                self.next_chunk(&mut chunk)?;
                if chunk.is_empty() {
                    return Ok(None);
                }
                // The chunk's last line end is whole, so it may be spelled in the way that the search above accepts.
                if self.held.is_empty() && chunk.ends_with(b"\r") {
                    chunk.push(b'\n');
                }
                self.held.splice(..0, chunk);
                continue;
            };
            self.cursor += end + if rest[end..].starts_with(b"\r\n") { 2 } else { 1 };
            self.lines += 1;
            if !rest[..end].trim_ascii().is_empty() {
                return Ok(Some(rest[..end].to_vec()));
            }
        }
    }
}

pub(super) fn line_error(name: &str, line: usize, message: impl Display) -> Error {
    Error::Format(format!("{name}, line {line}: {message}"))
}
