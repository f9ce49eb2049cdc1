//! The program restricted to a working set, with its kernel block in memory.

use std::ops::Range;

use super::problem::Variable;
use super::state::State;
use crate::error::Result;
use crate::exec::{Buffer, Exec};
use crate::kernel::Gram;
use crate::simd::{MAX_LANES, Real, add_rows};

/// Marks a position that only pads a group to whole vectors.
const PADDING: u32 = u32::MAX;

/// Positions are ordered by group. Padding is a variable with both bounds at zero.
#[derive(Default)]
pub(super) struct Block<T> {
    /// The working set, ascending.
    members: Vec<u32>,
    /// The program's variable at each position.
    origins: Vec<u32>,
    kernel: Buffer<T>,
    pub groups: Vec<Range<usize>>,
    pub variables: Vec<Variable>,
    pub epsilon: f64,
    pub values: Vec<f64>,
    /// The gradient at `start`.
    pub gradient: Vec<f64>,
    start: Vec<f64>,
}

impl<T: Real> Block<T> {
    /// Takes up a working set at the current point. The kernel block is kept if the set has not changed.
    pub fn load(&mut self, exec: Exec, gram: &dyn Gram<T>, state: &State, members: Vec<u32>) -> Result<()> {
        if members != self.members {
            self.arrange(state, members);
            let samples: Vec<u32> = self.variables.iter().map(|variable| variable.sample).collect();
            self.kernel.reuse(samples.len().pow(2))?;
            gram.fill_square(exec, &samples, &mut self.kernel.chunks_mut(samples.len()).collect::<Vec<_>>())?;
        }
        let read =
            |&v: &u32| if v == PADDING { (0.0, 0.0) } else { (state.values[v as usize], state.slot(v).gradient) };
        (self.start, self.gradient) = self.origins.iter().map(read).unzip();
        self.values.clone_from(&self.start);
        Ok(())
    }

    fn arrange(&mut self, state: &State, members: Vec<u32>) {
        let problem = state.problem;
        self.origins.clear();
        self.groups.clear();
        for group in 0..problem.sums.len() as u32 {
            let first = self.origins.len();
            self.origins.extend(members.iter().filter(|&&v| state.slot(v).group == group));
            self.origins.resize(self.origins.len().next_multiple_of(MAX_LANES), PADDING);
            self.groups.push(first..self.origins.len());
        }
        let mut previous = problem.variables[members[0] as usize];
        let describe = |&v: &u32| {
            previous =
                problem.variables.get(v as usize).copied().unwrap_or(Variable { low: 0.0, high: 0.0, ..previous });
            previous
        };
        self.variables = self.origins.iter().map(describe).collect();
        (self.members, self.epsilon) = (members, problem.epsilon);
    }

    pub fn members(&self) -> &[u32] {
        &self.members
    }

    pub fn len(&self) -> usize {
        self.origins.len()
    }

    #[inline(always)]
    pub fn row(&self, position: usize) -> &[T] {
        &self.kernel[position * self.len()..][..self.len()]
    }

    #[inline(always)]
    pub fn offsets(&self, position: usize) -> (f64, f64) {
        self.variables[position].offsets(self.values[position], self.epsilon)
    }

    #[inline(always)]
    pub fn stop(&self, position: usize, upward: bool) -> f64 {
        self.variables[position].stop(self.values[position], self.epsilon, upward)
    }

    fn moved(&self) -> impl Iterator<Item = usize> + '_ {
        (0..self.len()).filter(|&at| self.values[at] != self.start[at])
    }

    /// The gradient at `values`.
    pub fn current_gradient(&self) -> Vec<f64> {
        let mut gradient = self.gradient.clone();
        let (rows, moves): (Vec<_>, Vec<_>) =
            self.moved().map(|at| (self.row(at), self.values[at] - self.start[at])).unzip();
        add_rows(&mut gradient, &rows, &moves, None);
        gradient
    }

    /// Writes the values to `state` and returns each move, ascending, with its variable's `|K(x, x)|`.
    pub fn commit(&self, state: &mut State) -> (Vec<(u32, f64)>, Vec<f64>) {
        let mut moved: Vec<usize> = self.moved().collect();
        moved.sort_by_key(|&at| self.origins[at]);
        moved.iter().for_each(|&at| state.set(self.origins[at], self.values[at]));
        moved
            .iter()
            .map(|&at| ((self.origins[at], self.values[at] - self.start[at]), self.row(at)[at].get().abs()))
            .unzip()
    }

    /// Writes the members' gradient to `state`.
    pub fn commit_gradient(&self, state: &mut State) {
        for (&v, gradient) in self.origins.iter().zip(self.current_gradient()).filter(|(v, _)| **v != PADDING) {
            state.slots[v as usize].gradient = gradient;
        }
    }
}
