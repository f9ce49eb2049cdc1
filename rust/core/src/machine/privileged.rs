//! Learning with privileged information.
