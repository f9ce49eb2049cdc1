//! Turns lines of `label index:value ...` into rows.
//!
//! Plainly written numbers take a short path. Any other token goes through [`Parser::unusual_token`].

use memchr::{memchr_iter, memchr2};

use super::diagnosis::{quoted, why_misplaced};
use super::number::{digits, parse_number, plain_number};
use super::table::{Table, make_room};
use crate::error::Result;

/// The largest feature index.
pub(super) const MAX_INDEX: u32 = i32::MAX as u32 - 1;
/// What may stand between tokens, besides ASCII white space: list separators, a no-break space, and the byte-order
/// mark of a file that was appended to another.
const SEPARATORS: [&[u8]; 4] = [b",", b";", "\u{a0}".as_bytes(), "\u{feff}".as_bytes()];

/// What stands before a row's features.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Labels {
    /// One label.
    One,
    /// Any number of labels, joined by commas.
    List,
    /// This many of a model's numbers.
    Coefficients(usize),
}

/// How to read the lines of a file. Nothing is guessed from their contents.
#[derive(Clone, Copy, Debug)]
pub struct Dialect {
    /// What stands before the features.
    pub labels: Labels,
    /// The index of column 0. A lower one is an error.
    pub first_index: u32,
}

impl Dialect {
    /// One label, and each index is its own column.
    pub const ZERO_BASED: Self = Self { labels: Labels::One, first_index: 0 };
    /// One label, and index 1 is the first column.
    pub const ONE_BASED: Self = Self { labels: Labels::One, first_index: 1 };
}

/// Why a line cannot be read.
type Fault = String;

/// Whole lines, parsed.
#[derive(Default)]
pub(super) struct Piece {
    pub rows: Table,
    /// The lines that were read, up to any fault.
    pub lines: usize,
    pub fault: Option<Fault>,
}

impl Piece {
    /// Replaces the contents by the rows of `text`, whose last line has a line end.
    pub fn parse(&mut self, text: &[u8], dialect: Dialect) -> Result<()> {
        self.rows.clear();
        let entries = memchr_iter(b':', text).count();
        make_room(&mut self.rows.indices, entries)?;
        make_room(&mut self.rows.values, entries)?;
        let mut parser = Parser { text, dialect, rows: &mut self.rows, line: Line::default() };
        let mut at = 0;
        (self.lines, self.fault) = (0, None);
        while at < text.len() && self.fault.is_none() {
            match parser.line(at) {
                Ok(next) => at = next,
                Err(fault) => self.fault = Some(fault),
            }
            self.lines += 1;
        }
        Ok(())
    }
}

/// Where the current line starts, in the text and in the table.
#[derive(Clone, Copy, Default)]
struct Line {
    text: usize,
    labels: usize,
    queries: usize,
    entries: usize,
}

struct Parser<'a> {
    text: &'a [u8],
    dialect: Dialect,
    rows: &'a mut Table,
    line: Line,
}

impl Parser<'_> {
    /// Reads the line at `at`, and returns where the next one starts.
    fn line(&mut self, mut at: usize) -> std::result::Result<usize, Fault> {
        let (text, rows) = (self.text, &mut *self.rows);
        self.line =
            Line { text: at, labels: rows.labels.len(), queries: rows.queries.len(), entries: rows.values.len() };
        for _ in 0..self.fixed_labels().unwrap_or(0) {
            let Some((label, end)) = plain_number(text, at) else { break };
            self.rows.labels.push(label);
            at = end + usize::from(text[end] == b' ');
        }
        loop {
            at = plain_entries(text, at, self.dialect.first_index, self.rows);
            match text[at] {
                b'\n' | b'\r' => break,
                b' ' | b'\t' => at += 1,
                b'#' => at = self.line_end(at),
                _ => at = self.unusual_token(at)?,
            }
        }
        self.finish_row()?;
        Ok(at + if text[at..].starts_with(b"\r\n") { 2 } else { 1 })
    }

    fn fixed_labels(&self) -> Option<usize> {
        match self.dialect.labels {
            Labels::One => Some(1),
            Labels::List => None,
            Labels::Coefficients(count) => Some(count),
        }
    }

    fn line_end(&self, at: usize) -> usize {
        memchr2(b'\n', b'\r', &self.text[at..]).map_or(self.text.len(), |end| at + end)
    }

    fn has_features(&self) -> bool {
        self.rows.values.len() > self.line.entries || self.rows.queries.len() > self.line.queries
    }

    fn token(&self, at: usize) -> &[u8] {
        let rest = &self.text[at..];
        let end = (0..rest.len()).find(|&end| rest[end] == b'#' || separator(&rest[end..]).is_some());
        &rest[..end.unwrap_or(rest.len())]
    }

    /// Reads a separator, a label, a `qid` or a feature in any spelling, and returns where it ends.
    fn unusual_token(&mut self, at: usize) -> std::result::Result<usize, Fault> {
        if let Some(len) = separator(&self.text[at..]) {
            return Ok(at + len);
        }
        let token = self.token(at);
        let Some(colon) = token.iter().position(|&byte| byte == b':') else { return self.label(at) };
        // LIBSVM lets blanks follow the colon.
        let blanks = self.text[at + colon + 1..].iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
        let (key, value) = (&token[..colon], self.token(at + colon + 1 + blanks));
        let end = at + colon + 1 + blanks + value.len();
        let refuse = |why: &str| self.fault(at, if blanks > 0 { token.len() } else { end - at }, why);
        if key == b"qid" {
            let query = str::from_utf8(value).ok().and_then(|value| value.parse().ok());
            let query = query.filter(|_| self.rows.queries.len() == self.line.queries);
            let query = query.ok_or_else(|| refuse("is not the line's one qid, a whole number"))?;
            self.rows.queries.push(query);
            return Ok(end);
        }
        let first = self.dialect.first_index;
        let index = match parse_number(key).filter(|index| index.fract() == 0.0) {
            None => Err(refuse("has an index that is not a whole number")),
            Some(index) if index > f64::from(MAX_INDEX) => {
                Err(refuse(&format!("has an index above the limit of {MAX_INDEX}")))
            }
            Some(index) if index < f64::from(first) => Err(refuse(&format!("has an index below the first, {first}"))),
            Some(index) => Ok(index as u32 - first),
        }?;
        let value = parse_number(value).ok_or_else(|| refuse("has a value that is not a finite number"))?;
        self.rows.indices.push(index as i32);
        self.rows.values.push(value);
        Ok(end)
    }

    fn label(&mut self, at: usize) -> std::result::Result<usize, Fault> {
        let (token, found) = (self.token(at), self.rows.labels.len() - self.line.labels);
        let follows_comma = || self.text[..at].trim_ascii_end().ends_with(b",");
        let is_due = self.fixed_labels().map_or_else(|| found == 0 || follows_comma(), |count| found < count);
        if !is_due || self.has_features() {
            let why = match (follows_comma() && token[0].is_ascii_digit(), self.has_features()) {
                (true, true) => "follows a comma: write numbers with a decimal point and no thousands separator",
                (true, false) => "follows a comma: write the label with a decimal point, or read several as multilabel",
                _ => "is not an index:value pair",
            };
            return Err(self.fault(at, token.len(), why));
        }
        let end = at + token.len();
        let label = parse_number(token).ok_or_else(|| self.fault(at, end - at, "is not a finite number"))?;
        self.rows.labels.push(label);
        Ok(end)
    }

    #[cold]
    fn fault(&self, at: usize, len: usize, why: &str) -> Fault {
        let fault = format!("{} {why}", quoted(&self.text[at..at + len]));
        if matches!(self.dialect.labels, Labels::Coefficients(_)) {
            return fault;
        }
        why_misplaced(&self.text[self.line.text..self.line_end(at)], &self.text[at..at + len]).unwrap_or(fault)
    }

    fn finish_row(&mut self) -> std::result::Result<(), Fault> {
        let found = self.rows.labels.len() - self.line.labels;
        match self.dialect.labels {
            _ if found == 0 && !self.has_features() => return Ok(()),
            Labels::List => self.rows.label_counts.push(found as u32),
            Labels::One if found == 0 => return Err("the line has no label; if it is unknown, write any number".into()),
            Labels::Coefficients(count) if found < count => {
                return Err(format!("the line has {found} of its {count} coefficients: it is damaged or cut short"));
            }
            _ => {}
        }
        let Table { indices, values, starts, width, .. } = &mut *self.rows;
        let (row_indices, row_values) = (&mut indices[self.line.entries..], &mut values[self.line.entries..]);
        if !row_indices.is_sorted_by(|a, b| a < b) {
            let mut entries: Vec<(i32, f64)> = row_indices.iter().copied().zip(row_values.iter().copied()).collect();
            entries.sort_by_key(|entry| entry.0);
            if let Some([_, (column, value)]) = entries.array_windows().find(|[a, b]| a.0 == b.0) {
                return Err(format!("\"{}:{value}\" repeats an index", *column as u32 + self.dialect.first_index));
            }
            (0..entries.len()).for_each(|at| (row_indices[at], row_values[at]) = entries[at]);
        }
        *width = row_indices.last().map_or(0, |&last| last as usize + 1).max(*width);
        starts.push(values.len() as i64);
        Ok(())
    }
}

/// Reads features for as long as they are plainly written, and returns where that ends.
#[inline(always)]
fn plain_entries(text: &[u8], mut at: usize, first_index: u32, rows: &mut Table) -> usize {
    loop {
        let (index, colon) = digits(text, at);
        if !(1..10).contains(&(colon - at)) || text[colon] != b':' || index < u64::from(first_index) {
            return at;
        }
        let Some((value, end)) = plain_number(text, colon + 1) else { return at };
        rows.indices.push((index as u32 - first_index) as i32);
        rows.values.push(value);
        if text[end] != b' ' {
            return end;
        }
        at = end + 1;
    }
}

/// The length of the separator with which `text` starts.
fn separator(text: &[u8]) -> Option<usize> {
    match text.first()? {
        b' ' | b'\t'..=b'\r' => Some(1),
        b'0'..=b':' => None,
        _ => SEPARATORS.iter().find(|separator| text.starts_with(separator)).map(|separator| separator.len()),
    }
}
