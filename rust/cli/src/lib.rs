//! The commands that stand in for those of LIBSVM and LIBLINEAR. The binaries and the Python package both call these.

mod arguments;
mod console;
mod linear_predict;
mod linear_search;
mod linear_train;
mod predict;
mod predictions;
mod scale;
mod scores;
mod train;
mod training;

use std::ffi::OsString;
use std::io::{ErrorKind, Write};
use std::ops::RangeInclusive;

use widemargin::{Error, Result};

use crate::arguments::{Arguments, Flag};
use crate::console::Console;
pub use crate::linear_predict::LINEAR_PREDICT;
pub use crate::linear_train::LINEAR_TRAIN;
pub use crate::predict::PREDICT;
pub use crate::scale::SCALE;
pub use crate::train::TRAIN;

/// Every command.
pub const COMMANDS: [&Command; 5] = [&TRAIN, &PREDICT, &SCALE, &LINEAR_TRAIN, &LINEAR_PREDICT];

/// What a shell reports for a process that wrote to a closed pipe.
const BROKEN_PIPE: u8 = 141;

/// One command.
pub struct Command {
    /// The name under which it is installed.
    pub name: &'static str,
    summary: &'static str,
    /// Its file arguments as the usage line shows them, and their number.
    files: (&'static str, RangeInclusive<usize>),
    flags: &'static [Flag],
    action: fn(&Arguments, &Console) -> Result<()>,
}

impl Command {
    /// Runs with the arguments that follow the command's name, and returns the exit status.
    pub fn run(&self, arguments: Vec<OsString>) -> u8 {
        match self.attempt(arguments) {
            Ok(()) => 0,
            Err(Error::Io(error)) if error.kind() == ErrorKind::BrokenPipe => BROKEN_PIPE,
            Err(error) => {
                let _ = writeln!(std::io::stderr(), "{}: {error}", self.name);
                1
            }
        }
    }

    fn attempt(&self, arguments: Vec<OsString>) -> Result<()> {
        let misuse = |cause| invalid(format!("{cause}\n{}\n{} --help lists the options.", self.usage(), self.name));
        let arguments = Arguments::parse(arguments, self.flags).map_err(misuse)?;
        let console = Console::new(&arguments)?;
        if arguments.has("--help") {
            let options = arguments::help(self.flags);
            return console.result(format_args!("{}\n{}\n\n{options}", self.usage(), self.summary));
        }
        if arguments.has("--version") {
            return console.result(format_args!("{} {}", self.name, env!("CARGO_PKG_VERSION")));
        }
        if !self.files.1.contains(&arguments.files.len()) {
            return Err(misuse(format!("wrong number of file names: {}", arguments.files.len())));
        }
        (self.action)(&arguments, &console)
    }

    fn usage(&self) -> String {
        format!("Usage: {} [options] {}", self.name, self.files.0)
    }
}

fn invalid(message: impl Into<String>) -> Error {
    Error::Invalid(message.into())
}
