//! Reports on standard output, and warnings and the progress bar on standard error.

use std::fmt::Display;
use std::io::{IsTerminal, Write, stderr, stdout};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use widemargin::text::{Output, write_file};
use widemargin::{Result, Runtime};

use crate::arguments::Arguments;
use crate::invalid;

const BAR_WIDTH: usize = 30;
/// The bar and its caption fit in this many columns.
const LINE_WIDTH: usize = 64;
/// A shorter run shows no bar.
const BAR_DELAY: Duration = Duration::from_millis(200);

pub struct Console {
    is_quiet: bool,
    has_bar: bool,
    is_bar_visible: AtomicBool,
    started: Instant,
    threads: isize,
}

impl Console {
    pub fn new(arguments: &Arguments) -> Result<Self> {
        let threads = arguments.count("--threads", widemargin::default_threads() as u32)?;
        if threads == 0 {
            return Err(invalid("--threads must be at least 1"));
        }
        let is_quiet = arguments.has("-q");
        let has_bar = !is_quiet && stderr().is_terminal();
        Ok(Self { is_quiet, has_bar, is_bar_visible: false.into(), started: Instant::now(), threads: threads as isize })
    }

    /// Prints a line even under `-q`.
    pub fn result(&self, line: impl Display) -> Result<()> {
        self.hide_bar();
        Ok(writeln!(stdout(), "{line}")?)
    }

    pub fn report(&self, line: impl Display) -> Result<()> {
        if self.is_quiet { Ok(()) } else { self.result(line) }
    }

    /// Prints a line on standard error.
    pub fn warn(&self, line: impl Display) {
        self.hide_bar();
        let _ = writeln!(stderr(), "{line}");
    }

    /// For a call that reports no progress.
    pub fn runtime(&self) -> Runtime<'static> {
        Runtime { threads: Some(self.threads), ..Runtime::default() }
    }

    /// Runs a call whose progress the bar shows.
    pub fn stage<R>(&self, caption: &str, call: impl FnOnce(Runtime) -> Result<R>) -> Result<R> {
        let monitor = |fraction| {
            self.show_bar(caption, fraction);
            true
        };
        call(Runtime { monitor: Some(&monitor), ..self.runtime() })
    }

    /// Replaces a file, which may be the terminal itself.
    pub fn save(&self, path: &Path, write: impl FnOnce(Output, &Runtime) -> Result<()>) -> Result<()> {
        self.hide_bar();
        write_file(path, |out| write(out, &self.runtime()))
    }

    pub fn show_bar(&self, caption: &str, fraction: f64) {
        let elapsed = self.started.elapsed();
        if self.has_bar && elapsed > BAR_DELAY {
            let bar = "#".repeat((fraction.min(1.0) * BAR_WIDTH as f64) as usize);
            let line = format!("{caption} [{bar:<BAR_WIDTH$}] {:3.0}% {} s", 100.0 * fraction, elapsed.as_secs());
            let _ = stderr().write_all(format!("\r{line:<LINE_WIDTH$}").as_bytes());
            self.is_bar_visible.store(true, Relaxed);
        }
    }

    pub fn hide_bar(&self) {
        if self.is_bar_visible.swap(false, Relaxed) {
            let _ = stderr().write_all(format!("\r{:LINE_WIDTH$}\r", "").as_bytes());
        }
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        self.hide_bar();
    }
}
