//! Random folds.

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

/// Deals rows out to `count` folds at random, so that each class is spread evenly. Returns each row's fold.
pub(crate) fn fold_numbers(classes: &[u32], count: usize, seed: u64) -> Vec<usize> {
    let mut order: Vec<usize> = (0..classes.len()).collect();
    order.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(seed));
    order.sort_by_key(|&row| classes[row]);
    let mut folds = vec![0; classes.len()];
    order.iter().enumerate().for_each(|(rank, &row)| folds[row] = rank % count);
    folds
}
