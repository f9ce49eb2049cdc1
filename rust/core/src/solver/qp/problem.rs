//! The data of a quadratic program, and a feasible point to start from.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// One variable of the program.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Variable {
    /// Its row of the kernel matrix. Variables that share a sample should be neighbours.
    pub sample: u32,
    pub group: u32,
    pub target: f64,
    pub low: f64,
    pub high: f64,
}

/// The program stated in the parent module. Every box must hold zero, and every sum must be attainable.
#[derive(Clone)]
pub(crate) struct Problem {
    pub variables: Vec<Variable>,
    /// The fixed sum of each group.
    pub sums: Vec<f64>,
    pub epsilon: f64,
}

/// Shuffles positions reproducibly, so that ties do not all go to one class or one neighbourhood.
#[inline(always)]
pub(crate) fn scramble(position: u32) -> u32 {
    position.wrapping_mul(0x9E37_79B1)
}

/// The inverse of [`scramble`].
#[inline(always)]
pub(super) fn unscramble(key: u32) -> u32 {
    key.wrapping_mul(0x0E8B_2F51)
}

impl Problem {
    pub fn has_infinite_bounds(&self) -> bool {
        self.variables.iter().any(|variable| (variable.high - variable.low).is_infinite())
    }

    /// A feasible point near `guess`, or near zero, with few non-zeros.
    pub(super) fn feasible_point(&self, guess: Option<Vec<f64>>) -> Vec<f64> {
        self.feasible_point_by(guess, None)
    }

    /// [`Self::feasible_point`]. Given a `slope` for each variable, sums are mended where that costs the least.
    pub(super) fn feasible_point_by(&self, guess: Option<Vec<f64>>, slope: Option<&dyn Fn(usize) -> f64>) -> Vec<f64> {
        let mut values = guess.unwrap_or_else(|| vec![0.0; self.variables.len()]);
        for (value, variable) in values.iter_mut().zip(&self.variables) {
            // A value that rounding has taken just off its bound would count as free.
            let nudged = *value * (1.0 + 1e-12);
            *value = if variable.low < nudged && nudged < variable.high {
                *value
            } else {
                nudged.clamp(variable.low, variable.high)
            };
        }
        for (group, &sum) in (0..).zip(&self.sums) {
            let members = (0..values.len()).filter(|&v| self.variables[v].group == group);
            let (total, size) =
                members.clone().fold((0.0, 0.0), |(total, size), v| (total + values[v], size + values[v].abs()));
            if (total - sum).abs() > 1e-13 * size {
                self.repair_sum(members.collect(), sum - total, &mut values, slope);
            }
        }
        values
    }

    /// Adds `shortfall` to the members: to the free ones, or else by shrinking those of the other sign and then filling.
    fn repair_sum(
        &self,
        mut members: Vec<usize>,
        mut shortfall: f64,
        values: &mut [f64],
        slope: Option<&dyn Fn(usize) -> f64>,
    ) {
        let sign = shortfall.signum();
        // Variables at a bound stay there if the others have room enough.
        let room = |v: usize, value: f64| {
            let variable = &self.variables[v];
            let is_inside = value != 0.0 && variable.low < value && value < variable.high;
            if is_inside { (variable.stop(value, 1.0, sign > 0.0) - value).abs().min(value.abs()) } else { 0.0 }
        };
        let total: f64 = members.iter().map(|&v| room(v, values[v])).sum();
        if total > shortfall.abs() {
            return members.iter().for_each(|&v| values[v] += shortfall / total * room(v, values[v]));
        }
        if let Some(slope) = slope {
            // A key for each stretch that a variable can move, up to the kink and beyond it.
            let mut stretches = Vec::new();
            for &v in &members {
                let (variable, mut value) = (&self.variables[v], values[v]);
                while let Some(stop) =
                    Some(variable.stop(value, self.epsilon, sign > 0.0)).filter(|&stop| stop != value)
                {
                    let (up, down) = variable.offsets(value, self.epsilon);
                    let cost = sign * (slope(v) + if sign > 0.0 { up } else { down });
                    stretches.push(Reverse((ordered(cost), v, stop.to_bits())));
                    value = stop;
                }
            }
            let mut stretches = BinaryHeap::from(stretches);
            while let Some(Reverse((_, v, stop))) = stretches.pop() {
                let room = f64::from_bits(stop) - values[v];
                if room.abs() > shortfall.abs() {
                    values[v] += shortfall;
                    break;
                }
                (values[v], shortfall) = (f64::from_bits(stop), shortfall - room);
            }
            return;
        }
        let opposed: f64 = members.iter().map(|&v| (-sign * values[v]).max(0.0)).sum();
        let taken = opposed.min(shortfall.abs());
        for &v in &members {
            if sign * values[v] < 0.0 {
                values[v] *= 1.0 - taken / opposed;
            }
        }
        shortfall -= sign * taken;
        members.sort_unstable_by_key(|&v| (values[v] == 0.0, scramble(self.variables[v].sample)));
        for v in members {
            let bound = if sign > 0.0 { self.variables[v].high } else { self.variables[v].low };
            let room = bound - values[v];
            if room.abs() > shortfall.abs() {
                values[v] += shortfall;
                return;
            }
            values[v] = bound;
            shortfall -= room;
        }
    }
}

/// An integer that sorts as `value` does.
fn ordered(value: f64) -> i64 {
    let bits = value.to_bits() as i64;
    if bits < 0 { bits ^ i64::MAX } else { bits }
}

impl Variable {
    /// What is added to the gradient to give the rise and the fall at `value`. They serve as both mask and kink.
    #[inline(always)]
    pub fn offsets(&self, value: f64, epsilon: f64) -> (f64, f64) {
        let up = if value >= self.high {
            f64::INFINITY
        } else if value >= 0.0 {
            epsilon
        } else {
            -epsilon
        };
        let down = if value <= self.low {
            f64::NEG_INFINITY
        } else if value > 0.0 {
            epsilon
        } else {
            -epsilon
        };
        (up, down)
    }

    /// Where a move from `value` must pause: at a bound, or at the kink.
    #[inline(always)]
    pub(super) fn stop(&self, value: f64, epsilon: f64, upward: bool) -> f64 {
        match upward {
            _ if epsilon > 0.0 && value != 0.0 && (value < 0.0) == upward => 0.0,
            true => self.high,
            false => self.low,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scrambling_is_reversible() {
        assert!([0, 1, 77, u32::MAX].into_iter().all(|position| unscramble(scramble(position)) == position));
    }

    #[test]
    fn any_guess_becomes_feasible() {
        let variables = (0..9).map(|v| Variable { sample: v, group: v % 2, target: 0.0, low: -1.0, high: 2.0 });
        let problem = Problem { variables: variables.collect(), sums: vec![7.5, -0.5], epsilon: 0.0 };
        for guess in [None, Some(vec![5.0; 9]), Some((0..9).map(|v| f64::from(v) - 6.0).collect())] {
            let values = problem.feasible_point(guess);
            assert!(values.iter().all(|value| (-1.0..=2.0).contains(value)));
            for (group, sum) in problem.sums.iter().enumerate() {
                assert!((values.iter().skip(group).step_by(2).sum::<f64>() - sum).abs() < 1e-12);
            }
        }
    }
}
