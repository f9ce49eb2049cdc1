//! A kernel matrix computed from features on demand.

use std::ops::Range;

use super::encoding::Encoding;
use super::gram::{Gram, Memo};
use super::locality::{Bounds, LEAF};
use super::panels::{CHUNK, Panels, SECTION};
use super::rows::Rows;
use super::sweep::{BLOCK, Sweep};
use crate::data::Matrix;
use crate::error::Result;
use crate::exec::Exec;
use crate::simd::{Real, add_scaled};

/// Multiply-adds in one task at most, so that an interruption is seen within milliseconds.
const TASK_WORK: usize = 1 << 28;

/// The memory for the samples that are transposed at one time.
const PANEL_BYTES: usize = 2 << 20;

pub(super) struct FeatureGram<'a, T> {
    encoding: Encoding<T>,
    x: Matrix<'a>,
    /// The encoded rows, and each sample's position among them. Without it, rows are encoded as they are needed.
    packed: Option<(Rows<T>, Vec<u32>)>,
    /// A box around each leaf of the encoded rows, if tiles are skipped.
    leaves: Vec<Bounds>,
}

impl<'a, T: Real> FeatureGram<'a, T> {
    /// Reads `x` in place and makes no copy of it.
    pub fn in_place(encoding: Encoding<T>, x: Matrix<'a>) -> Self {
        Self { encoding, x, packed: None, leaves: Vec::new() }
    }

    /// Encodes the `used` rows of `x` once, in that order. `None` if the encoding cannot hold one of them.
    pub fn packed(exec: Exec, encoding: Encoding<T>, x: Matrix<'a>, used: &[u32]) -> Result<Option<Self>> {
        let (rows, mut positions) = (Rows::new(exec, &encoding, x, used)?, vec![0; x.rows()]);
        (0..).zip(used).for_each(|(position, &sample)| positions[sample as usize] = position);
        let order = Vec::from_iter(0..if encoding.is_local() { used.len() as u32 } else { 0 });
        let leaves = order.chunks(LEAF).filter_map(|leaf| Bounds::of(&encoding, &rows, leaf)).collect();
        Ok(rows.are_valid().then_some(Self { encoding, x, packed: Some((rows, positions)), leaves }))
    }

    pub fn encoding(&self) -> &Encoding<T> {
        &self.encoding
    }

    fn with_rows<R>(&self, exec: Exec, samples: &[u32], work: impl FnOnce(&Rows<T>, &[u32]) -> Result<R>) -> Result<R> {
        match &self.packed {
            Some((rows, positions)) => {
                work(rows, &samples.iter().map(|&sample| positions[sample as usize]).collect::<Vec<_>>())
            }
            None => {
                work(&Rows::new(exec, &self.encoding, self.x, samples)?, &(0..samples.len() as u32).collect::<Vec<_>>())
            }
        }
    }

    /// How many samples to transpose at a time.
    fn section(&self) -> usize {
        let by_memory = (PANEL_BYTES / size_of::<T>() / self.encoding.width.max(1)).max(2 * CHUNK);
        (TASK_WORK / BLOCK / self.encoding.cost()).min(by_memory).clamp(CHUNK, SECTION) / CHUNK * CHUNK
    }

    fn panels(&self, exec: Exec, held: &[u32]) -> Result<Panels<T>> {
        self.with_rows(exec, held, |rows, list| {
            Panels::new(exec, &self.encoding, rows, &list.chunks(CHUNK).collect::<Vec<_>>())
        })
    }

    /// Writes the values between the sweep's rows and the panels' to this `span` of each row of `out`.
    fn store(&self, sweep: &Sweep<T>, panels: &Panels<T>, span: Range<usize>, out: &mut [&mut [T]]) {
        if self.encoding.is_local() {
            out.iter_mut().for_each(|row| row[span.clone()].fill(T::default()));
        }
        sweep.run(panels, &mut |chunk, first, tile| {
            let count = CHUNK.min(span.len() - chunk * CHUNK);
            for (out, values) in out[first..].iter_mut().zip(tile.values()) {
                out[span.start + chunk * CHUNK..][..count].copy_from_slice(&values[..count]);
            }
        });
    }

    /// Transposes `held`, and in parallel gives `task` a sweep over each block of `streamed` with that block's output.
    fn sweep<O: Send>(
        &self,
        exec: Exec,
        held: &[u32],
        streamed: &[u32],
        outputs: impl IntoIterator<Item = O>,
        task: impl Fn(&Sweep<T>, &Panels<T>, O) + Sync,
    ) -> Result<()> {
        let exec = exec.sized(held.len().max(CHUNK) * streamed.len() * self.encoding.cost());
        let panels = self.panels(exec, held)?;
        exec.for_each(streamed.chunks(BLOCK).zip(outputs), |(block, output)| {
            self.with_rows(exec.sized(0), block, |rows, list| {
                // Rows that lie far apart in the order would get a needlessly wide box from their leaves.
                let is_compact = list.is_sorted() && (list[list.len() - 1] - list[0]) as usize <= 16 * list.len();
                let bounds = is_compact.then(|| Bounds::of_leaves(&self.leaves, list)).flatten();
                let bounds = bounds.or_else(|| Bounds::of(&self.encoding, rows, list));
                // A block that is out of reach still has its output cleared, but needs none of its rows.
                let is_far = panels.chunks.iter().all(|chunk| chunk.is_out_of_reach(bounds.as_ref(), &self.encoding));
                task(&Sweep::within(&self.encoding, rows, if is_far { &[] } else { list }, bounds), &panels, output);
                Ok(())
            })
        })
    }

    /// With few targets, transposing them is cheaper than transposing the sources.
    fn accumulate_few(
        &self,
        exec: Exec,
        sources: &[u32],
        weights: &[f64],
        targets: &[u32],
        out: &mut [f64],
    ) -> Result<()> {
        let mut partial = vec![[0.0; CHUNK]; sources.len().div_ceil(BLOCK)];
        self.sweep(
            exec,
            targets,
            sources,
            partial.iter_mut().zip(weights.chunks(BLOCK)),
            |sweep, panels, (sums, weights)| {
                sweep.run(panels, &mut |_, first, tile| {
                    tile.values()
                        .iter()
                        .zip(&weights[first..])
                        .for_each(|(values, &weight)| add_scaled(sums, weight, values));
                });
            },
        )?;
        partial.iter().for_each(|sums| add_scaled(out, 1.0, sums));
        Ok(())
    }
}

impl<T: Real> Gram<T> for FeatureGram<'_, T> {
    fn fill(&self, exec: Exec, rows: &[u32], columns: &[u32], out: &mut [&mut [T]]) -> Result<()> {
        for (held, out) in rows.chunks(self.section()).zip(out.chunks_mut(self.section())) {
            let mut pieces: Vec<_> = out.iter_mut().map(|row| row[..columns.len()].chunks_mut(BLOCK)).collect();
            let outputs = std::iter::from_fn(|| pieces.iter_mut().map(Iterator::next).collect::<Option<Vec<_>>>());
            self.sweep(exec, held, columns, outputs, |sweep, panels, mut out| {
                if self.encoding.is_local() {
                    out.iter_mut().for_each(|piece| piece.fill(T::default()));
                }
                sweep.run(panels, &mut |chunk, first, tile| {
                    let values = tile.values();
                    for (lane, piece) in out[chunk * CHUNK..].iter_mut().take(CHUNK).enumerate() {
                        piece[first..].iter_mut().zip(values).for_each(|(out, row)| *out = row[lane]);
                    }
                });
            })?;
        }
        Ok(())
    }

    /// Transposes the columns once. A few rows would fill their panels badly, and give an index lists too short to pay.
    fn fill_again(
        &self,
        exec: Exec,
        rows: &[u32],
        columns: &[u32],
        memo: &Memo,
        room: usize,
        out: &mut [&mut [T]],
    ) -> Result<()> {
        let (encoding, section) = (&self.encoding, self.section());
        if rows.is_empty() || encoding.row_bytes() > room {
            return self.fill(exec, rows, columns, out);
        }
        if memo.get().is_none() {
            // Made outside the cell's lock, which a stolen task could otherwise find held.
            let sections = exec.map(columns.chunks(section), |held| self.panels(exec, held))?;
            memo.get_or_init(|| Box::new(sections));
        }
        let sections: &Vec<Panels<T>> = memo.get().and_then(|memo| memo.downcast_ref()).expect("this kernel wrote it");
        let mut pieces: Vec<_> = out.iter_mut().map(|row| row[..columns.len()].chunks_mut(section)).collect();
        let mut outputs: Vec<Vec<_>> =
            sections.iter().map(|_| pieces.iter_mut().flat_map(Iterator::next).collect()).collect();
        self.with_rows(exec, rows, |encoded, list| {
            let tasks = sections.iter().zip(&mut outputs).flat_map(|(panels, out)| {
                list.chunks(BLOCK).zip(out.chunks_mut(BLOCK)).map(move |task| (panels, task))
            });
            exec.sized(rows.len() * columns.len() * encoding.cost()).for_each(tasks, |(panels, (list, out))| {
                self.store(&Sweep::new(encoding, encoded, list), panels, 0..out[0].len(), out);
                Ok(())
            })
        })
    }

    /// By symmetry, tiles can be stored as they come, with no transposition.
    fn fill_square(&self, exec: Exec, samples: &[u32], out: &mut [&mut [T]]) -> Result<()> {
        for (start, held) in (0..).step_by(self.section()).zip(samples.chunks(self.section())) {
            self.sweep(exec, held, samples, out.chunks_mut(BLOCK), |sweep, panels, out| {
                self.store(sweep, panels, start..start + held.len(), out);
            })?;
        }
        Ok(())
    }

    fn accumulate(&self, exec: Exec, sources: &[u32], weights: &[f64], targets: &[u32], out: &mut [f64]) -> Result<()> {
        if targets.len() <= CHUNK && sources.len() > 2 * CHUNK {
            return self.accumulate_few(exec, sources, weights, targets, out);
        }
        for (held, weights) in sources.chunks(self.section()).zip(weights.chunks(self.section())) {
            // Weights of any size fit in `T` once the largest is 1.
            let unit = weights.iter().fold(f64::MIN_POSITIVE, |largest, weight| largest.max(weight.abs()));
            let padded =
                |chunk: &[f64]| std::array::from_fn(|lane| T::of(chunk.get(lane).map_or(0.0, |weight| weight / unit)));
            let weights: Vec<[T; CHUNK]> = weights.chunks(CHUNK).map(padded).collect();
            self.sweep(exec, held, targets, out.chunks_mut(BLOCK), |sweep, panels, out| {
                let mut sums = [0.0; BLOCK];
                sweep.run(panels, &mut |chunk, first, tile| tile.add_weighted(&weights[chunk], &mut sums[first..]));
                out.iter_mut().zip(sums).for_each(|(out, sum)| *out += unit * sum);
            })?;
        }
        Ok(())
    }
}
