//! Many fits over one data set.
