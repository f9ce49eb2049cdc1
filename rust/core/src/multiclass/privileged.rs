//! SVM+ for several classes.
