//! Cross-validation of many candidates, and what it says of one model's errors.

use numpy::PyArray1;
use pyo3::prelude::*;
use widemargin::selection::{self as core, Answer, Candidate, Cells, Fold, Plan};
use widemargin::{DensityMarks, FitOptions, LinearOptions};

use crate::arrays::{BorrowedMatrix, Given, Vector, optional};
use crate::gateway::{Controls, to_python};
use crate::kernel_model::KernelModel;
use crate::linear::{Recipe, WarmStart};
use crate::reports::{self, ReportRow};
use crate::settings::{KernelInput, KernelSettings, MachineSetting, Outcomes, choose};

/// The training rows, the held-out rows, and any class weights of the fold's own.
#[derive(FromPyObject)]
pub struct FoldSetting<'py>(Given<'py, u32>, Given<'py, u32>, Option<Vec<f64>>);

/// The folds, and the names of the answers.
#[derive(FromPyObject)]
pub struct PlanSetting<'py>(Vec<FoldSetting<'py>>, Vec<String>);

impl PlanSetting<'_> {
    fn read(self) -> PyResult<(Vec<Fold>, Vec<Answer>)> {
        let fold = |FoldSetting(train, test, class_weight)| Fold {
            train: train.as_array().to_vec(),
            test: test.as_array().to_vec(),
            class_weight,
        };
        let answers = [
            ("predictions", Answer::Predictions),
            ("values", Answer::Values),
            ("scores", Answer::Scores),
            ("probabilities", Answer::Probabilities),
        ];
        let answer = |name: &String| choose("answer", name, answers);
        Ok((self.0.into_iter().map(fold).collect(), self.1.iter().map(answer).collect::<PyResult<_>>()?))
    }
}

/// For each candidate and fold: the flat answers, the worst report and the seconds; or None if the fit failed.
type CellTable<'py> = Vec<Vec<Option<(Vec<Vector<'py>>, ReportRow, [f64; 2])>>>;

fn export(py: Python<'_>, cells: Cells) -> CellTable<'_> {
    let cell = |cell: core::Cell| {
        let answers = cell.answers.into_iter().map(|answer| PyArray1::from_vec(py, answer));
        (answers.collect(), reports::row(cell.report), cell.seconds)
    };
    cells.into_iter().map(|row| row.into_iter().map(|outcome| outcome.ok().map(cell)).collect()).collect()
}

#[pymodule(submodule)]
pub mod selection {
    use super::*;

    /// Each candidate is a machine, with the settings of its kernel unless that is precomputed or callable.
    #[pyfunction]
    fn cross_validate_kernel<'py>(
        candidates: Vec<(MachineSetting, Option<KernelSettings>)>,
        estimator: &Bound<'py, PyAny>,
        x: KernelInput,
        outcomes: Outcomes,
        plan: PlanSetting,
        probability_seed: Option<u64>,
        controls: &Controls,
    ) -> PyResult<CellTable<'py>> {
        let candidate = |(machine, kernel): (MachineSetting, Option<KernelSettings>)| {
            Ok(Candidate { machine: machine.machine()?, kernel: kernel.map(KernelSettings::spec).transpose()? })
        };
        let candidates = candidates.into_iter().map(candidate).collect::<PyResult<Vec<_>>>()?;
        let options = FitOptions { probability: probability_seed, ..outcomes.program_options(estimator)? };
        let (folds, answers) = plan.read()?;
        let plan = Plan { outcomes: outcomes.to_learn()?, folds: &folds, answers: &answers };
        let cells = x.fit(estimator, options, controls, |samples, options| {
            core::cross_validate(samples, &candidates, plan, options)
        })?;
        Ok(export(estimator.py(), cells))
    }

    /// The recipes may differ in their problems; how to solve them is taken from the first.
    #[pyfunction]
    fn cross_validate_linear<'py>(
        py: Python<'py>,
        recipes: Vec<Recipe>,
        x: BorrowedMatrix,
        outcomes: Outcomes,
        plan: PlanSetting,
        controls: &Controls,
    ) -> PyResult<CellTable<'py>> {
        let Some(first) = recipes.first() else { return Ok(Vec::new()) };
        let machines = recipes.iter().map(Recipe::machine).collect::<PyResult<Vec<_>>>()?;
        let (x, options, (folds, answers)) = (x.view()?, first.options(&outcomes)?, plan.read()?);
        let plan = Plan { outcomes: outcomes.to_learn()?, folds: &folds, answers: &answers };
        let cells = controls.run(py, |runtime| {
            core::cross_validate_linear(x, &machines, plan, &LinearOptions { runtime, ..options })
        })?;
        Ok(export(py, cells))
    }

    /// The Laplace scale of a kernel regression's cross-validated residuals.
    #[pyfunction]
    fn kernel_noise_scale(
        machine: MachineSetting,
        estimator: &Bound<PyAny>,
        x: KernelInput,
        outcomes: Outcomes,
        fitted: Option<&KernelModel>,
        seed: u64,
        controls: &Controls,
    ) -> PyResult<f64> {
        let (machine, y) = (machine.machine()?, outcomes.targets()?);
        let options = FitOptions { warm_start: fitted.map(|model| &*model.0), ..outcomes.program_options(estimator)? };
        x.fit(estimator, options, controls, |samples, options| core::noise_scale(machine, samples, y, seed, options))
    }

    /// The same for a linear regression.
    #[pyfunction]
    fn linear_noise_scale(
        py: Python,
        recipe: Recipe,
        x: BorrowedMatrix,
        outcomes: Outcomes,
        fitted: WarmStart,
        controls: &Controls,
    ) -> PyResult<f64> {
        let (machine, x, y, fit) = (recipe.machine()?, x.view()?, outcomes.targets()?, fitted.fit()?);
        let options = LinearOptions { warm_start: Some(&fit), ..recipe.options(&outcomes)? };
        controls.run(py, |runtime| {
            core::linear_noise_scale(machine, x, y, options.seed, &LinearOptions { runtime, ..options })
        })
    }

    /// A linear classifier's slope, and its moved intercepts.
    #[pyfunction]
    fn calibrate_linear(
        py: Python,
        recipe: Recipe,
        x: BorrowedMatrix,
        outcomes: Outcomes,
        fitted: WarmStart,
        controls: &Controls,
    ) -> PyResult<(f64, Vec<f64>)> {
        let (machine, x, labels, mut fit) = (recipe.machine()?, x.view()?, outcomes.labels()?, fitted.fit()?);
        let options = recipe.options(&outcomes)?;
        let slope = controls.run(py, |runtime| {
            core::calibrate_linear(machine, &mut fit, x, labels, &LinearOptions { runtime, ..options })
        })?;
        Ok((slope, fit.model.intercepts().to_vec()))
    }

    /// LIBSVM's ten thresholds, from a one-class model's values on its training rows.
    #[pyfunction]
    fn density_marks(values: Given, weights: Option<Given>) -> PyResult<[f64; 10]> {
        Ok(DensityMarks::fit(values.as_slice()?, optional(&weights)?).map_err(to_python)?.0)
    }

    /// The probability of being inside, for each value.
    #[pyfunction]
    fn inside_probabilities<'py>(marks: [f64; 10], values: Given<'py>) -> Vector<'py> {
        PyArray1::from_iter(values.py(), values.as_array().iter().map(|&value| DensityMarks(marks).probability(value)))
    }
}
