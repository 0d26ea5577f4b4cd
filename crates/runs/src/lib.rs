//! A run's folder: its summary, kinds of failure, statistics and comparison.

mod summary;

pub use summary::*;
