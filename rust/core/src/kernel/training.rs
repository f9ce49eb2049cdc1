//! Sets up the kernel of one fit: encodings, the order of the samples, and the division of the memory budget.

use std::sync::Arc;

use super::cache::RowCache;
use super::cached::{CachedGram, Partition};
use super::features::FeatureGram;
use super::function::{Kernel, KernelKind, KernelSpec};
use super::gram::{Gram, KernelView};
use super::locality::order_by_neighbourhood;
use super::lookup::{CallbackGram, KernelCallback, PrecomputedGram};
use super::survey::Survey;
use crate::data::{MAX_MAGNITUDE, Matrix, RowReader, Weights, check_values};
use crate::error::{Result, check_parameter, ensure};
use crate::exec::{Exec, available_memory};
use crate::simd::{Isa, Real};

const MEGABYTE: f64 = (1 << 20) as f64;
/// The default budget is a quarter of the free memory, and at least this.
const MIN_DEFAULT_BUDGET: usize = 4 * MAX_BLOCK_BYTES;
const MAX_BLOCK_BYTES: usize = 64 << 20;
const MIN_BLOCK_BYTES: usize = 32 << 10;
/// Reading a cached value from memory takes about as long as this many multiply-adds.
const CACHE_BREAK_EVEN: usize = 72;
/// Below this many multiply-adds for the whole matrix, a single-precision pass saves less than it costs to set up.
const QUICK_BREAK_EVEN: usize = 1 << 17;

/// The training samples, in one of the three ways to give a kernel.
#[derive(Clone, Copy)]
pub enum Samples<'a> {
    /// Feature rows and a built-in kernel.
    Features(Matrix<'a>, KernelSpec),
    /// The symmetric, dense kernel matrix itself.
    Precomputed(Matrix<'a>),
    /// A number of samples, and a function that evaluates the kernel on them.
    Callback(usize, KernelCallback<'a>),
}

impl Samples<'_> {
    /// The number of samples.
    pub fn count(&self) -> usize {
        match self {
            Self::Features(x, _) | Self::Precomputed(x) => x.rows(),
            Self::Callback(count, _) => *count,
        }
    }

    /// A rough cost of a fit, in multiply-adds. A callback counts for none, which keeps it on the calling thread.
    pub(crate) fn work(&self) -> f64 {
        let entries = (self.count() as f64).powi(2);
        match self {
            Self::Features(x, _) => entries * (x.row_size() + 64) as f64 / 2.0,
            Self::Precomputed(_) => entries * 64.0,
            Self::Callback(..) => 0.0,
        }
    }
}

/// Everything about a fit's kernel that its solvers share.
pub(crate) struct TrainingKernel<'a> {
    samples: Samples<'a>,
    survey: Option<Survey>,
    quick: Option<FeatureGram<'a, f32>>,
    exact: Box<dyn Gram<f64> + 'a>,
    cost: usize,
    /// The samples of each class, in the order in which solvers should list them.
    classes: Vec<Vec<u32>>,
    /// Each sample's rank in that order.
    ranks: Vec<u32>,
    cache: Option<(RowCache, Arc<Partition>)>,
    budget: Budget,
}

/// How one memory budget is divided.
struct Budget {
    block: usize,
    solvers: usize,
    batch: usize,
    rows: usize,
}

impl Budget {
    /// `samples` is the number in all, and `largest` the number in the largest problem.
    fn new(megabytes: Option<f64>, samples: usize, largest: usize, solvers: usize) -> Result<Self> {
        let total = match megabytes {
            Some(size) => {
                check_parameter("cache_size", size, size > 0.0, "(0, inf]")?;
                (size * MEGABYTE) as usize
            }
            None if samples.saturating_pow(2) < MIN_DEFAULT_BUDGET / 16 => MIN_DEFAULT_BUDGET,
            None => (available_memory() / 4).max(MIN_DEFAULT_BUDGET),
        };
        // The block size shapes the solver's path, so it must not depend on the number of solvers.
        let block = (total / 4).clamp(MIN_BLOCK_BYTES, MAX_BLOCK_BYTES);
        let block_bytes = block.min(largest.saturating_pow(2).saturating_mul(4 * size_of::<f64>()));
        let solvers = solvers.min(total / 2 / block_bytes).max(1);
        let rest = total.saturating_sub(solvers * block_bytes);
        let batch = (rest / 8 / solvers).min(256 << 20);
        Ok(Self { block, solvers, batch, rows: rest - solvers * batch })
    }
}

/// What a formulation tells [`TrainingKernel::new`].
pub(crate) struct KernelUse<'a> {
    /// The sample weights, which `gamma="scale"` takes into account.
    pub weights: &'a Weights,
    /// The samples to train on, by class. Each problem uses whole classes.
    pub classes: Vec<Vec<u32>>,
    /// The number of problems that will be solved.
    pub problems: usize,
    /// Whether coefficients sum to zero, so that a shift of the features only moves a linear model's intercept.
    pub sums_to_zero: bool,
    pub cache_size: Option<f64>,
}

impl<'a> TrainingKernel<'a> {
    pub fn new(exec: Exec, samples: Samples<'a>, usage: KernelUse) -> Result<Self> {
        let KernelUse { weights, mut classes, problems, sums_to_zero, cache_size } = usage;
        let mut used = classes.concat();
        used.sort_unstable();
        let largest = if problems == 1 { used.len() } else { 2 * classes.iter().map(Vec::len).max().unwrap_or(0) };
        let budget = Budget::new(cache_size, used.len(), largest, problems.min(exec.threads()))?;
        let (mut survey, mut quick) = (None, None);
        let (exact, cost): (Box<dyn Gram<f64>>, usize) = match samples {
            Samples::Features(x, spec) => {
                ensure!(x.columns() > 0, "X has 0 features, but at least one is needed");
                check_values(exec, x)?;
                let kernel = spec.resolve(exec, x, weights)?;
                let centre = sums_to_zero && kernel.kind == KernelKind::Linear;
                let survey = survey.insert(Survey::new(exec, kernel, x, &used, centre)?);
                let size = survey.magnitude();
                ensure!(
                    size < 1e290,
                    "kernel values reach {size:e}, which overflows: reduce the scale of X, gamma or degree"
                );
                let exact = survey.exact(Isa::active());
                if used.len().saturating_pow(2).saturating_mul(exact.cost()) > QUICK_BREAK_EVEN {
                    quick = pack(exec, survey, x, &mut used)?;
                }
                let cost = quick.as_ref().map_or(exact.cost(), |quick| quick.encoding().cost());
                (
                    Box::new(FeatureGram::in_place(
                        if cost > CACHE_BREAK_EVEN { exact.without_skipping() } else { exact },
                        x,
                    )),
                    cost,
                )
            }
            Samples::Precomputed(x) => {
                let (rows, columns) = (x.rows(), x.columns());
                ensure!(!x.is_sparse(), "Sparse precomputed kernels are not supported.");
                ensure!(
                    rows == columns,
                    "Precomputed matrix must be a square matrix. Input is a {rows}x{columns} matrix."
                );
                check_values(exec, x)?;
                (Box::new(PrecomputedGram(x)), CACHE_BREAK_EVEN)
            }
            Samples::Callback(_, callback) => (Box::new(CallbackGram(callback)), 16 * CACHE_BREAK_EVEN),
        };
        let mut ranks = vec![0; samples.count()];
        (0..).zip(&used).for_each(|(rank, &sample)| ranks[sample as usize] = rank);
        classes.iter_mut().for_each(|class| class.sort_unstable_by_key(|&sample| ranks[sample as usize]));
        let cache = (cost > CACHE_BREAK_EVEN).then(|| {
            let cache = RowCache::new(budget.rows);
            // A single problem has nothing to share, and longer rows are cheaper to compute.
            let segments = if problems == 1 { vec![used] } else { classes.clone() };
            let partition = Arc::new(Partition::new(&cache, samples.count(), segments));
            (cache, partition)
        });
        Ok(Self { samples, survey, quick, exact, cost, classes, ranks, cache, budget })
    }

    pub fn samples(&self) -> Samples<'a> {
        self.samples
    }

    /// The built-in kernel, with `gamma` resolved.
    pub fn kernel(&self) -> Option<Kernel> {
        self.survey.as_ref().map(|survey| survey.kernel)
    }

    /// The point that was subtracted from the features of a linear kernel, as its non-zero coordinates.
    pub fn linear_shift(&self) -> &[(u32, f64)] {
        self.survey.as_ref().filter(|survey| survey.kernel.kind == KernelKind::Linear).map_or(&[], Survey::centre)
    }

    /// How many solvers fit in memory at once.
    pub fn max_solvers(&self) -> usize {
        self.budget.solvers
    }

    /// The samples of some classes, in the order that makes the kernel fastest.
    pub fn samples_of(&self, classes: &[usize]) -> Vec<u32> {
        let mut samples: Vec<u32> = classes.iter().flat_map(|&class| &self.classes[class]).copied().collect();
        samples.sort_by_key(|&sample| self.ranks[sample as usize]);
        samples
    }

    /// `K(x, x)` for each of these samples.
    pub fn diagonal(&self, exec: Exec, samples: &[u32]) -> Result<Vec<f64>> {
        if let (Samples::Features(x, _), Some(kernel)) = (self.samples, self.kernel()) {
            let mut reader = RowReader::new(x);
            let diagonal: Vec<f64> =
                samples.iter().map(|&sample| kernel.diagonal(reader.squared_norm(sample as usize))).collect();
            ensure!(diagonal.iter().all(|value| value.abs() <= MAX_MAGNITUDE), "the scale of X is too large");
            return Ok(diagonal);
        }
        const SIDE: usize = 32;
        let mut diagonal = Vec::with_capacity(samples.len());
        for samples in samples.chunks(SIDE) {
            let mut block = [[0.0; SIDE]; SIDE];
            let mut rows: Vec<_> = block.iter_mut().take(samples.len()).map(|row| &mut row[..]).collect();
            self.exact.fill_square(exec, samples, &mut rows)?;
            diagonal.extend((0..samples.len()).map(|at| block[at][at]));
        }
        Ok(diagonal)
    }

    /// Gives `solver` its own view of the kernel.
    pub fn with_view<R>(&self, solver: impl FnOnce(&KernelView) -> R) -> R {
        let quick = self.quick.as_ref().map(|quick| quick as &dyn Gram<f32>);
        let (cached_quick, cached_exact) = (quick.and_then(|quick| self.cached(quick)), self.cached(&*self.exact));
        solver(&KernelView {
            quick: cached_quick.as_ref().map(|cached| cached as _).or(quick),
            quick_error: self.quick.as_ref().map_or(0.0, |quick| quick.encoding().worst_error()),
            exact: cached_exact.as_ref().map_or(&*self.exact, |cached| cached),
            exact_once: &*self.exact,
            cost: self.cost,
            is_cached: self.cache.is_some(),
            is_local: self.quick.as_ref().is_some_and(|quick| quick.encoding().is_local()),
            block_bytes: self.budget.block,
        })
    }

    fn cached<'s, T: Real>(&'s self, inner: &'s dyn Gram<T>) -> Option<CachedGram<'s, T>> {
        self.cache.as_ref().map(|(cache, partition)| CachedGram::new(inner, cache, partition, self.budget.batch))
    }
}

/// Packs `x` in the first single-precision encoding that holds it, and reorders `used` if that helps.
fn pack<'a>(exec: Exec, survey: &Survey, x: Matrix<'a>, used: &mut [u32]) -> Result<Option<FeatureGram<'a, f32>>> {
    for encoding in survey.quick(Isa::active()) {
        let encoding = if encoding.cost() > CACHE_BREAK_EVEN { encoding.without_skipping() } else { encoding };
        if encoding.is_local() {
            order_by_neighbourhood(exec, x, used)?;
        }
        if let Some(packed) = FeatureGram::packed(exec, encoding, x, used)? {
            return Ok(Some(packed));
        }
    }
    Ok(None)
}
