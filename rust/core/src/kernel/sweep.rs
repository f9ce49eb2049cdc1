//! Streams a block of rows past a set of panels, one tile at a time.

use bytemuck::{cast_slice, cast_slice_mut};

use super::encoding::{Encoding, Form};
use super::locality::Bounds;
use super::panels::{CHUNK, Chunk, Panels, SECTION};
use super::rows::Rows;
use super::survey::distance;
use super::tile;
use super::transform::Tile;
use crate::simd::Real;

/// The most rows in one sweep. They stay in the second-level cache together with a chunk.
pub(crate) const BLOCK: usize = 4 * STRIP;
/// The most rows in one tile, which stays in the first-level cache.
pub(crate) const STRIP: usize = 24;

#[repr(align(64))]
struct TileBuffer<T>([[T; CHUNK]; STRIP]);

/// Up to [`BLOCK`] rows, ready to meet any panels of the same encoding.
pub(crate) struct Sweep<'a, T> {
    encoding: &'a Encoding<T>,
    rows: &'a Rows<T>,
    list: &'a [u32],
    dense: Vec<&'a [T]>,
    sparse: Vec<&'a [(u32, T)]>,
    offsets: Vec<T>,
    bounds: Option<Bounds>,
}

impl<'a, T: Real> Sweep<'a, T> {
    pub fn new(encoding: &'a Encoding<T>, rows: &'a Rows<T>, list: &'a [u32]) -> Self {
        Self::within(encoding, rows, list, Bounds::of(encoding, rows, list))
    }

    /// [`Self::new`], given a box around the rows.
    pub(super) fn within(
        encoding: &'a Encoding<T>,
        rows: &'a Rows<T>,
        list: &'a [u32],
        bounds: Option<Bounds>,
    ) -> Self {
        let (mut dense, mut sparse) = (Vec::new(), Vec::new());
        match encoding.form {
            Form::Dense | Form::Grid { .. } => dense.extend(list.iter().map(|&row| rows.dense(row))),
            Form::Sparse => sparse.extend(list.iter().map(|&row| rows.common(row))),
            Form::Merged => {}
        }
        let offsets = list.iter().map(|&row| encoding.offset(rows.norm(row))).collect();
        Self { encoding, rows, list, dense, sparse, offsets, bounds }
    }

    /// Calls `visit(chunk number, first row, tile)` for each tile that is not negligible, chunk by chunk.
    pub fn run(&self, panels: &Panels<T>, visit: &mut dyn FnMut(usize, usize, Tile<T>)) {
        if self.list.is_empty() {
            return;
        }
        let encoding = self.encoding;
        let (isa, passes, degree, scale) = (encoding.isa, encoding.passes, encoding.kernel.degree, encoding.scale());
        let (rare, stride) = self.rare_measures(panels);
        let (mut buffer, zeros) = (TileBuffer([[T::default(); CHUNK]; STRIP]), [T::default(); CHUNK]);
        for (number, chunk) in panels.chunks.iter().enumerate() {
            if chunk.is_out_of_reach(self.bounds.as_ref(), encoding) {
                continue;
            }
            let lanes = chunk.lanes;
            for (first, row_offsets) in (0..).step_by(STRIP).zip(self.offsets.chunks(STRIP)) {
                let measures = &mut buffer.0;
                let rare =
                    if rare.is_empty() { (&zeros[..], 0) } else { (&rare[first * stride + number * CHUNK..], stride) };
                self.measure(first..first + row_offsets.len(), chunk, rare, measures);
                let lane_offsets = &chunk.offsets;
                visit(number, first, Tile { isa, passes, degree, scale, row_offsets, lane_offsets, lanes, measures });
            }
        }
    }

    fn measure(
        &self,
        strip: std::ops::Range<usize>,
        chunk: &Chunk<T>,
        rare: (&[T], usize),
        out: &mut [[T; CHUNK]; STRIP],
    ) {
        let Encoding { isa, measure, form, .. } = *self.encoding;
        match form {
            Form::Dense => tile::dense(isa, measure, &self.dense[strip], &chunk.values, out.as_flattened_mut()),
            Form::Sparse => match chunk.signs.as_ref().filter(|_| self.rows.are_signs) {
                Some(signs) => signs.multiply(isa, &self.sparse[strip], out),
                None => tile::sparse(isa, measure, &self.sparse[strip], &chunk.values, rare, out.as_flattened_mut()),
            },
            Form::Grid { .. } => {
                let rows = &self.dense[strip];
                let as_single: [&[f32]; STRIP] = std::array::from_fn(|r| cast_slice(rows[r.min(rows.len() - 1)]));
                tile::grid(
                    isa,
                    &as_single[..rows.len()],
                    cast_slice(&chunk.values),
                    cast_slice_mut(out.as_flattened_mut()),
                );
            }
            Form::Merged => {
                for (&row, out) in self.list[strip].iter().zip(out) {
                    let row: Vec<_> = self.rows.rare(row).iter().map(|entry| (entry.0, entry.1.get())).collect();
                    out.fill(T::default());
                    for (out, other) in out.iter_mut().zip(&chunk.unpacked) {
                        *out = T::of(distance(self.encoding.geometry, &row, other));
                    }
                }
            }
        }
    }

    /// The rare columns' part of every measure, by row and position, and the length of a row.
    fn rare_measures(&self, panels: &Panels<T>) -> (Vec<T>, usize) {
        // The padding keeps the rows from falling into the same cache sets.
        let stride = panels.chunks.len() * CHUNK + 16;
        let Some(index) = &panels.index else { return (Vec::new(), stride) };
        let mut measures = vec![T::default(); self.list.len() * stride + SECTION];
        for (first, &row) in (0..).step_by(stride).zip(self.list) {
            let out = measures[first..].first_chunk_mut().expect("a section's room follows the last row");
            index.add_measures(self.encoding.measure, self.rows.rare(row), out);
        }
        (measures, stride)
    }
}
