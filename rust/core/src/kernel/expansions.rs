//! Evaluates many functions `Σ coefficient K(sample, ·)` at once, computing each kernel value only once.

use super::gram::{Gram, KernelView};
use crate::data::spread;
use crate::error::Result;
use crate::exec::{Buffer, Exec};
use crate::simd::{Real, add_rows};

/// Sources whose kernel values are held at once.
const SOURCES: usize = 192;
const SAMPLE: usize = 48;

/// One function's terms among some sources: their positions there, and their coefficients.
#[derive(Default)]
struct Share {
    function: usize,
    positions: Vec<u8>,
    coefficients: Vec<f64>,
}

/// Functions over the samples of one kernel.
pub(crate) struct Expansions {
    functions: usize,
    is_quick: bool,
    parts: Vec<(Vec<u32>, Vec<Share>)>,
}

impl Expansions {
    /// `order` lists every sample that may occur. Values at rows like the `targets` will be right to about `tolerance`.
    pub fn new(
        exec: Exec,
        view: &KernelView,
        order: &[u32],
        functions: &[&[(u32, f64)]],
        targets: &[u32],
        tolerance: f64,
    ) -> Result<Self> {
        let mut place = vec![None; order.iter().max().map_or(0, |&last| last as usize + 1)];
        functions.iter().copied().flatten().for_each(|term| place[term.0 as usize] = Some(0));
        let sources: Vec<u32> = order.iter().copied().filter(|&sample| place[sample as usize].is_some()).collect();
        sources.iter().enumerate().for_each(|(at, &sample)| place[sample as usize] = Some(at));
        let mut parts: Vec<(Vec<u32>, Vec<Share>)> =
            sources.chunks(SOURCES).map(|sources| (sources.to_vec(), Vec::new())).collect();
        for (function, terms) in functions.iter().enumerate() {
            for &(sample, coefficient) in *terms {
                let at = place[sample as usize].unwrap_or_default();
                let shares = &mut parts[at / SOURCES].1;
                let share = match shares.last_mut() {
                    Some(share) if share.function == function => share,
                    _ => shares.push_mut(Share { function, ..Share::default() }),
                };
                share.positions.push((at % SOURCES) as u8);
                share.coefficients.push(coefficient);
            }
        }
        let is_quick = functions.iter().all(|terms| view.is_quick_enough(terms, tolerance));
        let mut expansions = Self { functions: functions.len(), is_quick, parts };
        // The bound is often far too cautious, which a sample shows.
        if let Some(quick) = view.quick.filter(|_| !is_quick && targets.len() > 4 * SAMPLE) {
            let sample: Vec<u32> = spread(targets, SAMPLE).collect();
            let rough = expansions.values_from(exec, quick, &sample)?;
            let exact = expansions.values_from(exec, view.exact_once, &sample)?;
            expansions.is_quick =
                rough.iter().zip(exact).all(|(rough, exact)| (rough - exact).abs() <= tolerance / 6.0);
        }
        Ok(expansions)
    }

    /// Each function's values at a few hundred `targets`, one function after another.
    pub fn values(&self, exec: Exec, view: &KernelView, targets: &[u32]) -> Result<Vec<f64>> {
        match view.quick.filter(|_| self.is_quick) {
            Some(quick) => self.values_from(exec, quick, targets),
            None => self.values_from(exec, view.exact_once, targets),
        }
    }

    fn values_from<T: Real>(&self, exec: Exec, gram: &dyn Gram<T>, targets: &[u32]) -> Result<Vec<f64>> {
        let (width, mut block) = (targets.len(), Buffer::<T>::zeroed(SOURCES * targets.len())?);
        let mut values = vec![0.0; self.functions * width];
        for (sources, shares) in &self.parts {
            gram.fill(exec, sources, targets, &mut block.chunks_mut(width).take(sources.len()).collect::<Vec<_>>())?;
            for share in shares {
                let rows: Vec<&[T]> = share.positions.iter().map(|&at| &block[usize::from(at) * width..]).collect();
                add_rows(&mut values[share.function * width..][..width], &rows, &share.coefficients, None);
            }
        }
        Ok(values)
    }
}
