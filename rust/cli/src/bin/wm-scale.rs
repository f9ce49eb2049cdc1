//! Stands in for LIBSVM's `svm-scale`.

fn main() -> std::process::ExitCode {
    widemargin_cli::SCALE.run(std::env::args_os().skip(1).collect()).into()
}
