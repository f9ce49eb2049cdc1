//! The Newton direction under the L2 penalty: by a Cholesky factor if the Hessian is affordable, else by conjugate
//! gradients.

use super::penalty::{Regularizer, split};
use crate::error::Result;
use crate::exec::Buffer;
use crate::linalg::{Factor, Products, Symmetric, conjugate_gradient, nonzeros};
use crate::simd::add_scaled;

/// Beyond this many features, one factorisation could keep an interruption waiting.
const MAX_EXPLICIT: usize = 2048;
/// An explicit Hessian may cost as much as this many products with it.
const MAX_PRODUCTS: f64 = 150.0;
/// From this size on, this many conjugate-gradient steps with the last factor cost less than a new one.
const REUSE: (usize, usize) = (192, 5);
const MAX_GRADIENT_STEPS: usize = 300;

fn product_work(products: Products) -> f64 {
    (products.rows.len() * (2 * products.design.row_size() + 8)) as f64
}

fn explicit_work(products: Products) -> f64 {
    if products.width() > MAX_EXPLICIT {
        return f64::INFINITY;
    }
    (products.rows.len() * products.hessian_row_work()) as f64 + (products.width() as f64).powi(3) / 20.0
}

/// The multiply-adds in one Newton step.
pub(super) fn work(products: Products) -> f64 {
    explicit_work(products).min(MAX_PRODUCTS * product_work(products)) + 1.5 * product_work(products)
}

pub(super) fn is_hessian_affordable(products: Products) -> bool {
    explicit_work(products) <= (MAX_PRODUCTS * product_work(products)).max(1e7)
}

/// A Hessian that follows changes in the examples' curvatures, of which there are few once the margin has settled.
#[derive(Default)]
pub(super) struct TrackedHessian(Option<(Symmetric, Buffer<f64>)>);

impl TrackedHessian {
    pub fn at(&mut self, products: Products, curvatures: &[f64]) -> Result<&Symmetric> {
        let (mut hessian, mut changes) = self.0.take().unzip();
        if let Some(changes) = &mut changes {
            changes.iter_mut().zip(curvatures).for_each(|(old, new)| *old = new - *old);
        }
        match hessian.as_mut().zip(changes.as_ref().filter(|changes| 3 * nonzeros(changes) < 2 * nonzeros(curvatures)))
        {
            Some((hessian, changes)) => products.add_hessian(changes, hessian)?,
            None => hessian = None,
        }
        let hessian = hessian.map_or_else(|| products.hessian(curvatures), Ok)?;
        let mut kept = changes.unwrap_or_default();
        kept.reuse(curvatures.len())?;
        kept.copy_from_slice(curvatures);
        Ok(&self.0.insert((hessian, kept)).0)
    }
}

pub(super) struct NewtonStep {
    hessian: Option<TrackedHessian>,
    /// The factor of an earlier Hessian.
    factor: Option<Factor>,
    /// Whether the loss is rounded. Its schedule goes by the decrement, which an old factor can understate badly.
    is_kinked: bool,
    /// The size of the residuals at the start.
    unit: f64,
}

impl NewtonStep {
    pub fn new(products: Products, unit: f64, is_kinked: bool) -> Self {
        Self { hessian: is_hessian_affordable(products).then(TrackedHessian::default), factor: None, is_kinked, unit }
    }

    pub fn is_explicit(&self) -> bool {
        self.hessian.is_some()
    }

    /// `gap` is the relative duality gap, which says how exact the direction is worth making.
    pub fn direction(
        &mut self,
        products: Products,
        regularizer: &Regularizer,
        weights: &[f64],
        combined: &[f64],
        curvatures: &[f64],
        gap: f64,
    ) -> Result<Vec<f64>> {
        let (last, factor) = (products.width() - 1, regularizer.intercept_factor());
        let mut downhill: Vec<f64> = combined.iter().zip(weights).map(|(combined, weight)| combined - weight).collect();
        downhill[last] =
            if factor.is_finite() { combined[last] - factor * split(weights).1 - regularizer.dual_sum } else { 0.0 };
        // With no example on the margin a free intercept has no curvature; this lets it move by about one unit.
        let floor = if nonzeros(curvatures) == 0 { downhill[last].abs() / self.unit } else { 0.0 };
        let ridge = |j: usize| if j < last { 1.0 } else { factor.max(floor) };
        if let Some(hessian) = &mut self.hessian {
            let (hessian, size) = (hessian.at(products, curvatures)?, last + usize::from(factor.is_finite()));
            let entry = |i, j| if i == j { hessian.at(i, i).max(0.0) + ridge(i) } else { hessian.at(i, j) };
            let multiply = |x: &[f64]| {
                hessian
                    .times(x)
                    .into_iter()
                    .zip(x)
                    .enumerate()
                    .map(|(j, (product, x))| product + ridge(j) * x)
                    .collect()
            };
            let refined = self
                .factor
                .as_ref()
                .filter(|_| !self.is_kinked && size >= REUSE.0 && gap > 1e-3)
                .map(|old| solve_with_old_factor(old, multiply, &downhill[..size]));
            match refined.transpose()?.flatten() {
                Some(direction) => downhill[..size].copy_from_slice(&direction),
                None => self.factor.insert(Factor::new(size, entry)?).solve(&mut downhill[..size]),
            }
            return Ok(downhill);
        }
        // Mostly-unit scaling suits text, where the penalty dominates; the diagonal's share takes care of wild units.
        let diagonal = products.hessian_diagonal(curvatures)?;
        let scales: Vec<f64> = diagonal
            .iter()
            .enumerate()
            .map(|(j, entry)| ridge(j) + 0.02 * entry)
            .map(|size| if size > 0.0 { size.recip() } else { 0.0 })
            .collect();
        let multiply = |direction: &[f64]| {
            let mut product = products.hessian_times(curvatures, direction)?;
            add_scaled(&mut product[..last], 1.0, direction);
            product[last] = if factor.is_finite() { product[last] + ridge(last) * direction[last] } else { 0.0 };
            Ok(Some(product).filter(|_| !products.exec.out_of_time()))
        };
        let precondition =
            |residual: &mut [f64]| residual.iter_mut().zip(&scales).for_each(|(residual, scale)| *residual *= scale);
        conjugate_gradient(downhill, multiply, precondition, gap.powf(0.25).clamp(0.01, 0.1), MAX_GRADIENT_STEPS)
    }
}

/// `None` if the factor is too far out of date to get close within a few steps.
fn solve_with_old_factor(
    factor: &Factor,
    multiply: impl Fn(&[f64]) -> Vec<f64>,
    b: &[f64],
) -> Result<Option<Vec<f64>>> {
    let mut steps = 0;
    let counted = |x: &[f64]| {
        steps += 1;
        Ok((steps <= REUSE.1).then(|| multiply(x)))
    };
    let solution = conjugate_gradient(b.to_vec(), counted, |x| factor.solve(x), 0.1, REUSE.1 + 1)?;
    Ok((steps <= REUSE.1).then_some(solution))
}
