//! `svm-scale`: maps each feature's range to one interval, and keeps the ranges in a file.

use super::Output;
use super::columns::Columns;
use super::diagnosis::quoted;
use super::header::words;
use super::number::{General, parse_number, put_integer};
use super::parser::MAX_INDEX;
use super::source::Source;
use super::table::Table;
use super::writer::write_lines;
use crate::error::{Result, ensure};
use crate::exec::Runtime;

/// Labels and ranges are written in full, and features with the six digits of `%g`.
const ALL_DIGITS: usize = 17;

/// The lowest and the highest value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval(pub f64, pub f64);

impl Interval {
    const EMPTY: Self = Self(f64::INFINITY, f64::NEG_INFINITY);

    /// The smallest interval that holds the values.
    pub fn around(values: &[f64]) -> Self {
        values.iter().fold(Self::EMPTY, |range, &value| range.including(value))
    }

    #[inline(always)]
    fn including(self, value: f64) -> Self {
        Self(if value < self.0 { value } else { self.0 }, if value > self.1 { value } else { self.1 })
    }

    /// Where a value of this interval lies in another. The ends go exactly to the ends.
    #[inline(always)]
    fn map(self, value: f64, to: Self) -> Result<f64> {
        let mapped = match value {
            _ if value == self.0 => to.0,
            _ if value == self.1 => to.1,
            _ => to.0 + (to.1 - to.0) * (value - self.0) / (self.1 - self.0),
        };
        ensure!(
            mapped.is_finite() && (self.1 - self.0).is_finite(),
            "cannot scale {} from the range {} to {}: the result is not finite",
            General(value),
            General(self.0),
            General(self.1)
        );
        Ok(mapped)
    }

    fn put(self, text: &mut Vec<u8>) {
        for (end, after) in [(self.0, b' '), (self.1, b'\n')] {
            General(end).put_digits(text, ALL_DIGITS);
            text.push(after);
        }
    }
}

/// A linear map for each feature, and perhaps for the labels. Features that it has no range for are dropped.
pub struct Scaling {
    /// The interval that labels go to, and their range.
    pub labels: Option<(Interval, Interval)>,
    limits: Interval,
    columns: Columns,
    ranges: Vec<Interval>,
}

impl Scaling {
    /// Maps each feature of the table that is not constant to `limits`. A feature that a row lacks is zero there.
    pub fn fit(table: &Table, limits: Interval) -> Self {
        let columns = Columns::used_by(table);
        let mut seen = vec![(Interval::EMPTY, 0); columns.indices().len()];
        for (&index, &value) in table.indices.iter().zip(&table.values) {
            if let Some((range, rows)) = columns.column_of(index).map(|column| &mut seen[column as usize]) {
                (*range, *rows) = (range.including(value), *rows + 1);
            }
        }
        let ranges =
            seen.into_iter().map(|(range, rows)| if rows < table.rows() { range.including(0.0) } else { range });
        Self::new(None, limits, columns.indices().iter().copied().zip(ranges))
    }

    fn new(
        labels: Option<(Interval, Interval)>,
        limits: Interval,
        features: impl Iterator<Item = (i32, Interval)>,
    ) -> Self {
        let (indices, ranges): (Vec<i32>, Vec<Interval>) = features.filter(|(_, range)| range.0 != range.1).unzip();
        Self { labels, limits, columns: Columns::new(indices, ranges.len()), ranges }
    }

    /// The indices of the features that are kept, ascending.
    pub fn indices(&self) -> &[i32] {
        self.columns.indices()
    }

    /// The number of features whose zeros do not stay zero.
    pub fn filled_zeros(&self) -> usize {
        self.ranges.iter().filter(|range| !matches!(range.map(0.0, self.limits), Ok(0.0))).count()
    }

    /// Reads a range file.
    pub fn read(mut source: Source) -> Result<Self> {
        let mut section = source.line()?.unwrap_or_default();
        let mut labels = None;
        if section.trim_ascii() == b"y" {
            labels = Some((read_interval(&mut source)?, read_interval(&mut source)?));
            section = source.line()?.unwrap_or_default();
        }
        if section.trim_ascii() != b"x" {
            return Err(source.error(format_args!("not a range file: it has {} where \"x\" is due", quoted(&section))));
        }
        let (limits, mut features) = (read_interval(&mut source)?, Vec::new());
        while let Some([index, low, high]) = read_numbers(&mut source)? {
            let lowest = features.last().map_or(0, |&(last, _)| last + 1);
            if index.fract() != 0.0 || !(f64::from(lowest)..=f64::from(MAX_INDEX)).contains(&index) {
                return Err(source.error_in_line(format_args!("indices must ascend, from 0 to at most {MAX_INDEX}")));
            }
            features.push((index as i32, Interval(low, high)));
        }
        Ok(Self::new(labels, limits, features.into_iter()))
    }

    /// Writes a range file.
    pub fn write(&self, out: Output) -> Result<()> {
        let mut text = Vec::new();
        if let Some((limits, range)) = self.labels {
            text.extend_from_slice(b"y\n");
            limits.put(&mut text);
            range.put(&mut text);
        }
        text.extend_from_slice(b"x\n");
        self.limits.put(&mut text);
        for (&index, range) in self.indices().iter().zip(&self.ranges) {
            put_integer(&mut text, index.into());
            text.push(b' ');
            range.put(&mut text);
        }
        Ok(out.write_all(&text)?)
    }

    /// Appends a feature unless it is scaled to zero.
    #[inline(always)]
    fn put_feature(&self, text: &mut Vec<u8>, column: usize, value: f64) -> Result<()> {
        let scaled = self.ranges[column].map(value, self.limits)?;
        if scaled != 0.0 {
            put_integer(text, self.indices()[column].into());
            text.push(b':');
            General(scaled).put(text);
            text.push(b' ');
        }
        Ok(())
    }

    /// Writes the table's rows, scaled.
    pub fn write_scaled(&self, out: Output, table: &Table, runtime: &Runtime) -> Result<()> {
        // The text of an empty row, from which each run of absent features is copied.
        let (mut zeros, mut starts) = (Vec::new(), vec![0]);
        for column in 0..self.ranges.len() {
            self.put_feature(&mut zeros, column, 0.0)?;
            starts.push(zeros.len());
        }
        let has_queries = table.queries.len() == table.rows();
        let numbers = 1 + table.values.len() / table.rows().max(1) + zeros.len() / 32;
        write_lines(out, (table.rows(), numbers), runtime, &|rows, text| {
            for row in rows {
                let label = table.labels[row];
                General(self.labels.map_or(Ok(label), |(to, range)| range.map(label, to))?)
                    .put_digits(text, ALL_DIGITS);
                if has_queries {
                    text.extend_from_slice(b" qid:");
                    put_integer(text, table.queries[row]);
                }
                text.push(b' ');
                let ((indices, values), mut next) = (table.row(row), 0);
                for (&index, &value) in indices.iter().zip(values) {
                    let Some(column) = self.columns.column_of(index).map(|column| column as usize) else { continue };
                    if next < column {
                        text.extend_from_slice(&zeros[starts[next]..starts[column]]);
                    }
                    self.put_feature(text, column, value)?;
                    next = column + 1;
                }
                text.extend_from_slice(&zeros[starts[next]..]);
                text.push(b'\n');
            }
            Ok(())
        })
    }
}

fn read_numbers<const N: usize>(source: &mut Source) -> Result<Option<[f64; N]>> {
    let Some(line) = source.line()? else { return Ok(None) };
    let numbers: Option<Vec<f64>> = words(&line).take(N + 1).map(parse_number).collect();
    let refuse = || source.error_in_line(format_args!("{} is not {N} finite numbers", quoted(&line)));
    numbers.and_then(|numbers| numbers.try_into().ok()).map(Some).ok_or_else(refuse)
}

fn read_interval(source: &mut Source) -> Result<Interval> {
    let [low, high] = read_numbers(source)?.ok_or_else(|| source.error("the range file is cut short"))?;
    Ok(Interval(low, high))
}
