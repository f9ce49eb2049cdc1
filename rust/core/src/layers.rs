//! Checks that imports run one way.

use std::fs;
use std::path::{Path, PathBuf};

/// Each module may use only itself and those before it.
const ORDER: [&str; 16] = [
    "error",
    "exec",
    "simd",
    "data",
    "linalg",
    "kernel",
    "solver",
    "model",
    "machine",
    "multiclass",
    "selection",
    "inspection",
    "distributed",
    "structured",
    "format",
    "text",
];

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

fn files(path: PathBuf) -> Vec<PathBuf> {
    if path.is_dir() { entries(&path).flat_map(files).collect() } else { vec![path] }
}

/// What follows each `crate::` outside comments. A name from the root, or a group in braces, hides its module.
fn modules_used(source: &str) -> impl Iterator<Item = &str> {
    let code = source.lines().filter_map(|line| line.split("//").next());
    let paths = code.flat_map(|line| line.split("crate::").skip(1));
    paths.filter_map(|path| path.split(|letter: char| !letter.is_alphanumeric() && letter != '_').next())
}

#[test]
fn no_module_uses_a_later_one() {
    for module in entries(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src")) {
        let name = module.file_stem().unwrap().to_str().unwrap();
        if ["lib", "layers"].contains(&name) || name.starts_with('.') {
            continue;
        }
        let place = ORDER.iter().position(|&known| known == name).unwrap_or_else(|| panic!("{name} is not in ORDER"));
        for file in files(module).into_iter().filter(|file| file.extension().is_some_and(|ending| ending == "rs")) {
            for used in modules_used(&fs::read_to_string(&file).unwrap()) {
                assert!(ORDER[..=place].contains(&used), "{} must not use crate::{used}", file.display());
            }
        }
    }
}
