//! Finds where a convex function of one variable is nearly flat.

use crate::error::Result;

const MAX_TRIALS: usize = 80;

/// How far to go along a descent direction, trying 1 first. `along` gives the value, slope and curvature at a length,
/// and `start_slope` the slope at zero. The search ends once the slope has shrunk by `flatness`, or at `limit`.
pub(super) fn search(
    start_slope: f64,
    flatness: f64,
    limit: f64,
    mut along: impl FnMut(f64) -> Result<[f64; 3]>,
) -> Result<f64> {
    let (mut below, mut above, mut length) = ((0.0, start_slope), None, 1.0f64);
    for trial in 0..MAX_TRIALS {
        let [value, slope, curvature] = along(length)?;
        let is_flat = slope.abs() <= -flatness * start_slope;
        // Still going down means lower, by convexity, even where rounding hides the decrease.
        let mut is_lower = || along(0.0).map(|[start, ..]| value <= start + 1e-14 * start.abs());
        if slope <= 0.0 && (is_flat || length >= limit) || is_flat && is_lower()? {
            return Ok(length);
        }
        if slope <= 0.0 {
            below = (length, slope)
        } else {
            above = Some((length, slope))
        }
        let newton = length - slope / curvature;
        length = match above {
            None => newton.clamp(1.1 * length, 16.0 * length).min(limit),
            Some((end, _)) if trial % 3 == 2 => {
                if below.0 == 0.0 {
                    end / 16.0
                } else {
                    (below.0 * end).sqrt()
                }
            }
            Some((end, _)) if below.0 < newton && newton < end => newton,
            Some((end, end_slope)) => {
                let secant = -below.1 / (end_slope - below.1);
                below.0 + (end - below.0) * if secant.is_nan() { 0.01 } else { secant.clamp(0.01, 0.9) }
            }
        };
        if above.is_some_and(|(end, _)| end - below.0 <= 1e-3 * below.0) {
            break;
        }
    }
    Ok(below.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn minima_are_found_at_any_distance() {
        for best in [1e-12, 0.3, 1.0, 7e5] {
            // A steep wall after a gentle slope, which is how a hinge looks.
            let along = |t: f64| Ok(if t < best { [-t, -1.0, 0.0] } else { [1e3 * (t - best) - best, 1e3, 0.0] });
            assert!((search(-1.0, 0.1, f64::INFINITY, along).unwrap() / best - 1.0).abs() < 0.01, "{best}");
        }
    }
}
