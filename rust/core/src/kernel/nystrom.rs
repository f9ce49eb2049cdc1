//! Features whose products approximate a kernel.
