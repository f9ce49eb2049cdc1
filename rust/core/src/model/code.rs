//! An output code: a word of -1, 0 and +1 for each class, with a place for each binary machine.

use serde::{Deserialize, Serialize};

use super::decision::{highest, is_positive};
use super::either::NEVER;
use crate::error::{Result, ensure};

/// How far a machine's value `f` is from a code word's entry `m` (Allwein, Schapire and Singer, 2000).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decoding {
    /// `(1 - sign(m f)) / 2`, where `f = 0` counts as negative.
    Hamming,
    /// `max(0, 1 - m f)`.
    #[default]
    Hinge,
}

/// A code matrix, and the way to decode it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Code {
    /// One for each class. A zero leaves the class out of that column's problem, and a class with only
    /// zeros is never chosen.
    pub words: Vec<Vec<i8>>,
    /// The loss whose sum over the columns is a row's distance from a word.
    pub decoding: Decoding,
}

impl Code {
    /// The number of binary machines.
    pub fn columns(&self) -> usize {
        self.words.first().map_or(0, Vec::len)
    }

    pub(crate) fn check(&self) -> Result<()> {
        ensure!(
            self.words.len() >= 2 && self.words.iter().all(|word| !word.is_empty() && word.len() == self.columns()),
            "code must have a row for each class, and at least one column"
        );
        ensure!(self.words.iter().flatten().all(|entry| (-1..=1).contains(entry)), "code may hold only -1, 0 and 1");
        Ok(())
    }

    /// Writes minus each class's distance from these values.
    pub(crate) fn scores(&self, values: &[f64], out: &mut [f64]) {
        for (word, out) in self.words.iter().zip(out) {
            let entries = word.iter().map(|&entry| f64::from(entry)).zip(values);
            *out = -match self.decoding {
                Decoding::Hamming => entries.map(|(m, &f)| 0.5 - if f > 0.0 { 0.5 } else { -0.5 } * m).sum::<f64>(),
                Decoding::Hinge => entries.map(|(m, f)| (1.0 - m * f).max(0.0)).sum(),
            };
            if word.iter().all(|&entry| entry == 0) {
                *out = NEVER;
            }
        }
    }

    /// The nearest class, unless an error of this size in each value could change it.
    pub(super) fn nearest(&self, values: &[f64], error: f64) -> Option<usize> {
        let mut scores = vec![0.0; self.words.len()];
        self.scores(values, &mut scores);
        let doubt = match self.decoding {
            Decoding::Hamming => values.iter().filter(|&&value| is_positive((value, error)).is_none()).count() as f64,
            Decoding::Hinge => error * values.len() as f64,
        };
        highest(&scores, doubt)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_wrong_bit_is_corrected() {
        let words = vec![vec![1, 1, 1, 1, 1], vec![-1, -1, -1, 1, 1], vec![1, -1, -1, -1, -1]];
        let code = Code { words, decoding: Decoding::Hamming };
        for (class, word) in code.words.iter().enumerate() {
            for flipped in 0..5 {
                let values: Vec<f64> =
                    (0..5).map(|j| f64::from(word[j]) * if j == flipped { -9.0 } else { 1.0 }).collect();
                assert_eq!(code.nearest(&values, 0.0), Some(class));
            }
        }
    }
}
