//! WebAssembly's vectors.
#![allow(unsafe_code, reason = "intrinsics")]

use crate::block::Block;
use crate::cpu::{Features, Token, features};
use crate::vector::{Lanes, Simd};
use core::arch::wasm32::*;
use core::mem::MaybeUninit;
// The two differ only for indices from 16 to 127, which are never used.
#[cfg(target_feature = "relaxed-simd")]
use core::arch::wasm32::u8x16_relaxed_swizzle as swizzle;
#[cfg(not(target_feature = "relaxed-simd"))]
use core::arch::wasm32::u8x16_swizzle as swizzle;

// `Token::call` enables the feature, so that the target need not have it.
features!(Simd128: "simd128");

/// A module with these instructions does not load where they are missing, so this needs no token.
///
/// `PINS` turns `pin` on. It shortens a serial chain, but its stores slow bulk work down.
#[derive(Clone, Copy)]
pub(crate) struct V128<const PINS: bool>;

impl<const PINS: bool> Lanes for V128<PINS> {
    type Vector = v128;
    const BLOCKS: usize = 1;

    #[inline(always)]
    fn splat(self, lane: &[u8; 16]) -> v128 {
        // SAFETY: the lane is 16 bytes long, and the load needs no alignment.
        unsafe { v128_load(lane.as_ptr().cast()) }
    }

    #[inline(always)]
    fn store(self, blocks: &mut [Block], v: v128) {
        if let [block, ..] = blocks {
            // SAFETY: as above.
            unsafe { v128_store(block.as_mut_ptr().cast(), v) }
        }
    }

    #[inline(always)]
    fn xor(self, a: v128, b: v128) -> v128 {
        v128_xor(a, b)
    }

    #[inline(always)]
    fn shift_left(self, v: v128, bits: i32) -> v128 {
        u64x2_shl(v, bits.cast_unsigned())
    }

    #[inline(always)]
    fn shift_right(self, v: v128, bits: i32) -> v128 {
        u64x2_shr(v, bits.cast_unsigned())
    }

    #[inline(always)]
    fn permute(self, v: v128, pattern: &[u8; 16]) -> v128 {
        swizzle(v, self.splat(pattern))
    }
}

impl<const PINS: bool> Simd for V128<PINS> {
    #[inline(always)]
    fn new(_: Token<impl Features>) -> Self {
        Self
    }

    #[inline(always)]
    fn and(self, a: v128, b: v128) -> v128 {
        v128_and(a, b)
    }

    #[inline(always)]
    fn add_bytes(self, a: v128, b: v128) -> v128 {
        u8x16_add(a, b)
    }

    #[inline(always)]
    fn splat_word(self, word: u32) -> v128 {
        u32x4_splat(word)
    }

    #[inline(always)]
    fn sign_masks(self, v: v128) -> v128 {
        i8x16_lt(v, self.zero())
    }

    #[inline(always)]
    fn look_up(self, table: v128, indices: v128) -> v128 {
        swizzle(table, indices)
    }

    #[inline(always)]
    fn zip_bytes(self, a: v128, b: v128) -> [v128; 2] {
        [
            u8x16_shuffle::<0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23>(a, b),
            u8x16_shuffle::<8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31>(a, b),
        ]
    }

    #[inline(always)]
    fn zip_words(self, a: v128, b: v128) -> [v128; 2] {
        [
            u32x4_shuffle::<0, 4, 1, 5>(a, b),
            u32x4_shuffle::<2, 6, 3, 7>(a, b),
        ]
    }

    /// Stable Rust has no `asm!` here, but LLVM does not regroup a value that has a second use.
    #[inline(always)]
    fn pin(self, v: v128) -> v128 {
        if PINS {
            let mut unread = MaybeUninit::<v128>::uninit();
            // SAFETY: the pointer is to a local of the right type.
            unsafe { unread.as_mut_ptr().write_volatile(v) };
        }
        v
    }
}
