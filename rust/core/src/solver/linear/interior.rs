//! A linear problem as input for the interior point method.

use super::loss::Risk;
use super::{Problem, Run, Solution, newton};
use crate::error::Result;

use crate::solver::interior_point::{InteriorPoint, Term};

pub(super) fn solve(run: &mut Run, problem: &Problem) -> Result<Solution> {
    let (exec, tolerance) = (run.exec, run.settings.tolerance);
    let loss = problem.loss.piecewise().expect("the caller has refused other losses");
    let terms = (0..problem.len()).flat_map(|at| {
        let example = problem.example(at);
        Term::for_interval(at, loss.range(example), example.target, loss.epsilon, loss.softness / example.cost, 0)
    });
    let (regularizer, products) = (&problem.regularizer, problem.products(exec));
    let mut method = InteriorPoint::new(
        products,
        terms,
        vec![regularizer.dual_sum],
        regularizer.intercept_factor(),
        problem.first_guess().1,
    )?;
    let (mut scores, mut is_stuck) = (vec![0.0; problem.len()], false);
    let interior = loop {
        let limit = run.limit_or_stuck(is_stuck);
        if method.relative_gap() <= tolerance || limit.is_some() {
            let (weights, duals) = (method.weights(), method.duals());
            products.scores(weights, &mut scores)?;
            let (point, truth) = problem.certify(exec, weights, &scores, &duals, &products.combine(&duals)?)?;
            if truth.relative_gap() <= tolerance || limit.is_some() {
                break Solution { point, report: run.report(&truth, limit) };
            }
        }
        run.progress.at_gap(exec, method.relative_gap(), tolerance);
        is_stuck = !method.step()?;
        run.iterations += 1;
    };
    drop(method);
    if run.limit().is_some() {
        return Ok(interior);
    }
    // Inside the box every example is a support vector. A few Newton steps put them on their bounds.
    let vertex = newton::solve(run, problem, Some(interior.point.clone()))?;
    Ok(if vertex.report.gap <= tolerance.max(interior.report.gap) { vertex } else { interior })
}
