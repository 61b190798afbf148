//! WebAssembly with `simd128`.

#[path = "../portable/ghash.rs"]
pub(crate) mod ghash;
pub(crate) mod vector;

pub(crate) use crate::backend::with_baseline_vectors as with_wide_vectors;

pub(crate) const MOST_LANES: usize = 1;
