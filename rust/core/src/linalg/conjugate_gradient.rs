//! Preconditioned conjugate gradients.

use crate::error::Result;
use crate::simd::{add_scaled, dot};

/// Solves `A x = b` for a positive definite `A`, until the preconditioned residual has shrunk by `reduction` or
/// `max_steps` are taken. `multiply` may give `None` to stop early.
pub(crate) fn conjugate_gradient(
    b: Vec<f64>,
    mut multiply: impl FnMut(&[f64]) -> Result<Option<Vec<f64>>>,
    precondition: impl Fn(&mut [f64]),
    reduction: f64,
    max_steps: usize,
) -> Result<Vec<f64>> {
    let (mut x, mut direction, mut residual) = (vec![0.0; b.len()], b.clone(), b);
    precondition(&mut direction);
    let (mut size, mut scaled) = (dot(&residual, &direction), direction.clone());
    let goal = reduction * reduction * size;
    for step in 0..max_steps {
        let product = multiply(&direction)?.map(|product| (dot(&direction, &product), product));
        let Some((curvature, product)) = product.filter(|product| product.0 > 0.0) else {
            return Ok(if step == 0 { direction } else { x });
        };
        add_scaled(&mut x, size / curvature, &direction);
        add_scaled(&mut residual, -size / curvature, &product);
        scaled.copy_from_slice(&residual);
        precondition(&mut scaled);
        let previous = std::mem::replace(&mut size, dot(&residual, &scaled));
        if size <= goal {
            break;
        }
        direction
            .iter_mut()
            .zip(&scaled)
            .for_each(|(direction, scaled)| *direction = scaled + size / previous * *direction);
    }
    Ok(x)
}
