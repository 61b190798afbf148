//! The AES-NI and VAES backends. `sliced::aes` builds the S-box on their one instruction.
#![allow(unsafe_code, reason = "intrinsics")]

use crate::arch::vector::{Xmm, Ymm, intrinsic::*};
use crate::cpu::{Features, Token, features, intrinsics};
use crate::engine::sliced::aes::{AesRound, AesSbox};
use crate::engine::sliced::{Interleave, SboxSet};
use crate::vector::Simd;

// Every CPU with VAES has VPCLMULQDQ. Asking for it leaves out qemu 7.2, whose VAES is wrong.
features!(VaesAvx2: "vaes", "vpclmulqdq", "aes", "ssse3", "avx2");
features!(AesniAvx2: "aes", "ssse3", "avx2");
features!(AesniSsse3: "aes", "ssse3");

impl SboxSet for VaesAvx2 {
    type Wide = AesSbox<Vaes>;
    type Narrow = AesSbox<Aesni>;

    const INTERLEAVE: Interleave = Interleave::Overlapped;
    const WORD_GROUPS: usize = 6;
    const GROUPS_IN_REGISTERS: usize = 3;
}

impl SboxSet for AesniAvx2 {
    type Wide = AesSbox<AesniByLane>;
    type Narrow = AesSbox<Aesni>;

    const INTERLEAVE: Interleave = Interleave::Overlapped;
    const WORD_GROUPS: usize = 5;
    const GROUPS_IN_REGISTERS: usize = 3;
}

impl SboxSet for AesniSsse3 {
    type Wide = AesSbox<Aesni>;
    type Narrow = AesSbox<Aesni>;

    const INTERLEAVE: Interleave = Interleave::Overlapped;
    const WORD_GROUPS: usize = 6;
    const GROUPS_IN_REGISTERS: usize = 3;
}

#[derive(Clone, Copy)]
pub(crate) struct Aesni(Token<AesniSsse3>);

impl AesRound for Aesni {
    type Simd = Xmm;
    const ADDS_KEY: bool = true;

    #[inline(always)]
    fn new(token: Token<impl Features>) -> Self {
        Self(token.implies())
    }

    #[inline(always)]
    fn simd(self) -> Xmm {
        Xmm::new(self.0)
    }

    intrinsics! {
        fn last_round(self, v: __m128i, key: __m128i) -> __m128i = _mm_aesenclast_si128(v, key);
        fn full_round(self, v: __m128i, key: __m128i) -> __m128i = _mm_aesenc_si128(v, key);
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Vaes(Token<VaesAvx2>);

impl AesRound for Vaes {
    type Simd = Ymm;
    const ADDS_KEY: bool = true;

    #[inline(always)]
    fn new(token: Token<impl Features>) -> Self {
        Self(token.implies())
    }

    #[inline(always)]
    fn simd(self) -> Ymm {
        Ymm::new(self.0)
    }

    intrinsics! {
        fn last_round(self, v: __m256i, key: __m256i) -> __m256i = _mm256_aesenclast_epi128(v, key);
        fn full_round(self, v: __m256i, key: __m256i) -> __m256i = _mm256_aesenc_epi128(v, key);
    }
}

/// The 128-bit instruction on each lane in turn.
#[derive(Clone, Copy)]
pub(crate) struct AesniByLane(Token<AesniAvx2>);

impl AesniByLane {
    intrinsics! {
        fn split(self, v: __m256i) -> [__m128i; 2] = [_mm256_castsi256_si128(v), _mm256_extracti128_si256::<1>(v)];
    }
}

impl AesRound for AesniByLane {
    type Simd = Ymm;
    const ADDS_KEY: bool = true;

    #[inline(always)]
    fn new(token: Token<impl Features>) -> Self {
        Self(token.implies())
    }

    #[inline(always)]
    fn simd(self) -> Ymm {
        Ymm::new(self.0)
    }

    intrinsics! {
        fn last_round(self, v: __m256i, key: __m256i) -> __m256i = {
            let (v, key) = (self.split(v), self.split(key));
            _mm256_set_m128i(_mm_aesenclast_si128(v[1], key[1]), _mm_aesenclast_si128(v[0], key[0]))
        };
        fn full_round(self, v: __m256i, key: __m256i) -> __m256i = {
            let (v, key) = (self.split(v), self.split(key));
            _mm256_set_m128i(_mm_aesenc_si128(v[1], key[1]), _mm_aesenc_si128(v[0], key[0]))
        };
    }
}
