//! Stands in for LIBSVM's `svm-train`.

fn main() -> std::process::ExitCode {
    widemargin_cli::TRAIN.run(std::env::args_os().skip(1).collect()).into()
}
