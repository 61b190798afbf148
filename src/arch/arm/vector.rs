//! NEON vectors.
#![allow(unsafe_code, reason = "intrinsics")]

use crate::block::Block;
use crate::cpu::{Features, Token, features, intrinsics};
use crate::vector::{Lanes, Simd};
use core::arch::{aarch64::*, asm};

features!(AdvancedSimd: "neon");

#[derive(Clone, Copy)]
pub(crate) struct Neon(Token<AdvancedSimd>);

type V = uint8x16_t;

impl Lanes for Neon {
    type Vector = V;
    const BLOCKS: usize = 1;

    intrinsics! {
        fn xor(self, a: V, b: V) -> V = veorq_u8(a, b);
        fn permute(self, v: V, pattern: &[u8; 16]) -> V = vqtbl1q_u8(v, self.splat(pattern));
        fn shift_left(self, v: V, bits: i32) -> V =
            vreinterpretq_u8_u64(vshlq_u64(vreinterpretq_u64_u8(v), vdupq_n_s64(bits.into())));
    }

    #[inline(always)]
    fn shift_right(self, v: V, bits: i32) -> V {
        self.shift_left(v, -bits)
    }

    #[inline(always)]
    fn xor3(self, a: V, b: V, late: V) -> V {
        self.xor(self.pin(self.xor(a, b)), late)
    }

    #[inline(always)]
    fn splat(self, lane: &[u8; 16]) -> V {
        // SAFETY: the lane is 16 bytes long.
        unsafe { vld1q_u8(lane.as_ptr()) }
    }

    #[inline(always)]
    fn store(self, blocks: &mut [Block], v: V) {
        if let [block, ..] = blocks {
            // SAFETY: the block is 16 bytes long.
            unsafe { vst1q_u8(block.as_mut_ptr(), v) }
        }
    }
}

impl Simd for Neon {
    #[inline(always)]
    fn new(token: Token<impl Features>) -> Self {
        Self(token.implies())
    }

    intrinsics! {
        fn and(self, a: V, b: V) -> V = vandq_u8(a, b);
        fn add_bytes(self, a: V, b: V) -> V = vaddq_u8(a, b);
        fn splat_word(self, word: u32) -> V = vreinterpretq_u8_u32(vdupq_n_u32(word));
        fn sign_masks(self, v: V) -> V = vcltzq_s8(vreinterpretq_s8_u8(v));
        // Pinned, or LLVM may take the choice apart again.
        fn select(self, signs: V, clear: V, set: V) -> V = vbslq_u8(self.pin(self.sign_masks(signs)), set, clear);
        fn look_up(self, table: V, indices: V) -> V = vqtbl1q_u8(table, indices);
        fn nibbles(self, v: V) -> [V; 2] = [vandq_u8(v, vdupq_n_u8(0x0f)), vshrq_n_u8::<4>(v)];
        fn zip_bytes(self, a: V, b: V) -> [V; 2] = [vzip1q_u8(a, b), vzip2q_u8(a, b)];
        fn zip_words(self, a: V, b: V) -> [V; 2] = {
            let (a, b) = (vreinterpretq_u32_u8(a), vreinterpretq_u32_u8(b));
            [vreinterpretq_u8_u32(vzip1q_u32(a, b)), vreinterpretq_u8_u32(vzip2q_u32(a, b))]
        };
    }

    #[inline(always)]
    fn pin(self, mut v: V) -> V {
        // SAFETY: the assembly is empty.
        unsafe {
            asm!("/* {:v} */", inout(vreg) v, options(pure, nomem, nostack, preserves_flags))
        };
        v
    }
}
