//! The GFNI backends: one instruction inverts in AES's field and applies a linear map.
#![allow(unsafe_code, reason = "intrinsics")]

use crate::arch::ghash::Multiplier;
use crate::arch::vector::{Avx512, Xmm, Ymm, Zmm, intrinsic::*};
use crate::cpu::{Features, Token, features, intrinsics};
use crate::engine::sliced::{Constants, Interleave, Layer, Sbox, SboxSet, rotate};
use crate::ghash::Backlog;
use crate::vector::{Lanes, Simd};

// Every CPU with the others has VPCLMULQDQ, which lets GHASH run within the rounds.
features!(GfniAvx512: "gfni", "vpclmulqdq", "pclmulqdq", "ssse3", "avx2", "avx512f", "avx512bw", "avx512vl");
features!(GfniAvx2: "gfni", "ssse3", "avx2");
features!(GfniAlone: "gfni");

impl SboxSet for GfniAvx512 {
    type Wide = Gfni<Zmm>;
    type Narrow = Gfni<Xmm<Avx512>>;

    const INTERLEAVE: Interleave = Interleave::Carried;
    const WORD_GROUPS: usize = 4;
    const GROUPS_IN_REGISTERS: usize = 4;

    #[inline(always)]
    fn hash_run(backlog: &mut Backlog, between: impl FnMut(usize)) -> bool {
        matches!(backlog.multiplier(), Some(Multiplier::Zmm(clmul)) if backlog.hash_run(clmul, between))
    }
}

impl SboxSet for GfniAvx2 {
    type Wide = Gfni<Ymm>;
    type Narrow = Gfni<Xmm>;

    const INTERLEAVE: Interleave = Interleave::InTurn;
    const WORD_GROUPS: usize = 5;
    const GROUPS_IN_REGISTERS: usize = 3;
}

const CONSTANTS: Constants<u64> = include!(concat!(env!("OUT_DIR"), "/gfni_constants.rs"));

#[derive(Clone, Copy)]
pub(crate) struct Gfni<S>(Token<GfniAlone>, S);

/// Implements `Sbox` from one width's names for the two instructions.
macro_rules! sbox {
    ($($width:ty, $v:ty: $affine:ident, $affine_inverse:ident, $splat:ident;)+) => {$(
        impl Sbox for Gfni<$width> {
            type Simd = $width;
            type Map = u64;
            type Prepared = $v;

            const CONSTANTS: &'static Constants<u64> = &CONSTANTS;
            /// AVX2's round is short and its registers few, so there the moves would show.
            const UNROLL: usize = if <$width>::BLOCKS == 2 { 2 } else { 1 };

            #[inline(always)]
            fn new(token: Token<impl Features>) -> Self {
                Self(token.implies(), Simd::new(token))
            }

            #[inline(always)]
            fn simd(self) -> $width {
                self.1
            }

            intrinsics! {
                fn linear(self, map: &u64, v: $v) -> $v = $affine::<0>(v, $splat(map.cast_signed()));
                fn product(self, map: &u64, v: $v) -> $v = $affine_inverse::<0>(v, $splat(map.cast_signed()));
            }

            /// Each `product` does its own inversion.
            #[inline(always)]
            fn prepare(self, v: $v) -> $v {
                v
            }

            /// With no tables, there are registers free for the patterns. And Intel has two ports
            /// for a shuffle, but one for a rotation of the lane.
            #[inline(always)]
            fn rotate_uniform(self, v: $v, by: usize) -> $v {
                rotate(self.1, v, by)
            }
        }
    )+};
}

sbox! {
    Xmm, __m128i: _mm_gf2p8affine_epi64_epi8, _mm_gf2p8affineinv_epi64_epi8, _mm_set1_epi64x;
    Xmm<Avx512>, __m128i: _mm_gf2p8affine_epi64_epi8, _mm_gf2p8affineinv_epi64_epi8, _mm_set1_epi64x;
    Ymm, __m256i: _mm256_gf2p8affine_epi64_epi8, _mm256_gf2p8affineinv_epi64_epi8, _mm256_set1_epi64x;
    Zmm, __m512i: _mm512_gf2p8affine_epi64_epi8, _mm512_gf2p8affineinv_epi64_epi8, _mm512_set1_epi64;
}
