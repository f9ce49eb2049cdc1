//! Every encoding against a scalar kernel, on every instruction set.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::cache::RowCache;
use super::cached::{CachedGram, Partition};
use super::encoding::Form;
use super::features::FeatureGram;
use super::*;
use crate::data::Matrix;
use crate::error::Result;
use crate::exec::{Exec, on_threads};
use crate::simd::{Isa, Real};

const KINDS: &[KernelKind] = KernelKind::ALL;

struct Data {
    values: Vec<f64>,
    columns: usize,
}

impl Data {
    fn new(rows: usize, columns: usize, mut entry: impl FnMut(&mut Xoshiro256PlusPlus, usize, usize) -> f64) -> Self {
        let mut random = Xoshiro256PlusPlus::seed_from_u64((rows * columns) as u64);
        Self { values: (0..rows * columns).map(|at| entry(&mut random, at / columns, at % columns)).collect(), columns }
    }

    fn samples(&self) -> Vec<u32> {
        (0..(self.values.len() / self.columns) as u32).collect()
    }

    fn matrix(&self) -> Matrix<'_> {
        Matrix::dense(&self.values, self.samples().len(), self.columns).unwrap()
    }

    fn scalar(&self, kernel: Kernel, a: u32, b: u32) -> f64 {
        let row = |sample: u32| &self.values[sample as usize * self.columns..][..self.columns];
        let sum = |term: fn(f64, f64) -> f64| row(a).iter().zip(row(b)).map(|(&x, &z)| term(x, z)).sum::<f64>();
        let measure = match kernel.geometry() {
            Geometry::Product => sum(|x, z| x * z),
            Geometry::SquaredDistance => sum(|x, z| (x - z) * (x - z)),
            Geometry::AbsoluteDistance => sum(|x, z| (x - z).abs()),
        };
        kernel.kind.family().value(&kernel, measure)
    }
}

fn block<T: Real>(rows: usize, columns: usize, fill: impl FnOnce(&mut [&mut [T]]) -> Result<()>) -> Vec<T> {
    let mut values = vec![T::of(7.0); rows * columns];
    fill(&mut values.chunks_mut(columns).collect::<Vec<_>>()).unwrap();
    values
}

/// Checks every operation against the encoding's own error bound.
fn check<T: Real>(exec: Exec, gram: &FeatureGram<T>, data: &Data, expected: &[f64]) {
    let (all, encoding) = (data.samples(), gram.encoding());
    // The scalar sums round too.
    let bound = encoding.worst_error() + 1e-14 * expected.iter().fold(1.0, |largest, value| value.abs().max(largest));
    let context = (encoding.isa.name(), encoding.kernel.kind, encoding.form, encoding.measure, all.len(), data.columns);
    let square = block(all.len(), all.len(), |out| gram.fill_square(exec, &all, out));
    assert!(
        square.iter().zip(expected).all(|(value, expected)| (value.get() - expected).abs() <= bound),
        "{context:?}"
    );
    let transposed = block(all.len(), all.len(), |out| gram.fill(exec, &all, &all, out));
    assert!(encoding.is_local() || transposed == square, "{context:?}");
    let memo = gram::Memo::new();
    for rows in [&all[..1], &all] {
        let again = block(rows.len(), all.len(), |out| gram.fill_again(exec, rows, &all, &memo, usize::MAX, out));
        assert!(memo.get().is_some() && (encoding.is_local() || square.starts_with(&again)), "{context:?}");
    }
    let weights: Vec<f64> = all.iter().map(|&sample| f64::from(sample).cos()).collect();
    for targets in [&all[..], &all[..1]] {
        let mut sums = vec![1.0; targets.len()];
        gram.accumulate(exec, &all, &weights, targets, &mut sums).unwrap();
        for (sum, row) in sums.iter().zip(expected.chunks(all.len())) {
            assert!((sum - 1.0 - crate::simd::dot(row, &weights)).abs() <= bound * all.len() as f64, "{context:?}");
        }
    }
}

/// Returns the forms that were checked.
fn check_encodings(data: &Data, kind: KernelKind, gamma: f64) -> Vec<Form> {
    let (kernel, all) = (Kernel { kind, gamma, coef0: 0.5, degree: 3 }, data.samples());
    let expected: Vec<f64> = all.iter().flat_map(|&a| all.iter().map(move |&b| data.scalar(kernel, a, b))).collect();
    on_threads(2, |exec| {
        let (survey, mut forms) = (Survey::new(exec, kernel, data.matrix(), &all, None)?, Vec::new());
        for isa in Isa::supported() {
            forms.push(survey.exact(isa).form);
            check(exec, &FeatureGram::in_place(survey.exact(isa), data.matrix()), data, &expected);
            for encoding in survey.quick(isa) {
                if let Some(gram) = FeatureGram::packed(exec, encoding, data.matrix(), &all)? {
                    forms.push(gram.encoding().form);
                    check(exec, &gram, data, &expected);
                }
            }
        }
        Ok(forms)
    })
}

#[test]
fn values_follow_their_formulas() {
    let data = Data { values: vec![1.0, 2.0, 3.0, -1.0], columns: 2 };
    let formulas = [
        ("linear", 1.0),
        ("poly", 0.216),
        ("sigmoid", 0.6f64.tanh()),
        ("rbf", (-1.3f64).exp()),
        ("laplacian", (-0.5f64).exp()),
    ];
    for (name, expected) in formulas {
        let kernel = Kernel { kind: name.parse().unwrap(), gamma: 0.1, coef0: 0.5, degree: 3 };
        assert!((data.scalar(kernel, 0, 1) - expected).abs() < 1e-15, "{name}");
    }
}

#[test]
fn slopes_are_the_derivatives_of_values() {
    for &kind in KINDS {
        let (family, kernel) = (kind.family(), Kernel { kind, gamma: 0.3, coef0: 0.5, degree: 3 });
        let difference = (family.value(&kernel, 0.7 + 1e-6) - family.value(&kernel, 0.7 - 1e-6)) / 2e-6;
        let slope = family.slope(&kernel, family.value(&family.slope_kernel(&kernel), 0.7));
        assert!((slope - difference).abs() < 1e-8, "{kind:?}");
    }
}

#[test]
fn dense_tiles_are_right_at_every_size() {
    for size in 1..=70 {
        let data = Data::new(size, 71 - size, |random, _, _| random.random_range(-1.0..2.0));
        check_encodings(&data, KINDS[size % KINDS.len()], 0.5 / data.columns as f64);
    }
}

#[test]
fn pixels_use_the_integer_grid() {
    let data = Data::new(131, 45, |random, _, _| f64::from(random.random_range(0..=255)) / 255.0);
    for kind in KINDS.iter().filter(|kind| kind.family().geometry() != Geometry::AbsoluteDistance) {
        assert!(check_encodings(&data, *kind, 0.05).iter().any(|form| matches!(form, Form::Grid { .. })));
    }
}

#[test]
fn sparse_rows_are_right_with_and_without_rare_columns() {
    // The last has so few postings for its width that its index is hashed.
    for (rows, columns) in [(150, 90), (150, 3000), (30, 20_000)] {
        let data = Data::new(rows, columns, |random, _, column| {
            if random.random_bool(1.0 / (1.0 + column as f64 / 3.0)) { random.random_range(-1.0..2.0) } else { 0.0 }
        });
        for &kind in KINDS {
            assert!(check_encodings(&data, kind, 0.04).contains(&Form::Sparse));
        }
    }
}

#[test]
fn indicators_are_right_alone_and_beside_other_rows() {
    // The last row has a value that is no sign, or more signs than a byte can sum, or is like the rest.
    for last in [Some(0.5), Some(1.0), None] {
        let data = Data::new(150, 200, |random, row, column| {
            let usual = f64::from(random.random_bool(if column < 5 { 0.8 } else { 0.05 }));
            last.filter(|_| row == 149).unwrap_or(usual)
        });
        for &kind in KINDS {
            assert!(check_encodings(&data, kind, 0.04).contains(&Form::Sparse));
        }
    }
}

#[test]
fn distant_clusters_lose_no_accuracy() {
    let far = |row: usize, column: usize| if column == row / 70 { 1e7 } else { 0.0 };
    let dense = Data::new(210, 4, |random, row, column| far(row, column) + random.random::<f64>());
    let wide = Data::new(210, 2000, |random, row, column| far(row, column) + f64::from(random.random_bool(0.002)));
    for kind in [KernelKind::Rbf, KernelKind::Laplacian] {
        let kernel = Kernel { kind, gamma: 1.0, coef0: 0.0, degree: 0 };
        for data in [&dense, &wide] {
            let all = data.samples();
            let values = on_threads(1, |exec| {
                let gram = FeatureGram::in_place(
                    Survey::new(exec, kernel, data.matrix(), &all, None)?.exact(Isa::active()),
                    data.matrix(),
                );
                Ok(block(all.len(), all.len(), |out| gram.fill_square(exec, &all, out)))
            });
            let pairs = all.iter().flat_map(|&a| all.iter().map(move |&b| (a, b)));
            assert!(pairs.zip(values).all(|((a, b), value)| (value - data.scalar(kernel, a, b)).abs() < 1e-8));
        }
    }
}

#[test]
fn skipped_tiles_are_negligible() {
    let data = Data::new(400, 3, |random, row, _| (row / 100) as f64 * 3.0 + random.random::<f64>());
    for kind in [KernelKind::Rbf, KernelKind::Laplacian] {
        check_encodings(&data, kind, 20.0);
    }
}

#[test]
fn the_size_of_the_cache_never_changes_a_bit() {
    let data = Data::new(300, 20, |random, _, _| random.random());
    let (kernel, all) = (Kernel { kind: KernelKind::Rbf, gamma: 0.3, coef0: 0.0, degree: 0 }, data.samples());
    let run = |budget: usize| {
        on_threads(2, |exec| {
            let inner = FeatureGram::in_place(
                Survey::new(exec, kernel, data.matrix(), &all, None)?.exact(Isa::active()),
                data.matrix(),
            );
            let cache = RowCache::new(budget);
            let partition =
                std::sync::Arc::new(Partition::new(&cache, all.len(), all.chunks(110).map(<[u32]>::to_vec)));
            let (gram, mut results) = (CachedGram::new(&inner, &cache, &partition, budget / 4, 1000), Vec::new());
            for (step, stride) in [(2, 1), (3, 7), (2, 7), (5, 1)] {
                let [sources, targets] =
                    [step, stride].map(|step| all.iter().copied().step_by(step).collect::<Vec<_>>());
                gram.focus(&|| targets.clone());
                let mut sums = vec![0.0; targets.len()];
                gram.accumulate(exec, &sources, &data.values[..sources.len()], &targets, &mut sums)?;
                results.extend(
                    sums.into_iter()
                        .chain(block(targets.len(), targets.len(), |out| gram.fill_square(exec, &targets, out))),
                );
            }
            Ok(results)
        })
    };
    assert!(run(0) == run(1 << 30) && run(50_000) == run(1 << 30));
}
