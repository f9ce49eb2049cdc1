//! The kernel matrix times several columns.
