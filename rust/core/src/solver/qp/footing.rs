//! A start from a solved neighbour: the same program with other bounds or sums, or without some of its variables.
//!
//! The neighbour's gradient is carried over, so only the variables that differ cost kernel values. It also tells which
//! variables lie near the margin, and those are solved for first.

use super::precision::Ledger;
use super::problem::{Problem, Variable};
use super::seed::closest;
use super::shrinking::Roster;
use super::state::{Extremes, State};
use super::{Settings, Solver, pace};
use crate::error::Result;
use crate::exec::Exec;
use crate::kernel::KernelView;

/// The gap to which the variables near the margin are solved alone, as a share of the gradient's range.
const ROUGH: f64 = 0.01;

/// What a solved program leaves for its neighbours.
pub(crate) struct Footing {
    variables: Vec<Variable>,
    values: Vec<f64>,
    /// Each variable's entry of `Kb`.
    products: Vec<f64>,
    multipliers: Vec<f64>,
    has_zero_sums: bool,
    ledger: Ledger,
}

impl Footing {
    /// For each variable that is zero, its slope. `None` if leaving such variables out would change the program's sums.
    pub fn idle_slopes(&self) -> Option<Vec<Option<f64>>> {
        let slopes = (0..self.values.len()).map(|v| (self.values[v] == 0.0).then(|| self.slope(v)));
        self.has_zero_sums.then(|| slopes.collect())
    }

    fn is_bounded(&self, v: usize) -> bool {
        let value = self.values[v];
        value != 0.0 && (value == self.variables[v].low || value == self.variables[v].high)
    }

    /// The gradient less its group's multiplier, which is zero on the margin.
    fn slope(&self, v: usize) -> f64 {
        self.products[v] - self.variables[v].target - self.multipliers[self.variables[v].group as usize]
    }

    /// The position here of each of the program's variables. `None` unless they are all here, in the same order.
    fn locate(&self, problem: &Problem) -> Option<Vec<usize>> {
        let mut own = self.variables.iter();
        let mut next = 0;
        let find = |wanted: &Variable| {
            next += own.position(|own| (own.sample, own.group) == (wanted.sample, wanted.group))? + 1;
            Some(next - 1)
        };
        problem.variables.iter().map(find).collect()
    }

    /// A point in the program's box, and the factor by which most of it differs from this one.
    ///
    /// If most support vectors are at a bound, they follow it, and the free ones are scaled along.
    fn follow(&self, problem: &Problem, origins: &[usize]) -> (Vec<f64>, f64) {
        let bound = |v: usize| {
            let variable = &problem.variables[v];
            let bound = if self.values[origins[v]] > 0.0 { variable.high } else { variable.low };
            Some(bound).filter(|bound| bound.is_finite() && self.is_bounded(origins[v]))
        };
        let ratios: Vec<f64> = (0..origins.len()).filter_map(|v| Some(bound(v)? / self.values[origins[v]])).collect();
        let support = origins.iter().filter(|&&v| self.values[v] != 0.0).count();
        let factor = ratios.first().copied().filter(|_| 2 * ratios.len() > support);
        let value = |v: usize| match factor {
            Some(factor) => bound(v).unwrap_or(factor * self.values[origins[v]]),
            None => self.values[origins[v]],
        };
        ((0..origins.len()).map(value).collect(), factor.unwrap_or(1.0))
    }
}

impl<'a> Solver<'a> {
    /// What this solver's neighbours can start from. Its gradient must be up to date.
    pub fn into_footing(self) -> Footing {
        let (variables, state) = (&self.state.problem.variables, self.state);
        Footing {
            products: state
                .slots
                .iter()
                .zip(variables)
                .map(|(slot, variable)| slot.gradient + variable.target)
                .collect(),
            multipliers: state.extremes(state.all()).iter().map(|extremes| extremes.middle()).collect(),
            variables: variables.clone(),
            has_zero_sums: state.problem.sums.iter().all(|&sum| sum == 0.0),
            values: state.values,
            ledger: self.precision,
        }
    }

    /// A solver that starts from a program solved on the same kernel, or from nothing if that is no neighbour.
    pub fn near(
        exec: Exec<'a>,
        kernel: &'a KernelView<'a>,
        problem: &'a Problem,
        footing: &Footing,
        settings: Settings,
    ) -> Result<Self> {
        let Some(origins) = footing.locate(problem) else { return Self::new(exec, kernel, problem, None, settings) };
        let (guess, factor) = footing.follow(problem, &origins);
        let values = problem.feasible_point_by(Some(guess), Some(&|v| footing.slope(origins[v])));
        let mut changes: Vec<f64> = footing.values.iter().map(|value| -factor * value).collect();
        for (&v, value) in origins.iter().zip(&values) {
            changes[v] = if (changes[v] + value).abs() <= 1e-15 * value.abs() { 0.0 } else { changes[v] + value };
        }
        let changed = footing.variables.iter().zip(changes).filter(|entry| entry.1 != 0.0);
        let (sources, changes): (Vec<u32>, Vec<f64>) = changed.map(|(old, change)| (old.sample, change)).unzip();

        let mut state = State::new(problem, values);
        let all: Vec<u32> = state.all().collect();
        state.add_to_gradient(&all, origins.iter().map(|&v| factor * footing.products[v]).collect());
        let added = match kernel.quick {
            Some(quick) => state.sample_product(exec, quick, &sources, &changes, &all)?,
            None => state.sample_product(exec, kernel.exact, &sources, &changes, &all)?,
        };
        state.add_to_gradient(&all, added);
        let ledger = footing.ledger.carried(Ledger::new(kernel, problem), &origins, factor, &changes);
        let mut solver = Self::assemble(exec, kernel, state, ledger, settings);
        solver.take_stock();

        // New bounds move the margin further than the loss of some variables does.
        let (support, free) = (solver.state.support().len(), solver.state.free_count());
        let in_doubt = if factor == 1.0 { support / 2 } else { support } + 3 * free + pace::SMALL / 2;
        if let Some(quick) = kernel.quick.filter(|_| settings.shrinking && 2 * in_doubt < all.len()) {
            let distance = |&v: &u32| ((footing.slope(origins[v as usize]).abs() - problem.epsilon).abs(), v);
            let roster = Roster::keeping(&solver.state, closest(all.iter().map(distance).collect(), in_doubt));
            let mut range = Extremes::EMPTY;
            origins.iter().for_each(|&v| range.include(footing.slope(v), footing.slope(v)));
            solver.descend_from(roster, quick, ROUGH * range.gap())?;
        }
        Ok(solver)
    }
}
