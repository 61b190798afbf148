//! Any target, in ordinary integers.

pub(crate) mod ghash;

pub(crate) use crate::backend::with_baseline_vectors as with_wide_vectors;

pub(crate) const MOST_LANES: usize = 0;
