//! Least-squares machines.
