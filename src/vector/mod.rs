//! Vectors, as two traits. `arch` has the widths, and `docs/design.md` defines the terms.

mod integers;
mod lanes;
#[allow(dead_code, reason = "for architectures with vectors")]
mod simd;
mod unroll;

pub(crate) use integers::Integers;
pub(crate) use lanes::{Group, Lanes, NONE, bytes, four};
pub(crate) use simd::{Simd, as_blocks, as_blocks_mut, repeat_vector, transpose};
pub(crate) use unroll::unroll;
