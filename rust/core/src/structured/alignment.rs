//! Alignment of a query with the best of some targets, under learnt substitution and gap scores.
//!
//! An alignment is a list of matched positions that ascends on both sides. The letters between two matches are
//! skipped; those before the first and after the last count as skipped only in a global alignment. The decoder is
//! Gotoh's form of the Smith-Waterman and Needleman-Wunsch methods.

use super::inputs::{Decoding, Inputs, Structure};
use super::sequences::{Runs, Sequences};
use crate::error::{Result, ensure};
use crate::exec::try_with_capacity;
use crate::solver::structured::Plane;

/// Cells between two checks for interruption, at least.
const STRETCH: usize = 1 << 16;

/// What a wrong alignment costs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AlignmentLoss {
    /// The number of matches that only one of the two alignments has.
    Pairs,
    /// 1 for a wrong target. Other alignments with the right target are no rivals of the true one.
    Target,
}

/// The form of an alignment's score.
#[derive(Clone, Copy, Debug)]
pub struct Scoring {
    /// The size of the alphabet. Letters with higher numbers match anything at a score of zero.
    pub letters: usize,
    /// Whether the ends of both sequences are free.
    pub local: bool,
    /// Whether each run of skipped letters has a score of its own, besides that of its letters.
    pub affine: bool,
    /// What a wrong alignment costs.
    pub loss: AlignmentLoss,
}

struct Alignments {
    sequences: Sequences,
    /// The sequences of each example.
    groups: Runs,
    scoring: Scoring,
}

impl Inputs<'_> {
    /// Examples that take `counts` of the sequences in turn: a query, and then its targets.
    ///
    /// An output is a target's number, and then each match's positions in the query and in that target. The weights
    /// are a table of the query's letters by the target's, that of a skipped letter and, if affine, that of a run.
    pub fn alignments(sequences: Sequences, counts: &[u32], scoring: Scoring) -> Result<Self> {
        ensure!(scoring.letters < 1 << 15, "there are {} letters, but at most 32767 are supported", scoring.letters);
        if let Some(example) = counts.iter().position(|&count| count < 2) {
            ensure!(false, "X[{example}] must hold a query and at least one target");
        }
        Self::of(Alignments { groups: Runs::new(counts, sequences.count())?, sequences, scoring })
    }
}

/// How a path through the table ends: in a match, by skipping a letter of the query or of the target, or not begun.
const MATCH: u8 = 0;
const SKIP_QUERY: u8 = 1;
const SKIP_TARGET: u8 = 2;
const START: u8 = 3;

#[inline(always)]
fn better(a: (f64, u8), b: (f64, u8)) -> (f64, u8) {
    // Which one wins cannot be predicted.
    (if b.0 > a.0 { b.0 } else { a.0 }, a.1 ^ (u8::from(b.0 > a.0).wrapping_neg() & (a.1 ^ b.1)))
}

#[inline(always)]
fn best_ending(cell: [f64; 3]) -> (f64, u8) {
    better(better((cell[0], MATCH), (cell[1], SKIP_QUERY)), (cell[2], SKIP_TARGET))
}

impl Alignments {
    fn pair(&self, example: usize, target: u32) -> [&[u32]; 2] {
        [0, 1 + target as usize].map(|at| self.sequences.get(self.groups.get(example).start + at))
    }

    fn substitution(&self, a: u32, b: u32) -> Option<usize> {
        let letters = self.scoring.letters;
        ((a.max(b) as usize) < letters).then(|| a as usize * letters + b as usize)
    }

    /// The best score and its matches. Each match scores `bonus` more, or that much less if it is one of `true_pairs`.
    fn align(
        &self,
        with: Decoding,
        [query, target]: [&[u32]; 2],
        bonus: f64,
        true_pairs: &[[u32; 2]],
    ) -> Result<(f64, Vec<u32>)> {
        const NEVER: f64 = f64::NEG_INFINITY;
        let (Scoring { letters, local, .. }, width) = (self.scoring, target.len() + 1);
        let (skip, run) =
            (with.weights[letters * letters], with.weights.get(letters * letters + 1).map_or(0.0, |run| *run));
        let fresh = (if local { 0.0 } else { NEVER }, START);
        // For each cell, two bits for each ending say how the path ended one step earlier.
        let mut origins: Vec<u8> = try_with_capacity((query.len() + 1).saturating_mul(width))?;
        let (mut above, mut row, mut matches) = (vec![[NEVER; 3]; width], vec![[NEVER; 3]; width], vec![NEVER; width]);
        let (mut end, mut true_pairs) = ((0.0, 0, 0, START), true_pairs.iter().peekable());
        for i in 0..=query.len() {
            if (i + 1).is_multiple_of(STRETCH.div_ceil(width)) {
                with.exec.check()?;
            }
            if i > 0 {
                for (out, &letter) in matches[1..].iter_mut().zip(target) {
                    *out = bonus + self.substitution(query[i - 1], letter).map_or(0.0, |at| with.weights[at]);
                }
                true_pairs
                    .next_if(|pair| pair[0] as usize == i - 1)
                    .inspect(|pair| matches[pair[1] as usize + 1] -= 2.0 * bonus);
            }
            origins.resize((i + 1) * width, 0);
            let (mut diagonal, mut left) = ([NEVER; 3], [NEVER; 3]);
            let cells = row.iter_mut().zip(&mut origins[i * width..]).zip(above.iter().zip(&matches));
            for (j, ((out, origin), (&up, score))) in cells.enumerate() {
                let matched = better(fresh, best_ending(diagonal));
                let down = better((up[0] + run, MATCH), (up[1], SKIP_QUERY));
                let across = best_ending([left[0] + run, left[1] + run, left[2]]);
                let matched_score = if i + j == 0 && !local { 0.0 } else { matched.0 + score };
                *out = [matched_score, down.0 + skip, across.0 + skip];
                *origin = matched.1 | down.1 << 2 | across.1 << 4;
                if local && matched_score > end.0 {
                    end = (matched_score, i, j, MATCH);
                }
                (diagonal, left) = (up, *out);
            }
            std::mem::swap(&mut above, &mut row);
        }
        let corner = best_ending(above[target.len()]);
        let (score, mut i, mut j, mut ending) =
            if local { end } else { (corner.0, query.len(), target.len(), corner.1) };
        let mut reversed = Vec::new();
        while ending != START && i > 0 && j > 0 {
            let earlier = origins[i * width + j] >> (2 * ending) & 3;
            (i, j) = (i - usize::from(ending != SKIP_TARGET), j - usize::from(ending != SKIP_QUERY));
            reversed.extend((ending == MATCH).then_some([j as u32, i as u32]).into_iter().flatten());
            ending = earlier;
        }
        Ok((score, reversed))
    }
}

fn pairs(output: &[u32]) -> &[[u32; 2]] {
    output[1..].as_chunks().0
}

impl Structure for Alignments {
    fn len(&self) -> usize {
        self.groups.len()
    }

    fn dimensions(&self) -> usize {
        self.scoring.letters.pow(2) + 1 + usize::from(self.scoring.affine)
    }

    fn work(&self) -> f64 {
        let length = |sequence: usize| self.sequences.get(sequence).len() as f64 + 1.0;
        self.groups.iter().map(|group| 8.0 * length(group.start) * group.skip(1).map(length).sum::<f64>()).sum()
    }

    fn allows(&self, example: usize, output: &[u32]) -> bool {
        let is_inside = |last: &[u32; 2]| {
            self.pair(example, output[0]).iter().zip(last).all(|(side, &at)| (at as usize) < side.len())
        };
        output.len() % 2 == 1
            && output[0] as usize + 1 < self.groups.get(example).len()
            && pairs(output).is_sorted_by(|a, b| a[0] < b[0] && a[1] < b[1])
            && pairs(output).last().is_none_or(is_inside)
    }

    fn describe(&self, example: usize, output: &[u32], factor: f64, plane: &mut Plane) {
        let ([query, target], Scoring { letters, local, affine, .. }) = (self.pair(example, output[0]), self.scoring);
        let substitutions =
            pairs(output).iter().filter_map(|&[i, j]| self.substitution(query[i as usize], target[j as usize]));
        substitutions.for_each(|at| plane.add_entry(at, factor));
        let corner = (!local).then_some([query.len() as u32, target.len() as u32]);
        let (mut next, mut skipped, mut runs) = ((!local).then_some([0, 0]), 0.0, 0.0);
        for [i, j] in pairs(output).iter().copied().chain(corner) {
            for gap in next.replace([i + 1, j + 1]).map_or([0, 0], |next| [i - next[0], j - next[1]]) {
                (skipped, runs) = (skipped + f64::from(gap), runs + f64::from(gap > 0));
            }
        }
        plane.add_entry(letters * letters, factor * skipped);
        if affine {
            plane.add_entry(letters * letters + 1, factor * runs);
        }
    }

    fn loss(&self, truth: &[u32], output: &[u32]) -> f64 {
        let is_shared = |pair: &&[u32; 2]| truth[0] == output[0] && pairs(truth).binary_search(pair).is_ok();
        match self.scoring.loss {
            AlignmentLoss::Target => f64::from(truth[0] != output[0]),
            AlignmentLoss::Pairs => {
                (pairs(truth).len() + pairs(output).len() - 2 * pairs(output).iter().filter(is_shared).count()) as f64
            }
        }
    }

    fn decode(&self, with: Decoding, example: usize, truth: Option<&[u32]>) -> Result<Vec<u32>> {
        let by_pairs = self.scoring.loss == AlignmentLoss::Pairs;
        let mut best = (f64::NEG_INFINITY, truth.unwrap_or_default().to_vec());
        for target in 0..self.groups.get(example).len() as u32 - 1 {
            let true_pairs = truth.filter(|truth| truth[0] == target).map(pairs);
            if by_pairs || true_pairs.is_none() {
                let bonus = f64::from(by_pairs && truth.is_some());
                let (score, reversed) =
                    self.align(with, self.pair(example, target), bonus, true_pairs.unwrap_or_default())?;
                if score > best.0 {
                    best = (score, std::iter::once(target).chain(reversed.into_iter().rev()).collect());
                }
            }
            with.exec.check()?;
        }
        Ok(best.1)
    }
}
