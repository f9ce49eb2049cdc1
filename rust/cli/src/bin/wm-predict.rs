//! Stands in for LIBSVM's `svm-predict`.

fn main() -> std::process::ExitCode {
    widemargin_cli::PREDICT.run(std::env::args_os().skip(1).collect()).into()
}
