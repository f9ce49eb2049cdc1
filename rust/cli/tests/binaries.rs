//! Runs each native binary once. The Python tests compare the same commands with LIBSVM and LIBLINEAR in depth.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

const ROWS: &str = "1 1:8 2:1\n1 1:6 2:3\n-1 1:0 2:5\n-1 1:2 2:9\n";

/// An empty folder, but for the file `rows`.
fn folder(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    let _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("rows"), ROWS).unwrap();
    folder
}

fn run(folder: &Path, binary: &str, arguments: &str) -> Output {
    Command::new(binary).args(arguments.split(' ')).current_dir(folder).output().unwrap()
}

fn report(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn trained_models_predict_their_rows() {
    for (name, train, predict) in [
        ("kernel", env!("CARGO_BIN_EXE_wm-train"), env!("CARGO_BIN_EXE_wm-predict")),
        ("linear", env!("CARGO_BIN_EXE_wm-linear-train"), env!("CARGO_BIN_EXE_wm-linear-predict")),
    ] {
        let folder = folder(name);
        assert_eq!(report(run(&folder, train, "-q rows")), "");
        assert!(report(run(&folder, predict, "rows rows.model labels")).starts_with("Accuracy = 100% (4/4)"));
        assert_eq!(fs::read_to_string(folder.join("labels")).unwrap(), "1\n1\n-1\n-1\n");
    }
}

#[test]
fn scaling_maps_each_range_to_the_interval() {
    let scaled = report(run(&folder("scale"), env!("CARGO_BIN_EXE_wm-scale"), "-l 0 rows"));
    assert_eq!(scaled, "1 1:1 \n1 1:0.75 2:0.25 \n-1 2:0.5 \n-1 1:0.25 2:1 \n");
}

#[test]
fn a_failure_names_its_cause_and_sets_the_exit_status() {
    let output = run(&folder("failure"), env!("CARGO_BIN_EXE_wm-train"), "absent");
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8(output.stderr).unwrap().starts_with("wm-train: absent: "));
}
