//! Sequence labelling: a score for each item's label and for each two labels in a row, decoded by Viterbi's method.

use super::inputs::{Decoding, Inputs, Structure, highest};
use super::sequences::Runs;
use crate::data::Matrix;
use crate::error::{Result, ensure};
use crate::linalg::zeros;
use crate::simd::{Isa, add_scaled, vectorized};
use crate::solver::structured::{Plane, in_strips};

/// Items between two checks for interruption.
const STRETCH: usize = 64;

struct Chains<'a> {
    x: Matrix<'a>,
    runs: Runs,
    labels: usize,
}

impl<'a> Inputs<'a> {
    /// Sequences of these lengths, whose items are the rows of `x` and have one of `labels` labels.
    ///
    /// An output is each item's label, and the loss is the number of wrong ones. The weights are a table of features
    /// by labels, a table of labels by following labels, and then those of the first label and of the last.
    pub fn chains(x: Matrix<'a>, lengths: &[u32], labels: usize) -> Result<Self> {
        ensure!((1..1 << 16).contains(&labels), "there are {labels} labels, but between 1 and 65535 are supported");
        Self::of(Chains { x, runs: Runs::new(lengths, x.rows())?, labels })
    }
}

impl Chains<'_> {
    /// Where the weights of the transitions, of the first label and of the last label start.
    fn offsets(&self) -> [usize; 3] {
        [0, self.labels, self.labels + 1].map(|rows| (self.x.columns() + rows) * self.labels)
    }

    /// Fills `best` with the highest score of the items up to each one, for each label that it may have.
    #[inline(always)]
    fn forward(&self, with: Decoding, first_row: usize, truth: Option<&[u32]>, best: &mut [f64]) -> Result<()> {
        let (labels, [transitions, starts, _]) = (self.labels, self.offsets());
        let (transitions, mut arrivals) =
            (&with.weights[transitions..starts], with.weights[starts..][..labels].to_vec());
        let count = best.len() / labels;
        for (item, scores) in best.chunks_exact_mut(labels).enumerate() {
            if item % STRETCH == STRETCH - 1 {
                with.exec.check()?;
            }
            with.table.scores((first_row + item) as u32, with.weights, scores);
            add_scaled(scores, 1.0, &arrivals);
            if let Some(truth) = truth {
                // One less for the right label is as good as one more for every other.
                scores[truth[item] as usize] -= 1.0;
            }
            if item + 1 == count {
                break;
            }
            in_strips!(labels, LANES, first => {
                let mut highest = [f64::NEG_INFINITY; LANES];
                for (score, row) in scores.iter().zip(transitions.chunks_exact(labels)) {
                    let row = &row[first..][..LANES];
                    for lane in 0..LANES {
                        let sum = score + row[lane];
                        highest[lane] = if highest[lane] > sum { highest[lane] } else { sum };
                    }
                }
                arrivals[first..][..LANES].copy_from_slice(&highest);
            });
        }
        Ok(())
    }
}

impl Structure for Chains<'_> {
    fn len(&self) -> usize {
        self.runs.len()
    }

    fn dimensions(&self) -> usize {
        self.offsets()[2] + self.labels
    }

    fn work(&self) -> f64 {
        self.x.rows() as f64 * ((self.x.row_size() + self.labels) * self.labels.max(4)) as f64 / 4.0
    }

    fn rows(&self) -> Option<(Matrix<'_>, usize)> {
        Some((self.x, self.labels))
    }

    fn allows(&self, example: usize, output: &[u32]) -> bool {
        output.len() == self.runs.get(example).len() && output.iter().all(|&label| (label as usize) < self.labels)
    }

    fn describe(&self, example: usize, output: &[u32], factor: f64, plane: &mut Plane) {
        let [transitions, starts, ends] = self.offsets();
        self.runs.get(example).zip(output).for_each(|(row, &label)| plane.add_row(row, label, factor));
        for pair in output.windows(2) {
            plane.add_entry(transitions + pair[0] as usize * self.labels + pair[1] as usize, factor);
        }
        output.first().inspect(|&&label| plane.add_entry(starts + label as usize, factor));
        output.last().inspect(|&&label| plane.add_entry(ends + label as usize, factor));
    }

    fn loss(&self, truth: &[u32], output: &[u32]) -> f64 {
        truth.iter().zip(output).filter(|(a, b)| a != b).count() as f64
    }

    fn decode(&self, with: Decoding, example: usize, truth: Option<&[u32]>) -> Result<Vec<u32>> {
        let (rows, labels, [transitions, _, ends]) = (self.runs.get(example), self.labels, self.offsets());
        let mut best = zeros(rows.len(), labels)?;
        vectorized!(Isa::active(), _ => self.forward(with, rows.start, truth, &mut best))?;
        // Finding the path again on the way back costs less than recording every label's predecessor.
        let (mut output, mut departures, mut step) = (vec![0; rows.len()], ends, 1);
        for (out, scores) in output.iter_mut().zip(best.chunks_exact(labels)).rev() {
            let sums = scores.iter().zip(with.weights[departures..].iter().step_by(step)).map(|(a, b)| a + b);
            *out = highest((0..).zip(sums)).0;
            (departures, step) = (transitions + *out as usize, labels);
        }
        Ok(output)
    }
}
