//! Designs output codes. No two columns of a design are equal or opposite, and each has both signs.

use std::collections::HashSet;

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use crate::error::{Result, ensure};
use crate::exec::Exec;
use crate::linalg::zeros;
use crate::model::{Code, Decoding};

/// An exhaustive code for this many classes has 2,047 columns.
const MAX_EXHAUSTIVE_CLASSES: usize = 12;
/// Each column is the best of this many draws, or of as many as look at this many pairs of classes.
const DRAWS: (usize, usize) = (64, 1 << 20);

/// Where an output code comes from.
#[derive(Clone, Debug)]
pub enum CodeDesign {
    /// Every way to split the `k` classes in two: `2^(k - 1) - 1` columns.
    Exhaustive,
    /// `10 log2 k` random splits of all classes, or every split if they are fewer; with this seed.
    Dense(u64),
    /// `15 log2 k` random splits of half of the classes each, or every such split if they are fewer; with this seed.
    Sparse(u64),
    /// A word for each class.
    Given(Vec<Vec<i8>>),
}

impl CodeDesign {
    /// A word for each of `classes`. Those that are not `present` get zeros.
    pub(super) fn words(&self, exec: Exec, present: &[usize], classes: usize) -> Result<Vec<Vec<i8>>> {
        let count = present.len();
        let length = |factor: f64| (factor * (count as f64).log2()).ceil() as usize;
        let columns = match self {
            Self::Exhaustive => {
                ensure!(
                    count <= MAX_EXHAUSTIVE_CLASSES,
                    "code='exhaustive' takes at most {MAX_EXHAUSTIVE_CLASSES} classes, but y has {count}. Use code='dense'."
                );
                let column =
                    |bits: u32| (0..count).map(|class| 1 - 2 * (bits >> (count - 1 - class) & 1) as i8).collect();
                (1..1 << (count - 1)).map(column).collect()
            }
            Self::Dense(seed) => draw(exec, count, count, length(10.0), *seed)?,
            Self::Sparse(seed) => draw(exec, count, count.div_ceil(2).max(2), length(15.0), *seed)?,
            Self::Given(words) => {
                check_given(words, classes)?;
                (0..words[0].len()).map(|column| present.iter().map(|&class| words[class][column]).collect()).collect()
            }
        };
        let mut words = vec![vec![0; columns.len()]; classes];
        for (at, &class) in present.iter().enumerate() {
            words[class].iter_mut().zip(&columns).for_each(|(entry, column)| *entry = column[at]);
        }
        Ok(words)
    }
}

fn check_given(words: &[Vec<i8>], classes: usize) -> Result<()> {
    ensure!(words.len() == classes, "code has {} rows, but y has {classes} classes.", words.len());
    let code = Code { words: words.to_vec(), decoding: Decoding::default() };
    code.check()?;
    for column in 0..code.columns() {
        let has = |sign: i8| words.iter().any(|word| word[column] == sign);
        ensure!(has(1) && has(-1), "Each column of code needs both a 1 and a -1, but column {column} lacks one.");
    }
    let mut seen = HashSet::new();
    for (row, word) in words.iter().enumerate() {
        ensure!(
            word.iter().any(|&entry| entry != 0),
            "Row {row} of code is all zeros, so no machine learns its class."
        );
        ensure!(seen.insert(word), "Row {row} of code repeats an earlier one, so their classes cannot be told apart.");
    }
    Ok(())
}

/// Up to `length` columns in which `used` classes take part. Each is the draw that best parts the pairs of classes
/// that the earlier columns have parted least.
fn draw(exec: Exec, classes: usize, used: usize, length: usize, seed: u64) -> Result<Vec<Vec<i8>>> {
    let subsets = (0..used).fold(1.0, |ways, taken| ways * (classes - taken) as f64 / (taken + 1) as f64);
    let length = (subsets * (2f64.powi(used as i32 - 1) - 1.0)).round().min(length as f64) as usize;
    let (mut random, mut order) = (Xoshiro256PlusPlus::seed_from_u64(seed), (0..classes).collect::<Vec<_>>());
    let (mut columns, mut needs) = (Vec::<Vec<i8>>::new(), zeros(classes, classes)?);
    needs.fill(1.0);
    let opposed = |column: &[i8]| {
        let [plus, minus] = [1, -1].map(|sign| (0..classes).filter(|&class| column[class] == sign).collect::<Vec<_>>());
        (0..plus.len() * minus.len()).map(move |at| (plus[at / minus.len()], minus[at % minus.len()]))
    };
    while columns.len() < length {
        exec.check()?;
        let mut best = (f64::MIN, None);
        for _ in 0..(DRAWS.1 / (used * used)).clamp(1, DRAWS.0) {
            let mut column = vec![0; classes];
            order.shuffle(&mut random);
            order[..used].iter().for_each(|&class| column[class] = if random.random() { 1 } else { -1 });
            let first = column.iter().copied().find(|&entry| entry != 0).unwrap_or(1);
            column.iter_mut().for_each(|entry| *entry *= first);
            let merit: f64 = opposed(&column).map(|(a, b)| needs[a * classes + b]).sum();
            if merit > best.0 && column.contains(&-1) && !columns.contains(&column) {
                best = (merit, Some(column));
            }
        }
        if let Some(column) = best.1 {
            opposed(&column)
                .for_each(|(a, b)| [a * classes + b, b * classes + a].into_iter().for_each(|at| needs[at] /= 2.0));
            columns.push(column);
        }
    }
    Ok(columns)
}
