//! The labels, targets and weights of all rows, which stay with the coordinator.

use crate::data::{Outcomes, Weights};
use crate::error::Result;
use crate::machine::LinearOptions;
use crate::multiclass::{Labels, positive_classes};

/// Refuses the outcomes and weights that a local fit on this many rows would refuse.
pub fn check_outcomes(outcomes: Outcomes, rows: usize, options: &LinearOptions) -> Result<()> {
    match outcomes {
        Outcomes::Labels(labels) => Labels::new(labels, rows, options.sample_weight, options.class_weight).map(drop),
        _ => outcomes.check(rows).and(Weights::new(options.sample_weight, rows).map(drop)),
    }
}

/// Each row's target and weight for one of a linear classifier's functions; `None` if its class has no rows.
pub fn against_rest(labels: &[u32], function: usize, options: &LinearOptions) -> Result<Option<[Vec<f64>; 2]>> {
    let checked = Labels::new(labels, labels.len(), options.sample_weight, options.class_weight)?;
    let class = positive_classes(checked.classes.len()).nth(function);
    Ok(class.filter(|&class| !checked.classes[class].is_empty()).map(|class| {
        let (mut targets, mut weights) = (vec![-1.0; labels.len()], vec![0.0; labels.len()]);
        for (row, target, weight) in checked.against_rest(class) {
            (targets[row as usize], weights[row as usize]) = (target, weight);
        }
        [targets, weights]
    }))
}
