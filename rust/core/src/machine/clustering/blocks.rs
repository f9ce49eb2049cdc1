//! Connects rows with many features, a block of pairs at a time.
//!
//! For `z = a + t (b - a)`, `|z - s|² = (1 - t) |a - s|² + t |b - s|² - t (1 - t) |a - b|²`. So a height needs only the
//! two ends' distances from the support vectors, and for one `t` all pairs' heights are one matrix product. That
//! product, at the most central stop, rules out nearly every pair that is not linked. [`Sketches`] rule out the
//! clear cases before that, with a much smaller product.

use super::contour::{Contour, NEGLIGIBLE, PANEL, decay};
use super::distances::Reference;
use super::sets::Sets;
use super::sketch::{GROUPS, Sketches};
use crate::data::Matrix;
use crate::error::Result;
use crate::exec::{Exec, require_memory};
use crate::kernel::order_by_neighbourhood;
use crate::linalg::row_products;
use crate::simd::{Isa, dot, vectorized};

const BLOCK: usize = 256;
/// The rows of a block that go into one product, after which some of the others may no longer be needed.
const STRIP: usize = 32;
/// What the product's rounding could be, in bits of the height.
const SAFETY: f64 = 1e-6;

struct Search<'a> {
    exec: Exec<'a>,
    contour: &'a Contour<'a>,
    x: Matrix<'a>,
    /// The rows to connect, ascending.
    rows: &'a [u32],
    vectors: Reference,
    /// The support vectors' weights, padded.
    weights: Vec<f64>,
    sketches: Sketches,
    sets: &'a Sets,
}

/// Some rows, as one end of their segments.
struct Ends {
    /// Their positions among the rows to connect.
    items: Vec<u32>,
    /// For each, its squared distances from the support vectors, and its factors of the heights at the first stop.
    distances: Vec<f64>,
    factors: Vec<f64>,
}

/// Joins the linked ones among `rows`, which ascend and which `sets` numbers by position.
pub(super) fn connect(exec: Exec, contour: &Contour, x: Matrix, rows: &[u32], sets: &Sets) -> Result<()> {
    let vectors = Reference::new(exec, contour.vectors, &(0..contour.weights.len() as u32).collect::<Vec<_>>())?;
    let mut weights = contour.weights.to_vec();
    weights.resize(vectors.stride(), 0.0);
    require_memory(exec.threads() * 4 * BLOCK * size_of_val(&weights[..]))?;
    let sketches = Sketches::new(exec, contour, &vectors, x, rows)?;
    let search = Search { exec, contour, x, rows, vectors, weights, sketches, sets };

    let mut order = rows.to_vec();
    if !x.is_sparse() {
        order_by_neighbourhood(exec, x, &mut order)?;
    }
    let mut order: Vec<u32> = order.iter().map(|row| rows.partition_point(|other| other < row) as u32).collect();
    exec.for_each(order.chunks(BLOCK), |block| search.link(block, [block]))?;
    // Without the stragglers, most pairs of blocks are wholly joined as soon as one link is found.
    let mut sizes = vec![0; rows.len()];
    order.iter().for_each(|&item| sizes[sets.root(item) as usize] += 1);
    order.sort_by_key(|&item| sizes[sets.root(item) as usize] < STRIP);
    let blocks: Vec<&[u32]> = order.chunks(BLOCK).collect();
    let tasks = blocks.len() * usize::from(blocks.len() > 1);
    exec.queue(tasks, exec.threads(), |at| search.link(blocks[at], blocks[..=at].iter().rev().copied())).map(drop)
}

impl Search<'_> {
    /// `share` is this end's part in the point at the first stop.
    fn ends(&self, items: Vec<u32>, share: f64, is_weighted: bool) -> Result<Ends> {
        let distances = self.vectors.distances(self.exec, self.x, &self.rows_of(&items))?;
        let mut factors = distances.clone();
        vectorized!(Isa::active(), simd => for row in factors.chunks_mut(self.weights.len()) {
            for panel in row.as_chunks_mut().0 {
                decay(simd, share * self.contour.rate, NEGLIGIBLE, panel);
            }
            if is_weighted {
                row.iter_mut().zip(&self.weights).for_each(|(factor, weight)| *factor *= weight);
            }
        });
        Ok(Ends { items, distances, factors })
    }

    /// The set that holds all of these items, if there is one.
    fn common_root(&self, items: &[u32]) -> Option<u32> {
        let root = self.sets.root(items[0]);
        items.iter().all(|&item| self.sets.root(item) == root).then_some(root)
    }

    /// Those of `others` that are not already joined with all of `items`.
    fn strangers(&self, items: &[u32], others: &[u32]) -> Vec<u32> {
        let root = self.common_root(items);
        others.iter().copied().filter(|&other| Some(self.sets.root(other)) != root).collect()
    }

    fn rows_of(&self, items: &[u32]) -> Vec<u32> {
        items.iter().map(|&item| self.rows[item as usize]).collect()
    }

    /// Joins the linked pairs between `block` and each of the others.
    fn link<'b>(&self, block: &[u32], others: impl IntoIterator<Item = &'b [u32]>) -> Result<()> {
        let (stop, mut far) = (self.contour.stops[0], None);
        let (reference, sketches) =
            (Reference::new(self.exec, self.x, &self.rows_of(block))?, self.sketches.of(block, true));
        for strip in others.into_iter().flat_map(|other| other.chunks(STRIP)) {
            let strip = self.strangers(block, strip);
            if strip.is_empty() || self.exec.out_of_time() {
                continue;
            }
            let sketched = [&self.sketches.of(&strip, false)[..], &sketches];
            let mut suspects = self.candidates([&strip, block], sketched, GROUPS, &reference)?;
            suspects.dedup_by_key(|pair| pair.1);
            if suspects.is_empty() {
                continue;
            }
            let near = self.ends(suspects.into_iter().map(|pair| strip[pair.1]).collect(), 1.0 - stop, true)?;
            let far = match &far {
                Some(far) => far,
                None => far.insert(self.ends(block.to_vec(), stop, false)?),
            };
            self.link_ends(&near, far, &reference)?;
        }
        Ok(())
    }

    /// The pairs that are not joined, and whose height at the first stop may reach the level, going by the products of
    /// these rows of `depth` factors: their squared length, and their positions. `reference` holds the far rows.
    fn candidates(
        &self,
        [near, far]: [&[u32]; 2],
        factors: [&[f64]; 2],
        depth: usize,
        reference: &Reference,
    ) -> Result<Vec<(f64, usize, usize)>> {
        let Contour { rate, level, stops, .. } = self.contour;
        let lengths = reference.distances(self.exec, self.x, &self.rows_of(near))?;
        let mut products = vec![0.0; near.len() * far.len()];
        row_products(factors[0], factors[1], depth, &mut products);
        let (bow, floor) = (rate * stops[0] * (1.0 - stops[0]), level.max(0.0).log2() - SAFETY);
        let mut candidates = Vec::new();
        for (a, (products, lengths)) in products.chunks(far.len()).zip(lengths.chunks(reference.stride())).enumerate() {
            for (b, (product, &length)) in products.iter().zip(lengths).enumerate() {
                // A number's exponent bounds its logarithm, at no cost.
                let (ceiling, needed) = ((product.to_bits() >> 52) as i32 - 1022, floor - bow * length);
                if f64::from(ceiling) >= needed && !self.sets.are_joined(near[a], far[b]) && product.log2() >= needed {
                    candidates.push((length, a, b));
                }
            }
        }
        Ok(candidates)
    }

    /// `reference` holds the rows of `far`.
    fn link_ends(&self, near: &Ends, far: &Ends, reference: &Reference) -> Result<()> {
        let (stops, stride) = (&self.contour.stops, self.weights.len());
        let mut candidates =
            self.candidates([&near.items, &far.items], [&near.factors, &far.factors], stride, reference)?;
        candidates.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let mut suspect = 0;
        for (length, a, b) in candidates {
            if self.sets.are_joined(near.items[a], far.items[b]) {
                continue;
            }
            self.exec.check()?;
            let distances = [&near.distances[a * stride..][..stride], &far.distances[b * stride..][..stride]];
            let mut order = std::iter::once(suspect).chain((0..stops.len()).filter(|&at| at != suspect));
            match order.find(|&at| length > 0.0 && !self.holds(distances, length, stops[at])) {
                Some(at) => suspect = at,
                None => self.sets.join(near.items[a], far.items[b]),
            }
        }
        Ok(())
    }

    /// Whether a stop is inside, on a segment of this squared length whose ends have these distances.
    fn holds(&self, [from, to]: [&[f64]; 2], length: f64, stop: f64) -> bool {
        let (bow, mut height) = (stop * (1.0 - stop) * length, 0.0);
        let panels = from.as_chunks::<PANEL>().0.iter().zip(to.as_chunks::<PANEL>().0).zip(self.weights.chunks(PANEL));
        vectorized!(Isa::active(), simd => for ((from, to), weights) in panels {
            let mut values = [0.0; PANEL];
            for at in 0..PANEL {
                let distance = (1.0 - stop) * from[at] + stop * to[at] - bow;
                values[at] = if distance > 0.0 { distance } else { 0.0 };
            }
            decay(simd, self.contour.rate, NEGLIGIBLE, &mut values);
            height += dot(&values, weights);
        });
        height >= self.contour.level
    }
}
