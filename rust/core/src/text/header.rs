//! The lines of `key value ...` with which a model file starts, and the rows that follow them.

use std::collections::BTreeMap;
use std::fmt::Display;

use super::diagnosis::{foreign_format, quoted};
use super::number::{parse_number, put_exact};
use super::parser::{Dialect, Labels};
use super::reader::Reader;
use super::source::{Source, line_error};
use super::table::Table;
use crate::error::{Error, Result};
use crate::exec::Runtime;

/// The words of one library's header.
pub(super) struct Vocabulary {
    pub library: &'static str,
    pub keys: &'static [&'static str],
    /// The word that ends the header.
    pub end: &'static str,
}

pub(super) struct Header<'a> {
    source: Source<'a>,
    /// Each key's line number, and the rest of its line.
    fields: BTreeMap<&'static str, (usize, Vec<u8>)>,
}

pub(super) fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

impl<'a> Header<'a> {
    pub fn read(mut source: Source<'a>, vocabulary: &Vocabulary) -> Result<Self> {
        let mut fields = BTreeMap::new();
        while let Some(line) = source.line()? {
            let line = line.trim_ascii();
            let word = words(line).next().unwrap_or_default();
            if word == vocabulary.end.as_bytes() {
                return Ok(Self { source, fields });
            }
            let Some(key) = vocabulary.keys.iter().find(|key| key.as_bytes() == word) else {
                let why = match word {
                    b"svm_type" => "it is LIBSVM's",
                    b"solver_type" => "it is LIBLINEAR's",
                    _ => {
                        &foreign_format(line).map_or_else(|| format!("{} is no header word", quoted(word)), Into::into)
                    }
                };
                return Err(source.error_in_line(format_args!("not a model of {}: {why}", vocabulary.library)));
            };
            if fields.insert(*key, (source.lines, line[word.len()..].to_vec())).is_some() {
                return Err(source.error_in_line(format_args!("{key} is given twice")));
            }
        }
        Err(source.error("the model is empty or cut short"))
    }

    pub fn has(&self, key: &str) -> bool {
        self.fields.contains_key(key)
    }

    /// An error about a key's line.
    pub fn error(&self, key: &str, message: impl Display) -> Error {
        match self.fields.get(key) {
            Some((line, _)) => line_error(self.source.name(), *line, format_args!("{key} {message}")),
            None => self.source.error(format_args!("the model has no {key}")),
        }
    }

    fn list<T>(&self, key: &str, count: usize, kind: &str, read: impl Fn(&[u8]) -> Option<T>) -> Result<Vec<T>> {
        let text = &self.fields.get(key).ok_or_else(|| self.error(key, ""))?.1;
        let found = words(text).count();
        if found != count {
            return Err(self.error(key, format_args!("has {found} values, but needs {count}")));
        }
        let refuse = |word| self.error(key, format_args!("cannot be {}, which is not {kind}", quoted(word)));
        words(text).map(|word| read(word).ok_or_else(|| refuse(word))).collect()
    }

    pub fn numbers(&self, key: &str, count: usize) -> Result<Vec<f64>> {
        self.list(key, count, "a finite number", parse_number)
    }

    pub fn number(&self, key: &str) -> Result<f64> {
        Ok(self.numbers(key, 1)?[0])
    }

    pub fn counts(&self, key: &str, count: usize) -> Result<Vec<usize>> {
        self.list(key, count, "a count", |word| integer(word)?.try_into().ok())
    }

    pub fn count(&self, key: &str) -> Result<usize> {
        Ok(self.counts(key, 1)?[0])
    }

    /// The item whose name the key gives.
    pub fn choice<T: Copy>(&self, key: &str, named: &[(&str, T)]) -> Result<T> {
        let find = |word: &[u8]| named.iter().find(|item| item.0.as_bytes() == word).map(|item| item.1);
        Ok(self.list(key, 1, "a known type", find)?[0])
    }

    /// The class labels: at least one, and each once.
    pub fn labels(&self) -> Result<Vec<i32>> {
        let labels = self.list("label", self.count("nr_class")?, "an integer", integer)?;
        let mut sorted = labels.clone();
        sorted.sort_unstable();
        if labels.is_empty() || !sorted.is_sorted_by(|a, b| a < b) {
            return Err(self.error("label", "must name each class once"));
        }
        Ok(labels)
    }

    /// The rest of the file: `rows` lines that each start with this many coefficients.
    pub fn body(self, rows: usize, coefficients: usize, runtime: &Runtime) -> Result<Table> {
        let dialect = Dialect { labels: Labels::Coefficients(coefficients), first_index: 0 };
        let mut reader = Reader::new(self.source, dialect);
        let table = reader.read_all(runtime)?;
        let (source, found) = (reader.source(), table.rows());
        if found != rows {
            let cause = if found < rows { "cut short" } else { "damaged" };
            return Err(source.error(format_args!("the model is {cause}: it has {found} rows, but states {rows}")));
        }
        if source.ends_mid_line() {
            return Err(source.error("the model may be cut short: its last line has no line end"));
        }
        Ok(table)
    }
}

fn integer(word: &[u8]) -> Option<i32> {
    parse_number(word).filter(|&value| f64::from(value as i32) == value).map(|value| value as i32)
}

/// The name that a table gives an item.
pub(super) fn name_of<T: PartialEq>(named: &[(&'static str, T)], item: T) -> Option<&'static str> {
    named.iter().find(|entry| entry.1 == item).map(|entry| entry.0)
}

/// Appends one line of a header.
pub(super) fn put_field(text: &mut Vec<u8>, key: &str, values: impl IntoIterator<Item = impl Into<f64>>) {
    text.extend_from_slice(key.as_bytes());
    for value in values {
        text.push(b' ');
        put_exact(text, value.into());
    }
    text.push(b'\n');
}
