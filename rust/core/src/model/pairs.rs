//! The one-vs-one layout, which is LIBSVM's, and the ways to turn pairwise values into a class.
//!
//! Pairs run (0, 1), (0, 2), ..., (1, 2), ..., and a positive value favours a pair's first class. Support vectors
//! are grouped by class, and each has one coefficient for every other class.

pub(crate) fn pairs(classes: usize) -> impl Iterator<Item = (usize, usize)> + Clone {
    (0..classes).flat_map(move |first| (first + 1..classes).map(move |second| (first, second)))
}

/// The position of a pair in [`pairs`].
pub(crate) fn pair_number(classes: usize, first: usize, second: usize) -> usize {
    first * (2 * classes - first - 3) / 2 + second - 1
}

/// Which of its coefficients a support vector of class `own` uses against class `other`.
pub(crate) fn column_for(own: usize, other: usize) -> usize {
    if other < own { other } else { other - 1 }
}

/// The class with the most wins, and of those the first. `value` gives a pair's value and a bound on its error;
/// `None` means that the errors could change the answer.
pub(crate) fn vote(classes: usize, value: impl Fn(usize, usize) -> (f64, f64)) -> Option<usize> {
    let winner = |first, second| {
        let (value, error) = value(first, second);
        (error == 0.0 || value.abs() > error).then_some(if value > 0.0 { first } else { second })
    };
    // Usually one class beats all others, and a knockout finds it without the other pairs.
    let champion = (1..classes).fold(0, |best, next| winner(best, next).unwrap_or(best));
    let beats = |other: usize| other == champion || winner(other.min(champion), other.max(champion)) == Some(champion);
    if (0..classes).all(beats) {
        return Some(champion);
    }
    let mut wins = vec![0; classes];
    for (first, second) in pairs(classes) {
        wins[winner(first, second)?] += 1;
    }
    (0..classes).rev().max_by_key(|&class| wins[class])
}

/// The position of the highest score, and of equal ones the first.
pub(crate) fn first_highest(scores: &[f64]) -> u32 {
    let mut best = (0, scores[0]);
    for (class, &score) in (0..).zip(scores) {
        best = (std::hint::select_unpredictable(score > best.1, class, best.0), score.max(best.1));
    }
    best.0
}

/// scikit-learn's score for each class: its wins, plus its summed values squeezed into (-1/3, 1/3) to break ties.
pub(crate) fn class_scores(value: impl Fn(usize, usize) -> f64, out: &mut [f64]) {
    let mut sums = vec![0.0; out.len()];
    out.fill(0.0);
    for (first, second) in pairs(out.len()) {
        let value = value(first, second);
        out[if value > 0.0 { first } else { second }] += 1.0;
        sums[first] += value;
        sums[second] -= value;
    }
    out.iter_mut().zip(sums).for_each(|(wins, sum)| *wins += sum / (3.0 * (sum.abs() + 1.0)));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pairs_are_numbered_in_order() {
        for classes in 2..7 {
            assert!(pairs(classes).enumerate().all(|(number, (a, b))| pair_number(classes, a, b) == number));
        }
    }

    #[test]
    fn a_cycle_goes_to_the_first_class_unless_it_is_in_doubt() {
        let cycle = |first, second| if (first, second) == (0, 2) { -1.0 } else { 1.0 };
        assert_eq!(vote(3, |a, b| (cycle(a, b), 0.5)), Some(0));
        assert_eq!(vote(3, |a, b| (cycle(a, b), 2.0)), None);
        assert_eq!(vote(3, |a, b| (-1.0, if (a, b) == (0, 1) { 2.0 } else { 0.5 })), Some(2));
    }
}
