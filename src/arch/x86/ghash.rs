//! x86's carry-less multipliers. They are detected apart from the cipher's features.
#![allow(unsafe_code, reason = "intrinsics")]

use crate::arch::vector::{Xmm, Ymm, Zmm, intrinsic::*};
use crate::backend::find_common_multiple;
use crate::cpu::{Guard, Token, features, intrinsics};
use crate::ghash::carryless::{Clmul, Job};
use crate::table::Kind;
use crate::vector::Simd;

features!(Clmul512: "vpclmulqdq", "pclmulqdq", "ssse3", "avx2", "avx512f", "avx512bw", "avx512vl");
features!(Clmul256: "vpclmulqdq", "pclmulqdq", "ssse3", "avx2");
features!(Clmul128: "pclmulqdq", "ssse3");

pub(crate) const MOST_POWERS: usize = 32;

/// No backend of this build uses a wider multiplier, so none is compiled.
const MAX_LANES: usize = find_common_multiple(Kind::HASH_LANES);

#[derive(Clone, Copy, PartialEq)]
#[repr(u64)] // So as to bring no padding.
pub(crate) enum Multiplier {
    Zmm(Token<Clmul512>),
    Ymm(Token<Clmul256>),
    Xmm(Token<Clmul128>),
}

impl Multiplier {
    /// The widest that this CPU has, up to `lanes`.
    pub fn detect(lanes: usize) -> Option<Self> {
        let lanes = lanes.min(MAX_LANES);
        (Token::detect().filter(|_| lanes >= 4).map(Self::Zmm))
            .or_else(|| Token::detect().filter(|_| lanes >= 2).map(Self::Ymm))
            .or_else(|| Token::detect().filter(|_| lanes >= 1).map(Self::Xmm))
    }

    #[inline(always)]
    pub fn run(self, guard: &Guard, job: impl Job) {
        match self {
            Self::Zmm(token) if const { MAX_LANES >= 4 } => job.enter(guard, token),
            Self::Ymm(token) if const { MAX_LANES >= 2 } => job.enter(guard, token),
            Self::Xmm(token) => job.enter(guard, token),
            _ => unreachable!("`detect` returns no multiplier wider than MAX_LANES"),
        }
    }
}

impl Clmul for Token<Clmul512> {
    type Simd = Zmm;
    const POWERS: usize = 32;

    #[inline(always)]
    fn simd(self) -> Zmm {
        Zmm::new(self)
    }

    intrinsics! {
        fn low_by_low(self, a: __m512i, b: __m512i) -> __m512i = _mm512_clmulepi64_epi128::<0x00>(a, b);
        fn high_by_high(self, a: __m512i, b: __m512i) -> __m512i = _mm512_clmulepi64_epi128::<0x11>(a, b);
        fn sum_lanes(self, v: __m512i) -> __m512i = {
            let v = _mm256_xor_si256(_mm512_castsi512_si256(v), _mm512_extracti64x4_epi64::<1>(v));
            _mm512_zextsi256_si512(self.implies::<Clmul256>().sum_lanes(v))
        };
    }
}

impl Clmul for Token<Clmul256> {
    type Simd = Ymm;
    const POWERS: usize = 16;

    #[inline(always)]
    fn simd(self) -> Ymm {
        Ymm::new(self)
    }

    intrinsics! {
        fn low_by_low(self, a: __m256i, b: __m256i) -> __m256i = _mm256_clmulepi64_epi128::<0x00>(a, b);
        fn high_by_high(self, a: __m256i, b: __m256i) -> __m256i = _mm256_clmulepi64_epi128::<0x11>(a, b);
        fn sum_lanes(self, v: __m256i) -> __m256i =
            _mm256_zextsi128_si256(_mm_xor_si128(_mm256_castsi256_si128(v), _mm256_extracti128_si256::<1>(v)));
    }
}

impl Clmul for Token<Clmul128> {
    type Simd = Xmm;
    const POWERS: usize = 16;

    #[inline(always)]
    fn simd(self) -> Xmm {
        Xmm::new(self)
    }

    intrinsics! {
        fn low_by_low(self, a: __m128i, b: __m128i) -> __m128i = _mm_clmulepi64_si128::<0x00>(a, b);
        fn high_by_high(self, a: __m128i, b: __m128i) -> __m128i = _mm_clmulepi64_si128::<0x11>(a, b);
    }
}
