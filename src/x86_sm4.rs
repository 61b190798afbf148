//! The backend on x86's own SM4 instructions.
#![allow(unsafe_code, reason = "intrinsics")]

use crate::arch::vector::{Xmm, Ymm, intrinsic::*};
use crate::cpu::{Token, features};
use crate::engine::native::{FourRounds, NativeSet};

features!(Sm4Avx2: "sm4", "ssse3", "avx2");

impl NativeSet for Sm4Avx2 {
    type Wide = Ymm;
    type Narrow = Xmm;

    #[inline(always)]
    fn four_keys(_: Token<Self>, keys: __m128i, ck: __m128i) -> __m128i {
        // SAFETY: the token proves the feature.
        unsafe { _mm_sm4key4_epi32(keys, ck) }
    }
}

impl FourRounds<Ymm> for Sm4Avx2 {
    #[inline(always)]
    fn four_rounds(_: Token<Self>, state: __m256i, keys: __m256i) -> __m256i {
        // SAFETY: the token proves the feature.
        unsafe { _mm256_sm4rnds4_epi32(state, keys) }
    }
}

impl FourRounds<Xmm> for Sm4Avx2 {
    #[inline(always)]
    fn four_rounds(_: Token<Self>, state: __m128i, keys: __m128i) -> __m128i {
        // SAFETY: the token proves the feature.
        unsafe { _mm_sm4rnds4_epi32(state, keys) }
    }
}
