//! Solvers' reports, as tuples.

use widemargin::{Report, Status};

/// Status, iterations, objective and gap.
pub type ReportRow = (&'static str, u64, f64, f64);

pub fn status_name(status: Status) -> &'static str {
    match status {
        Status::Converged => "converged",
        Status::IterationLimit => "max_iter",
        Status::TimeLimit => "max_time",
        Status::PrecisionLimit => "precision",
    }
}

pub fn rows(reports: &[Report]) -> Vec<ReportRow> {
    reports.iter().map(|report| (status_name(report.status), report.iterations, report.objective, report.gap)).collect()
}
