//! The rules that turn a model's values into a class.
//!
//! Each takes values with a bound on their errors, and gives `None` if the errors could change its answer.

use serde::{Deserialize, Serialize};

use super::code::Code;
use super::kernel_model::Task;
use crate::error::{Result, ensure};

/// How a classifier reads its values.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    /// Pairs vote. Of several functions the highest wins, and a single one gives class 1 where it is positive.
    #[default]
    Usual,
    /// Of the classes in this order, the first meets the last and the loser leaves, until one is left.
    Dag(Vec<u32>),
    /// The class whose code word the functions match best.
    Code(Code),
    /// Each function is a label of its own, which a row has where it is positive.
    Separate,
}

impl Decision {
    pub(super) fn check(&self, task: Task, classes: usize, values: usize) -> Result<()> {
        let suits = match self {
            Self::Usual => true,
            Self::Dag(order) => task == Task::Classification && check_order(order, classes).map(|()| true)?,
            Self::Code(code) => task == Task::Functions && code.check().map(|()| code.columns() == values)?,
            Self::Separate => task == Task::Functions,
        };
        ensure!(suits, "the rule for choosing a class does not suit the model");
        Ok(())
    }
}

pub(crate) fn check_order(order: &[u32], classes: usize) -> Result<()> {
    let mut sorted = order.to_vec();
    sorted.sort_unstable();
    ensure!(sorted.into_iter().eq(0..classes as u32), "class_order must list each of the {classes} classes once");
    Ok(())
}

/// Whether a value is positive.
pub(super) fn is_positive((value, error): (f64, f64)) -> Option<bool> {
    (error == 0.0 || value.abs() > error).then_some(value > 0.0)
}

/// The position of the highest score, and of equal ones the first. `error` bounds the error of each.
pub(super) fn highest(scores: &[f64], error: f64) -> Option<usize> {
    let best = super::pairs::first_highest(scores) as usize;
    let is_clear = |(class, score): (usize, &f64)| class == best || scores[best] - score > 2.0 * error;
    (error == 0.0 || scores.iter().enumerate().all(is_clear)).then_some(best)
}

/// The class that is left of `order`. `leaves` is told of each loser in turn.
pub(super) fn walk(
    mut order: &[u32],
    value: impl Fn(usize, usize) -> (f64, f64),
    mut leaves: impl FnMut(usize),
) -> Option<usize> {
    while let &[front, .., back] = order {
        let front_wins = is_positive(value(front.min(back) as usize, front.max(back) as usize))? == (front < back);
        leaves(if front_wins { back } else { front } as usize);
        order = if front_wins { &order[..order.len() - 1] } else { &order[1..] };
    }
    Some(order[0] as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_order_settles_a_cycle() {
        let cycle = |first, second| (if (first, second) == (0, 2) { -1.0 } else { 1.0 }, 0.5);
        let winners = [[0, 1, 2], [1, 2, 0], [2, 0, 1]].map(|order| walk(&order, cycle, drop));
        assert_eq!(winners, [Some(1), Some(2), Some(0)]);
        assert_eq!(walk(&[0, 1, 2], |_, _| (0.1, 0.5), drop), None);
    }

    #[test]
    fn a_close_second_leaves_doubt() {
        assert_eq!([0.0, 0.1, 0.3].map(|error| highest(&[0.0, 1.0, 0.5], error)), [Some(1), Some(1), None]);
    }
}
