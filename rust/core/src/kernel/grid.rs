//! Data on a grid (pixels, counts, 0/1) as 16-bit integers, whose products are exact and twice as fast as `f32`'s.

use crate::simd::{Real, sum_pairs};

const MAX_LEVEL: f64 = i16::MAX as f64;
/// How far from the grid a value may lie, relative to the largest one: grid data are often stored as `f32`.
const SLACK: f64 = 4.0 * f32::ROUNDING;

/// The largest step of which all these non-zero values seem to be multiples. [`encode`] has the last word.
pub(super) fn find_step(mut values: Vec<f64>) -> Option<f64> {
    values.truncate(8192);
    values.iter_mut().for_each(|value| *value = value.abs());
    values.sort_unstable_by(f64::total_cmp);
    let largest = *values.last()?;
    values.dedup_by(|later, earlier| *later - *earlier <= 4.0 * SLACK * largest);
    let mut step = values.windows(2).map(|pair| pair[1] - pair[0]).fold(values[0], f64::min);
    // Each larger value sharpens the estimate, which keeps the rounding of the next one safe.
    for &value in &values {
        let level = (value / step).round();
        if level > MAX_LEVEL || (value / step - level).abs() > 0.1 {
            return None;
        }
        step = value / level;
    }
    Some(step)
}

/// Writes `values / step` to `out` and returns the squared norm, or NaN if the row is off the grid or too long for
/// 32-bit sums. `max_norm` is the largest squared norm in the data.
#[inline(always)]
pub(super) fn encode(values: &[f64], step: f64, max_norm: f64, out: &mut [i16]) -> f64 {
    // Adding this rounds to an integer, which it leaves in the lowest bits.
    const ROUNDER: f64 = (3u64 << 51) as f64;
    let inverse = 1.0 / step;
    for (out, value) in out.iter_mut().zip(values) {
        *out = (value * inverse + ROUNDER).to_bits() as i16;
    }
    let level = |value: f64| (value * inverse + ROUNDER) - ROUNDER;
    let norm = sum_pairs(values, values, |value, _| level(value) * level(value));
    let residual = sum_pairs(values, values, |value, _| (value * inverse - level(value)).powi(2));
    let fits = norm < MAX_LEVEL * MAX_LEVEL && residual <= SLACK * SLACK * max_norm * inverse * inverse;
    if fits { norm * step * step } else { f64::NAN }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_are_found_through_single_precision_rounding() {
        let pixels = (1..2000).step_by(7).chain([2, 1000]).map(|level| f64::from(level as f32 / 2000.0));
        assert!((find_step(pixels.collect()).unwrap() * 2000.0 - 1.0).abs() < 1e-7);
        assert_eq!(find_step((1..100).map(|k| f64::from(k).sqrt()).collect()), None);
    }

    #[test]
    fn rows_off_the_grid_are_marked() {
        let mut out = [0; 3];
        assert_eq!(encode(&[0.5, -1.0, 0.0], 0.5, 2.0, &mut out), 1.25);
        assert_eq!(out, [1, -2, 0]);
        assert!(encode(&[0.5, -1.001, 0.0], 0.5, 2.0, &mut out).is_nan());
        assert!(encode(&[0.5, 2e4, 0.0], 0.5, 2.0, &mut out).is_nan());
    }
}
