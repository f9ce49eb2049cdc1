//! Chooses how rows are stored and multiplied, from a survey of the data and the precision.
//!
//! Every kernel is computed as `curve(scale * measure(x, z) + offset(x) + offset(z))`, where the measure is a sum
//! over columns.

use super::family::{Argument, Geometry, KernelKind, Rounding};
use super::function::Kernel;
use super::survey::Survey;
use super::transform::Passes;
use crate::data::densify;
use crate::simd::{Isa, Real};

/// What is summed over the columns of two rows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Measure {
    Product,
    /// `min(|x|, |z|)` where the signs agree, else 0. It is to the 1-norm what the product is to the 2-norm.
    Overlap,
    SquaredDifference,
    AbsoluteDifference,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Form {
    Dense,
    /// Dense multiples of `step`, as pairs of 16-bit integers in the bits of each `f32`.
    Grid {
        step: f64,
    },
    /// Sparse rows against dense panels of the common columns and an inverted index of the others.
    Sparse,
    /// Sparse rows merged pair by pair: slow, but free of cancellation.
    Merged,
}

/// Places the common columns of a sparse encoding in the panels.
#[derive(Default)]
pub(super) struct CommonColumns {
    /// `(column, place)`, at the column's low bits. Of two columns that collide, the rarer goes to the index.
    table: Vec<(u32, u32)>,
}

impl CommonColumns {
    fn new(columns: &[u32], all: usize) -> Self {
        let mut table = vec![(u32::MAX, 0); all.min(1 << 14).next_power_of_two()];
        let mask = table.len() - 1;
        for (place, &column) in columns.iter().enumerate().rev() {
            table[column as usize & mask] = (column, place as u32);
        }
        Self { table }
    }

    #[inline(always)]
    pub fn place(&self, column: u32) -> Option<u32> {
        let (held, place) = self.table[column as usize & (self.table.len() - 1)];
        (held == column).then_some(place)
    }
}

/// The plan for computing one kernel on one data set in precision `T`.
pub(crate) struct Encoding<T> {
    pub(super) isa: Isa,
    pub(super) kernel: Kernel,
    pub(super) geometry: Geometry,
    pub(super) argument: Argument,
    pub(super) passes: Passes<T>,
    pub(super) form: Form,
    pub(super) measure: Measure,
    /// The number of `T` in a dense row, or of common columns.
    pub(super) width: usize,
    pub(super) common: CommonColumns,
    pub(super) centre: Vec<(u32, f64)>,
    /// The centre in full; empty in the sparse forms.
    pub(super) dense_centre: Vec<f64>,
    pub(super) max_norm: f64,
    /// The distance beyond which kernel values are dropped, if so many pairs are that far apart that it pays.
    pub(super) reach: Option<f64>,
    /// The multiply-adds in one value, with an allowance for its curve.
    terms: usize,
    pub(super) is_indexed: bool,
}

impl Survey {
    /// A non-zero costs a little over twice as much in a sparse row as a column does in a dense one.
    pub(super) fn suits_sparse(&self) -> bool {
        2.2 * self.nonzeros + 8.0 < self.columns as f64
    }

    pub(super) fn suits_grid(&self) -> bool {
        let columns = self.columns as f64;
        self.kernel.geometry() != Geometry::AbsoluteDistance && columns >= 16.0 && columns < 4.4 * self.nonzeros + 16.0
    }

    /// The size of the terms that cancel when a radial kernel's exponent is computed from norms.
    fn cancellation(&self) -> f64 {
        if self.kernel.is_radial() { self.kernel.gamma * self.max_norm } else { 0.0 }
    }

    /// The form and measure for floating-point rows. Differences replace products where the cancellation passes
    /// `dense_limit`, if that is nearly free, or else `sparse_limit`.
    fn float_plan(&self, dense_limit: f64, sparse_limit: f64) -> (Form, Measure) {
        let (product, difference) = match self.kernel.geometry() {
            Geometry::AbsoluteDistance => (Measure::Overlap, Measure::AbsoluteDifference),
            _ => (Measure::Product, Measure::SquaredDifference),
        };
        let cancellation = self.cancellation();
        if !self.suits_sparse() {
            (Form::Dense, if product == Measure::Product && cancellation <= dense_limit { product } else { difference })
        } else if cancellation <= sparse_limit {
            (Form::Sparse, product)
        } else if self.columns as f64 <= 32.0 * self.nonzeros + 64.0 {
            (Form::Dense, difference)
        } else {
            (Form::Merged, difference)
        }
    }

    /// The encoding that is right to double precision.
    pub fn exact(&self, isa: Isa) -> Encoding<f64> {
        Encoding::new(self, isa, self.float_plan(1e3, 1e6))
    }

    /// The single-precision encodings to try, the fastest first; none if the data's scale defeats `f32`.
    pub fn quick(&self, isa: Isa) -> impl Iterator<Item = Encoding<f32>> {
        let comfortable = |size: f64| (1e-15..1e15).contains(&size);
        let in_range = [self.max_norm, self.magnitude(), self.kernel.gamma].into_iter().all(comfortable);
        let grid = self.grid_step.filter(|_| self.cancellation() <= 64.0);
        let floats = Some(self.float_plan(64.0, 2e3)).filter(|plan| plan.0 != Form::Merged);
        let plans = grid.map(|step| (Form::Grid { step }, Measure::Product)).into_iter().chain(floats);
        plans.filter(move |_| in_range).map(move |plan| Encoding::new(self, isa, plan))
    }
}

impl<T: Real> Encoding<T> {
    /// Kernel values below two to this power may be dropped: the sum of 64 of them is less than one rounding.
    const NEGLIGIBLE: f64 = -(T::MANTISSA_BITS as f64 + 7.0);

    fn new(survey: &Survey, isa: Isa, (form, measure): (Form, Measure)) -> Self {
        let (kernel, columns) = (survey.kernel, survey.columns);
        let (width, cost) = match form {
            Form::Dense => (columns, columns),
            Form::Grid { .. } => (columns.div_ceil(2), columns.div_ceil(2)),
            Form::Sparse => (survey.common.len(), (2.0 * survey.nonzeros) as usize),
            Form::Merged => (0, (100.0 * survey.nonzeros) as usize),
        };
        let sparse = matches!(form, Form::Sparse | Form::Merged);
        let family = kernel.kind.family();
        let boxed = matches!(form, Form::Dense | Form::Sparse) && width == columns && columns <= 256;
        Self {
            isa,
            kernel,
            geometry: family.geometry(),
            argument: family.argument(&kernel),
            passes: kernel.kind.passes(),
            form,
            measure,
            width,
            common: CommonColumns::new(
                &survey.common[..if sparse { width } else { 0 }],
                if sparse { columns } else { 1 },
            ),
            centre: survey.centre.clone(),
            dense_centre: if sparse { Vec::new() } else { densify(&survey.centre, columns) },
            max_norm: survey.max_norm,
            reach: family.reach(&kernel, Self::NEGLIGIBLE).filter(|&reach| boxed && survey.usual_distance > reach),
            terms: cost + 16,
            is_indexed: form == Form::Sparse && width < columns,
        }
    }

    pub fn isa(&self) -> Isa {
        self.isa
    }

    /// The time that one kernel value takes, in multiply-adds.
    pub fn cost(&self) -> usize {
        // An inverted index is slower for each term than the panels are.
        if self.is_indexed { 3 * self.terms / 2 } else { self.terms }
    }

    /// About the memory that one row takes in panels.
    pub(super) fn row_bytes(&self) -> usize {
        (self.width + if matches!(self.form, Form::Sparse | Form::Merged) { 2 * self.terms } else { 1 })
            * size_of::<T>()
    }

    /// Whether ordering rows by neighbourhood lets whole tiles be skipped.
    pub fn is_local(&self) -> bool {
        self.reach.is_some()
    }

    /// This encoding, computing every value: its results then do not depend on which rows go together.
    pub(super) fn without_skipping(self) -> Self {
        Self { reach: None, ..self }
    }

    /// This encoding, giving its scaled measure in place of the kernel value.
    pub(super) fn without_curve(self) -> Self {
        let argument = Argument { shift: 0.0, ..self.argument };
        Self { argument, passes: KernelKind::Linear.passes(), ..self.without_skipping() }
    }

    /// Whether a distance is computed as `norm(x) + norm(z) - 2 measure(x, z)`.
    #[inline(always)]
    fn uses_norms(&self) -> bool {
        self.geometry != Geometry::Product && matches!(self.measure, Measure::Product | Measure::Overlap)
    }

    pub(super) fn scale(&self) -> T {
        let unit = if let Form::Grid { step } = self.form { step * step } else { 1.0 };
        T::of(if self.uses_norms() { -2.0 } else { 1.0 } * unit * self.argument.scale)
    }

    #[inline(always)]
    pub(super) fn offset(&self, norm: f64) -> T {
        T::of(self.argument.shift / 2.0 + if self.uses_norms() { self.argument.scale * norm } else { 0.0 })
    }

    /// How wrong a computed value `K` between a row of this norm and a surveyed row can be.
    ///
    /// Rounding errors of a sum are taken to grow with the square root of its length. The bound is NaN for a NaN norm.
    pub fn rounding(&self, norm: f64) -> Rounding {
        let terms = if let Form::Grid { .. } = self.form { 16.0 } else { self.terms as f64 };
        let measure_error = T::ROUNDING * (2.0 + terms.sqrt() / 2.0);
        let sizes = self.kernel.gamma * (norm + self.max_norm);
        let dropped = if self.is_local() { Self::NEGLIGIBLE } else { T::MIN_EXPONENT };
        let (size, floor) = match (self.geometry, self.measure) {
            (Geometry::Product, _) => ((norm * self.max_norm).sqrt(), 0.0),
            (_, Measure::SquaredDifference) => (8.0 + 2.0 * sizes.sqrt(), dropped.exp2()),
            _ => (sizes, dropped.exp2()),
        };
        let Rounding { relative, absolute } = self.kernel.kind.family().rounding(&self.kernel, measure_error, size);
        Rounding { relative: relative + 4.0 * T::ROUNDING, absolute: absolute + floor }
    }

    /// A bound on the error of any kernel value between surveyed rows.
    pub fn worst_error(&self) -> f64 {
        let rounding = self.rounding(self.max_norm);
        rounding.relative * self.kernel.magnitude(self.max_norm) + rounding.absolute
    }
}
