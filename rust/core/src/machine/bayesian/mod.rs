//! Bayesian machines.
