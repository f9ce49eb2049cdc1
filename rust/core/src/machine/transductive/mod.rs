//! Transductive machines.
