//! Formats lines in parallel, and writes them in order.

use std::ops::Range;

use super::number::{put_exact, put_integer};
use crate::data::{Matrix, RowReader};
use crate::error::{Result, ensure};
use crate::exec::Runtime;
use crate::format::Output;

/// Numbers that one task formats.
const TASK_NUMBERS: usize = 1 << 13;
/// Formatting a number takes as long as this many multiply-adds.
const NUMBER_WORK: f64 = 500.0;

/// Appends the text of a range of lines.
pub type LineFormat<'a> = &'a (dyn Fn(Range<usize>, &mut Vec<u8>) -> Result<()> + Sync);

/// Writes `count` lines of about `numbers` numbers each.
pub fn write_lines(out: Output, (count, numbers): (usize, usize), runtime: &Runtime, format: LineFormat) -> Result<()> {
    let task_lines = TASK_NUMBERS.div_ceil(numbers.max(1));
    runtime.run(NUMBER_WORK * count as f64 * numbers as f64, |exec| {
        let tasks = (8 * exec.threads()).min(count.div_ceil(task_lines)).max(1);
        let [mut filling, mut full] = [(); 2].map(|()| vec![Vec::new(); tasks]);
        let mut drain =
            |texts: &mut [Vec<u8>]| texts.iter_mut().try_for_each(|text| out.write_all(text.drain(..).as_slice()));
        for first in (0..count).step_by(tasks * task_lines) {
            let starts = (first..count).step_by(task_lines);
            let fill = |(start, text): (usize, &mut Vec<u8>)| format(start..count.min(start + task_lines), text);
            let (filled, written) = exec.join(|| exec.for_each(starts.zip(&mut filling), fill), || drain(&mut full));
            written?;
            filled?;
            std::mem::swap(&mut filling, &mut full);
            exec.advance((tasks * task_lines) as f64 / count as f64);
        }
        Ok(drain(&mut full)?)
    })
}

/// Appends `index:value`.
#[inline]
pub(super) fn put_entry(text: &mut Vec<u8>, index: u32, value: f64) {
    put_integer(text, index.into());
    text.push(b':');
    put_exact(text, value);
}

/// What is written before each row's features.
#[derive(Clone, Copy)]
pub struct Targets<'a> {
    /// One column of labels; or, with `multilabel`, a column for each label that is not zero where a row has it.
    pub labels: Matrix<'a>,
    /// See [`Self::labels`].
    pub multilabel: bool,
    /// A `qid` for each row.
    pub queries: Option<&'a [i64]>,
}

/// Writes samples in svmlight format, with column 0 as `first_index`. Numbers read back exactly.
pub fn write_samples(out: Output, x: Matrix, targets: Targets, first_index: u32, runtime: &Runtime) -> Result<()> {
    let Targets { labels, multilabel, queries } = targets;
    let rows = x.rows();
    ensure!(labels.rows() == rows, "X.shape[0] and y.shape[0] should be the same, got {rows} and {}.", labels.rows());
    ensure!(multilabel || labels.columns() == 1, "expected y of shape (n_samples,), got {} columns", labels.columns());
    ensure!(queries.is_none_or(|queries| queries.len() == rows), "expected query_id of shape ({rows},)");
    let mut reader = RowReader::new(x);
    // Readers that guess the base take a file without index 0 for one-based, and would move every column.
    let hides_its_base = first_index == 0 && (0..rows).all(|row| !matches!(reader.entries(row), [(0, _), ..]));
    write_lines(out, (rows, x.row_size() + 1), runtime, &|rows, text| {
        let (mut features, mut labels) = (RowReader::new(x), RowReader::new(labels));
        for row in rows {
            let line_start = text.len();
            if multilabel {
                put_joined(text, b',', labels.entries(row), |text, label| put_integer(text, label.0.into()));
            } else {
                let label = labels.dense(row)[0];
                ensure!(label.is_finite(), "Input y contains {label} in row {row}.");
                put_exact(text, label);
            }
            if let Some(queries) = queries {
                text.extend_from_slice(b" qid:");
                put_integer(text, queries[row]);
            }
            let entries = features.entries(row);
            if let Some((column, value)) = entries.iter().find(|entry| !entry.1.is_finite()) {
                ensure!(false, "Input X contains {value} in row {row}, column {column}.");
            }
            let would_be_blank = text.len() == line_start && entries.is_empty();
            text.push(b' ');
            if would_be_blank || (row == 0 && hides_its_base) {
                put_entry(text, first_index, 0.0);
                text.extend(entries.first().map(|_| b' '));
            }
            put_joined(text, b' ', entries, |text, (column, value)| put_entry(text, column + first_index, value));
            text.push(b'\n');
        }
        Ok(())
    })
}

fn put_joined<T: Copy>(text: &mut Vec<u8>, separator: u8, items: &[T], put: impl Fn(&mut Vec<u8>, T)) {
    for (at, &item) in items.iter().enumerate() {
        if at > 0 {
            text.push(separator);
        }
        put(text, item);
    }
}
