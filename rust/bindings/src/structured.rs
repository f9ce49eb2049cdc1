//! The structured machine. Its weights are a plain array, and Python numbers the labels, symbols and letters.

use numpy::PyArray1;
use pyo3::prelude::*;
use widemargin::structured::{
    AlignmentLoss, Grammar, Inputs, Method, Rival, Scoring, Sequences, StructuredSvm, Taxonomy,
};

use crate::arrays::{BorrowedMatrix, Given, Vector, optional};
use crate::gateway::{Controls, call_back, run, to_python};
use crate::reports::{self, ReportRow};
use crate::settings::choose;

type Integers<'py> = Given<'py, u32>;

/// Lists of numbers: all values, and each list's length.
#[derive(FromPyObject)]
struct Ragged<'py>(Integers<'py>, Integers<'py>);

impl Ragged<'_> {
    fn sequences(&self) -> PyResult<Sequences> {
        Sequences::new(self.0.as_array().to_vec(), self.1.as_slice()?).map_err(to_python)
    }
}

/// The examples of a built-in model, as the attributes of a Python object.
#[derive(FromPyObject)]
enum Examples<'py> {
    Chains {
        lengths: Integers<'py>,
        x: BorrowedMatrix<'py>,
        labels: usize,
    },
    Taxonomy {
        parents: Vec<Option<u32>>,
        x: BorrowedMatrix<'py>,
        classes: Vec<u32>,
        tree_loss: bool,
        intercept: bool,
    },
    Sentences {
        words: Ragged<'py>,
        visible: Vec<bool>,
        branches: Integers<'py>,
        lexicon: Integers<'py>,
        roots: Vec<u32>,
    },
    Alignments {
        sequences: Ragged<'py>,
        counts: Integers<'py>,
        letters: usize,
        local: bool,
        affine: bool,
        loss: String,
    },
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
    sample_weight: Option<Given<'py>>,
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
    ) -> PyResult<(Vector<'py>, Vec<ReportRow>)> {
        let methods =
            [("auto", Method::Auto), ("frank_wolfe", Method::FrankWolfe), ("cutting_plane", Method::CuttingPlane)];
        let method = choose("solver", &self.solver, methods)?;
        let (sample_weight, max_iter) = (optional(&self.sample_weight)?, self.max_iter.try_into().ok());
        let Self { c, tol, seed, .. } = *self;
        let (weights, report) = controls
            .run(py, |runtime| fit(StructuredSvm { c, sample_weight, method, tol, max_iter, seed, runtime }))?;
        Ok((PyArray1::from_vec(py, weights), reports::rows(&[report])))
    }
}

fn find_rivals(finder: &Py<PyAny>, examples: &[u32], weights: &[f64]) -> widemargin::Result<Vec<Rival>> {
    call_back(|py| {
        let found = finder.call1(py, (examples, PyArray1::from_slice(py, weights)))?;
        let rival = |(loss, places, values): (f64, Integers, Given)| Rival {
            loss,
            difference: places.as_array().iter().copied().zip(values.as_array().iter().copied()).collect(),
        };
        Ok(found.extract::<Vec<_>>(py)?.into_iter().map(rival).collect())
    })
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
    ) -> PyResult<(Vector<'py>, Vec<ReportRow>)> {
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
    ) -> PyResult<(Vector<'py>, Vec<ReportRow>)> {
        let find = |examples: &[u32], weights: &[f64]| find_rivals(&finder, examples, weights);
        training.run(py, controls, |machine| machine.fit_custom(shape.0, shape.1, &find))
    }

    /// All outputs' numbers, and each output's length.
    #[pyfunction]
    fn decode<'py>(
        py: Python<'py>,
        examples: Examples,
        weights: Given,
        n_jobs: Option<isize>,
    ) -> PyResult<[Bound<'py, PyArray1<u32>>; 2]> {
        let (inputs, weights) = (examples.inputs()?, weights.as_slice()?);
        let outputs = run(py, n_jobs, |runtime| inputs.decode(weights, &runtime))?;
        let lengths = outputs.iter().map(|output| output.len() as u32);
        Ok([PyArray1::from_slice(py, outputs.values()), PyArray1::from_iter(py, lengths)])
    }

    /// Each example's term of the objective.
    #[pyfunction]
    fn slacks<'py>(
        py: Python<'py>,
        examples: Examples,
        outputs: Ragged,
        weights: Given,
        n_jobs: Option<isize>,
    ) -> PyResult<Vector<'py>> {
        let (inputs, outputs, weights) = (examples.inputs()?, outputs.sequences()?, weights.as_slice()?);
        let slacks = run(py, n_jobs, |runtime| inputs.slacks(weights, &outputs, &runtime))?;
        Ok(PyArray1::from_vec(py, slacks))
    }
}
