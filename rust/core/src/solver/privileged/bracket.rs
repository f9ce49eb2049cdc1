//! The secant search for the sum at which the slope, which never falls, is zero.
//!
//! A slope from a rough solution can have the wrong sign. The bracket then shrinks while the slopes do not, and its
//! other end is probed again.

/// The bracket may shrink by this factor without the slope halving.
const SUSPICIOUS: f64 = 64.0;
/// Until there is an upper end, the sum grows by at most this factor.
const MAX_GROWTH: f64 = 4.0;

/// The program's solution at one sum.
pub(super) struct Probe {
    pub sum: f64,
    pub slope: f64,
    pub values: Vec<f64>,
}

impl Probe {
    fn at_zero(variables: usize) -> Self {
        Self { sum: 0.0, slope: -2.0, values: vec![0.0; variables] }
    }
}

/// What to probe next.
pub(super) struct Next {
    pub sum: f64,
    pub guess: Vec<f64>,
    /// Whether it is an end of the bracket that is in doubt.
    pub is_repeat: bool,
}

pub(super) struct Bracket {
    below: Probe,
    above: Option<Probe>,
    largest_sum: f64,
    /// The last probe's sum and slope.
    last: (f64, f64),
    /// The width before each of the last two probes.
    widths: [f64; 2],
    /// The size of the slope when it last halved, and the width since.
    milestone: (f64, f64),
}

impl Bracket {
    pub fn new(variables: usize, largest_sum: f64) -> Self {
        let (below, unknown) = (Probe::at_zero(variables), f64::INFINITY);
        let last = (below.sum, below.slope);
        Self { below, above: None, largest_sum, last, widths: [unknown; 2], milestone: (unknown, unknown) }
    }

    pub fn narrow(&mut self, probe: Probe) -> Next {
        let (sum, slope) = (probe.sum, probe.slope);
        let (last_sum, last_slope) = std::mem::replace(&mut self.last, (sum, slope));
        let secant = sum - slope * (sum - last_sum) / (slope - last_slope);
        if slope < 0.0 {
            self.above.take_if(|above| above.sum <= sum);
            self.below = probe;
        } else {
            if self.below.sum >= sum {
                self.below = Probe::at_zero(probe.values.len());
            }
            self.above = Some(probe);
        }
        let Some((below, above)) = self.above.as_ref().map(|above| (&self.below, above)) else {
            let next = if secant > sum { secant } else { f64::INFINITY }.min(MAX_GROWTH * sum).min(self.largest_sum);
            let guess = self.below.values.iter().map(|value| value * (next / sum)).collect();
            return Next { sum: next, guess, is_repeat: false };
        };

        let width = above.sum - below.sum;
        let is_closing = 2.0 * slope.abs() < self.milestone.0;
        let is_slow = !is_closing && 2.0 * width > self.widths[0];
        self.widths = [self.widths[1], width];
        if is_closing || width > self.milestone.1 {
            self.milestone = (slope.abs(), width);
        } else if SUSPICIOUS * width < self.milestone.1 && below.sum > 0.0 {
            self.milestone.1 = width;
            let other = if slope < 0.0 { above } else { below };
            return Next { sum: other.sum, guess: other.values.clone(), is_repeat: true };
        }
        let share = match (secant - below.sum) / width {
            _ if is_slow => 0.5,
            share if 0.0 < share && share < 1.0 => share,
            _ => below.slope / (below.slope - above.slope),
        };
        let between = |low: f64, high: f64| low + share * (high - low);
        let guess = below.values.iter().zip(&above.values).map(|(&low, &high)| between(low, high)).collect();
        Next { sum: between(below.sum, above.sum), guess, is_repeat: false }
    }
}
