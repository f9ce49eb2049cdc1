//! Stands in for LIBLINEAR's `predict`.

fn main() -> std::process::ExitCode {
    widemargin_cli::LINEAR_PREDICT.run(std::env::args_os().skip(1).collect()).into()
}
