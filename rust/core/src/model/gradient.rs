//! The gradient of a kernel model's values with respect to its input.
//!
//! With `v` a support vector, `∇K(x, v)` is a *rate*, which follows from one kernel value, times a direction: `v` for
//! the kernels of products, `v - x` for those of squared distances, and its signs for those of absolute distances.

use super::kernel_model::{Basis, KernelModel, Task};
use super::pairs::pairs;
use crate::data::{Matrix, RowReader, check_values};
use crate::error::{Error, Result, ensure};
use crate::exec::{Exec, Runtime};
use crate::kernel::{BLOCK, CHUNK, Encoding, Geometry, Kernel, Panels, Rows, SECTION, Survey, Sweep};
use crate::linalg::{row_products, zeros};
use crate::simd::{Isa, add_scaled, vectorized};

/// Rates that one task holds at most, and terms that are summed together.
const TASK_RATES: usize = 1 << 20;
const TERMS: usize = 256;

impl KernelModel {
    /// For each row and each of its [`Self::values`], the derivative by every feature.
    ///
    /// The Laplacian kernel has a kink where a feature equals a support vector's; that vector then adds nothing.
    pub fn gradients(&self, x: Matrix, runtime: &Runtime) -> Result<Vec<f64>> {
        let Basis::Vectors(kernel, vectors) = self.basis() else {
            return Err(Error::Invalid("a precomputed or callable kernel has no gradient in the features".to_owned()));
        };
        let (vectors, width) = (vectors.view(), self.input_width());
        x.check_width(width)?;
        let functions: Vec<Vec<(usize, f64)>> = match self.task() {
            Task::Functions => (0..self.intercepts().len()).map(|at| self.function_terms(at).collect()).collect(),
            _ => pairs(self.classes()).map(|pair| self.terms(pair).collect()).collect(),
        };
        let row_size = functions.len() * width;
        let mut out = zeros(x.rows(), row_size)?;
        let work = x.rows() as f64 * (self.coefficients().len() * (vectors.row_size() + 16)) as f64;
        runtime.run(work, |exec| {
            check_values(exec, x)?;
            let rates = Rates::new(exec, *kernel, vectors)?;
            let size = (TASK_RATES / vectors.rows().max(1)).clamp(1, BLOCK);
            exec.for_each((0..).step_by(size).zip(out.chunks_mut(size * row_size)), |(first, out)| {
                let rows: Vec<u32> = (first..first + (out.len() / row_size) as u32).collect();
                let block =
                    Block { geometry: kernel.geometry(), x, rows: &rows, vectors, rates: rates.at(exec, x, &rows)? };
                for (function, terms) in functions.iter().enumerate() {
                    let mut outs: Vec<&mut [f64]> =
                        out.chunks_mut(row_size).map(|row| &mut row[function * width..][..width]).collect();
                    terms.chunks(TERMS).try_for_each(|terms| exec.check().map(|()| block.add(terms, &mut outs)))?;
                }
                if self.task() == Task::Sphere {
                    rows.iter().zip(out.chunks_mut(width)).for_each(|(&row, out)| rates.for_sphere(x, row, out));
                }
                ensure!(out.iter().all(|slope| slope.is_finite()), "the kernel overflows: reduce the scale of X");
                Ok(())
            })
        })?;
        Ok(out)
    }
}

/// Computes rates against all support vectors.
struct Rates {
    kernel: Kernel,
    /// The kernel whose values give the rates.
    derived: Kernel,
    encoding: Encoding<f64>,
    sections: Vec<Panels<f64>>,
    count: usize,
}

impl Rates {
    fn new(exec: Exec, kernel: Kernel, vectors: Matrix) -> Result<Self> {
        let derived = kernel.kind.family().slope_kernel(&kernel);
        let all: Vec<u32> = (0..vectors.rows() as u32).collect();
        let encoding = Survey::new(exec, derived, vectors, &all, None)?.exact(Isa::active());
        let sections = exec.map(all.chunks(SECTION), |section| {
            let lists: Vec<&[u32]> = all[..section.len()].chunks(CHUNK).collect();
            Panels::new(exec, &encoding, &Rows::new(exec, &encoding, vectors, section)?, &lists)
        })?;
        Ok(Self { kernel, derived, encoding, sections, count: all.len() })
    }

    /// Replaces values of the derived kernel by their rates.
    fn convert(&self, values: &mut [f64]) {
        let factor = match self.kernel.geometry() {
            Geometry::Product => 1.0,
            Geometry::SquaredDistance => -2.0,
            Geometry::AbsoluteDistance => -1.0,
        };
        self.kernel.kind.family().slopes(&self.kernel, factor, values);
    }

    /// A row of rates for each of a few rows.
    fn at(&self, exec: Exec, x: Matrix, rows: &[u32]) -> Result<Vec<f64>> {
        let (encoded, list) =
            (Rows::new(exec.sized(0), &self.encoding, x, rows)?, Vec::from_iter(0..rows.len() as u32));
        let (sweep, mut rates) = (Sweep::new(&self.encoding, &encoded, &list), vec![0.0; rows.len() * self.count]);
        for (start, panels) in (0..).step_by(SECTION).zip(&self.sections) {
            sweep.run(panels, &mut |chunk, first, tile| {
                for (rates, values) in rates.chunks_mut(self.count).skip(first).zip(tile.values()) {
                    let rates = rates[start + chunk * CHUNK..].iter_mut();
                    rates.zip(values).for_each(|(rate, &value)| *rate = value);
                }
            });
        }
        self.convert(&mut rates);
        Ok(rates)
    }

    /// Turns the gradient of a sum into that of twice the sum less `K(x, x)`.
    fn for_sphere(&self, x: Matrix, row: u32, out: &mut [f64]) {
        let mut reader = RowReader::new(x);
        if !self.kernel.is_radial() {
            let mut rate = [self.derived.diagonal(reader.squared_norm(row as usize))];
            self.convert(&mut rate);
            reader.add_to(row as usize, -rate[0], out);
        }
        out.iter_mut().for_each(|slope| *slope *= 2.0);
    }
}

/// A few rows, with their rates.
struct Block<'a> {
    geometry: Geometry,
    x: Matrix<'a>,
    rows: &'a [u32],
    vectors: Matrix<'a>,
    rates: Vec<f64>,
}

impl Block<'_> {
    /// Adds the gradient of some terms to each row's.
    fn add(&self, terms: &[(usize, f64)], outs: &mut [&mut [f64]]) {
        let (mut vectors, mut inputs, width) = (RowReader::new(self.vectors), RowReader::new(self.x), self.x.columns());
        let by_row = self.rates.chunks(self.vectors.rows());
        let weights: Vec<f64> = by_row.flat_map(|rates| terms.iter().map(|term| term.1 * rates[term.0])).collect();
        let rows = || self.rows.iter().map(|&row| row as usize).zip(weights.chunks(terms.len()));
        if self.geometry == Geometry::AbsoluteDistance {
            for ((row, weights), out) in rows().zip(outs) {
                let input = inputs.dense(row);
                vectorized!(Isa::active(), _ => for (term, weight) in terms.iter().zip(weights) {
                    for ((out, v), x) in out.iter_mut().zip(vectors.dense(term.0)).zip(input) {
                        *out += weight * (f64::from(v > x) - f64::from(v < x));
                    }
                });
            }
            return;
        }
        if self.vectors.is_sparse() {
            for (at, term) in terms.iter().enumerate() {
                let entries = vectors.entries(term.0);
                for ((_, weights), out) in rows().zip(&mut *outs) {
                    entries.iter().for_each(|&(column, value)| out[column as usize] += weights[at] * value);
                }
            }
        } else {
            let (mut columns, mut sums) = (vec![0.0; width * terms.len()], vec![0.0; outs.len() * width]);
            for (at, term) in terms.iter().enumerate() {
                columns[at..].iter_mut().step_by(terms.len()).zip(vectors.dense(term.0)).for_each(|(out, v)| *out = *v);
            }
            row_products(&weights, &columns, terms.len(), &mut sums);
            outs.iter_mut().zip(sums.chunks(width)).for_each(|(out, sums)| add_scaled(out, 1.0, sums));
        }
        if self.geometry == Geometry::SquaredDistance {
            rows().zip(outs).for_each(|((row, weights), out)| inputs.add_to(row, -weights.iter().sum::<f64>(), out));
        }
    }
}
