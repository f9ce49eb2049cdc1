//! Makes the tolerance hold for the true kernel, while most of the work runs in single precision.
//!
//! After a single-precision descent the gradient's error is bounded or, failing that, measured on a sample. Variables
//! within that error of violating get their true gradient, and the descent goes on from there: the moves that remain
//! are small, and so are their errors. Where that does not settle, the rest runs in double precision.

use super::problem::Problem;
use super::state::{Extremes, State, gap};
use super::{Solver, Stop};
use crate::error::Result;
use crate::kernel::{ExtendedPolynomial, Gram, KernelView};
use crate::simd::Real;
use crate::solver::Status;

/// The share of the tolerance that the single-precision descent aims for. The rest is room for its error.
const QUICK_SHARE: f64 = 0.8;
const SAMPLE: usize = 48;
/// No error is taken to be more than this many times the largest in a sample.
const SAFETY: f64 = 6.0;
/// A refinement that does not cut the true gap by this factor has failed.
const REFINEMENT_GAIN: f64 = 3.0;
/// Rounding errors of this share of the problem's scale leave no meaningful solution.
const HOPELESS: f64 = 1e-3;

/// What is known about the gradient's error.
pub(super) struct Ledger {
    in_single: bool,
    /// Whether the gradient was last computed beyond double precision.
    is_extended: bool,
    quick_error: f64,
    /// The size of the gradient at the start.
    scale: f64,
    has_infinite_bounds: bool,
    /// `|K(x, x)|` of each variable that has moved in a block, and zero for the others.
    diagonal: Vec<f64>,
    largest_diagonal: f64,
    /// Sums over all moves, from zero: of `|move|`, of `move²`, and of `move²` since the last refresh.
    distance: f64,
    squares: f64,
    recent_squares: f64,
    /// The sum of `move² K(x, x)` since the gradient was last computed in full.
    energy: f64,
    /// Which variables have had their true gradient computed.
    refreshed: Vec<bool>,
    /// A bound on the error of the variables that have not.
    stale_error: f64,
    /// Each variable's error bound, as of the last certificate.
    errors: Vec<f64>,
}

impl Ledger {
    pub fn new(kernel: &KernelView, problem: &Problem) -> Self {
        let count = problem.variables.len();
        Self {
            in_single: kernel.quick.is_some(),
            is_extended: false,
            quick_error: kernel.quick_error,
            scale: 0.0,
            has_infinite_bounds: problem.has_infinite_bounds(),
            diagonal: vec![0.0; count],
            largest_diagonal: 0.0,
            distance: 0.0,
            squares: 0.0,
            recent_squares: 0.0,
            energy: 0.0,
            refreshed: vec![false; count],
            stale_error: 0.0,
            errors: vec![0.0; count],
        }
    }

    /// Continues this ledger in a `fresh` one, for the variables at `origins`. Their gradient was multiplied by
    /// `factor`, and then followed these `changes`.
    pub fn carried(&self, fresh: Self, origins: &[usize], factor: f64, changes: &[f64]) -> Self {
        let (distance, squares) =
            changes.iter().fold((0.0, 0.0), |sums, change| (sums.0 + change.abs(), sums.1 + change * change));
        // A gradient that was finished in double precision has none of single precision's error.
        let kept = if self.in_single { factor } else { 0.0 };
        Self {
            diagonal: origins.iter().map(|&v| self.diagonal[v]).collect(),
            largest_diagonal: self.largest_diagonal,
            distance: kept * self.distance + distance,
            squares: kept * kept * self.squares + squares,
            recent_squares: kept * kept * self.recent_squares + squares,
            energy: factor * factor * self.energy + squares * self.largest_diagonal,
            refreshed: origins.iter().map(|&v| self.in_single && self.refreshed[v]).collect(),
            stale_error: kept * self.stale_error,
            ..fresh
        }
    }

    pub fn record(&mut self, moves: &[(u32, f64)], diagonal: &[f64]) {
        for (&(v, change), &entry) in moves.iter().zip(diagonal) {
            self.diagonal[v as usize] = entry;
            self.largest_diagonal = self.largest_diagonal.max(entry);
            self.distance += change.abs();
            self.squares += change * change;
            self.recent_squares += change * change;
            self.energy += (change * entry.sqrt()).powi(2);
        }
    }

    /// A slope that no true rise in this group is below.
    pub fn lowest_true_rise(&self, state: &State, group: u32) -> f64 {
        let rises = state.slots.iter().zip(&self.errors).filter(|(slot, _)| slot.group == group);
        rises.fold(f64::INFINITY, |lowest, (slot, error)| lowest.min(slot.rise() - error)) - 8.0 * self.drift()
    }

    /// The likely error that all moves so far have left in a double-precision gradient.
    fn drift(&self) -> f64 {
        f64::ROUNDING * (self.scale + self.energy.sqrt() * self.largest_diagonal.sqrt())
    }

    /// The sum of `b² K(x, x)` over the non-zero variables, and their largest `K(x, x)`.
    fn energy_at(&self, state: &State) -> (f64, f64) {
        let support = state.values.iter().zip(&self.diagonal).filter(|term| *term.0 != 0.0);
        support.fold((0.0, 0.0), |(energy, largest), (value, &entry)| {
            let entry = if entry > 0.0 { entry } else { self.largest_diagonal };
            (energy + (value * entry.sqrt()).powi(2), entry.max(largest))
        })
    }

    /// The likely error of a double-precision gradient that is computed afresh.
    pub fn resolution(&self, state: &State) -> f64 {
        let (energy, largest) = self.energy_at(state);
        f64::ROUNDING * (self.scale + energy.sqrt() * largest.sqrt())
    }

    /// An estimate of the error that moves with these summed squares leave in a single-precision gradient. It is
    /// about thirty times the usual error.
    fn noise(&self, squares: f64) -> f64 {
        self.quick_error * squares.sqrt()
    }

    /// The gap to aim for. In single precision, that is a little below `goal` if the bound on the error then spares a
    /// sample, and above it if the descent would only be solving for noise.
    pub fn aim(&self, goal: f64) -> f64 {
        if !self.in_single {
            return goal;
        }
        let safe = goal / QUICK_SHARE - 2.2 * self.quick_error * self.distance;
        if safe > 0.5 * goal { safe.min(goal) } else { goal.max(1e-3 * self.noise(self.recent_squares)) }
    }

    /// Whether moves of this total size that changed the objective by `change` did more than follow rounding errors.
    pub fn is_progress(&self, change: f64, distance: f64) -> bool {
        -change > 0.25 * f64::ROUNDING * self.scale * distance
    }

    /// The gap below which rounding hides all progress, if that could be above `tolerance`.
    pub fn floor(&self, state: &State, tolerance: f64) -> f64 {
        let floor = if 8.0 * self.drift() < tolerance { 0.0 } else { 8.0 * self.resolution(state) };
        // However exactly a gradient is computed, it is stored in double precision.
        if self.is_extended { (floor / 16.0).max(floor.min(8.0 * f64::ROUNDING * self.scale)) } else { floor }
    }

    /// A reason to end a descent, if the variables have grown too large for its precision.
    pub fn verdict(&self, state: &State, gap: f64) -> Option<Stop> {
        let overflowed = gap.is_nan() || !self.energy.is_finite();
        if self.in_single {
            (overflowed || self.noise(self.squares) > 8.0 * self.scale).then_some(Stop::Limit(Status::PrecisionLimit))
        } else if self.has_infinite_bounds {
            let hopeless = |error: f64| error > HOPELESS * self.scale;
            (overflowed || hopeless(self.drift()) && hopeless(self.resolution(state))).then_some(Stop::Unbounded)
        } else {
            overflowed.then_some(Stop::Limit(Status::PrecisionLimit))
        }
    }
}

impl Solver<'_> {
    pub(super) fn compute_first_gradient(&mut self, all: &[u32]) -> Result<()> {
        let support = self.state.support();
        match self.kernel.quick {
            Some(quick) => self.state.propagate(self.exec, quick, &support, all)?,
            None => self.state.propagate(self.exec, self.kernel.exact, &support, all)?,
        }
        self.take_stock();
        self.precision.record(&support, &vec![0.0; support.len()]);
        Ok(())
    }

    /// Notes the size of the first gradient.
    pub(super) fn take_stock(&mut self) {
        self.state.track_squared_norm(self.state.squared_norm());
        let sizes = self.state.slots.iter().zip(&self.state.problem.variables);
        self.precision.scale =
            sizes.fold(0.0, |scale, (slot, variable)| slot.gradient.abs().max(variable.target.abs()).max(scale));
    }

    /// Lowers the true gap to `tolerance`.
    pub(super) fn reach(&mut self, tolerance: f64) -> Result<Stop> {
        if let Some(quick) = self.kernel.quick.filter(|_| self.precision.in_single) {
            if let Some(stop) = self.reach_in_single(quick, tolerance)? {
                return Ok(stop);
            }
            self.precision.in_single = false;
            self.pace.forget_failures();
            if self.precision.has_infinite_bounds || !self.precision.energy.is_finite() {
                // Rounding may have let the variables run off along a direction that the true kernel does not allow.
                self.state = State::new(self.state.problem, self.state.problem.feasible_point(None));
            }
            self.restart_in_double()?;
        }
        let mut stop = self.descend(self.kernel.exact, tolerance)?;
        for _ in 0..2 {
            let (drift, resolution) = (self.precision.drift(), self.precision.resolution(&self.state));
            let stale = drift > 0.01 * tolerance && drift > 4.0 * resolution;
            if stale && matches!(stop, Stop::Reached | Stop::Limit(Status::PrecisionLimit)) {
                self.restart_in_double()?;
                stop = self.descend(self.kernel.exact, tolerance)?;
            }
        }
        let is_blurred = 8.0 * self.precision.resolution(&self.state) > 0.1 * tolerance;
        match &self.kernel.extended {
            Some(extended) if is_blurred && matches!(stop, Stop::Reached | Stop::Limit(Status::PrecisionLimit)) => {
                self.reach_beyond_double(extended, tolerance, stop)
            }
            _ => Ok(stop),
        }
    }

    /// Refines a double-precision solution as that refines a single-precision one, where it takes seconds at most.
    fn reach_beyond_double(&mut self, extended: &ExtendedPolynomial, tolerance: f64, stop: Stop) -> Result<Stop> {
        const ATTEMPTS: usize = 12;
        let samples: Vec<u32> = self.state.slots.iter().map(|slot| slot.sample).collect();
        let is_storable = f64::ROUNDING * self.precision.scale <= tolerance;
        if !is_storable || samples.len().saturating_mul(self.state.support().len() * self.kernel.cost) > 1 << 28 {
            return Ok(stop);
        }
        self.precision.is_extended = true;
        for attempt in 1..=ATTEMPTS {
            let sources: Vec<(u32, f64)> =
                self.state.support().into_iter().map(|(v, value)| (samples[v as usize], value)).collect();
            for (v, sum) in extended.sums(self.exec, &sources, &samples)?.into_iter().enumerate() {
                self.state.slots[v].gradient = sum - self.state.problem.variables[v].target;
            }
            if self.computed_gap() <= tolerance {
                return Ok(Stop::Reached);
            }
            if self.exec.out_of_time() {
                return Ok(Stop::Limit(Status::TimeLimit));
            }
            self.pace.forget_failures();
            if attempt < ATTEMPTS
                && let limit @ Stop::Limit(Status::IterationLimit | Status::TimeLimit) =
                    self.descend(self.kernel.exact, 0.3 * tolerance)?
            {
                return Ok(limit);
            }
        }
        Ok(Stop::Limit(Status::PrecisionLimit))
    }

    /// `None` if single precision is not enough.
    fn reach_in_single(&mut self, quick: &dyn Gram<f32>, tolerance: f64) -> Result<Option<Stop>> {
        let (mut true_gap, mut failures) = (f64::INFINITY, 0);
        while failures < 2 {
            let mut stop = self.descend(quick, QUICK_SHARE * tolerance)?;
            if stop == Stop::Reached {
                match self.certify(tolerance, self.kernel.is_cached)? {
                    Certificate::Holds => return Ok(Some(stop)),
                    Certificate::HoldsBelow(tighter) => match self.descend(quick, tighter)? {
                        Stop::Reached if self.computed_gap() <= tighter => return Ok(Some(stop)),
                        other => stop = other,
                    },
                    Certificate::Fails => {}
                }
            }
            match stop {
                Stop::Reached => {}
                Stop::Limit(Status::PrecisionLimit) | Stop::Unbounded => break,
                Stop::Limit(Status::IterationLimit) if self.certify(tolerance, false)? == Certificate::Holds => {
                    return Ok(Some(Stop::Reached));
                }
                Stop::Limit(_) => return Ok(Some(stop)),
            }
            self.precision.recent_squares = 0.0;
            let previous = std::mem::replace(&mut true_gap, self.computed_gap());
            failures += usize::from(true_gap * REFINEMENT_GAIN > previous);
        }
        Ok(None)
    }

    /// Computes the whole gradient afresh.
    fn restart_in_double(&mut self) -> Result<()> {
        self.refresh(&self.state.all().collect::<Vec<_>>())?;
        self.state.track_squared_norm(self.state.squared_norm() - self.state.tracked_squared_norm());
        let ledger = &mut self.precision;
        ledger.energy = ledger.energy_at(&self.state).0;
        ledger.errors.fill(0.0);
        Ok(())
    }

    /// Gives `variables` their true gradient. Returns the largest correction among those refreshed before, and the rest.
    fn refresh(&mut self, variables: &[u32]) -> Result<[f64; 2]> {
        let product = self.state.product(self.exec, self.kernel.exact_once, &self.state.support(), variables)?;
        let mut corrections = [0.0f64; 2];
        for (&v, product) in variables.iter().zip(product) {
            let v = v as usize;
            let gradient = product - self.state.problem.variables[v].target;
            let kind = usize::from(!std::mem::replace(&mut self.precision.refreshed[v], true));
            corrections[kind] = corrections[kind].max((gradient - self.state.slots[v].gradient).abs());
            self.state.slots[v].gradient = gradient;
        }
        Ok(corrections)
    }

    /// The variables that would be in a pair with a gap above `tolerance` if errors were as large as they can be.
    fn doubtful(&self, tolerance: f64, error: impl Fn(u32) -> f64) -> Vec<u32> {
        let state = &self.state;
        let mut worst = vec![Extremes::EMPTY; state.problem.sums.len()];
        for (v, slot) in state.all().zip(&state.slots) {
            worst[slot.group as usize].include(slot.rise() - error(v), slot.fall() + error(v));
        }
        let in_doubt = |&v: &u32| {
            let (slot, error) = (state.slot(v), error(v));
            let worst = &worst[slot.group as usize];
            error > 0.0 && (worst.highest_fall - slot.rise()).max(slot.fall() - worst.lowest_rise) + error > tolerance
        };
        state.all().filter(in_doubt).collect()
    }

    fn computed_gap(&self) -> f64 {
        gap(&self.state.extremes(self.state.all()))
    }

    /// Some of the variables that are closest to violating; refreshed ones if there are enough, as the rest are few.
    fn sample(&self, suspects: Vec<u32>) -> Vec<u32> {
        let near = self.doubtful(0.0, |_| f64::TINY);
        let refreshed = near.iter().copied().filter(|&v| self.precision.refreshed[v as usize]).collect();
        let pool = [refreshed, near].into_iter().find(|pool: &Vec<u32>| pool.len() >= SAMPLE).unwrap_or(suspects);
        let count = SAMPLE.min(pool.len());
        (0..count).map(|k| pool[k * pool.len() / count]).collect()
    }

    /// Decides whether the true gap is within `tolerance`. `patient` allows the answer [`Certificate::HoldsBelow`].
    fn certify(&mut self, tolerance: f64, patient: bool) -> Result<Certificate> {
        let bound = self.precision.quick_error * self.precision.distance;
        let suspects = self.doubtful(tolerance, |_| bound);
        let mut batch = if suspects.is_empty() { suspects } else { self.sample(suspects) };
        // Errors of the variables that were refreshed before this call, and of the others.
        let mut errors = if batch.is_empty() { [bound; 2] } else { [0.0, self.precision.stale_error] };
        let was_refreshed = self.precision.refreshed.clone();
        let (mut exact, mut safety) = (vec![false; was_refreshed.len()], SAFETY);
        while !batch.is_empty() {
            let [recent, old] = self.refresh(&batch)?;
            batch.iter().for_each(|&v| exact[v as usize] = true);
            errors[0] = f64::max(errors[0], safety * recent);
            errors[1] = errors[1].max(safety * old).max(errors[0]);
            let error = |v: u32| if exact[v as usize] { 0.0 } else { errors[usize::from(!was_refreshed[v as usize])] };
            // If the descent must go on, it needs every near variable right, and not only those that decide the gap.
            batch = self.doubtful(if self.computed_gap() <= tolerance { tolerance } else { 0.0 }, error);
            let room = tolerance - 2.0 * errors[1];
            if patient && safety == SAFETY && batch.len() > 2 * SAMPLE && room > 0.3 * tolerance {
                self.precision.stale_error = errors[1];
                self.precision.errors.fill(errors[1]);
                return Ok(Certificate::HoldsBelow(0.95 * room));
            }
            safety = 2.0;
        }
        let error = |(&exact, &refreshed): (&bool, &bool)| if exact { 0.0 } else { errors[usize::from(!refreshed)] };
        self.precision.errors = exact.iter().zip(&was_refreshed).map(error).collect();
        self.precision.stale_error = errors[1];
        Ok(if self.computed_gap() <= tolerance { Certificate::Holds } else { Certificate::Fails })
    }
}

#[derive(PartialEq)]
enum Certificate {
    Holds,
    /// It will hold once the computed gap is below this, which cached rows reach sooner than a refresh would.
    HoldsBelow(f64),
    /// The variables that decide the gap now have their true gradient.
    Fails,
}
