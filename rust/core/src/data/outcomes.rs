//! Labels or targets.

use super::statistics::{MAX_MAGNITUDE, describe};
use crate::error::{Error, Result, ensure};

/// What is to be learnt about each row.
#[derive(Clone, Copy)]
pub enum Outcomes<'a> {
    /// Classes, numbered from zero.
    Labels(&'a [u32]),
    /// Real targets.
    Targets(&'a [f64]),
    /// Nothing: the machine finds the region where the rows lie.
    None,
}

impl<'a> Outcomes<'a> {
    pub(crate) fn labels(self) -> Result<&'a [u32]> {
        let Self::Labels(labels) = self else { return Err(Error::Invalid("a classifier needs labels".to_owned())) };
        Ok(labels)
    }

    pub(crate) fn targets(self) -> Result<&'a [f64]> {
        let Self::Targets(y) = self else { return Err(Error::Invalid("a regression needs targets".to_owned())) };
        Ok(y)
    }

    /// Refuses outcomes that are not one for each row, and targets that are not finite.
    pub(crate) fn check(self, rows: usize) -> Result<()> {
        match self {
            Self::Labels(labels) => check_length(labels.len(), rows),
            Self::Targets(y) => check_targets(y, rows),
            Self::None => Ok(()),
        }
    }
}

/// Refuses a `y` of this length unless it has an entry for each row.
pub(crate) fn check_length(length: usize, rows: usize) -> Result<()> {
    ensure!(length == rows, "X has {rows} samples, but y has {length}.");
    Ok(())
}

/// Refuses regression targets that are not finite, or not one for each row.
pub(crate) fn check_targets(y: &[f64], rows: usize) -> Result<()> {
    check_length(y.len(), rows)?;
    for (row, &value) in y.iter().enumerate() {
        ensure!(value.abs() <= MAX_MAGNITUDE, "Input y contains {} in row {row}.", describe(value, MAX_MAGNITUDE));
    }
    Ok(())
}
