//! The two innermost loops, on one thread: `cargo bench -p widemargin`.
#![allow(missing_docs)]

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use widemargin::{FitOptions, KernelSpec, Matrix, OneClass, Runtime, Samples, Svc};

const ONE_THREAD: Runtime = Runtime { threads: Some(1), max_time: None, monitor: None };

fn values(count: usize, entry: impl Fn(f64) -> f64) -> Vec<f64> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    (0..count).map(|_| entry(random.random())).collect()
}

/// Kernel values per second. With nu = 1 every row is a support vector, so a prediction is all tiles.
fn tiles(criterion: &mut Criterion) {
    const ROWS: usize = 2048;
    let mut group = criterion.benchmark_group("tile");
    group.throughput(Throughput::Elements((ROWS * ROWS) as u64));
    let shapes = [
        ("dense-8", values(ROWS * 8, |u| u)),
        ("dense-256", values(ROWS * 256, |u| u)),
        ("grid-256", values(ROWS * 256, |u| (255.0 * u).round())),
        ("sparse-15-of-300", values(ROWS * 300, |u| if u < 0.05 { u } else { 0.0 })),
    ];
    for (name, values) in &shapes {
        let x = Matrix::dense(values, ROWS, values.len() / ROWS).unwrap();
        let model = OneClass { nu: 1.0 }
            .fit(Samples::Features(x, KernelSpec::default()), &FitOptions::default())
            .unwrap()
            .model;
        group.bench_function(format!("{name}/f32"), |bencher| bencher.iter(|| model.classify(x, &ONE_THREAD)));
        group.bench_function(format!("{name}/f64"), |bencher| bencher.iter(|| model.values(x, &ONE_THREAD)));
    }
}

/// Steps per second. A problem this small is one block, and with random labels its time is all steps.
fn inner_solver(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("inner-solver");
    for rows in [128, 256] {
        let values = values(rows * 6, |u| u);
        let samples = Samples::Features(Matrix::dense(&values, rows, 6).unwrap(), KernelSpec::default());
        let labels: Vec<u32> = (0..rows as u32).map(|row| row % 2).collect();
        let fit = || {
            Svc { c: 100.0 }
                .fit(samples, &labels, &FitOptions { runtime: ONE_THREAD, ..FitOptions::default() })
                .unwrap()
        };
        group.throughput(Throughput::Elements(fit().reports[0].iterations));
        group.bench_function(rows.to_string(), |bencher| bencher.iter(fit));
    }
}

criterion_group!(benches, tiles, inner_solver);
criterion_main!(benches);
