//! Sets up the kernel of one fit: its encodings, its cache and the order of its samples.

use std::sync::{Arc, OnceLock};

use super::budget::Budget;
use super::by_weights::LinearGram;
use super::cache::RowCache;
use super::cached::{CachedGram, Partition};
use super::extended::ExtendedPolynomial;
use super::family::KernelKind;
use super::features::FeatureGram;
use super::function::Kernel;
use super::gram::{Gram, KernelView};
use super::locality::order_by_neighbourhood;
use super::lookup::{CallbackGram, PrecomputedGram};
use super::low_rank::LowRankFactor;
use super::samples::Samples;
use super::stored::{Measures, StoredGram};
use super::survey::Survey;
use super::usage::{Access, KernelUse};
use crate::data::{Design, MAX_MAGNITUDE, Matrix, RowReader, check_values, median, sample_rows, spread};
use crate::error::{Result, ensure};
use crate::exec::{Buffer, Exec};
use crate::simd::{Isa, Real};

/// Below this many multiply-adds a value, computing it a few times is quicker than writing it to memory and back.
const CACHE_BREAK_EVEN: usize = 150;
/// Beyond this many samples, for one problem and for several, an index has lists long enough to be efficient, and its
/// rows must cost half as much again to be worth their memory.
const MANY_INDEXED: (usize, usize) = (4096, 16_384);
/// Below this many multiply-adds for the whole matrix, a single-precision pass saves less than it costs to set up.
const QUICK_BREAK_EVEN: usize = 1 << 17;

/// What reading a stored value costs, in multiply-adds.
const STORED_COST: usize = 24;
/// The folds of a single problem may be solved this many at a time.
const SPARE_SOLVERS: usize = 2;

/// Everything about a fit's kernel that its solvers share.
pub(crate) struct TrainingKernel<'a> {
    samples: Samples<'a>,
    survey: Option<Survey>,
    quick: Option<FeatureGram<'a, f32>>,
    /// The rows of a linear kernel, where going through weight vectors is the quicker way.
    design: Option<Design<'a>>,
    exact: Box<dyn Gram<f64> + 'a>,
    /// Stands in for `quick` and `exact`.
    stored: Option<StoredGram<'a>>,
    cost: usize,
    /// The number of problems that will be solved.
    problems: usize,
    /// The samples of each class, in the order in which solvers should list them.
    classes: Vec<Vec<u32>>,
    /// Each sample's rank in that order.
    ranks: Vec<u32>,
    cache: Option<(RowCache, Arc<Partition>)>,
    budget: Budget,
    /// Chosen on first use.
    landmarks: OnceLock<Vec<u32>>,
}

impl<'a> TrainingKernel<'a> {
    pub fn new(exec: Exec, samples: Samples<'a>, usage: KernelUse) -> Result<Self> {
        let KernelUse { weights, mut classes, problems, sums_to_zero, access, cache_size } = usage;
        let mut used = classes.concat();
        used.sort_unstable();
        let largest = if problems == 1 { used.len() } else { 2 * classes.iter().map(Vec::len).max().unwrap_or(0) };
        let budget = Budget::new(cache_size, used.len(), largest, exec.threads().min(problems.max(SPARE_SOLVERS)))?;
        let (mut survey, mut quick, mut design) = (None, None, None);
        let (exact, cost): (Box<dyn Gram<f64>>, usize) = match samples {
            Samples::Features(x, spec) => {
                x.check_has_features()?;
                check_values(exec, x)?;
                let kernel = spec.resolve(exec, x, weights)?;
                let is_linear = kernel.kind == KernelKind::Linear;
                let may_shift = Some(&used[..]).filter(|_| is_linear && sums_to_zero);
                // A weight vector beats kernel values once there are many more rows than a row has values.
                let is_tall =
                    largest >= (8 * x.row_size()).max(512) && x.columns() <= (x.rows() * x.row_size()).max(1 << 20);
                if is_linear && (access == Access::Weights || access == Access::Any && is_tall) {
                    design = Some(Design::new(exec, x, may_shift)?);
                }
                let shift = design
                    .as_ref()
                    .map(|design| design.shift().to_vec())
                    .or_else(|| may_shift.map(|rows| median(&sample_rows(x, rows))));
                let survey = survey.insert(Survey::new(exec, kernel, x, &used, shift)?);
                let size = survey.magnitude();
                ensure!(
                    size < 1e290,
                    "kernel values reach {size:e}, which overflows: reduce the scale of X, gamma or degree"
                );
                let exact = survey.exact(Isa::active());
                let is_large = used.len().saturating_pow(2).saturating_mul(exact.cost()) > QUICK_BREAK_EVEN;
                if is_large && design.is_none() && access != Access::ExactValues {
                    quick = pack(exec, survey, x, &mut used)?;
                }
                let cost = quick.as_ref().map_or(exact.cost(), |quick| quick.encoding().cost());
                let exact = if cost > CACHE_BREAK_EVEN { exact.without_skipping() } else { exact };
                (Box::new(FeatureGram::in_place(exact, x)), cost)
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
        let is_indexed = quick.as_ref().is_some_and(|quick| quick.encoding().is_indexed);
        let is_many = used.len() > if problems > 1 { MANY_INDEXED.1 } else { MANY_INDEXED.0 };
        let break_even = if is_indexed && is_many { 3 * CACHE_BREAK_EVEN / 2 } else { CACHE_BREAK_EVEN };
        let cache = (cost > break_even && design.is_none()).then(|| {
            let cache = RowCache::new(budget.rows);
            // A single problem has nothing to share, and longer rows are cheaper to compute.
            let segments = if problems == 1 { vec![used] } else { classes.clone() };
            let partition = Arc::new(Partition::new(&cache, samples.count(), segments));
            (cache, partition)
        });
        Ok(Self {
            samples,
            survey,
            quick,
            design,
            exact,
            stored: None,
            cost,
            problems,
            classes,
            ranks,
            cache,
            budget,
            landmarks: OnceLock::new(),
        })
    }

    /// The distances or products behind every kernel of this one's family, with the samples in this order.
    pub fn measures(self, exec: Exec, order: &[u32]) -> Result<Measures> {
        let count = self.samples.count();
        let (Samples::Features(x, _), Some(mut survey)) = (self.samples, self.survey) else {
            return Measures::new(exec, &*self.exact, 1.0, order, count);
        };
        // The encoding is chosen for this kernel, which must be the family's narrowest.
        let gamma = if survey.kernel.is_radial() && survey.kernel.gamma > 0.0 { survey.kernel.gamma } else { 1.0 };
        survey.kernel.gamma = gamma;
        let encoding = survey.exact(Isa::active()).without_curve();
        let (scale, gram) = (encoding.argument.scale, FeatureGram::packed(exec, encoding, x, order)?);
        Measures::new(exec, &gram.expect("double precision holds any finite row"), scale, order, count)
    }

    /// This kernel, read from `measures` of its family. Its values are kept in `space`.
    pub fn stored(mut self, exec: Exec, measures: &'a Measures, space: &'a mut Buffer<f32>) -> Result<Self> {
        let stored = Some(StoredGram::new(exec, measures, self.kernel(), space)?);
        let ranks = measures.positions.clone();
        self.classes.iter_mut().for_each(|class| class.sort_unstable_by_key(|&sample| ranks[sample as usize]));
        Ok(Self { stored, ranks, cost: STORED_COST, cache: None, ..self })
    }

    /// Those of the fit's `rank` landmarks that are among these samples, or else the first sample.
    ///
    /// All problems draw on one set, so that a model has no more vectors however many classes there are.
    pub fn landmarks_among(&self, exec: Exec, samples: &[u32], rank: usize) -> Result<Vec<u32>> {
        /// Landmarks are drawn from this many times as many samples, and at least from this many.
        const POOL: (usize, usize) = (12, 4096);
        if self.landmarks.get().is_none() {
            let all = self.samples_of(&Vec::from_iter(0..self.classes.len()));
            let pool: Vec<u32> = spread(&all, all.len().min(rank.saturating_mul(POOL.0).max(POOL.1))).collect();
            let factor = LowRankFactor::choosing(
                exec,
                &*self.exact,
                &pool,
                self.diagonal(exec, &pool)?,
                rank,
                self.class_signals(&pool),
            )?;
            self.landmarks.get_or_init(|| factor.landmarks().iter().map(|&at| pool[at]).collect());
        }
        let mut is_listed = vec![false; self.samples.count()];
        samples.iter().for_each(|&sample| is_listed[sample as usize] = true);
        let own: Vec<u32> =
            self.landmarks.get().into_iter().flatten().copied().filter(|&at| is_listed[at as usize]).collect();
        Ok(if own.is_empty() { samples[..1].to_vec() } else { own })
    }

    /// For each class, whether each of these samples is in it, less the mean of that; none for one class or very many.
    fn class_signals(&self, samples: &[u32]) -> Vec<Vec<f64>> {
        let signal = |class: &Vec<u32>| {
            let is_member =
                |&sample: &u32| class.binary_search_by_key(&self.rank(sample), |&own| self.rank(own)).is_ok();
            let members: Vec<f64> = samples.iter().map(|sample| f64::from(is_member(sample))).collect();
            let mean = members.iter().sum::<f64>() / members.len() as f64;
            members.into_iter().map(|member| member - mean).collect()
        };
        if (2..=64).contains(&self.classes.len()) { self.classes.iter().map(signal).collect() } else { Vec::new() }
    }

    /// The true kernel, with no cache.
    pub fn exact(&self) -> &dyn Gram<f64> {
        &*self.exact
    }

    /// The bytes that one problem may keep of values from [`Self::exact`].
    pub fn room_for_rows(&self) -> usize {
        self.budget.rows / self.budget.solvers.min(self.problems)
    }

    /// Whether kernel rows are kept, within the budget.
    pub fn is_cached(&self) -> bool {
        self.cache.is_some()
    }

    /// A sample's place in the order that makes the kernel fastest.
    pub fn rank(&self, sample: u32) -> u32 {
        self.ranks[sample as usize]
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

    pub fn design(&self) -> Option<&Design<'a>> {
        self.design.as_ref()
    }

    /// How many solvers fit in memory at once.
    pub fn max_solvers(&self) -> usize {
        self.budget.solvers
    }

    /// How many solvers each problem may run at once, for its folds.
    pub fn spare_solvers(&self, exec: Exec) -> usize {
        if self.budget.solvers >= exec.threads() {
            self.budget.solvers
        } else {
            (self.budget.solvers / self.problems).max(1)
        }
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
        let linear = self.design.as_ref().map(|design| LinearGram { design, entries: &*self.exact });
        let exact = linear.as_ref().map_or(&*self.exact, |linear| linear);
        let view = KernelView {
            quick: cached_quick.as_ref().map(|cached| cached as _).or(quick),
            quick_error: self.quick.as_ref().map_or(0.0, |quick| quick.encoding().worst_error()),
            exact: cached_exact.as_ref().map_or(exact, |cached| cached),
            exact_once: exact,
            extended: match (self.samples, self.kernel()) {
                (Samples::Features(x, _), Some(kernel)) if kernel.kind == KernelKind::Poly => {
                    Some(ExtendedPolynomial { kernel, x })
                }
                _ => None,
            },
            cost: self.cost,
            is_cached: self.cache.is_some(),
            is_local: self.quick.as_ref().is_some_and(|quick| quick.encoding().is_local()),
            block_bytes: self.budget.block,
        };
        solver(&match &self.stored {
            Some(stored) => KernelView {
                quick: Some(stored as &dyn Gram<f32>).filter(|_| (1e-15..1e15).contains(&stored.magnitude)),
                quick_error: 1.01 * f32::ROUNDING * stored.magnitude,
                exact: stored,
                exact_once: stored,
                is_cached: true,
                ..view
            },
            None => view,
        })
    }

    fn cached<'s, T: Real>(&'s self, inner: &'s dyn Gram<T>) -> Option<CachedGram<'s, T>> {
        self.cache
            .as_ref()
            .map(|(cache, partition)| CachedGram::new(inner, cache, partition, self.budget.batch, self.cost))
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
