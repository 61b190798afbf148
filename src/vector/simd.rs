//! The vector operations that only kernels need.
#![allow(unsafe_code, reason = "views of words as bytes")]

use super::{Group, Lanes};
use crate::block::Block;
use crate::cpu::{Features, Token};
use cipher::Array;
use core::hint::black_box;
use core::mem::MaybeUninit;
use core::slice;

/// `Lanes` in real vector registers.
pub(crate) trait Simd: Lanes {
    /// It does not compile unless the token has the features that this width needs.
    fn new(token: Token<impl Features>) -> Self;

    fn and(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn add_bytes(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// The same four bytes, in memory order, in every word.
    fn splat_word(self, word: u32) -> Self::Vector;
    /// Fills each byte with its top bit.
    fn sign_masks(self, v: Self::Vector) -> Self::Vector;
    /// Looks up each index in its lane of `table`, which reads no memory. An index is below 16, or
    /// has its top bit set and gives zero.
    fn look_up(self, table: Self::Vector, indices: Self::Vector) -> Self::Vector;
    /// Interleaves the low halves of each lane of `a` and `b`, and the high halves.
    fn zip_bytes(self, a: Self::Vector, b: Self::Vector) -> [Self::Vector; 2];
    fn zip_words(self, a: Self::Vector, b: Self::Vector) -> [Self::Vector; 2];
    /// Hides how `v` was made. LLVM would otherwise regroup XORs into longer chains.
    fn pin(self, v: Self::Vector) -> Self::Vector;

    /// `pin`, which LLVM may not move past a load or a store either.
    #[inline(always)]
    fn anchor(self, v: Self::Vector) -> Self::Vector {
        self.pin(v)
    }

    /// Aligns the calling function's frame to 64 bytes, if vectors are wider than the ABI's stack
    /// alignment of 16. LLVM may otherwise spill one to an unaligned slot, and in a loop a slot that
    /// crosses a page boundary can double the time of a call.
    #[inline(always)]
    fn align_frame(self) {
        #[repr(align(64))]
        struct Aligned {
            /// A local of size zero would have no stack slot.
            _byte: u8,
        }

        if const { Self::BLOCKS > 1 } {
            let local = MaybeUninit::<Aligned>::uninit();
            black_box(&raw const local);
        }
    }

    /// Asks the cache for the line that holds `address`.
    #[inline(always)]
    fn prefetch(self, _address: *const u8) {}

    /// Loads each lane from its own place, and ignores the other places. The default is for one lane.
    #[inline(always)]
    fn gather(self, lanes: [&Block; 4]) -> Self::Vector {
        self.splat(&lanes[0].0)
    }

    /// Each byte from `set` if that byte of `signs` has its top bit, or else from `clear`.
    #[inline(always)]
    fn select(self, signs: Self::Vector, clear: Self::Vector, set: Self::Vector) -> Self::Vector {
        let change = self.and(self.sign_masks(signs), self.xor(clear, set));
        self.xor(clear, change)
    }

    /// The low and the high nibble of each byte.
    #[inline(always)]
    fn nibbles(self, v: Self::Vector) -> [Self::Vector; 2] {
        let mask = self.splat(&[0x0f; 16]);
        [self.and(v, mask), self.and(self.shift_right(v, 4), mask)]
    }

    #[inline(always)]
    fn first_word(self, v: Self::Vector) -> u32 {
        u128::from_le_bytes(self.first_block(v).0) as u32
    }

    /// Loads as much of a table as fits.
    #[inline(always)]
    fn load_table(self, table: &[u8; 64]) -> Self::Vector {
        self.load(Array::slice_as_chunks(table).0)
    }
}

/// `[v; 4]`. At opt-level `z` that expression is a loop, which passes `v` through memory.
#[inline(always)]
pub(crate) fn repeat_vector<V: Copy>(v: V) -> [V; 4] {
    [v, v, v, v]
}

/// In each lane, makes word `w` of vector `i` into word `i` of vector `w`.
#[inline(always)]
pub(crate) fn transpose<S: Simd>(simd: S, [a, b, c, d]: Group<S>) -> Group<S> {
    let ([a, b], [c, d]) = (simd.zip_words(a, c), simd.zip_words(b, d));
    let ([a, b], [c, d]) = (simd.zip_words(a, c), simd.zip_words(b, d));
    [a, b, c, d]
}

/// Each four words as a block.
#[inline(always)]
pub(crate) fn as_blocks(words: &[u32]) -> &[Block] {
    // SAFETY: the blocks lie within `words`, need no alignment, and may hold any bytes.
    unsafe { slice::from_raw_parts(words.as_ptr().cast(), words.len() / 4) }
}

#[inline(always)]
pub(crate) fn as_blocks_mut(words: &mut [u32]) -> &mut [Block] {
    // SAFETY: as above, and words may hold any bytes too.
    unsafe { slice::from_raw_parts_mut(words.as_mut_ptr().cast(), words.len() / 4) }
}
