//! The backend on Arm's own SM4 instructions. Neither has a stable intrinsic.
#![allow(unsafe_code, reason = "instructions with no intrinsic")]

use crate::arch::vector::Neon;
use crate::cpu::{Token, features};
use crate::engine::native::{FourRounds, NativeSet};
use core::arch::{aarch64::uint8x16_t, asm};

features!(NeonSm4: "neon", "sm4");

impl NativeSet for NeonSm4 {
    type Wide = Neon;
    type Narrow = Neon;

    #[inline(always)]
    fn four_keys(_: Token<Self>, keys: uint8x16_t, ck: uint8x16_t) -> uint8x16_t {
        // SAFETY: the token proves the feature.
        unsafe { sm4ekey(keys, ck) }
    }
}

impl FourRounds<Neon> for NeonSm4 {
    #[inline(always)]
    fn four_rounds(_: Token<Self>, state: uint8x16_t, keys: uint8x16_t) -> uint8x16_t {
        // SAFETY: the token proves the feature.
        unsafe { sm4e(state, keys) }
    }
}

#[inline]
#[target_feature(enable = "sm4")]
fn sm4e(mut state: uint8x16_t, keys: uint8x16_t) -> uint8x16_t {
    // SAFETY: the feature is on, and only these registers are touched.
    unsafe {
        asm!("sm4e {:v}.4s, {:v}.4s", inout(vreg) state, in(vreg) keys, options(pure, nomem, nostack, preserves_flags));
    }
    state
}

#[inline]
#[target_feature(enable = "sm4")]
fn sm4ekey(keys: uint8x16_t, constants: uint8x16_t) -> uint8x16_t {
    let next;
    // SAFETY: as above.
    unsafe {
        asm!("sm4ekey {:v}.4s, {:v}.4s, {:v}.4s", lateout(vreg) next, in(vreg) keys, in(vreg) constants, options(pure, nomem, nostack, preserves_flags));
    }
    next
}
