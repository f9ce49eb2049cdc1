//! Crammer and Singer's machine, which fits all classes' linear functions as one problem.

use super::labels::Labels;
use crate::data::Matrix;
use crate::error::Result;
use crate::linalg::Products;
use crate::machine::{Linear, LinearFit, LinearOptions, Part, finish};
use crate::solver::linear::crammer_singer::{Problem, solve};
use crate::solver::linear::{Intercept, Loss, Penalty, Point};

/// Minimises `Σ |w_c|²/2 + C Σ weight_i max_c ([c ≠ y_i] + f_c(x_i) - f_yi(x_i))`.
#[derive(Clone, Copy, Debug)]
pub struct CrammerSinger {
    /// The cost of a margin error.
    pub c: f64,
}

impl CrammerSinger {
    /// Fits one function for each class, even if there are two. `labels` number the classes from zero.
    pub fn fit(&self, x: Matrix, labels: &[u32], options: &LinearOptions) -> Result<LinearFit> {
        Linear { loss: Loss::Hinge, penalty: Penalty::L2, c: self.c }.check()?;
        let labels = Labels::new(labels, x.rows(), options.sample_weight, options.class_weight)?;
        let (rows, all) = (labels.weights.rows(), labels.classes.len());
        let present: Vec<usize> = (0..all).filter(|&class| !labels.classes[class].is_empty()).collect();
        options.run(x, rows, all, |exec, design| {
            let number =
                |&row: &u32| present.partition_point(|&class| class < labels.of_row[row as usize] as usize) as u32;
            let problem = Problem {
                products: Products { exec, design, rows },
                labels: rows.iter().map(number).collect(),
                costs: rows.iter().map(|&row| self.c * labels.weights.of(row)).collect(),
                classes: present.len(),
                intercept: options.intercept,
            };
            let starts: Option<Vec<Point>> =
                present.iter().map(|&class| options.start(design, rows, class, all)).collect();
            let start = starts.map(|starts| Point {
                weights: starts.iter().flat_map(|start| &start.weights).copied().collect(),
                duals: starts.iter().flat_map(|start| &start.duals).copied().collect(),
            });
            let mut solution = solve(exec, &problem, start, options.settings(1.0))?;
            let (width, weights) = (design.columns() + 1, &mut solution.point.weights);
            if options.intercept == Intercept::Free {
                // Only the intercepts' differences are determined.
                let mean = weights.iter().skip(width - 1).step_by(width).sum::<f64>() / present.len() as f64;
                weights.iter_mut().skip(width - 1).step_by(width).for_each(|intercept| *intercept -= mean);
            }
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
