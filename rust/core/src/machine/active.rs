//! Chooses rows to have labelled: near the boundary (Tong and Koller, 2001), and unlike each other (Brinker, 2003).
//!
//! Each next row of a batch is the one that has the least
//!
//! ```text
//! (1 - diversity) margin + diversity max |cosine in feature space with a row of the batch|
//! ```

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::data::Weights;
use crate::error::{Result, check_parameter, ensure};
use crate::exec::Runtime;
use crate::kernel::{Access, KernelUse, Samples, TrainingKernel};

/// Rows whose scores are brought up to date together.
const GROUP: usize = 128;

/// A request for rows to have labelled.
#[derive(Clone, Copy, Debug)]
pub struct Query {
    /// The most rows to choose.
    pub count: usize,
    /// Between 0, for the smallest margins alone, and 1, for variety alone.
    pub diversity: f64,
}

impl Query {
    /// The rows of the batch, in order of choice. `margins` is each row's distance from the boundary, in any unit that
    /// compares with a cosine, such as `|f|`. Rows with an infinite one are never chosen.
    pub fn choose(&self, pool: Samples, margins: &[f64], runtime: &Runtime) -> Result<Vec<u32>> {
        let Self { count, diversity } = *self;
        check_parameter("diversity", diversity, (0.0..=1.0).contains(&diversity), "[0, 1]")?;
        ensure!(margins.len() == pool.count(), "there are {} margins for {} rows", margins.len(), pool.count());
        ensure!(margins.iter().all(|&margin| margin >= 0.0), "a margin must not be negative or NaN");
        // Numbers that are not negative have the order of their bits.
        let entry = |row: u32, likeness: f64, seen: usize| {
            let margin = margins[row as usize].abs();
            Reverse((((1.0 - diversity) * margin + diversity * likeness).to_bits(), margin.to_bits(), row, seen))
        };
        let rows: Vec<u32> = (0..margins.len() as u32).filter(|&row| margins[row as usize].is_finite()).collect();
        let mut heap: BinaryHeap<_> = rows.iter().map(|&row| entry(row, 0.0, 0)).collect();
        if diversity == 0.0 || count <= 1 || rows.is_empty() {
            return Ok(std::iter::from_fn(|| heap.pop()).take(count).map(|entry| entry.0.2).collect());
        }
        runtime.run(pool.work() * count as f64 / margins.len() as f64, |exec| {
            let weights = Weights::new(None, margins.len())?;
            let usage = KernelUse { classes: vec![rows.clone()], ..KernelUse::new(&weights, Access::ExactValues) };
            let kernel = TrainingKernel::new(exec, pool, usage)?;
            let (mut batch, mut own, mut likeness) = (Vec::new(), Vec::new(), vec![0.0f64; margins.len()]);
            // Scores only grow with the batch, so a row that is first with an up-to-date score is the best.
            while let Some(&Reverse((.., row, seen))) = heap.peek().filter(|_| batch.len() < count) {
                exec.check()?;
                if seen == batch.len() {
                    heap.pop();
                    batch.push(row);
                    own.extend(kernel.diagonal(exec, &[row])?);
                    continue;
                }
                let (group, seen): (Vec<u32>, Vec<usize>) =
                    std::iter::from_fn(|| heap.pop()).take(GROUP).map(|entry| (entry.0.2, entry.0.3)).unzip();
                let first = seen.into_iter().min().unwrap_or(0);
                let mut values = vec![0.0; (batch.len() - first) * group.len()];
                let mut out: Vec<&mut [f64]> = values.chunks_mut(group.len()).collect();
                kernel.with_view(|view| view.exact_once.fill(exec, &batch[first..], &group, &mut out))?;
                for (at, (&row, diagonal)) in group.iter().zip(kernel.diagonal(exec, &group)?).enumerate() {
                    let cosines =
                        out.iter().zip(&own[first..]).map(|(out, own)| out[at].abs() / (own.sqrt() * diagonal.sqrt()));
                    // A row of length zero gives NaN, which the maximum ignores.
                    likeness[row as usize] = cosines.fold(likeness[row as usize], f64::max).min(1.0);
                    heap.push(entry(row, likeness[row as usize], batch.len()));
                }
            }
            Ok(batch)
        })
    }
}
