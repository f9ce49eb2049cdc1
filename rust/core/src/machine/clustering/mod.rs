//! Support vector clustering.
