//! The backend for x86 CPUs that have byte shuffles but no AES instructions.

pub(crate) use crate::arch::vector::Ssse3;
use crate::arch::vector::Xmm;
use crate::engine::sliced::shuffle::ShuffleSbox;
use crate::engine::sliced::{Interleave, SboxSet};

impl SboxSet for Ssse3 {
    type Wide = ShuffleSbox<Xmm>;
    type Narrow = ShuffleSbox<Xmm>;

    const INTERLEAVE: Interleave = Interleave::InTurn;
    const WORD_GROUPS: usize = 4;
    const GROUPS_IN_REGISTERS: usize = 2;
}
