//! Trains a classifier, saves it, loads it and predicts: `cargo run --release --example train_and_reload`.

use widemargin::{FitOptions, KernelSpec, Matrix, Model, ModelFile, Runtime, Samples, Svc};

fn main() -> widemargin::Result<()> {
    // Two interleaved spirals, a row for each point.
    let labels: Vec<u32> = (0..400).map(|point| point % 2).collect();
    let spiral = |point: u32| {
        let (angle, side) = (1.0 + f64::from(point) / 50.0, if point.is_multiple_of(2) { 1.0 } else { -1.0 });
        [side * angle * angle.cos(), side * angle * angle.sin()]
    };
    let values: Vec<f64> = (0..400).flat_map(spiral).collect();
    let x = Matrix::dense(&values, 400, 2)?;

    let fit = Svc { c: 1000.0 }.fit(Samples::Features(x, KernelSpec::default()), &labels, &FitOptions::default())?;
    println!("{} support vectors, gap {:.1e}", fit.model.support().len(), fit.reports[0].gap);

    let path = std::env::temp_dir().join(format!("spirals-{}.wm", std::process::id()));
    ModelFile::from(fit.model).save(&path)?;
    let Model::Kernel(model) = ModelFile::load(&path)?.model else { unreachable!("a kernel model was saved") };
    std::fs::remove_file(&path)?;

    assert_eq!(model.classify(x, &Runtime::default())?, labels);
    println!("the reloaded model classifies every point correctly");
    Ok(())
}
