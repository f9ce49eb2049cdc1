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

pub fn row(report: Report) -> ReportRow {
    (status_name(report.status), report.iterations, report.objective, report.gap)
}

pub fn rows(reports: &[Report]) -> Vec<ReportRow> {
    reports.iter().copied().map(row).collect()
}
