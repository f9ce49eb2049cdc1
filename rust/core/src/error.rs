//! Everything that can go wrong, by what the caller can do about it.

use std::fmt::Display;

/// The result of every fallible call in this crate.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a call failed. Each message names its cause.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The data or a parameter is not acceptable.
    #[error("{0}")]
    Invalid(String),
    /// The input is well formed, but the problem that it states has no solution.
    #[error("{0}")]
    Infeasible(String),
    /// A model file is damaged, cut short or from a newer release.
    #[error("{0}")]
    Format(String),
    /// The system refused an allocation.
    #[error("could not allocate {bytes} bytes")]
    OutOfMemory {
        /// The size of the request.
        bytes: usize,
    },
    /// The monitor asked to stop.
    #[error("interrupted")]
    Interrupted,
    /// The operating system refused a file or a thread.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// A function that the caller supplied failed.
    #[error(transparent)]
    Callback(Box<dyn std::error::Error + Send + Sync>),
}

/// Returns [`Error::Invalid`] with a formatted message unless the condition holds. NaN fails any comparison.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::error::Error::Invalid(format!($($message)+)));
        }
    };
}
pub(crate) use ensure;

/// The system's error, with the name of its file.
pub(crate) fn named(name: impl Display, error: std::io::Error) -> Error {
    Error::Io(std::io::Error::new(error.kind(), format!("{name}: {error}")))
}

/// Refuses a parameter that is not `in_range`, which `range` spells out.
pub(crate) fn check_parameter(name: &str, value: impl Display, in_range: bool, range: &str) -> Result<()> {
    ensure!(in_range, "The '{name}' parameter must be in the range {range}. Got {value} instead.");
    Ok(())
}

pub(crate) fn check_positive(name: &str, value: f64) -> Result<()> {
    check_parameter(name, value, value > 0.0 && value.is_finite(), "(0, inf)")
}

pub(crate) fn check_non_negative(name: &str, value: f64) -> Result<()> {
    check_parameter(name, value, value >= 0.0 && value.is_finite(), "[0, inf)")
}

/// The option that has this name. `what` is the parameter that is being set.
pub fn choose<T>(what: &str, name: &str, options: impl IntoIterator<Item = (&'static str, T)>) -> Result<T> {
    let mut others = Vec::new();
    for (known, option) in options {
        if known == name {
            return Ok(option);
        }
        others.push(known);
    }
    Err(Error::Invalid(format!("The '{what}' parameter must be one of {others:?}. Got {name:?} instead.")))
}
