//! The cheapest way to share out weighted rows among classes of fixed total weight: a transportation problem.
//!
//! Each class has a price, and each row sits where its cost less the price is lowest. Weight then moves from overfull
//! classes along shortest paths, which keeps that true. The prices carry over, so a small change of the costs moves
//! few rows. A row may end up split, as copies of it could be.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::error::Result;
use crate::exec::{Buffer, Exec};

/// A class's total may be off by this share of the whole weight.
const ROUNDING: f64 = 1e-12;

/// For each other class, a class's rows by what moving there would cost. Rows that have left are dropped when seen.
type Exits = Vec<BinaryHeap<Reverse<(i64, u32)>>>;

struct Transport<'a> {
    classes: usize,
    costs: &'a [f64],
    amounts: Buffer<f64>,
    /// Built when a path first leaves the class.
    exits: Vec<Option<Exits>>,
}

/// `costs` holds each row's cost in each class. Returns each row's weight in each class.
pub(super) fn assign(
    exec: Exec,
    costs: &[f64],
    weights: &[f64],
    shares: Option<&[f64]>,
    prices: &mut [f64],
) -> Result<Buffer<f64>> {
    let (classes, total) = (prices.len(), weights.iter().sum::<f64>());
    let mut amounts = Buffer::zeroed(costs.len())?;
    let mut excess: Vec<f64> = (0..classes).map(|class| -total * shares.map_or(0.0, |shares| shares[class])).collect();
    for ((costs, amounts), &weight) in costs.chunks(classes).zip(amounts.chunks_mut(classes)).zip(weights) {
        let net = |class: usize| costs[class] - prices[class];
        let best = (1..classes).fold(0, |best, class| if net(class) < net(best) { class } else { best });
        amounts[best] = weight;
        excess[best] += weight;
    }
    let mut transport = Transport { classes, costs, amounts, exits: vec![None; classes] };
    while let Some(path) = transport.shortest_path(&excess, ROUNDING * total, prices) {
        exec.check()?;
        let (source, sink) = (path[path.len() - 1].from, path[0].to);
        let held = path.iter().map(|step| transport.amounts[step.row * classes + step.from]);
        let amount = held.fold(excess[source].min(-excess[sink]), f64::min);
        path.into_iter().for_each(|step| transport.carry(step, amount));
        (excess[source], excess[sink]) = (excess[source] - amount, excess[sink] + amount);
    }
    Ok(transport.amounts)
}

#[derive(Clone, Copy)]
struct Step {
    row: usize,
    from: usize,
    to: usize,
}

impl Transport<'_> {
    fn extra_cost(&self, Step { row, from, to }: Step) -> f64 {
        self.costs[row * self.classes + to] - self.costs[row * self.classes + from]
    }

    fn entry(&self, step: Step) -> Reverse<(i64, u32)> {
        // These integers have the order of the numbers.
        let bits = self.extra_cost(step).to_bits() as i64;
        Reverse((if bits < 0 { bits ^ i64::MAX } else { bits }, step.row as u32))
    }

    fn cheapest_step(&mut self, from: usize, to: usize) -> Option<Step> {
        let classes = self.classes;
        if self.exits[from].is_none() {
            let is_member = |row: &usize| self.amounts[row * classes + from] > 0.0;
            let members: Vec<usize> = (0..self.costs.len() / classes).filter(is_member).collect();
            let heap =
                |to| members.iter().filter(|_| to != from).map(|&row| self.entry(Step { row, from, to })).collect();
            self.exits[from] = Some((0..classes).map(heap).collect());
        }
        let heap = &mut self.exits[from].as_mut()?[to];
        loop {
            let row = heap.peek()?.0.1 as usize;
            if self.amounts[row * classes + from] > 0.0 {
                return Some(Step { row, from, to });
            }
            heap.pop();
        }
    }

    fn carry(&mut self, Step { row, from, to }: Step, amount: f64) {
        let is_new = self.amounts[row * self.classes + to] == 0.0;
        self.amounts[row * self.classes + from] -= amount;
        self.amounts[row * self.classes + to] += amount;
        if let Some(mut exits) = self.exits[to].take_if(|_| is_new) {
            for next in (0..self.classes).filter(|&next| next != to) {
                exits[next].push(self.entry(Step { row, from: to, to: next }));
            }
            self.exits[to] = Some(exits);
        }
    }

    /// The cheapest steps from an overfull class to an underfull one, last first. The prices rise to make them free.
    fn shortest_path(&mut self, excess: &[f64], slack: f64, prices: &mut [f64]) -> Option<Vec<Step>> {
        excess.iter().find(|&&excess| excess < -slack)?;
        let mut distances: Vec<f64> =
            excess.iter().map(|&excess| if excess > slack { 0.0 } else { f64::INFINITY }).collect();
        let (mut arrivals, mut open) = (vec![None; self.classes], (0..self.classes).collect::<Vec<_>>());
        let sink = loop {
            let nearest = (0..open.len()).min_by(|&a, &b| distances[open[a]].total_cmp(&distances[open[b]]))?;
            let from = Some(open.swap_remove(nearest)).filter(|&from| distances[from].is_finite())?;
            if excess[from] < -slack {
                break from;
            }
            for &to in open.iter().filter(|&&to| excess[to] <= slack) {
                let Some(step) = self.cheapest_step(from, to) else { break };
                let distance = distances[from] + (self.extra_cost(step) + prices[from] - prices[to]).max(0.0);
                if distance < distances[to] {
                    (distances[to], arrivals[to]) = (distance, Some(step));
                }
            }
        };
        prices.iter_mut().zip(&distances).for_each(|(price, distance)| *price += distance.min(distances[sink]));
        Some(std::iter::successors(arrivals[sink], |step| arrivals[step.from]).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::exec::on_threads;
    use crate::simd::dot;
    use crate::solver::qp::scramble;

    #[test]
    fn no_labelling_with_these_counts_is_cheaper() {
        let (counts, mut prices) = ([3, 1, 4], [0.0; 3]);
        for seed in 0..30 {
            let costs: Vec<f64> =
                (0..24).map(|at| f64::from(scramble(scramble(24 * seed + at) >> 9) >> 28) - 8.0).collect();
            let shares = counts.map(|count| f64::from(count) / 8.0);
            let amounts = on_threads(1, |exec| assign(exec, &costs, &[1.0; 8], Some(&shares), &mut prices));
            let labellings =
                (0..3usize.pow(8)).map(|code| std::array::from_fn::<_, 8, _>(|row| code / 3usize.pow(row as u32) % 3));
            let cheapest = labellings
                .filter(|labels| {
                    (0..3).all(|class| labels.iter().filter(|&&label| label == class).count() == counts[class] as usize)
                })
                .map(|labels| (0..8).map(|row| costs[3 * row + labels[row]]).sum::<f64>())
                .fold(f64::INFINITY, f64::min);
            assert_eq!(dot(&costs, &amounts), cheapest);
            assert_eq!(
                [0, 1, 2].map(|class| amounts.iter().skip(class).step_by(3).sum::<f64>()),
                counts.map(f64::from)
            );
        }
    }
}
