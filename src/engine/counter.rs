//! Counter blocks. GCM derives its counter from the hash key, so no carry may cause a branch.

use crate::block::Block;

/// A big-endian counter block, of which only the low bits may count.
#[derive(Clone, Copy)]
pub(crate) struct Counter {
    high: u64,
    low: u64,
    /// Which bits of each half count.
    high_mask: u64,
    low_mask: u64,
}

impl Counter {
    /// `bits` is 32, 64 or 128.
    #[inline(always)]
    pub fn new(block: &Block, bits: u32) -> Self {
        let (value, mask) = (u128::from_be_bytes(block.0), u128::MAX >> (128 - bits));
        Self {
            high: (value >> 64) as u64,
            low: value as u64,
            high_mask: (mask >> 64) as u64,
            low_mask: mask as u64,
        }
    }

    #[inline(always)]
    pub fn block(self) -> Block {
        let value = u128::from(self.high) << 64 | u128::from(self.low);
        value.to_be_bytes().into()
    }

    /// Fills `blocks` with this counter and those after it.
    #[inline(always)]
    pub fn fill(self, blocks: &mut [Block]) {
        for (steps, block) in blocks.iter_mut().enumerate() {
            *block = self.plus(steps as u128).block();
        }
    }

    #[inline(always)]
    pub fn plus(self, steps: u128) -> Self {
        // On 32-bit RISC-V, a plain 128-bit addition finds its carries by branching.
        let (a, b) = (self.low, steps as u64);
        let sum = a.wrapping_add(b);
        let carry = (a & b | (a | b) & !sum) >> 63;
        let high_steps = ((steps >> 64) as u64).wrapping_add(carry);
        Self {
            high: self.high.wrapping_add(high_steps & self.high_mask),
            low: a ^ (a ^ sum) & self.low_mask,
            ..self
        }
    }
}

/// `to - from` modulo 2^128, with no branch on a borrow.
#[inline(always)]
pub(crate) fn subtract_counters(to: u128, from: u128) -> u128 {
    // These targets have no such branch, and LLVM can simplify the plain form.
    if usize::BITS == 64 || cfg!(target_arch = "x86") {
        return to.wrapping_sub(from);
    }
    // `to - from = !(!to + from)`
    let complement = Counter::new(&(!to).to_be_bytes().into(), 128);
    !u128::from_be_bytes(complement.plus(from).block().0)
}

/// `LEN` consecutive counters. They carry out of their low seven bits at most once, so the other
/// bits take two values. With `sum = low + i`, counter `i` is
///
/// ```text
/// (if sum < 0x80 { before } else { after }) ^ sum in the last byte
/// ```
///
/// where `after` has bit 7 flipped, to cancel the one in `sum`.
#[derive(Clone, Copy)]
pub(super) struct Window {
    pub low: u8,
    pub before: Block,
    pub after: Block,
}

impl Window {
    pub const LEN: usize = 0x80;

    #[inline(always)]
    pub fn new(first: Counter) -> Self {
        let before = Counter {
            low: first.low & !0x7f,
            ..first
        };
        let mut after = before.plus(0x80);
        after.low ^= 0x80;
        Self {
            low: first.low as u8 & 0x7f,
            before: before.block(),
            after: after.block(),
        }
    }
}
