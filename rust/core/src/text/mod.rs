//! The text files of LIBSVM and LIBLINEAR.
