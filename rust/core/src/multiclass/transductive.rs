//! The transductive machine for several classes.
