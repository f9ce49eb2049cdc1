//! Crammer and Singer's machine, which fits all classes' linear functions as one problem.

use super::labels::Labels;
use crate::data::Matrix;
use crate::error::{Result, check_positive};
use crate::linalg::Products;
use crate::machine::{LinearFit, LinearOptions, Part, finish};
use crate::solver::joint_loss::JointLoss;
use crate::solver::linear::Point;
use crate::solver::linear::joint::{Problem, solve};

/// Minimises `Σ |w_c|²/2 + C Σ weight_i max_c ([c ≠ y_i] + f_c(x_i) - f_yi(x_i))`.
#[derive(Clone, Copy, Debug)]
pub struct CrammerSinger {
    /// The cost of a margin error.
    pub c: f64,
}

impl CrammerSinger {
    /// Fits one function for each class, even if there are two. `labels` number the classes from zero.
    pub fn fit(&self, x: Matrix, labels: &[u32], options: &LinearOptions) -> Result<LinearFit> {
        check_positive("C", self.c)?;
        let labels = Labels::new(labels, x.rows(), options.sample_weight, options.class_weight)?;
        let (rows, all) = (labels.weights.rows(), labels.classes.len());
        let present: Vec<usize> = labels.present();
        options.run(x, rows, all, |exec, design| {
            let examples = &labels.examples(JointLoss::CrammerSinger, labels.rows().costs(self.c)?);
            let problem = Problem { products: Products { exec, design, rows }, examples, intercept: options.intercept };
            let starts: Option<Vec<Point>> =
                present.iter().map(|&class| options.start(design, rows, class, all)).collect();
            let start = starts.map(|starts| Point {
                weights: starts.iter().flat_map(|start| &start.weights).copied().collect(),
                duals: starts.iter().flat_map(|start| &start.duals).copied().collect(),
            });
            let solution = solve(exec, &problem, start, options.settings(1.0))?;
            let (width, weights) = (design.columns() + 1, &solution.point.weights);
            let mut parts: Vec<Part> = (0..all).map(|_| Part::never(design)).collect();
            for ((&class, weights), duals) in
                present.iter().zip(weights.chunks(width)).zip(solution.point.duals.chunks(rows.len()))
            {
                parts[class] = Part::new(design, weights.to_vec(), rows, duals);
            }
            finish(parts, vec![solution.report])
        })
    }
}
