//! Solvers for all classes at once.
