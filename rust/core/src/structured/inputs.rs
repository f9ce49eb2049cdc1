//! Examples of a built-in model, and decoding them in parallel.

use super::sequences::Sequences;
use crate::data::{Design, Matrix, check_length};
use crate::error::{Result, ensure};
use crate::exec::{Exec, Runtime};
use crate::solver::structured::{Plane, Table};

/// Multiply-adds in one task.
const TASK_WORK: f64 = 1e5;

/// What a decoder works with.
#[derive(Clone, Copy)]
pub(super) struct Decoding<'a> {
    pub exec: Exec<'a>,
    pub table: Table<'a>,
    pub weights: &'a [f64],
}

/// A built-in model, with its examples' inputs.
pub(super) trait Structure: Send + Sync {
    fn len(&self) -> usize;

    fn dimensions(&self) -> usize;

    /// The multiply-adds in decoding all examples.
    fn work(&self) -> f64;

    /// The rows that joint features are made of, and the width of their [`Table`].
    fn rows(&self) -> Option<(Matrix<'_>, usize)> {
        None
    }

    /// Whether `output` is one of the example's.
    fn allows(&self, example: usize, output: &[u32]) -> bool;

    /// Adds `factor` times the joint features.
    fn describe(&self, example: usize, output: &[u32], factor: f64, plane: &mut Plane);

    fn loss(&self, truth: &[u32], output: &[u32]) -> f64;

    /// The output with the highest score, to which its loss is added if the truth is given.
    fn decode(&self, with: Decoding, example: usize, truth: Option<&[u32]>) -> Result<Vec<u32>>;
}

/// The inputs of some examples, under one of the built-in models.
pub struct Inputs<'a> {
    structure: Box<dyn Structure + 'a>,
    /// The multiply-adds in decoding one example, on average.
    work: f64,
}

impl<'a> Inputs<'a> {
    pub(super) fn of(structure: impl Structure + 'a) -> Result<Self> {
        ensure!(structure.len() > 0, "X has 0 samples, but at least one is needed");
        super::check_dimensions(structure.dimensions())?;
        Ok(Self { work: 1e3 + structure.work() / structure.len() as f64, structure: Box::new(structure) })
    }

    /// The number of weights.
    pub fn dimensions(&self) -> usize {
        self.structure.dimensions()
    }

    /// Each example's output with the highest score.
    pub fn decode(&self, weights: &[f64], runtime: &Runtime) -> Result<Sequences> {
        self.check_weights(weights)?;
        let outputs = self.run(runtime, 1.0, |exec, table| {
            let with = Decoding { exec, table, weights };
            self.map(exec, &self.all(), |example| self.structure.decode(with, example, None))
        })?;
        let lengths: Vec<u32> = outputs.iter().map(|output| output.len() as u32).collect();
        Sequences::new(outputs.concat(), &lengths)
    }

    /// Each example's term of the objective: `max_y [ loss(y_i, y) - w·(Ψ(x_i, y_i) - Ψ(x_i, y)) ]`.
    pub fn slacks(&self, weights: &[f64], outputs: &Sequences, runtime: &Runtime) -> Result<Vec<f64>> {
        self.check_weights(weights)?;
        self.check_outputs(outputs)?;
        self.run(runtime, 1.0, |exec, table| {
            self.map(exec, &self.all(), |example| {
                let plane = self.plane(Decoding { exec, table, weights }, example, outputs.get(example))?;
                Ok(plane.height(table, weights).max(0.0))
            })
        })
    }

    pub(super) fn len(&self) -> usize {
        self.structure.len()
    }

    pub(super) fn work(&self) -> f64 {
        self.work
    }

    pub(super) fn check_outputs(&self, outputs: &Sequences) -> Result<()> {
        check_length(outputs.count(), self.len())?;
        for (example, output) in outputs.iter().enumerate() {
            ensure!(self.structure.allows(example, output), "y[{example}] is not a possible output for X[{example}]");
        }
        Ok(())
    }

    /// Runs `job`, which decodes the examples about `passes` times.
    pub(super) fn run<R: Send>(
        &self,
        runtime: &Runtime,
        passes: f64,
        job: impl FnOnce(Exec, Table) -> Result<R> + Send,
    ) -> Result<R> {
        runtime.run(4.0 * passes * self.work * self.len() as f64, |exec| {
            let Some((x, width)) = self.structure.rows() else { return job(exec, Table::default()) };
            job(exec, Table { design: Some(&Design::new(exec, x, None)?), width })
        })
    }

    /// The highest plane of each listed example.
    pub(super) fn planes(
        &self,
        exec: Exec,
        table: Table,
        weights: &[f64],
        examples: &[u32],
        outputs: &Sequences,
    ) -> Result<Vec<Plane>> {
        self.map(exec, examples, |example| self.plane(Decoding { exec, table, weights }, example, outputs.get(example)))
    }

    fn plane(&self, with: Decoding, example: usize, truth: &[u32]) -> Result<Plane> {
        let rival = self.structure.decode(with, example, Some(truth))?;
        if rival == truth {
            return Ok(Plane::default());
        }
        let mut plane = Plane::new(self.structure.loss(truth, &rival));
        self.structure.describe(example, truth, 1.0, &mut plane);
        self.structure.describe(example, &rival, -1.0, &mut plane);
        Ok(plane.tidy())
    }

    fn check_weights(&self, weights: &[f64]) -> Result<()> {
        let (given, needed) = (weights.len(), self.dimensions());
        ensure!(given == needed, "these inputs need {needed} weights, but the model has {given}");
        ensure!(weights.iter().all(|weight| weight.abs() <= 1e200), "the model's weights are not finite");
        Ok(())
    }

    fn all(&self) -> Vec<u32> {
        (0..self.len() as u32).collect()
    }

    fn map<R: Send>(&self, exec: Exec, examples: &[u32], task: impl Fn(usize) -> Result<R> + Sync) -> Result<Vec<R>> {
        let exec = exec.sized((4.0 * self.work) as usize * examples.len());
        let parts = exec.map(examples.chunks((TASK_WORK / self.work).ceil() as usize), |part| {
            part.iter().map(|&example| task(example as usize)).collect::<Result<Vec<R>>>()
        })?;
        Ok(parts.into_iter().flatten().collect())
    }
}

/// The first of the candidates with the highest score, and that score; minus infinity if there are none.
#[inline(always)]
pub(super) fn highest<T: Default>(candidates: impl Iterator<Item = (T, f64)>) -> (T, f64) {
    candidates.fold((T::default(), f64::NEG_INFINITY), |best, next| if next.1 > best.1 { next } else { best })
}
