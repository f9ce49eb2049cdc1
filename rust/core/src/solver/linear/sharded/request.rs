//! What the driver asks of every shard. Requests and replies are lists of numbers, and replies are added up.

use crate::error::{Error, Result};

/// The step lengths that one round tries, as multiples of a base. None is more than twice the one before, so a length
/// interpolated between two of them cannot raise the objective.
pub(super) const LENGTHS: [f64; 12] =
    [0.0078125, 0.015625, 0.03125, 0.0625, 0.125, 0.25, 0.5, 0.75, 1.0, 1.4, 2.0, 4.0];

/// The numbers in an evaluation's reply that come before its vectors.
pub(super) const SUMS: usize = 5;

#[derive(Clone, Debug)]
pub(crate) enum Request {
    /// Replies with the sums of: 1, the cost, the target, its distance from `centre`, `|x|²`, and the stored values.
    Survey { centre: f64 },
    /// Sets each dual variable. Replies with the loss, its gap, the number of curved examples, the sums of the positive
    /// and of the negative dual variables; then `Σ dual · x`; and then the Hessian's diagonal or its lower triangle.
    Evaluate(Evaluation),
    /// Replies with the loss's slope and the rounding's gap at each of the [`LENGTHS`] along `direction`, from
    /// the last evaluation.
    Along { width: f64, direction: Vec<f64> },
    /// Replies with the last evaluation's Hessian times this vector.
    Times(Vec<f64>),
}

#[derive(Clone, Debug)]
pub(crate) struct Evaluation {
    /// If there are none, the scores move by `length` along the last direction.
    pub weights: Vec<f64>,
    pub length: f64,
    /// The rounding of a kinked loss.
    pub width: f64,
    /// If positive, the centres first move to the dual variables under this rounding; if negative, to mid-range.
    pub recentring: f64,
    /// The Hessian is summed over one in this many curved examples. Zero asks for its diagonal.
    pub stride: usize,
    /// Factors on the positive and on the negative dual variables.
    pub scales: [f64; 2],
}

impl Request {
    pub fn to_numbers(&self) -> Vec<f64> {
        match self {
            Self::Survey { centre } => vec![0.0, *centre],
            Self::Evaluate(Evaluation { weights, length, width, recentring, stride, scales }) => {
                [&[1.0, *length, *width, *recentring, *stride as f64], &scales[..], weights].concat()
            }
            Self::Along { width, direction } => [&[2.0, *width], &direction[..]].concat(),
            Self::Times(vector) => [&[3.0], &vector[..]].concat(),
        }
    }

    /// `size` is the length of a weight vector.
    pub fn from_numbers(numbers: &[f64], size: usize) -> Result<Self> {
        Ok(match *numbers {
            [0.0, centre] => Self::Survey { centre },
            [1.0, length, width, recentring, stride, up, down, ref weights @ ..]
                if [0, size].contains(&weights.len()) =>
            {
                let (weights, stride) = (weights.to_vec(), stride as usize);
                Self::Evaluate(Evaluation { weights, length, width, recentring, stride, scales: [up, down] })
            }
            [2.0, width, ref direction @ ..] if direction.len() == size => {
                Self::Along { width, direction: direction.to_vec() }
            }
            [3.0, ref vector @ ..] if vector.len() == size => Self::Times(vector.to_vec()),
            _ => return Err(Error::Invalid("this request is not one for these features".to_owned())),
        })
    }
}
