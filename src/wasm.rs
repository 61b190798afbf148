//! The backend for WebAssembly with its 128-bit vectors.

pub(crate) use crate::arch::vector::Simd128;
use crate::arch::vector::V128;
use crate::engine::sliced::shuffle::ShuffleSbox;
use crate::engine::sliced::{Interleave, SboxSet};

impl SboxSet for Simd128 {
    type Wide = ShuffleSbox<V128<false>>;
    type Narrow = ShuffleSbox<V128<true>>;

    const INTERLEAVE: Interleave = Interleave::InTurn;
    const WORD_GROUPS: usize = 3;
    const GROUPS_IN_REGISTERS: usize = 2;
}
