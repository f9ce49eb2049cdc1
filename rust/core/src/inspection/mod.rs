//! Which of a linear model's weights are larger than chance would make them.

mod analytic;
mod combinations;
mod permutation;

pub use analytic::{AnalyticTest, analytic_test};
pub use permutation::{PermutationTest, Permutations, Refit};
