//! Feeds the parsers damaged copies of good files. `FUZZ_SECONDS=600 cargo test -p widemargin fuzz` runs for longer,
//! from the seed `FUZZ_SEED`.

use std::io::Write;
use std::panic::catch_unwind;
use std::time::Instant;

use flate2::Compression;
use flate2::write::GzEncoder;
use rand::rngs::Xoshiro256PlusPlus as Random;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::*;
use crate::data::Matrix;
use crate::error::{Error, Result};
use crate::exec::Runtime;

const DATA: &str = "+1 qid:3 1:0.5 3:-2e-3 12:7 # note\n-1 2:1\r\n\n3 7:1,8:2 4:1D2\r2\n1 0:1 1:1e300 2:.25 3:1. 4:-12.345678 5:0.12345678901234567 900:1\n";
const LABEL_LISTS: &str = "1,2,3 1:0.5\n 2:1\n4, 5 qid:1 3:1\n";
const RANGES: &str = "y\n0 1\n-1 3\nx\n-1 1\n1 0 297.05\n2 -4.5 581\n12 7 8\n";
const KERNEL_MODELS: [&str; 4] = [
    "svm_type c_svc\nkernel_type polynomial\ndegree 3\ngamma 0.5\ncoef0 1\nnr_class 3\ntotal_sv 4\nrho 0.1 -2 0\n\
     label 7 3 5\nprobA -1 -2 -3\nprobB 0 1 0.5\nnr_sv 2 1 1\nSV\n1 0.5 1:1 3:2 \n0 1 \n-1 1 2:1 \n-1 -1 1:4 \n",
    "svm_type nu_svr\nkernel_type precomputed\nnr_class 2\ntotal_sv 2\nrho 1\nprobA 0.3\nSV\n1 0:2 \n-1 0:3 \n",
    "svm_type one_class\nkernel_type rbf\ngamma 2\nnr_class 2\ntotal_sv 1\nrho 1\n\
     prob_density_marks -5 -4 -3 -2 -1 1 2 3 4 5\nSV\n1 1:1 40:1 \n",
    "svm_type c_svc\nkernel_type linear\nnr_class 1\ntotal_sv 0\nrho\nlabel 4\nnr_sv 0\nSV\n",
];
const LINEAR_MODELS: [&str; 3] = [
    "solver_type L2R_LR\nnr_class 3\nlabel 3 1 2\nnr_feature 2\nbias 1\nw\n1 2 3 \n0.5 -1 0 \n1e-3 2 2 \n",
    "solver_type MCSVM_CS\nnr_class 2\nlabel 0 1\nnr_feature 1\nbias -1\nw\n1 -1 \n",
    "solver_type ONECLASS_SVM\nnr_class 2\nnr_feature 2\nbias -1\nrho 0.5\nw\n1 \n2 \n",
];
const SNIPPETS: &str = "0|1|2|3|-1|-|+|.|e|:|,|;|#| |\t|\n|\r|\r\n|\0|\u{feff}|\u{a0}|\u{2212}|qid:|nan|inf|1e308|1e-320|\
                        999999999|2147483646|2147483647|4294967297|99999999999999999999|SV\n|w\n|linear|sigmoid|c_svc";

fn damaged(text: &str, random: &mut Random) -> Vec<u8> {
    let (mut bytes, snippets) = (text.as_bytes().to_vec(), SNIPPETS.split('|').collect::<Vec<_>>());
    for _ in 0..*[0, 1, 1, 1, 2, 2, 4, 12].choose(random).unwrap() {
        let start = random.random_range(0..=bytes.len());
        let rest = &bytes[start..];
        let snippet = snippets.choose(random).unwrap().as_bytes().to_vec();
        let (removed, inserted) = match random.random_range(0..12) {
            0 => (rest.len(), Vec::new()),
            1 => (1, vec![random.random()]),
            2 => (random.random_range(0..20), Vec::new()),
            3 => (0, rest[..rest.len().min(random.random_range(0..80))].to_vec()),
            4 => (0, snippet.repeat(random.random_range(1..100))),
            5 => (0, snippet),
            _ => (rest.iter().take_while(|byte| byte.is_ascii_digit()).count(), snippet),
        };
        bytes.splice(start..bytes.len().min(start + removed), inserted);
    }
    match random.random_range(0..100) {
        0 => {
            let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
            encoder.write_all(&bytes).unwrap();
            bytes = encoder.finish().unwrap();
            bytes.truncate(random.random_range(0..2 * bytes.len()));
            bytes
        }
        1 => [0xff, 0xfe].into_iter().chain(bytes.into_iter().flat_map(|byte| [byte, 0])).collect(),
        _ => bytes,
    }
}

fn source(bytes: &[u8]) -> Source<'_> {
    Source::new("fuzz", bytes).unwrap()
}

fn read(bytes: &[u8], labels: Labels) -> Result<Table> {
    Reader::new(source(bytes), Dialect { labels, first_index: 0 }).read_all(&Runtime::default())
}

fn written(write: impl FnOnce(Output) -> Result<()>) -> Result<Vec<u8>> {
    let mut text = Vec::new();
    write(&mut text).map(|()| text)
}

fn use_data(bytes: &[u8]) -> Result<()> {
    let (table, runtime) = (read(bytes, Labels::One)?, &Runtime::default());
    assert_eq!(table.labels.len(), table.rows());
    assert!((0..table.rows()).all(|row| table.row(row).0.is_sorted_by(|a, b| a < b)));
    // A comment moves the borders of the chunks, and must change nothing.
    if !bytes.starts_with(&[0x1f, 0x8b]) && !bytes.starts_with(&[0xff, 0xfe]) && !bytes.starts_with(&[0xfe, 0xff]) {
        assert_eq!(read(&[b"# a comment\n", bytes].concat(), Labels::One).unwrap(), table);
    }
    let targets = Targets { labels: Matrix::dense(&table.labels, table.rows(), 1)?, multilabel: false, queries: None };
    let text = written(|out| write_samples(out, table.matrix()?, targets, 0, runtime)).unwrap();
    let again = read(&text, Labels::One);
    let nonzeros = |table: Table| (table.labels, table.values.into_iter().filter(|&v| v != 0.0).collect::<Vec<_>>());
    assert_eq!(nonzeros(again.unwrap()), nonzeros(table.clone()));
    written(|out| Scaling::fit(&table, Interval(-1.0, 1.0)).write_scaled(out, &table, runtime)).map(drop)
}

fn use_label_lists(bytes: &[u8]) -> Result<()> {
    let table = read(bytes, Labels::List)?;
    assert_eq!(table.label_counts.len(), table.rows());
    assert_eq!(table.label_counts.iter().sum::<u32>() as usize, table.labels.len());
    Ok(())
}

fn use_ranges(bytes: &[u8]) -> Result<()> {
    let (scaling, table) = (Scaling::read(source(bytes))?, read(DATA.as_bytes(), Labels::One).unwrap());
    assert_eq!(Scaling::read(source(&written(|out| scaling.write(out))?)).unwrap().indices(), scaling.indices());
    read(&written(|out| scaling.write_scaled(out, &table, &Runtime::default()))?, Labels::One).unwrap();
    Ok(())
}

fn use_kernel_model(bytes: &[u8]) -> Result<()> {
    let runtime = &Runtime::default();
    let model = LibsvmModel::read(source(bytes), runtime)?.with_sorted_labels()?;
    let text = written(|out| model.write(out, runtime)).unwrap();
    assert_eq!(written(|out| LibsvmModel::read(source(&text), runtime)?.write(out, runtime)).unwrap(), text);
    let (columns, is_precomputed) = (model.columns(), model.kernel().is_none());
    let (machine, mut table) = (model.into_compact_machine(&columns)?, read(b"1 1:2 3:1 50:1\n1\n", Labels::One)?);
    if is_precomputed {
        return machine
            .values(Matrix::dense(&table.gather(columns.indices())?, 2, machine.input_width())?, runtime)
            .map(drop);
    }
    columns.project_keeping_norms(&mut table);
    machine
        .values(table.matrix().unwrap(), runtime)
        .and_then(|_| machine.probabilities(table.matrix()?, runtime))
        .map(drop)
}

fn use_linear_model(bytes: &[u8]) -> Result<()> {
    let runtime = &Runtime::default();
    let model = LiblinearModel::read(source(bytes), runtime)?.with_sorted_labels()?;
    let again = LiblinearModel::read(source(&written(|out| model.write(out, runtime))?), runtime).unwrap();
    assert_eq!((again.functions.weights(), again.labels), (model.functions.weights(), model.labels));
    Ok(())
}

#[test]
fn damaged_files_give_errors_and_nothing_worse() {
    type Use = fn(&[u8]) -> Result<()>;
    let kinds: [(&[&str], Use); 5] = [
        (&[DATA], use_data),
        (&[LABEL_LISTS], use_label_lists),
        (&[RANGES], use_ranges),
        (&KERNEL_MODELS, use_kernel_model),
        (&LINEAR_MODELS, use_linear_model),
    ];
    let setting = |name| std::env::var(name).map_or(0, |value| value.parse().unwrap());
    let (seconds, mut random) = (setting("FUZZ_SECONDS"), Random::seed_from_u64(setting("FUZZ_SEED")));
    let (started, mut cases, mut accepted) = (Instant::now(), 0, [0; 5]);
    while cases < 10_000 || started.elapsed().as_secs() < seconds {
        let (texts, use_file) = kinds[cases % kinds.len()];
        let bytes = damaged(texts.choose(&mut random).unwrap(), &mut random);
        match catch_unwind(|| use_file(&bytes)) {
            Ok(Ok(())) => accepted[cases % kinds.len()] += 1,
            Ok(Err(Error::Format(_) | Error::Invalid(_))) => {}
            outcome => panic!("{outcome:?} on \"{}\"", bytes.escape_ascii()),
        }
        cases += 1;
    }
    println!("{cases} cases, of which these were accepted: {accepted:?}");
    assert!(accepted.iter().all(|&count| count > 100));
}
