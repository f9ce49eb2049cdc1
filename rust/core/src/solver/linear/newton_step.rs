//! The Newton direction under the L2 penalty: by a Cholesky factor if the Hessian is affordable, else by conjugate
//! gradients.

use super::penalty::{Regularizer, split};
use crate::error::Result;
use crate::exec::{Buffer, Exec};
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
        let slope = Slope::new(regularizer, weights, combined, nonzeros(curvatures) == 0, self.unit);
        let Some(hessian) = &mut self.hessian else {
            let times = |direction: &[f64]| products.hessian_times(curvatures, direction);
            return by_conjugate_gradients(products.exec, &slope, &products.hessian_diagonal(curvatures)?, times, gap);
        };
        let (hessian, size, mut direction) = (hessian.at(products, curvatures)?, slope.size, slope.downhill.clone());
        let multiply = |x: &[f64]| {
            hessian
                .times(x)
                .into_iter()
                .zip(x)
                .enumerate()
                .map(|(j, (product, x))| product + slope.ridge(j) * x)
                .collect()
        };
        let refined = self
            .factor
            .as_ref()
            .filter(|_| !self.is_kinked && size >= REUSE.0 && gap > 1e-3)
            .map(|old| solve_with_old_factor(old, multiply, &direction[..size]));
        match refined.transpose()?.flatten() {
            Some(refined) => direction[..size].copy_from_slice(&refined),
            None => {
                let factor = Factor::new(size, |i, j| slope.with_ridge(i, j, hessian.at(i, j)))?;
                self.factor.insert(factor).solve(&mut direction[..size]);
            }
        }
        Ok(direction)
    }
}

/// Minus the objective's gradient, and the penalty's part of its Hessian.
pub(super) struct Slope {
    pub downhill: Vec<f64>,
    /// The number of weights that may move: the intercept is the last, if there is one.
    pub size: usize,
    intercept_ridge: f64,
}

impl Slope {
    /// `is_flat` says that no example has curvature, and `unit` is the size of the residuals at the start.
    pub fn new(regularizer: &Regularizer, weights: &[f64], combined: &[f64], is_flat: bool, unit: f64) -> Self {
        let (last, factor) = (weights.len() - 1, regularizer.intercept_factor());
        let mut downhill: Vec<f64> = combined.iter().zip(weights).map(|(combined, weight)| combined - weight).collect();
        downhill[last] =
            if factor.is_finite() { combined[last] - factor * split(weights).1 - regularizer.dual_sum } else { 0.0 };
        // With no example on the margin a free intercept has no curvature; this lets it move by about one unit.
        let floor = if is_flat { downhill[last].abs() / unit } else { 0.0 };
        Self { downhill, size: last + usize::from(factor.is_finite()), intercept_ridge: factor.max(floor) }
    }

    fn ridge(&self, j: usize) -> f64 {
        if j + 1 < self.downhill.len() { 1.0 } else { self.intercept_ridge }
    }

    /// An entry of the objective's Hessian, given that of the losses'.
    #[inline(always)]
    pub fn with_ridge(&self, i: usize, j: usize, entry: f64) -> f64 {
        if i == j { entry.max(0.0) + self.ridge(i) } else { entry }
    }
}

/// The Newton direction, given the `diagonal` of the losses' Hessian and what multiplies by that Hessian.
pub(super) fn by_conjugate_gradients(
    exec: Exec,
    slope: &Slope,
    diagonal: &[f64],
    mut times: impl FnMut(&[f64]) -> Result<Vec<f64>>,
    gap: f64,
) -> Result<Vec<f64>> {
    let last = diagonal.len() - 1;
    // Mostly-unit scaling suits text, where the penalty dominates; the diagonal's share takes care of wild units.
    let scales: Vec<f64> = diagonal
        .iter()
        .enumerate()
        .map(|(j, entry)| slope.ridge(j) + 0.02 * entry)
        .map(|size| if size > 0.0 { size.recip() } else { 0.0 })
        .collect();
    let multiply = |direction: &[f64]| {
        let mut product = times(direction)?;
        add_scaled(&mut product[..last], 1.0, direction);
        product[last] = if slope.size > last { product[last] + slope.ridge(last) * direction[last] } else { 0.0 };
        Ok(Some(product).filter(|_| !exec.out_of_time()))
    };
    let precondition =
        |residual: &mut [f64]| residual.iter_mut().zip(&scales).for_each(|(residual, scale)| *residual *= scale);
    let reduction = gap.powf(0.25).clamp(0.01, 0.1);
    conjugate_gradient(slope.downhill.clone(), multiply, precondition, reduction, MAX_GRADIENT_STEPS)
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
