//! Queries for active learning.
