//! Rows transposed so that one vector holds the same column of several rows.

use super::encoding::{Encoding, Form};
use super::locality::Bounds;
use super::rows::Rows;
use super::signs::SignPanel;
use super::tail::InvertedIndex;
use super::tile::panel_width;
use super::transform::TOGETHER;
use crate::error::Result;
use crate::exec::{Buffer, Exec};
use crate::simd::Real;

/// The most rows in one chunk, and the width of a tile.
pub(crate) const CHUNK: usize = 64;
/// The most rows that should go into one [`Panels`]; a sweep's scratch space grows with it.
pub(crate) const SECTION: usize = 32 * CHUNK;

/// Up to [`CHUNK`] transposed rows.
pub(super) struct Chunk<T> {
    /// The number of rows, padded with zero rows to whole groups of vectors.
    pub lanes: usize,
    /// Dense forms: `[panel][column][lane]`, in panels of [`panel_width`]. Sparse form: `[column][lane]`.
    pub values: Buffer<T>,
    /// The same as bytes, if the rows are all signs.
    pub signs: Option<SignPanel>,
    pub offsets: [T; CHUNK],
    pub bounds: Option<Bounds>,
    /// The rows themselves, in the merged form.
    pub unpacked: Vec<Vec<(u32, f64)>>,
}

/// The rows that stay in cache while others stream past.
pub(crate) struct Panels<T> {
    pub(super) chunks: Vec<Chunk<T>>,
    pub(super) index: Option<InvertedIndex<T>>,
}

impl<T: Real> Panels<T> {
    /// Transposes the listed rows. Each list becomes one chunk, and holds at most [`CHUNK`] rows.
    pub fn new(exec: Exec, encoding: &Encoding<T>, rows: &Rows<T>, lists: &[&[u32]]) -> Result<Self> {
        let exec = exec.sized(32 * lists.len() * CHUNK * encoding.cost());
        let (chunks, index) = exec.join(
            || exec.map(lists, |list| Chunk::new(encoding, rows, list)),
            || (encoding.form == Form::Sparse).then(|| InvertedIndex::new(rows, lists)).flatten(),
        );
        Ok(Self { chunks: chunks?, index })
    }
}

impl<T: Real> Chunk<T> {
    /// Whether all kernel values between these rows and a box are negligible.
    pub fn is_out_of_reach(&self, bounds: Option<&Bounds>, encoding: &Encoding<T>) -> bool {
        self.bounds.as_ref().zip(bounds).is_some_and(|(own, other)| own.out_of_reach(other, encoding))
    }

    fn new(encoding: &Encoding<T>, rows: &Rows<T>, list: &[u32]) -> Result<Self> {
        let lanes = if encoding.form == Form::Sparse { CHUNK } else { panel_width::<T>(encoding.isa) };
        let padded = list.len().next_multiple_of(TOGETHER * encoding.isa.lanes::<T>());
        let mut buffer = Buffer::zeroed(padded.next_multiple_of(lanes) * encoding.width)?;
        let (values, mut offsets, mut unpacked) = (&mut *buffer, [T::default(); CHUNK], Vec::new());
        for (lane, &row) in list.iter().enumerate() {
            offsets[lane] = encoding.offset(rows.norm(row));
            match encoding.form {
                Form::Dense | Form::Grid { .. } => {
                    let panel = &mut values[lane / lanes * lanes * encoding.width..];
                    for (column, &value) in panel.chunks_exact_mut(lanes).zip(rows.dense(row)) {
                        column[lane % lanes] = value;
                    }
                }
                Form::Sparse => {
                    rows.common(row).iter().for_each(|&(place, value)| values[place as usize * CHUNK + lane] = value);
                }
                Form::Merged => unpacked.push(rows.rare(row).iter().map(|entry| (entry.0, entry.1.get())).collect()),
            }
        }
        let signs = rows.are_signs.then(|| SignPanel::new(rows, list, encoding.width));
        Ok(Self { lanes: padded, values: buffer, signs, offsets, bounds: Bounds::of(encoding, rows, list), unpacked })
    }
}
