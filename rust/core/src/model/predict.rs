//! Prediction with a kernel model.
//!
//! Values are computed in double precision. Labels need only signs, so they come from a single-precision pass with a
//! bound on its error, and only the rows that it leaves in doubt are done again. They always agree with the values.

use std::sync::OnceLock;

use super::dag::Dag;
use super::decision::Decision;
use super::evaluator::{Evaluator, Sums};
use super::hyperplanes::Hyperplanes;
use super::kernel_model::{Basis, KernelModel, Task};
use super::pairs::first_highest;
use super::values::Values;
use crate::data::{Matrix, RowReader, check_values};
use crate::error::{Error, Result, ensure};
use crate::exec::{Exec, Runtime};
use crate::kernel::{BLOCK, Kernel, KernelKind, Survey, order_by_neighbourhood};
use crate::linalg::zeros;
use crate::simd::{Isa, dot};

/// Sums that one task holds at most, unless a single row needs more.
const TASK_SUMS: usize = 1 << 18;
/// A linear kernel goes through its weight vectors unless they would be larger than this and than the model.
const SMALL_WEIGHTS: usize = 1 << 24;

/// One way to compute a model's sums.
#[derive(Clone, Copy)]
enum Route<'a> {
    Quick(&'a Evaluator<f32>),
    Exact(&'a Evaluator<f64>),
    Weights(&'a [f64]),
    Lookup,
}

/// Builds outside the cell's lock, which a fork or a stolen task could otherwise find held.
fn get_or_build<T>(cell: &OnceLock<T>, build: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(built) => Ok(built),
        None => build().map(|built| cell.get_or_init(|| built)),
    }
}

impl KernelModel {
    /// Each row's values, one for each intercept; [`Task`] says what they mean.
    ///
    /// A sphere whose kernel is not built in needs [`Self::sphere_values`].
    pub fn values(&self, x: Matrix, runtime: &Runtime) -> Result<Vec<f64>> {
        if self.task() == Task::Sphere {
            return self.sphere_values(x, None, runtime);
        }
        self.run_exactly(x, runtime, self.intercepts().len(), |_, values, out| values.all(out))
    }

    /// A sphere's values, given each row's `K(x, x)` unless the kernel is built in.
    pub fn sphere_values(&self, x: Matrix, diagonal: Option<&[f64]>, runtime: &Runtime) -> Result<Vec<f64>> {
        let own = self.own_values(x, diagonal)?;
        self.run_exactly(x, runtime, 1, |row, values, out| out[0] = 2.0 * values.of(0, 1).0 - own(row))
    }

    /// Gives a row's `K(x, x)`, from `diagonal` unless the kernel is built in.
    pub(super) fn own_values<'a>(
        &self,
        x: Matrix<'a>,
        diagonal: Option<&'a [f64]>,
    ) -> Result<impl Fn(usize) -> f64 + use<'a>> {
        let kernel = self.vectors().map(|(kernel, _)| kernel);
        let given = diagonal.unwrap_or_default();
        ensure!(
            kernel.is_some() || given.len() == x.rows(),
            "K(x, x) is needed for all {} rows, but {} values were given",
            x.rows(),
            given.len()
        );
        ensure!(given.iter().all(|value| value.is_finite()), "K(x, x) must be finite");
        Ok(move |row| match kernel {
            Some(kernel) if kernel.is_radial() => 1.0,
            Some(kernel) => kernel.diagonal(RowReader::new(x).squared_norm(row)),
            None => given[row],
        })
    }

    /// Each row's probability of each class. The model must be calibrated.
    pub fn probabilities(&self, x: Matrix, runtime: &Runtime) -> Result<Vec<f64>> {
        let Some(calibration) = self.calibration() else {
            return Err(Error::Invalid("this model was fitted without probabilities".to_owned()));
        };
        self.run_exactly(x, runtime, self.classes(), |_, values, out| values.probabilities(calibration, out))
    }

    /// Whether classes are ranked by probability. With two, or with a code, that is the order of their scores.
    fn ranks_by_probability(&self) -> bool {
        self.classes() > 2
            && matches!(self.decision(), Decision::Usual | Decision::Dag(_))
            && self.calibration().is_some_and(|calibration| calibration.decides)
    }

    /// Each row's score for each class: its pairwise wins or its rounds in a DAG, with ties broken by the sum of its
    /// values; its function; or minus its distance from its code word. Calibrated pairs and functions give
    /// log-probabilities, if those decide.
    pub fn class_scores(&self, x: Matrix, runtime: &Runtime) -> Result<Vec<f64>> {
        if self.ranks_by_probability() {
            return Ok(self.probabilities(x, runtime)?.into_iter().map(f64::ln).collect());
        }
        self.run_exactly(x, runtime, self.classes(), |_, values, out| values.class_scores(out))
    }

    /// Each row's class, by its [`Decision`] unless probabilities decide. For a one-class model, 0 is inside and 1 outside.
    pub fn classify(&self, x: Matrix, runtime: &Runtime) -> Result<Vec<u32>> {
        if self.ranks_by_probability() {
            return Ok(self.class_scores(x, runtime)?.chunks(self.classes()).map(first_highest).collect());
        }
        const IN_DOUBT: u32 = u32::MAX;
        ensure!(
            !matches!(self.task(), Task::Regression | Task::Sphere) && *self.decision() != Decision::Separate,
            "this model has no classes to predict"
        );
        let decide = |_, values: &Values, out: &mut [u32]| {
            out[0] = values.class().map_or(IN_DOUBT, |class| class as u32);
        };
        self.run(x, runtime, |exec| {
            let mut classes = vec![IN_DOUBT; x.rows()];
            if let Some(route) = self.quick_route(exec)? {
                match self.lazy_graph(exec, route)? {
                    Some((dag, order)) => dag.classify(exec, self, order, x, &mut classes)?,
                    None => self.evaluate(exec, route, x, (0..x.rows() as u32).collect(), &mut classes, decide)?,
                }
            }
            let doubtful: Vec<u32> =
                (0..).zip(&classes).filter(|(_, class)| **class == IN_DOUBT).map(|(row, _)| row).collect();
            if !doubtful.is_empty() {
                self.evaluate(exec, self.exact_route(exec)?, x, doubtful, &mut classes, decide)?;
            }
            Ok(classes)
        })
    }

    fn run<R: Send>(&self, x: Matrix, runtime: &Runtime, job: impl FnOnce(Exec) -> Result<R> + Send) -> Result<R> {
        x.check_width(self.input_width())?;
        ensure!(self.vectors().is_some() || !x.is_sparse(), "Sparse precomputed kernels are not supported.");
        let per_row = match self.vectors() {
            Some(_) if self.uses_weights() => 8 * x.row_size() * self.intercepts().len(),
            Some((_, vectors)) => vectors.rows() * (vectors.row_size() + self.columns() + 17),
            None => 8 * (x.columns() + self.coefficients().len()),
        };
        runtime.run(x.rows() as f64 * per_row as f64, |exec| check_values(exec, x).and_then(|()| job(exec)))
    }

    pub(super) fn run_exactly(
        &self,
        x: Matrix,
        runtime: &Runtime,
        width: usize,
        read: impl Fn(usize, &Values, &mut [f64]) + Sync,
    ) -> Result<Vec<f64>> {
        self.run(x, runtime, |exec| {
            let mut out = zeros(x.rows(), width)?;
            self.evaluate(exec, self.exact_route(exec)?, x, (0..x.rows() as u32).collect(), &mut out, &read)?;
            Ok(out)
        })
    }

    fn vectors(&self) -> Option<(Kernel, Matrix<'_>)> {
        if let Basis::Vectors(kernel, vectors) = self.basis() { Some((*kernel, vectors.view())) } else { None }
    }

    fn uses_weights(&self) -> bool {
        self.vectors().is_some_and(|(kernel, vectors)| {
            let size = vectors.columns().saturating_mul(self.intercepts().len());
            kernel.kind == KernelKind::Linear && size <= SMALL_WEIGHTS.max(2 * vectors.rows() * vectors.row_size())
        })
    }

    fn survey(exec: Exec, kernel: Kernel, vectors: Matrix) -> Result<Survey> {
        Survey::new(exec, kernel, vectors, &(0..vectors.rows() as u32).collect::<Vec<_>>(), None)
    }

    fn quick_route(&self, exec: Exec) -> Result<Option<Route<'_>>> {
        let Some((kernel, vectors)) = self.vectors().filter(|_| !self.uses_weights()) else { return Ok(None) };
        let evaluator = get_or_build(&self.quick, || {
            let survey = Self::survey(exec, kernel, vectors)?;
            let mut attempts =
                survey.quick(Isa::active()).map(|encoding| Evaluator::of_model(exec, self, vectors, encoding));
            attempts.find_map(Result::transpose).transpose()
        })?;
        Ok(evaluator.as_ref().map(Route::Quick))
    }

    /// The graph and its order of classes, where following it saves time on this route.
    fn lazy_graph(&self, exec: Exec, route: Route) -> Result<Option<(&Dag, &[u32])>> {
        let (Decision::Dag(order), Route::Quick(whole), Some((_, vectors))) = (self.decision(), route, self.vectors())
        else {
            return Ok(None);
        };
        let dag = get_or_build(&self.dag, || Dag::new(exec, self, order, vectors, whole))?;
        Ok(dag.as_ref().map(|dag| (dag, &order[..])))
    }

    fn exact_route(&self, exec: Exec) -> Result<Route<'_>> {
        let Some((kernel, vectors)) = self.vectors() else { return Ok(Route::Lookup) };
        if self.uses_weights() {
            let build = || Ok(self.weight_vectors()?.unwrap_or_default());
            return get_or_build(&self.weights, build).map(|weights| Route::Weights(weights));
        }
        let evaluator = get_or_build(&self.exact, || {
            let encoding = Self::survey(exec, kernel, vectors)?.exact(Isa::active());
            Ok(Evaluator::of_model(exec, self, vectors, encoding)?.expect("double precision holds any finite row"))
        });
        evaluator.map(Route::Exact)
    }

    /// Calls `read(row, its values, its part of out)` for each of the listed rows, which are ascending.
    fn evaluate<O: Send>(
        &self,
        exec: Exec,
        route: Route,
        x: Matrix,
        mut rows: Vec<u32>,
        out: &mut [O],
        read: impl Fn(usize, &Values, &mut [O]) + Sync,
    ) -> Result<()> {
        let is_local = match route {
            Route::Quick(evaluator) => evaluator.encoding().is_local(),
            Route::Exact(evaluator) => evaluator.encoding().is_local(),
            _ => false,
        };
        if is_local && rows.len() > BLOCK {
            order_by_neighbourhood(exec, x, &mut rows)?;
        }
        let mut slots: Vec<&mut [O]> = out.chunks_mut((out.len() / x.rows().max(1)).max(1)).collect();
        let mut outputs: Vec<&mut [O]> = rows.iter().map(|&row| std::mem::take(&mut slots[row as usize])).collect();
        let size = (TASK_SUMS / (self.groups().len() * (self.columns() + 1)))
            .clamp(1, BLOCK)
            .min(rows.len().div_ceil(8).next_multiple_of(12).max(12));
        let hyperplanes = Hyperplanes::new(if let Route::Weights(weights) = route { weights } else { &[] }, x);
        exec.for_each(rows.chunks(size).zip(outputs.chunks_mut(size)), |(block, outputs)| {
            let sums = match route {
                Route::Quick(evaluator) => evaluator.sums(exec, x, block)?,
                Route::Exact(evaluator) => evaluator.sums(exec, x, block)?,
                Route::Weights(_) => Sums { values: hyperplanes.products(block), row_size: self.intercepts().len() },
                Route::Lookup => self.look_up(x, block),
            };
            for ((&row, sums), out) in block.iter().zip(sums.values.chunks(sums.row_size)).zip(outputs) {
                let exact = !matches!(route, Route::Quick(_));
                ensure!(
                    !exact || sums.iter().all(|sum| sum.is_finite()),
                    "the kernel overflows on row {row} of X: reduce its scale"
                );
                read(row as usize, &Values { model: self, sums, by_value: matches!(route, Route::Weights(_)) }, out);
            }
            Ok(())
        })
    }

    /// The sums for rows that hold kernel values.
    fn look_up(&self, x: Matrix, block: &[u32]) -> Sums {
        let (groups, reader, count) = (self.groups(), RowReader::new(x), self.support().len());
        let own_order: Vec<u32> = (0..count as u32).collect();
        let columns = if matches!(self.basis(), Basis::Supplied) { &own_order } else { self.support() };
        let (mut kernel, mut values) = (vec![0.0; count], Vec::new());
        for &row in block {
            reader.pick(row as usize, columns, &mut kernel, |out, value| *out = value);
            for group in &groups {
                values.extend(
                    (0..self.columns()).map(|column| dot(&kernel[group.clone()], &self.column(column)[group.clone()])),
                );
                values.push(0.0);
            }
        }
        Sums { values, row_size: groups.len() * (self.columns() + 1) }
    }
}
