//! Trains and applies the Bayesian machine.

use numpy::{PyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;
use widemargin::{Bayesian, BayesianFit, Inference, Spread};

use crate::arrays::{BorrowedMatrix, Given, Vector, optional, table};
use crate::files::AnyModel;
use crate::gateway::{Controls, run};
use crate::multiclass::{ExportedFit, export_fit};
use crate::settings::{KernelInput, Outcomes, choose};

#[derive(FromPyObject)]
struct Settings {
    #[pyo3(attribute("C"))]
    c: f64,
    fit_intercept: bool,
    inference: String,
    n_inducing: usize,
    batch_size: usize,
    n_draws: u64,
    tune: bool,
}

/// The prior variance, and the coefficients and intercepts of the functions behind the variance.
type SpreadOf<Floats> = (f64, Floats, Floats);
type Outcome<'py> = (ExportedFit, SpreadOf<Vector<'py>>, &'static str);

#[pymodule(submodule)]
pub mod bayesian {
    use super::*;

    /// Returns the posterior mean, its spread, and the name of the method that was used.
    #[pyfunction]
    fn fit<'py>(
        estimator: &Bound<'py, PyAny>,
        seed: u64,
        x: KernelInput,
        outcomes: Outcomes,
        controls: &Controls,
    ) -> PyResult<Outcome<'py>> {
        let Settings { c, fit_intercept, inference, n_inducing, batch_size, n_draws, tune } = estimator.extract()?;
        let methods = [
            ("auto", Inference::Auto),
            ("vi", Inference::Variational),
            ("svi", Inference::Stochastic),
            ("em", Inference::Mode),
            ("gibbs", Inference::Gibbs(n_draws)),
        ];
        let inference = choose("inference", &inference, methods)?;
        let machine =
            Bayesian { c, intercept: fit_intercept, inference, inducing: n_inducing, batch_size, tunes: tune, seed };
        let (py, labels, options) = (estimator.py(), outcomes.labels()?, outcomes.kernel_options(estimator)?);
        let BayesianFit { fit, spread, inference } =
            x.fit(estimator, options, controls, |samples, options| machine.fit(samples, labels, options))?;
        let spread =
            (spread.prior, PyArray1::from_vec(py, spread.coefficients), PyArray1::from_vec(py, spread.intercepts));
        let used = methods.iter().find(|method| method.1 == inference).map_or("auto", |method| method.0);
        Ok((export_fit(py, fit)?, spread, used))
    }

    /// Each row's probabilities, given a column of scores for each function.
    #[pyfunction]
    fn probabilities<'py>(py: Python<'py>, scores: PyReadonlyArray2<f64>) -> PyResult<Bound<'py, PyAny>> {
        let functions = scores.shape()[1];
        table(py, widemargin::probit_probabilities(scores.as_slice()?, functions), functions.max(2))
    }

    /// A Gaussian distribution over a model's functions.
    #[pyclass(frozen, module = "widemargin._widemargin.bayesian")]
    struct Posterior(widemargin::Posterior);

    #[pymethods]
    impl Posterior {
        #[new]
        fn new(py: Python, mean: AnyModel, spread: SpreadOf<Given>) -> PyResult<Self> {
            let (mean, [coefficients, intercepts]) =
                (mean.model()?, [spread.1, spread.2].map(|array| array.as_array().to_vec()));
            let spread = Spread { prior: spread.0, coefficients, intercepts };
            run(py, None, |_| widemargin::Posterior::new(&mean, &spread)).map(Self)
        }

        /// For each row, the functions' means and then their variances.
        fn moments<'py>(
            &self,
            py: Python<'py>,
            x: BorrowedMatrix,
            n_jobs: Option<isize>,
            diagonal: Option<Given>,
        ) -> PyResult<Bound<'py, PyAny>> {
            let (x, diagonal) = (x.view()?, optional(&diagonal)?);
            table(py, run(py, n_jobs, |runtime| self.0.moments(x, diagonal, &runtime))?, 2 * self.0.functions())
        }
    }
}
