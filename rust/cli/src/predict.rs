//! `wm-predict`.

use widemargin::text::{Columns, Dialect, General, LibsvmModel, Reader, Table};
use widemargin::{DensityMarks, KernelModel, Matrix, Result, Runtime, Task};

use crate::arguments::{Arguments, QUIET, open};
use crate::console::Console;
use crate::predictions::{Predictions, Transcript, labels_line};
use crate::{Command, invalid};

/// The text that is predicted at once: enough rows for every thread, and for ordering them by neighbourhood.
const BATCH_BYTES: usize = 4 << 20;
/// LIBSVM keeps the probabilities of two classes this far from 0 and 1.
const LEAST_PROBABILITY: f64 = 1e-7;

/// Stands in for LIBSVM's `svm-predict`.
pub const PREDICT: Command = Command {
    name: "wm-predict",
    summary: "Predicts with a model in LIBSVM's format. Stands in for svm-predict.",
    files: ("test_file model_file output_file", 3..=3),
    flags: &[("-b 0|1", "also write probabilities, from a model trained with -b 1 (default 0)"), QUIET],
    action: predict,
};

/// The two lines that state a regression's noise, up to the scale itself.
pub const NOISE_MODEL: &str = "Prob. model for test data: target value = predicted value + z,\n\
                               z: Laplace distribution e^(-|z|/sigma)/(2sigma),sigma=";

fn predict(arguments: &Arguments, console: &Console) -> Result<()> {
    let wants_probabilities = arguments.switch("-b", false)?;
    let model = LibsvmModel::read(open(&arguments.files[1])?, &console.runtime())?;
    match (wants_probabilities, model.has_probabilities(), model.noise_scale) {
        (true, false, _) => return Err(invalid("the model has no probability estimates: train it with -b 1")),
        (true, _, Some(scale)) => console.report(format_args!("{NOISE_MODEL}{}", General(scale)))?,
        (false, true, _) => console.report("Model supports probability estimates, but disabled in prediction.")?,
        _ => {}
    }
    let predictor = Predictor::new(model, wants_probabilities)?;
    let mut reader = Reader::new(open(&arguments.files[0])?, Dialect::ZERO_BASED);
    let (mut transcript, runtime) = (Transcript::new(predictor.heading(), arguments)?, &console.runtime());
    let (mut table, mut width, mut has_index_0) = (Table::default(), 0, false);
    while reader.read_batch(&mut table, BATCH_BYTES, runtime)? {
        (width, has_index_0) = (width.max(table.width), has_index_0 || table.indices.contains(&0));
        let predictions = predictor.predict(&mut table, runtime)?;
        transcript.add(&predictions, &predictions.lines(runtime)?, &table.labels);
        console.show_bar("predicting", reader.source().share_read().unwrap_or(0.0));
    }
    match (predictor.is_precomputed, predictor.columns.indices()) {
        (true, &[.., last]) if last as usize >= width => {
            return Err(invalid(format!(
                "the model needs kernel values up to index {last}, which the test file lacks"
            )));
        }
        (false, &[first, ..]) if first > 0 && has_index_0 => {
            console.warn("WARNING: the test file has index 0, and the model has not. Do both count from one base?");
        }
        _ => {}
    }
    transcript.finish(predictor.task, " (classification)", console)
}

struct Predictor {
    task: Task,
    /// `None` if there is a single label.
    machine: Option<KernelModel>,
    labels: Vec<i32>,
    columns: Columns,
    is_precomputed: bool,
    wants_probabilities: bool,
    density_marks: Option<DensityMarks>,
}

impl Predictor {
    fn new(model: LibsvmModel, wants_probabilities: bool) -> Result<Self> {
        let (columns, task, labels) = (model.columns(), model.svm_type().task(), model.labels().to_vec());
        Ok(Self {
            is_precomputed: model.kernel().is_none(),
            density_marks: model.density_marks.map(DensityMarks),
            machine: (labels.len() != 1).then(|| model.into_compact_machine(&columns)).transpose()?,
            labels: if task == Task::OneClass { vec![1, -1] } else { labels },
            wants_probabilities: wants_probabilities && task != Task::Regression,
            task,
            columns,
        })
    }

    /// The start of the output file.
    fn heading(&self) -> String {
        match self.task {
            _ if !self.wants_probabilities => String::new(),
            Task::OneClass => "label normal outlier\n".to_owned(),
            _ => labels_line(&self.labels),
        }
    }

    /// Changes the table's features.
    fn predict(&self, table: &mut Table, runtime: &Runtime) -> Result<Predictions> {
        let Some(machine) = &self.machine else {
            return Ok(Predictions::of_one_label(self.labels[0], table.rows(), self.wants_probabilities));
        };
        if self.is_precomputed {
            let kernel = table.gather(self.columns.indices())?;
            return self.apply(machine, Matrix::dense(&kernel, table.rows(), machine.input_width())?, runtime);
        }
        self.columns.project_keeping_norms(table);
        self.apply(machine, table.matrix()?, runtime)
    }

    fn apply(&self, machine: &KernelModel, x: Matrix, runtime: &Runtime) -> Result<Predictions> {
        if self.task == Task::Regression {
            return machine.values(x, runtime).map(Predictions::plain);
        }
        if !self.wants_probabilities {
            return Ok(Predictions::of_classes(machine.classify(x, runtime)?, &self.labels));
        }
        if let Some(marks) = &self.density_marks {
            let values = machine.values(x, runtime)?;
            let inside = values.iter().map(|&value| marks.probability(value));
            return Ok(Predictions {
                probabilities: inside.flat_map(|share| [share, 1.0 - share]).collect(),
                ..Predictions::of_classes(values.iter().map(|&value| u32::from(value < 0.0)).collect(), &self.labels)
            });
        }
        let (mut probabilities, classes) = (machine.probabilities(x, runtime)?, self.labels.len());
        if classes == 2 {
            probabilities.iter_mut().for_each(|share| *share = share.clamp(LEAST_PROBABILITY, 1.0 - LEAST_PROBABILITY));
        }
        let likeliest = |shares: &[f64]| (0..classes).rev().max_by(|&a, &b| shares[a].total_cmp(&shares[b]));
        let winners = probabilities.chunks(classes).filter_map(likeliest).map(|class| class as u32).collect();
        Ok(Predictions { probabilities, ..Predictions::of_classes(winners, &self.labels) })
    }
}
