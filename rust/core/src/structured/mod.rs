//! Structured outputs.
