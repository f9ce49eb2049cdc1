//! Stands in for LIBLINEAR's `train`.

fn main() -> std::process::ExitCode {
    widemargin_cli::LINEAR_TRAIN.run(std::env::args_os().skip(1).collect()).into()
}
