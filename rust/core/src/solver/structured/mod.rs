//! Solvers for structured outputs.
