//! A shard's and a coordinator's steps in a distributed fit. The transport is the caller's.

use numpy::PyArray1;
use pyo3::prelude::*;
use widemargin::distributed::{self as core, KernelShard, LinearShard};
use widemargin::{FitOptions, LinearOptions};

use crate::arrays::{BorrowedMatrix, Given, Vector};
use crate::gateway::{Controls, call_back, run};
use crate::linear::Recipe;
use crate::reports::{self, ReportRow};
use crate::settings::{FittedKernel, MachineSetting, Outcomes};

/// Each row's target, weight, coefficient and product.
#[derive(FromPyObject)]
pub struct Variables<'py>(Given<'py>, Given<'py>, Given<'py>, Given<'py>);

impl Variables<'_> {
    fn shard(&self, machine: &MachineSetting) -> PyResult<KernelShard<'_>> {
        Ok(KernelShard {
            machine: machine.machine()?,
            targets: self.0.as_slice()?,
            weights: self.1.as_slice()?,
            values: self.2.as_slice()?,
            products: self.3.as_slice()?,
        })
    }
}

/// A shard's calls use one thread, since the host runs several shards at once.
fn on_shard<R: Send>(
    py: Python,
    call: impl FnOnce(widemargin::Runtime) -> widemargin::Result<R> + Send,
) -> PyResult<R> {
    run(py, Some(1), call)
}

#[pymodule(submodule)]
pub mod distributed {
    use super::*;

    /// Raises what a local fit on this many rows would raise for these outcomes.
    #[pyfunction]
    fn check_outcomes(py: Python, outcomes: Outcomes, rows: usize) -> PyResult<()> {
        let (to_learn, options) = (outcomes.to_learn()?, outcomes.linear_options()?);
        on_shard(py, |_| core::check_outcomes(to_learn, rows, &options))
    }

    /// Each row's target and weight for one function of a linear classifier, or None if its class has no rows.
    #[pyfunction]
    fn against_rest<'py>(py: Python<'py>, outcomes: Outcomes, function: usize) -> PyResult<Option<[Vector<'py>; 2]>> {
        let (labels, options) = (outcomes.labels()?, outcomes.linear_options()?);
        let problem = on_shard(py, |_| core::against_rest(labels, function, &options))?;
        Ok(problem.map(|arrays| arrays.map(|array| PyArray1::from_vec(py, array))))
    }

    /// The point to subtract from all rows, as columns and values.
    #[pyfunction]
    fn common_shift(py: Python, recipe: Recipe, x: BorrowedMatrix) -> PyResult<Vec<(u32, f64)>> {
        let (x, outcomes) = (x.view()?, Outcomes::default());
        let options = recipe.options(&outcomes)?;
        on_shard(py, |_| core::common_shift(x, &options))
    }

    /// A linear shard's new memory, and its reply to a request.
    #[pyfunction]
    fn linear_reply<'py>(
        py: Python<'py>,
        recipe: Recipe,
        shard: (BorrowedMatrix, Given, Given),
        shift: Vec<(u32, f64)>,
        memory: Given,
        request: Given,
    ) -> PyResult<(Vector<'py>, Vector<'py>)> {
        let (targets, weights, request) = (shard.1.as_slice()?, shard.2.as_slice()?, request.as_slice()?);
        let shard = LinearShard { machine: recipe.linear()?, x: shard.0.view()?, targets, weights, shift: &shift };
        let mut memory = memory.as_slice()?.to_vec();
        let reply = on_shard(py, |runtime| shard.reply(&mut memory, request, &runtime))?;
        Ok((PyArray1::from_vec(py, memory), PyArray1::from_vec(py, reply)))
    }

    /// The weights with the intercept last, and a report. `ask` turns a request into the sum of all replies.
    #[pyfunction]
    fn coordinate_linear<'py>(
        py: Python<'py>,
        recipe: Recipe,
        columns: usize,
        shift: Vec<(u32, f64)>,
        ask: Py<PyAny>,
        controls: &Controls,
    ) -> PyResult<(Vector<'py>, ReportRow)> {
        let ask = |request: &[f64]| {
            call_back(|py| {
                Ok(ask.call1(py, (PyArray1::from_slice(py, request),))?.extract::<Given>(py)?.as_array().to_vec())
            })
        };
        let (machine, outcomes) = (recipe.linear()?, Outcomes::default());
        let options = recipe.options(&outcomes)?;
        let (weights, report) = controls.run(py, |runtime| {
            core::coordinate_linear(machine, columns, &shift, &ask, &LinearOptions { runtime, ..options })
        })?;
        Ok((PyArray1::from_vec(py, weights), reports::row(report)))
    }

    /// `products` plus the changes times their vectors' kernel values.
    #[pyfunction]
    fn add_expansion<'py>(
        py: Python<'py>,
        products: Given,
        x: BorrowedMatrix,
        kernel: FittedKernel,
        vectors: BorrowedMatrix,
        changes: Given,
    ) -> PyResult<Vector<'py>> {
        let (x, kernel, vectors, changes) = (x.view()?, kernel.kernel()?, vectors.view()?, changes.as_slice()?);
        let mut products = products.as_slice()?.to_vec();
        on_shard(py, |runtime| core::add_expansion(&mut products, x, kernel, vectors, changes, &runtime))?;
        Ok(PyArray1::from_vec(py, products))
    }

    /// A kernel shard's standing, in the order of its fields, and its nominees.
    #[pyfunction]
    fn nominate<'py>(
        py: Python<'py>,
        machine: MachineSetting,
        variables: Variables,
        count: usize,
    ) -> PyResult<([f64; 6], Bound<'py, PyArray1<u32>>)> {
        let shard = variables.shard(&machine)?;
        let (core::Standing { lowest_rise, highest_fall, free, objective }, rows) =
            on_shard(py, |_| shard.nominate(count))?;
        Ok(([lowest_rise, highest_fall, free.0 as f64, free.1, objective.0, objective.1], PyArray1::from_vec(py, rows)))
    }

    /// The nominees' best coefficients, under the estimator's settings, and a report.
    #[pyfunction]
    fn improve<'py>(
        machine: MachineSetting,
        estimator: &Bound<'py, PyAny>,
        x: BorrowedMatrix,
        kernel: FittedKernel,
        variables: Variables,
        controls: &Controls,
    ) -> PyResult<(Vector<'py>, ReportRow)> {
        let (py, x, kernel, outcomes) = (estimator.py(), x.view()?, kernel.kernel()?, Outcomes::default());
        let (shard, options) = (variables.shard(&machine)?, outcomes.program_options(estimator)?);
        let (values, report) =
            controls.run(py, |runtime| shard.improve(x, kernel, &FitOptions { runtime, ..options }))?;
        Ok((PyArray1::from_vec(py, values), reports::row(report)))
    }
}
