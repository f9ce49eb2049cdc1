//! A model's support vectors as panels, against which rows are summed without ever storing a kernel matrix.

use std::sync::Arc;

use super::kernel_model::KernelModel;
use crate::data::Matrix;
use crate::error::Result;
use crate::exec::{Buffer, Exec};
use crate::kernel::{
    CHUNK, Encoding, Panels, Rows, SECTION, STRIP, Sweep, multiply, order_by_neighbourhood, panel_width,
};
use crate::simd::{Real, add_scaled, vectorized};

/// The coefficients of one chunk of support vectors, which all belong to one group.
struct ChunkWeights<T> {
    group: usize,
    count: usize,
    /// With one sum, a weight for each lane. Otherwise dense panels of the columns and, last, their largest size.
    values: Buffer<T>,
}

pub(super) struct Evaluator<T> {
    encoding: Arc<Encoding<T>>,
    sections: Vec<(Panels<T>, Vec<ChunkWeights<T>>)>,
    groups: usize,
    columns: usize,
    /// The sum of each support vector's largest coefficient.
    total_weight: f64,
}

/// For each row and group: every column's sum, and then a bound on their errors (zero in double precision).
pub(super) struct Sums {
    pub values: Vec<f64>,
    pub row_size: usize,
}

impl<T: Real> Evaluator<T> {
    /// `None` if the encoding cannot hold the vectors.
    pub fn of_model(exec: Exec, model: &KernelModel, vectors: Matrix, encoding: Encoding<T>) -> Result<Option<Self>> {
        let members = model.groups().iter().map(|group| (group.start as u32..group.end as u32).collect()).collect();
        Self::new(exec, vectors, Arc::new(encoding), members, model.columns(), &|column, vector| {
            model.column(column)[vector]
        })
    }

    /// For some of the vectors, by group. `coefficient` takes a column and a vector.
    pub fn new(
        exec: Exec,
        vectors: Matrix,
        encoding: Arc<Encoding<T>>,
        mut members: Vec<Vec<u32>>,
        columns: usize,
        coefficient: &(dyn Fn(usize, usize) -> f64 + Sync),
    ) -> Result<Option<Self>> {
        if encoding.is_local() {
            members.iter_mut().try_for_each(|members| order_by_neighbourhood(exec, vectors, members))?;
        }
        let chunks: Vec<(usize, &[u32])> = members
            .iter()
            .enumerate()
            .flat_map(|(group, members)| members.chunks(CHUNK).map(move |chunk| (group, chunk)))
            .collect();
        let largest =
            |vector: u32| (0..columns).map(|column| coefficient(column, vector as usize).abs()).fold(0.0, f64::max);
        let weights_of = |&(group, chunk): &(usize, &[u32])| {
            let lanes = panel_width::<T>(encoding.isa());
            let mut values =
                Buffer::zeroed(if columns == 1 { CHUNK } else { (columns + 1).next_multiple_of(lanes) * chunk.len() })?;
            for (lane, &vector) in chunk.iter().enumerate() {
                let entries = (0..columns).map(|column| coefficient(column, vector as usize));
                for (column, entry) in entries.chain((columns > 1).then(|| largest(vector))).enumerate() {
                    let at = if columns == 1 {
                        lane
                    } else {
                        (column / lanes * chunk.len() + lane) * lanes + column % lanes
                    };
                    values[at] = T::of(entry);
                }
            }
            Ok(ChunkWeights { group, count: chunk.len(), values })
        };
        let sections = exec.map(chunks.chunks(SECTION / CHUNK), |chunks| {
            let members: Vec<u32> = chunks.iter().flat_map(|chunk| chunk.1).copied().collect();
            let rows = Rows::new(exec, &encoding, vectors, &members)?;
            let numbers: Vec<u32> = (0..members.len() as u32).collect();
            if !rows.are_valid() {
                return Ok(None);
            }
            let mut rest = &numbers[..];
            let lists: Vec<&[u32]> = chunks.iter().filter_map(|chunk| rest.split_off(..chunk.1.len())).collect();
            Ok(Some((
                Panels::new(exec, &encoding, &rows, &lists)?,
                chunks.iter().map(weights_of).collect::<Result<_>>()?,
            )))
        })?;
        let total_weight = members.iter().flatten().copied().map(largest).sum();
        let sections: Option<Vec<_>> = sections.into_iter().collect();
        Ok(sections.map(|sections| Self { encoding, sections, groups: members.len(), columns, total_weight }))
    }

    pub fn encoding(&self) -> &Arc<Encoding<T>> {
        &self.encoding
    }

    /// The sums for a block of rows.
    pub fn sums(&self, exec: Exec, x: Matrix, block: &[u32]) -> Result<Sums> {
        let rows = Rows::new(exec.sized(0), &self.encoding, x, block)?;
        self.sums_of(exec, &rows, &(0..block.len() as u32).collect::<Vec<_>>())
    }

    /// The sums for a block of rows that are already encoded.
    pub fn sums_of(&self, exec: Exec, rows: &Rows<T>, block: &[u32]) -> Result<Sums> {
        let (bounded, cells) = (size_of::<T>() < size_of::<f64>(), self.columns + 1);
        let row_size = self.groups * cells;
        let sweep = Sweep::new(&self.encoding, rows, block);
        let mut values = vec![0.0; block.len() * row_size];
        if self.columns == 1 {
            let (mut sums, mut masses) = (vec![0.0; block.len()], vec![0.0; block.len()]);
            for (panels, weights) in &self.sections {
                exec.check()?;
                sweep.run(panels, &mut |chunk, first, tile| match weights[chunk].values.first_chunk() {
                    Some(weights) if bounded => {
                        tile.add_weighted_with_mass(weights, &mut sums[first..], &mut masses[first..])
                    }
                    Some(weights) => tile.add_weighted(weights, &mut sums[first..]),
                    None => unreachable!("a chunk has a weight for every lane"),
                });
            }
            values = sums.into_iter().zip(masses).flat_map(<[f64; 2]>::from).collect();
        } else {
            let mut products = Buffer::zeroed(STRIP * CHUNK)?;
            for (panels, weights) in &self.sections {
                exec.check()?;
                sweep.run(panels, &mut |chunk, first, tile| {
                    self.add_columns(tile.values(), &weights[chunk], &mut products, &mut values[first * row_size..]);
                });
            }
        }
        for (&row, values) in block.iter().zip(values.chunks_mut(row_size)) {
            let rounding = bounded.then(|| self.encoding.rounding(rows.norm(row)));
            for mass in values.iter_mut().skip(self.columns).step_by(cells) {
                *mass = rounding.as_ref().map_or(0.0, |rounding| {
                    (rounding.relative + 8.0 * T::ROUNDING) * mass.abs()
                        + rounding.absolute * self.total_weight
                        + T::TINY
                });
            }
        }
        Ok(Sums { values, row_size })
    }

    /// Multiplies a tile of kernel values by its chunk's coefficients, and adds the products to each row's sums.
    fn add_columns(&self, kernel: &[[T; CHUNK]], weights: &ChunkWeights<T>, products: &mut [T], sums: &mut [f64]) {
        let (isa, cells) = (self.encoding.isa(), self.columns + 1);
        let rows: [&[T]; STRIP] = std::array::from_fn(|row| &kernel[row.min(kernel.len() - 1)][..weights.count]);
        for (first, panels) in (0..).step_by(CHUNK).zip(weights.values.chunks(CHUNK * weights.count)) {
            multiply(isa, &rows[..kernel.len()], panels, products);
            let rows = sums.chunks_mut(self.groups * cells).zip(products.chunks(CHUNK)).take(kernel.len());
            vectorized!(isa, _ => for (sums, products) in rows {
                add_scaled(&mut sums[weights.group * cells..][first..cells], 1.0, products);
            });
        }
    }
}
