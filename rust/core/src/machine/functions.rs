//! Machines with several functions.
