//! What the data look like, whichever container they came in.

use super::family::Geometry;
use super::function::Kernel;
use super::grid;
use crate::data::{Matrix, RowReader, densify, median, sample_rows, spread, subtract};
use crate::error::Result;
use crate::exec::Exec;
use crate::simd::{Isa, sum_pairs, vectorized};

/// Sparse rows up to this width keep every column in the dense panels.
const NARROW: usize = 512;
/// In wider rows, a column is cheaper in the panels than in the inverted index above this share of non-zeros.
const COMMON_SHARE: f64 = 0.05;
const MAX_COMMON: usize = 1024;
const TASK_SIZE: usize = 1 << 16;

/// Facts about some rows of a matrix. All but `max_norm` come from a sample, and affect speed alone.
pub(crate) struct Survey {
    pub(super) kernel: Kernel,
    pub(super) columns: usize,
    /// The non-zero coordinates of the point that is subtracted from every row: the median, or the origin.
    ///
    /// Unlike the mean, the median keeps sparse columns sparse and keeps values on their grid.
    pub(super) centre: Vec<(u32, f64)>,
    /// The mean number of non-zeros in a centred row.
    pub(super) nonzeros: f64,
    /// The columns that a sparse encoding keeps in its panels.
    pub(super) common: Vec<u32>,
    /// The step of which all centred values seem to be multiples.
    pub(super) grid_step: Option<f64>,
    /// The median distance between two rows, as the kernel measures it.
    pub(super) usual_distance: f64,
    /// The largest norm of a centred row, as the kernel measures it.
    pub(super) max_norm: f64,
}

impl Survey {
    /// Surveys `rows` of `x`. A radial kernel centres them; any other subtracts `shift`.
    pub fn new(exec: Exec, kernel: Kernel, x: Matrix, rows: &[u32], shift: Option<Vec<(u32, f64)>>) -> Result<Self> {
        let sample = sample_rows(x, rows);
        let centre = if kernel.is_radial() { median(&sample) } else { shift.unwrap_or_default() };
        let mut centred = Vec::new();
        sample.iter().for_each(|row| subtract(row, &centre, |_, value| centred.push(value)));
        let mut distances: Vec<f64> =
            sample.windows(2).map(|pair| distance(kernel.geometry(), &pair[0], &pair[1])).collect();
        distances.sort_by(f64::total_cmp);
        let mut survey = Self {
            kernel,
            columns: x.columns(),
            nonzeros: centred.len() as f64 / sample.len().max(1) as f64,
            common: Vec::new(),
            grid_step: None,
            usual_distance: distances.get(distances.len() / 2).copied().unwrap_or(0.0),
            max_norm: max_norm(exec, kernel.geometry(), x, rows, &centre)?,
            centre,
        };
        survey.grid_step = Some(centred).filter(|_| survey.suits_grid()).and_then(grid::find_step);
        if survey.suits_sparse() {
            survey.common = common_columns(x, rows, &survey.centre);
        }
        Ok(survey)
    }

    /// The point that is subtracted from every row, as its non-zero coordinates.
    pub fn centre(&self) -> &[(u32, f64)] {
        &self.centre
    }

    /// A bound on the size of a kernel value between surveyed rows.
    pub fn magnitude(&self) -> f64 {
        self.kernel.magnitude(self.max_norm)
    }
}

/// The distance between two sparse rows, as the kernel measures it.
pub(super) fn distance(geometry: Geometry, a: &[(u32, f64)], b: &[(u32, f64)]) -> f64 {
    let mut sum = 0.0;
    subtract(a, b, |_, difference| sum += geometry.term(difference));
    sum
}

fn max_norm(exec: Exec, geometry: Geometry, x: Matrix, rows: &[u32], centre: &[(u32, f64)]) -> Result<f64> {
    let dense_centre = if x.is_sparse() { Vec::new() } else { densify(centre, x.columns()) };
    let parts = rows.chunks(TASK_SIZE.div_ceil(x.row_size()));
    let maxima = exec.sized(4 * rows.len() * x.row_size()).map(parts, |rows| {
        let (mut reader, mut largest) = (RowReader::new(x), 0.0);
        vectorized!(Isa::active(), _ => for &row in rows {
            largest = f64::max(largest, if x.is_sparse() {
                distance(geometry, reader.entries(row as usize), centre)
            } else {
                sum_pairs(reader.dense(row as usize), &dense_centre, |value, shift| geometry.term(value - shift))
            });
        });
        Ok(largest)
    })?;
    Ok(maxima.into_iter().fold(0.0, f64::max))
}

fn common_columns(x: Matrix, rows: &[u32], centre: &[(u32, f64)]) -> Vec<u32> {
    if x.columns() <= NARROW {
        return (0..x.columns() as u32).collect();
    }
    let (mut reader, mut seen) = (RowReader::new(x), Vec::new());
    let sample_size = rows.len().min(256);
    for row in spread(rows, sample_size) {
        subtract(reader.entries(row as usize), centre, |column, _| seen.push(column));
    }
    seen.sort_unstable();
    let mut runs: Vec<&[u32]> = seen.chunk_by(|a, b| a == b).collect();
    runs.retain(|run| run.len() as f64 > COMMON_SHARE * sample_size as f64);
    runs.sort_by_key(|run| std::cmp::Reverse(run.len()));
    runs.iter().take(MAX_COMMON).map(|run| run[0]).collect()
}
