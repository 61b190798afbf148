//! Arm's carry-less multiplier. It is detected apart from the cipher's features.
#![allow(unsafe_code, reason = "intrinsics")]

use crate::arch::vector::Neon;
use crate::cpu::{Guard, Token, features, intrinsics};
use crate::ghash::carryless::{Clmul, Job};
use crate::vector::Simd;
use core::arch::aarch64::*;

// Rust's "aes" feature includes PMULL.
features!(Pmull: "neon", "aes");

pub(crate) const MOST_POWERS: usize = 16;

#[derive(Clone, Copy, PartialEq)]
#[repr(u64)] // So as to bring no padding.
pub(crate) enum Multiplier {
    Pmull(Token<Pmull>),
}

impl Multiplier {
    pub fn detect(lanes: usize) -> Option<Self> {
        Token::detect().filter(|_| lanes >= 1).map(Self::Pmull)
    }

    #[inline(always)]
    pub fn run(self, guard: &Guard, job: impl Job) {
        let Self::Pmull(token) = self;
        job.enter(guard, token);
    }
}

impl Clmul for Token<Pmull> {
    type Simd = Neon;
    const POWERS: usize = 16;

    #[inline(always)]
    fn simd(self) -> Neon {
        Neon::new(self)
    }

    intrinsics! {
        fn low_by_low(self, a: uint8x16_t, b: uint8x16_t) -> uint8x16_t = pmull(a, b);
        fn high_by_high(self, a: uint8x16_t, b: uint8x16_t) -> uint8x16_t = pmull2(a, b);
    }
}

// Arm's intrinsics are inlined only into a function that names their feature.

#[inline]
#[target_feature(enable = "aes")]
fn pmull(a: uint8x16_t, b: uint8x16_t) -> uint8x16_t {
    let (a, b) = (vreinterpretq_p64_u8(a), vreinterpretq_p64_u8(b));
    vreinterpretq_u8_p128(vmull_p64(vgetq_lane_p64::<0>(a), vgetq_lane_p64::<0>(b)))
}

#[inline]
#[target_feature(enable = "aes")]
fn pmull2(a: uint8x16_t, b: uint8x16_t) -> uint8x16_t {
    vreinterpretq_u8_p128(vmull_high_p64(
        vreinterpretq_p64_u8(a),
        vreinterpretq_p64_u8(b),
    ))
}
