//! Command lines as LIBSVM reads them: a value is always the next word, even `-1`, and `-w` has its label glued on.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use widemargin::Result;
use widemargin::text::Source;

use crate::invalid;

/// A flag followed by a name for each of its values, and its help.
pub type Flag = (&'static str, &'static str);

pub const QUIET: Flag = ("-q", "print no progress and no report");
/// The flag that stands for `-w1`, `-w-1` and so on.
pub const WEIGHT: Flag = ("-wi weight", "multiply C by this weight for the class with label i, as in -w-1 5");
const COMMON: [Flag; 3] = [
    ("--threads n", "use this many threads (default: every core); the result stays the same"),
    ("--help", "print this text"),
    ("--version", "print the version"),
];

/// The table of flags.
pub fn help(flags: &[Flag]) -> String {
    let line = |(flag, help): &Flag| format!("  {flag:<16}{}\n", help.replace('\n', "\n                    "));
    flags.iter().chain(&COMMON).map(line).collect::<String>() + "\nAn input may be gzipped, or be - for standard input."
}

pub struct Arguments {
    /// Each flag as it was typed, with its values.
    flags: Vec<(String, Vec<OsString>)>,
    pub files: Vec<PathBuf>,
}

impl Arguments {
    pub fn parse(words: Vec<OsString>, known: &[Flag]) -> std::result::Result<Self, String> {
        let (mut words, mut flags, mut files) = (words.into_iter(), Vec::new(), Vec::new());
        while let Some(word) = words.next() {
            let text = word.to_string_lossy().into_owned();
            if text == "--" {
                files.extend(words.by_ref().map(PathBuf::from));
            } else if text == "-" || !text.starts_with('-') {
                files.push(word.into());
            } else if let Some(count) = text.strip_prefix("--threads=") {
                flags.push(("--threads".to_owned(), vec![count.into()]));
            } else {
                let name = if text.starts_with("-w") { "-wi" } else { &text };
                let flag = known.iter().chain(&COMMON).find(|flag| flag.0.split(' ').next() == Some(name));
                let spelling = flag.ok_or_else(|| format!("unknown option {text}"))?.0;
                let count = spelling.matches(' ').count();
                let values: Vec<OsString> = words.by_ref().take(count).collect();
                if values.len() < count {
                    return Err(format!("a value is missing from {spelling}"));
                }
                flags.push((text, values));
            }
        }
        Ok(Self { flags, files })
    }

    /// The values that were given last.
    fn values(&self, flag: &str) -> Option<&[OsString]> {
        self.flags.iter().rfind(|given| given.0 == flag).map(|given| &given.1[..])
    }

    pub fn has(&self, flag: &str) -> bool {
        self.values(flag).is_some()
    }

    pub fn path(&self, flag: &str) -> Option<&Path> {
        self.values(flag).map(|values| Path::new(&values[0]))
    }

    /// A flag's values; none if it was not given.
    pub fn numbers(&self, flag: &str) -> Result<Vec<f64>> {
        self.values(flag).unwrap_or_default().iter().map(|value| number(flag, &value.to_string_lossy())).collect()
    }

    pub fn number(&self, flag: &str, default: f64) -> Result<f64> {
        Ok(self.numbers(flag)?.first().copied().unwrap_or(default))
    }

    pub fn count(&self, flag: &str, default: u32) -> Result<u32> {
        let value = self.number(flag, default.into())?;
        let count = Some(value as u32).filter(|&count| f64::from(count) == value);
        count.ok_or_else(|| invalid(format!("{flag} needs a whole number that is not negative, but got {value}")))
    }

    /// A flag whose value is 0 or 1.
    pub fn switch(&self, flag: &str, default: bool) -> Result<bool> {
        let value = self.number(flag, default.into())?;
        let is_valid = value == 0.0 || value == 1.0;
        is_valid.then_some(value == 1.0).ok_or_else(|| invalid(format!("{flag} must be 0 or 1, but got {value}")))
    }

    /// Each `-w` flag's label and weight.
    pub fn weights(&self) -> Result<Vec<(f64, f64)>> {
        let read = |(flag, values): &(String, Vec<OsString>)| {
            let label = flag[2..].parse().map_err(|_| invalid(format!("{flag} needs a class label, as in -w1 5")))?;
            Ok((label, number(flag, &values[0].to_string_lossy())?))
        };
        self.flags.iter().filter(|flag| flag.0.starts_with("-w")).map(read).collect()
    }
}

fn number(flag: &str, text: &str) -> Result<f64> {
    let value = text.trim().parse().ok().filter(|value: &f64| !value.is_nan());
    value.ok_or_else(|| invalid(format!("{flag} needs a number, but got {text:?}")))
}

/// Opens an input that an argument names.
pub fn open(path: &Path) -> Result<Source<'static>> {
    if path == "-" { Source::new("standard input", std::io::stdin()) } else { Source::open(path) }
}
