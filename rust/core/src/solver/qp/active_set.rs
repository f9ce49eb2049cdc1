//! An active-set method for the blocks on which SMO crawls: large C, unscaled features, a low-rank kernel.
//!
//! The *basis* is a set of variables whose slopes are level with that of their group's *pivot*, and whose reduced
//! Hessian is positive definite. Each step moves the worst violator, and moves the basis and pivots along with it so
//! that they stay level and the sums hold. The step ends at the minimum, where the violator joins the basis, or at a
//! bound, where the variable that met it leaves. So its speed does not depend on conditioning, and flat or concave
//! directions are followed to the end. With an empty basis it is an SMO step.

use super::block::Block;
use super::cholesky::Cholesky;
use super::smo::Run;
use super::state::Extremes;
use crate::error::Result;
use crate::exec::Exec;
use crate::simd::{Isa, Real, add_scaled, dot, vectorized};

/// Steps until the block's gap is at most `tolerance`, within `max_steps` and about `max_work` multiply-adds.
pub(super) fn solve<T: Real>(
    exec: Exec,
    block: &mut Block<T>,
    tolerance: f64,
    max_steps: u64,
    max_work: f64,
) -> Result<Run> {
    let (size, groups) = (block.len(), block.groups.len());
    let gradient = block.current_gradient();
    let mut method = ActiveSet {
        block,
        gradient,
        pivots: vec![None; groups],
        basis: Vec::new(),
        factor: Cholesky::default(),
        in_use: vec![false; size],
    };
    let (mut steps, mut work, mut pending) = (0, 0.0, None);
    while steps < max_steps && work < max_work && !exec.out_of_time() {
        exec.check()?;
        let Some(entering) = pending.or_else(|| method.price(tolerance)) else {
            return Ok(Run { steps, reached: true });
        };
        pending = match vectorized!(Isa::active(), _ => method.step(entering)) {
            Step::Done => None,
            Step::Blocked => Some(entering),
            Step::Lost => break,
        };
        steps += 1;
        work += ((method.basis.len() + 16) * (size + 2 * method.basis.len())) as f64;
    }
    Ok(Run { steps, reached: false })
}

/// A variable, on one side of the kink.
#[derive(Clone, Copy)]
struct Member {
    at: usize,
    /// Added to the gradient, it gives the slope on this side.
    offset: f64,
    low: f64,
    high: f64,
}

enum Step {
    Done,
    /// Another variable met a bound first, and the same violator should go on.
    Blocked,
    /// The step was so long that rounding has swamped the gradient.
    Lost,
}

struct ActiveSet<'a, T> {
    block: &'a mut Block<T>,
    gradient: Vec<f64>,
    pivots: Vec<Option<Member>>,
    basis: Vec<Member>,
    /// Of the Hessian along the directions "a basis variable up, its pivot down".
    factor: Cholesky,
    in_use: Vec<bool>,
}

impl<T: Real> ActiveSet<'_, T> {
    fn group(&self, at: usize) -> usize {
        self.block.variables[at].group as usize
    }

    fn slope(&self, member: Member) -> f64 {
        self.gradient[member.at] + member.offset
    }

    fn member(&self, at: usize, upward: bool) -> Member {
        let (up, down) = self.block.offsets(at);
        let (variable, offset) = (&self.block.variables[at], if upward { up } else { down });
        let (low, high) =
            (if offset > 0.0 { 0.0 } else { variable.low }, if offset < 0.0 { 0.0 } else { variable.high });
        Member { at, offset, low, high }
    }

    /// The variable that is furthest from level with its pivot, in the group with the widest gap.
    fn price(&mut self, tolerance: f64) -> Option<Member> {
        let scan = |range: &std::ops::Range<usize>| {
            let (mut extremes, mut rising, mut falling) = (Extremes::EMPTY, 0, 0);
            for at in range.clone() {
                let (up, down) = self.block.offsets(at);
                let (rise, fall) = (self.gradient[at] + up, self.gradient[at] + down);
                rising = if rise < extremes.lowest_rise { at } else { rising };
                falling = if fall > extremes.highest_fall { at } else { falling };
                extremes.include(rise, fall);
            }
            (extremes.gap(), rising, falling)
        };
        let (_, rising, falling) = self
            .block
            .groups
            .iter()
            .map(scan)
            .filter(|found| found.0 > tolerance)
            .max_by(|a, b| a.0.total_cmp(&b.0))?;
        let (group, rising, falling) = (self.group(rising), self.member(rising, true), self.member(falling, false));
        let pivot = *self.pivots[group].get_or_insert(falling);
        self.in_use[pivot.at] = true;
        let level = self.slope(pivot);
        let entering = if level - self.slope(rising) >= self.slope(falling) - level { rising } else { falling };
        if self.in_use[entering.at] {
            // Rounding has tilted the basis, or the variable sits at the kink and wants to cross it.
            self.release(entering.at);
            return self.price(tolerance);
        }
        Some(entering)
    }

    /// `L⁻¹h` and the Schur complement, for the direction "`at` up, its pivot down".
    #[inline(always)]
    fn reduce(&self, at: usize) -> (Vec<f64>, f64) {
        let pivot_of = |at: usize| self.pivots[self.group(at)].map_or(at, |pivot| pivot.at);
        let (own, pivot) = (self.block.row(at), self.block.row(pivot_of(at)));
        let entry = |other: usize| {
            (own[other].get() - pivot[other].get()) - (own[pivot_of(other)].get() - pivot[pivot_of(other)].get())
        };
        let mut column: Vec<f64> = self.basis.iter().map(|member| entry(member.at)).collect();
        self.factor.forward(&mut column);
        let complement = entry(at) - dot(&column, &column);
        (column, complement)
    }

    /// The curvature below which rounding hides the true one, along a direction.
    fn curvature_floor(&self, direction: &[(Member, f64)]) -> f64 {
        let size = |(member, rate): &(Member, f64)| rate * rate * self.block.row(member.at)[member.at].get().abs();
        2.0 * T::ROUNDING * direction.iter().map(size).sum::<f64>() + T::TINY
    }

    #[inline(always)]
    fn step(&mut self, entering: Member) -> Step {
        let (solved, complement) = self.reduce(entering.at);
        let mut rates = solved.clone();
        self.factor.backward(&mut rates);
        let mut direction: Vec<(Member, f64)> =
            self.basis.iter().zip(rates).map(|(&member, rate)| (member, -rate)).collect();
        direction.push((entering, 1.0));
        let (mut totals, mut slope) = (vec![0.0; self.pivots.len()], 0.0);
        for &(member, rate) in &direction {
            let group = self.group(member.at);
            totals[group] += rate;
            slope += rate * (self.slope(member) - self.pivots[group].map_or(0.0, |pivot| self.slope(pivot)));
        }
        direction.extend(self.pivots.iter().zip(totals).filter_map(|(pivot, total)| Some(((*pivot)?, -total))));
        direction.iter_mut().for_each(|(_, rate)| *rate *= -slope.signum());

        let floor = self.curvature_floor(&direction);
        let (mut length, mut blocker) = (slope.abs() / complement.max(floor), None);
        for &(member, rate) in direction.iter().filter(|(_, rate)| *rate != 0.0) {
            let bound = if rate > 0.0 { member.high } else { member.low };
            let room = (bound - self.block.values[member.at]) / rate;
            if room <= length {
                (length, blocker) = (room, Some((member.at, bound)));
            }
        }
        for &(member, rate) in &direction {
            let old = self.block.values[member.at];
            let met = blocker.filter(|blocker| blocker.0 == member.at);
            let new = met.map_or((old + length * rate).clamp(member.low, member.high), |(_, bound)| bound);
            self.block.values[member.at] = new;
            add_scaled(&mut self.gradient, new - old, self.block.row(member.at));
        }
        match blocker {
            Some((at, _)) if at == entering.at => Step::Done,
            Some((at, _)) => {
                self.release(at);
                let pivot = self.pivots[self.block.variables[entering.at].group as usize].get_or_insert(entering);
                self.in_use[pivot.at] = true;
                if pivot.at == entering.at { Step::Done } else { Step::Blocked }
            }
            None if complement <= floor => Step::Lost,
            None => {
                self.factor.push(solved, complement);
                self.basis.push(entering);
                self.in_use[entering.at] = true;
                Step::Done
            }
        }
    }

    /// Takes a variable out of the basis, or out of its place as a pivot.
    fn release(&mut self, at: usize) {
        self.in_use[at] = false;
        if let Some(position) = self.basis.iter().position(|member| member.at == at) {
            self.basis.remove(position);
            self.factor.remove(position);
            return;
        }
        // The member with the most room is the least likely to force another of these rebuilds.
        let group = self.group(at);
        let room = |member: &Member| {
            (member.high - self.block.values[member.at]).min(self.block.values[member.at] - member.low)
        };
        let heir = self
            .basis
            .iter()
            .filter(|member| self.group(member.at) == group)
            .max_by(|a, b| room(a).total_cmp(&room(b)))
            .copied();
        self.pivots[group] = heir;
        let Some(heir) = heir else { return };
        self.factor = Cholesky::default();
        for member in std::mem::take(&mut self.basis).into_iter().filter(|member| member.at != heir.at) {
            let (solved, complement) = vectorized!(Isa::active(), _ => self.reduce(member.at));
            self.in_use[member.at] = complement > self.curvature_floor(&[(member, 1.0)]);
            if self.in_use[member.at] {
                self.factor.push(solved, complement);
                self.basis.push(member);
            }
        }
    }
}
