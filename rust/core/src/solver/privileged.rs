//! The dual of SVM+.
