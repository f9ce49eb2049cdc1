//! The structured machine. Its weights are a plain array, and Python numbers the labels, symbols and letters.

use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use widemargin::Error;
use widemargin::structured::{
    AlignmentLoss, Grammar, Inputs, Method, Rival, Scoring, Sequences, StructuredSvm, Taxonomy,
};

use crate::arrays::{BorrowedMatrix, optional};
use crate::gateway::{Controls, to_python};
use crate::reports::{self, ReportRow};

type Numbers<'py> = PyReadonlyArray1<'py, u32>;
type Floats<'py> = Bound<'py, PyArray1<f64>>;

/// Lists of numbers: all values, and each list's length.
#[derive(FromPyObject)]
struct Ragged<'py>(Numbers<'py>, Numbers<'py>);

impl Ragged<'_> {
    fn sequences(&self) -> PyResult<Sequences> {
        Sequences::new(self.0.as_array().to_vec(), self.1.as_slice()?).map_err(to_python)
    }
}

/// The examples of a built-in model, as the attributes of a Python object.
#[derive(FromPyObject)]
enum Examples<'py> {
    Chains { lengths: Numbers<'py>, x: BorrowedMatrix<'py>, labels: usize },
    Taxonomy { parents: Vec<Option<u32>>, x: BorrowedMatrix<'py>, classes: Vec<u32>, tree_loss: bool, intercept: bool },
    Sentences { words: Ragged<'py>, visible: Vec<bool>, branches: Numbers<'py>, lexicon: Numbers<'py>, roots: Vec<u32> },
    Alignments { sequences: Ragged<'py>, counts: Numbers<'py>, letters: usize, local: bool, affine: bool, loss: String },
}

impl Examples<'_> {
    fn inputs(&self) -> PyResult<Inputs<'_>> {
        let inputs = match *self {
            Self::Chains { ref lengths, ref x, labels } => Inputs::chains(x.view()?, lengths.as_slice()?, labels),
            Self::Taxonomy { ref parents, ref x, ref classes, tree_loss, intercept } => {
                let tree = Taxonomy { parents: parents.clone(), classes: classes.clone(), tree_loss, intercept };
                Inputs::taxonomy(x.view()?, tree)
            }
            Self::Sentences { ref words, ref visible, ref branches, ref lexicon, ref roots } => {
                let grammar = Grammar {
                    visible: visible.clone(),
                    branches: branches.as_slice()?.as_chunks().0.to_vec(),
                    lexicon: lexicon.as_slice()?.as_chunks().0.to_vec(),
                    roots: roots.clone(),
                };
                Inputs::sentences(words.sequences()?, grammar)
            }
            Self::Alignments { ref sequences, ref counts, letters, local, affine, ref loss } => {
                let loss = if loss == "target" { AlignmentLoss::Target } else { AlignmentLoss::Pairs };
                Inputs::alignments(sequences.sequences()?, counts.as_slice()?, Scoring { letters, local, affine, loss })
            }
        };
        inputs.map_err(to_python)
    }
}

/// How to train, as the attributes of a Python object.
#[derive(FromPyObject)]
struct Training<'py> {
    c: f64,
    sample_weight: Option<PyReadonlyArray1<'py, f64>>,
    solver: String,
    tol: f64,
    max_iter: i64,
    seed: u64,
}

impl Training<'_> {
    fn run<'py>(
        &self,
        py: Python<'py>,
        controls: &Controls,
        fit: impl FnOnce(StructuredSvm) -> widemargin::Result<(Vec<f64>, widemargin::Report)> + Send,
    ) -> PyResult<(Floats<'py>, Vec<ReportRow>)> {
        let method = match self.solver.as_str() {
            "frank_wolfe" => Method::FrankWolfe,
            "cutting_plane" => Method::CuttingPlane,
            _ => Method::Auto,
        };
        let (sample_weight, max_iter) = (optional(&self.sample_weight)?, self.max_iter.try_into().ok());
        let Self { c, tol, seed, .. } = *self;
        let (weights, report) = controls
            .run(py, |runtime| fit(StructuredSvm { c, sample_weight, method, tol, max_iter, seed, runtime }))?;
        Ok((PyArray1::from_vec(py, weights), reports::rows(&[report])))
    }
}

fn find_rivals(finder: &Py<PyAny>, examples: &[u32], weights: &[f64]) -> widemargin::Result<Vec<Rival>> {
    let call = |py: Python| -> PyResult<Vec<Rival>> {
        let found = finder.call1(py, (examples, PyArray1::from_slice(py, weights)))?;
        let rival = |(loss, places, values): (f64, Numbers, PyReadonlyArray1<f64>)| Rival {
            loss,
            difference: places.as_array().iter().copied().zip(values.as_array().iter().copied()).collect(),
        };
        Ok(found.extract::<Vec<_>>(py)?.into_iter().map(rival).collect())
    };
    Python::attach(call).map_err(|error| Error::Callback(Box::new(error)))
}

#[pymodule(submodule)]
pub mod structured {
    use super::*;

    /// The weights, and one report.
    #[pyfunction]
    fn fit<'py>(
        py: Python<'py>,
        training: Training,
        examples: Examples,
        outputs: Ragged,
        controls: &Controls,
    ) -> PyResult<(Floats<'py>, Vec<ReportRow>)> {
        let (inputs, outputs) = (examples.inputs()?, outputs.sequences()?);
        training.run(py, controls, |machine| machine.fit(&inputs, &outputs))
    }

    /// `finder` takes example numbers and weights, and gives each one's loss and the non-zeros of its difference.
    #[pyfunction]
    fn fit_custom<'py>(
        py: Python<'py>,
        training: Training,
        shape: (usize, usize),
        finder: Py<PyAny>,
        controls: &Controls,
    ) -> PyResult<(Floats<'py>, Vec<ReportRow>)> {
        let find = |examples: &[u32], weights: &[f64]| find_rivals(&finder, examples, weights);
        training.run(py, controls, |machine| machine.fit_custom(shape.0, shape.1, &find))
    }

    /// All outputs' numbers, and each output's length.
    #[pyfunction]
    fn decode<'py>(
        py: Python<'py>,
        examples: Examples,
        weights: PyReadonlyArray1<f64>,
        n_jobs: Option<isize>,
    ) -> PyResult<[Bound<'py, PyArray1<u32>>; 2]> {
        let (inputs, weights) = (examples.inputs()?, weights.as_slice()?);
        let outputs = Controls::with_jobs(n_jobs).run(py, |runtime| inputs.decode(weights, &runtime))?;
        let lengths = outputs.iter().map(|output| output.len() as u32);
        Ok([PyArray1::from_slice(py, outputs.values()), PyArray1::from_iter(py, lengths)])
    }

    /// Each example's term of the objective.
    #[pyfunction]
    fn slacks<'py>(
        py: Python<'py>,
        examples: Examples,
        outputs: Ragged,
        weights: PyReadonlyArray1<f64>,
        n_jobs: Option<isize>,
    ) -> PyResult<Floats<'py>> {
        let (inputs, outputs, weights) = (examples.inputs()?, outputs.sequences()?, weights.as_slice()?);
        let slacks = Controls::with_jobs(n_jobs).run(py, |runtime| inputs.slacks(weights, &outputs, &runtime))?;
        Ok(PyArray1::from_vec(py, slacks))
    }
}
