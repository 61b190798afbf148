//! The three x86 vector widths.
#![allow(unsafe_code, reason = "intrinsics")]

#[cfg(target_arch = "x86")]
pub(crate) use core::arch::x86 as intrinsic;
#[cfg(target_arch = "x86_64")]
pub(crate) use core::arch::x86_64 as intrinsic;

use crate::block::Block;
use crate::cpu::{Features, Token, features, intrinsics};
use crate::vector::{Lanes, Simd};
use core::arch::asm;
use intrinsic::*;

features!(Ssse3: "ssse3");
features!(Avx2: "ssse3", "avx2");
features!(Avx512: "ssse3", "avx2", "avx512f", "avx512bw", "avx512vl");

/// 128-bit vectors. `Xmm<Avx512>` has three-input logic too.
#[derive(Clone, Copy)]
pub(crate) struct Xmm<F = Ssse3>(Token<Ssse3>, Token<F>);

/// 256-bit vectors.
#[derive(Clone, Copy)]
pub(crate) struct Ymm(Token<Avx2>);

/// 512-bit vectors.
#[derive(Clone, Copy)]
pub(crate) struct Zmm(Token<Avx512>);

/// Implements `Lanes` and `Simd` from one width's names for the instructions that all widths share,
/// and the methods that are particular to it.
macro_rules! width {
    (
        impl[$($generics:tt)*] $width:ty, new: |$token:ident| $new:expr;
        vector: $v:ty, register: $register:ident, register_feature: $feature:literal,
        xor: $xor:ident, and: $and:ident, add_bytes: $add:ident, splat_word: $splat:ident,
        shift_left: $left:ident, shift_right: $right:ident, shuffle: $shuffle:ident,
        zip_bytes: [$low8:ident, $high8:ident], zip_words: [$low32:ident, $high32:ident],
        lanes: { $($lanes:item)+ }
        simd: { $($simd:item)+ }
    ) => {
        impl<$($generics)*> Lanes for $width {
            type Vector = $v;
            const BLOCKS: usize = size_of::<$v>() / 16;

            intrinsics! {
                fn xor(self, a: $v, b: $v) -> $v = $xor(a, b);
                fn shift_left(self, v: $v, bits: i32) -> $v = $left(v, _mm_cvtsi32_si128(bits));
                fn shift_right(self, v: $v, bits: i32) -> $v = $right(v, _mm_cvtsi32_si128(bits));
                fn permute(self, v: $v, pattern: &[u8; 16]) -> $v = $shuffle(v, self.splat(pattern));
            }
            $($lanes)+
        }

        impl<$($generics)*> Simd for $width {
            #[inline(always)]
            fn new($token: Token<impl Features>) -> Self {
                $new
            }

            intrinsics! {
                fn and(self, a: $v, b: $v) -> $v = $and(a, b);
                fn add_bytes(self, a: $v, b: $v) -> $v = $add(a, b);
                fn splat_word(self, word: u32) -> $v = $splat(word.cast_signed());
                fn look_up(self, table: $v, indices: $v) -> $v = $shuffle(table, indices);
                fn zip_bytes(self, a: $v, b: $v) -> [$v; 2] = [$low8(a, b), $high8(a, b)];
                fn zip_words(self, a: $v, b: $v) -> [$v; 2] = [$low32(a, b), $high32(a, b)];
            }

            #[inline(always)]
            fn prefetch(self, address: *const u8) {
                // SAFETY: the target has SSE, and the instruction changes nothing at any address.
                unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) }
            }

            #[inline(always)]
            fn pin(self, v: $v) -> $v {
                #[inline]
                #[target_feature(enable = $feature)]
                fn barrier(mut v: $v) -> $v {
                    // SAFETY: the assembly is empty.
                    unsafe { asm!("/* {} */", inout($register) v, options(pure, nomem, nostack, preserves_flags)) };
                    v
                }
                // SAFETY: `self` proves the feature.
                unsafe { barrier(v) }
            }
            $($simd)+
        }
    };
}

/// The truth table of `a ^ b ^ c`.
const XOR3: i32 = 0x96;

width! {
    impl[F: Features] Xmm<F>, new: |token| Self(token.implies(), token.implies());
    vector: __m128i, register: xmm_reg, register_feature: "sse2",
    xor: _mm_xor_si128, and: _mm_and_si128, add_bytes: _mm_add_epi8, splat_word: _mm_set1_epi32,
    shift_left: _mm_sll_epi64, shift_right: _mm_srl_epi64, shuffle: _mm_shuffle_epi8,
    zip_bytes: [_mm_unpacklo_epi8, _mm_unpackhi_epi8],
    zip_words: [_mm_unpacklo_epi32, _mm_unpackhi_epi32],
    lanes: {
        #[inline(always)]
        fn splat(self, lane: &[u8; 16]) -> __m128i {
            load_lane(lane)
        }

        intrinsics! {
            fn xor3(self, a: __m128i, b: __m128i, late: __m128i) -> __m128i =
                if const { Token::<F>::covers::<Avx512>() } {
                    _mm_ternarylogic_epi64::<XOR3>(a, b, late)
                } else {
                    self.xor(self.pin(self.xor(a, b)), late)
                };
        }

        #[inline(always)]
        fn store(self, blocks: &mut [Block], v: __m128i) {
            if let [block, ..] = blocks {
                // SAFETY: the block is 16 bytes long.
                unsafe { _mm_storeu_si128(block.as_mut_ptr().cast(), v) }
            }
        }
    }
    simd: {
        intrinsics! {
            fn sign_masks(self, v: __m128i) -> __m128i = _mm_cmpgt_epi8(self.zero(), v);
        }
    }
}

width! {
    impl[] Ymm, new: |token| Self(token.implies());
    vector: __m256i, register: ymm_reg, register_feature: "avx",
    xor: _mm256_xor_si256, and: _mm256_and_si256, add_bytes: _mm256_add_epi8, splat_word: _mm256_set1_epi32,
    shift_left: _mm256_sll_epi64, shift_right: _mm256_srl_epi64, shuffle: _mm256_shuffle_epi8,
    zip_bytes: [_mm256_unpacklo_epi8, _mm256_unpackhi_epi8],
    zip_words: [_mm256_unpacklo_epi32, _mm256_unpackhi_epi32],
    lanes: {
        intrinsics! {
            fn splat(self, lane: &[u8; 16]) -> __m256i = _mm256_broadcastsi128_si256(load_lane(lane));
            fn shift_in(self, before: __m256i, v: __m256i) -> __m256i = _mm256_permute2x128_si256::<0x21>(before, v);
        }

        #[inline(always)]
        fn xor3(self, a: __m256i, b: __m256i, late: __m256i) -> __m256i {
            self.xor(self.pin(self.xor(a, b)), late)
        }

        #[inline(always)]
        fn load(self, blocks: &[Block]) -> __m256i {
            // SAFETY: `self` proves AVX, and the full load has at least two blocks to read.
            unsafe {
                match blocks {
                    [_, _, ..] => _mm256_loadu_si256(blocks.as_ptr().cast()),
                    _ => _mm256_zextsi128_si256(<Xmm>::new(self.0).load(blocks)),
                }
            }
        }

        #[inline(always)]
        fn store(self, blocks: &mut [Block], v: __m256i) {
            // SAFETY: `self` proves AVX, and the full store has at least two blocks to write.
            unsafe {
                match blocks {
                    [_, _, ..] => _mm256_storeu_si256(blocks.as_mut_ptr().cast(), v),
                    _ => <Xmm>::new(self.0).store(blocks, _mm256_castsi256_si128(v)),
                }
            }
        }
    }
    simd: {
        intrinsics! {
            fn sign_masks(self, v: __m256i) -> __m256i = _mm256_cmpgt_epi8(self.zero(), v);
            fn select(self, signs: __m256i, clear: __m256i, set: __m256i) -> __m256i =
                _mm256_blendv_epi8(clear, set, signs);
            fn gather(self, lanes: [&Block; 4]) -> __m256i =
                _mm256_set_m128i(load_lane(&lanes[1].0), load_lane(&lanes[0].0));
        }
    }
}

width! {
    impl[] Zmm, new: |token| Self(token.implies());
    vector: __m512i, register: zmm_reg, register_feature: "avx512f",
    xor: _mm512_xor_si512, and: _mm512_and_si512, add_bytes: _mm512_add_epi8, splat_word: _mm512_set1_epi32,
    shift_left: _mm512_sll_epi64, shift_right: _mm512_srl_epi64, shuffle: _mm512_shuffle_epi8,
    zip_bytes: [_mm512_unpacklo_epi8, _mm512_unpackhi_epi8],
    zip_words: [_mm512_unpacklo_epi32, _mm512_unpackhi_epi32],
    lanes: {
        intrinsics! {
            fn splat(self, lane: &[u8; 16]) -> __m512i = _mm512_broadcast_i32x4(load_lane(lane));
            fn shift_in(self, before: __m512i, v: __m512i) -> __m512i = _mm512_alignr_epi64::<6>(v, before);
            fn xor3(self, a: __m512i, b: __m512i, late: __m512i) -> __m512i =
                _mm512_ternarylogic_epi32::<XOR3>(a, b, late);
        }

        #[inline(always)]
        fn load(self, blocks: &[Block]) -> __m512i {
            let from = blocks.as_ptr();
            // SAFETY: `self` proves AVX-512F. The full load has at least four blocks to read, and
            // the masked one touches two 64-bit elements for each block.
            unsafe {
                match blocks.len() {
                    4.. => _mm512_loadu_si512(from.cast()),
                    len @ 2.. => _mm512_maskz_loadu_epi64(!(0xff << (2 * len)), from.cast()),
                    _ => _mm512_zextsi128_si512(<Xmm>::new(self.0).load(blocks)),
                }
            }
        }

        const MASKS_BYTES: bool = true;

        #[inline(always)]
        fn load_bytes(self, bytes: &[u8]) -> __m512i {
            // SAFETY: `self` proves AVX-512BW, and the mask keeps to the slice.
            unsafe { _mm512_maskz_loadu_epi8(byte_mask(bytes), bytes.as_ptr().cast()) }
        }

        #[inline(always)]
        fn store_bytes(self, bytes: &mut [u8], v: __m512i) {
            // SAFETY: as above.
            unsafe { _mm512_mask_storeu_epi8(bytes.as_mut_ptr().cast(), byte_mask(bytes), v) }
        }

        #[inline(always)]
        fn store(self, blocks: &mut [Block], v: __m512i) {
            let to = blocks.as_mut_ptr();
            // SAFETY: as for `load`.
            unsafe {
                match blocks.len() {
                    4.. => _mm512_storeu_si512(to.cast(), v),
                    len @ 2.. => _mm512_mask_storeu_epi64(to.cast(), !(0xff << (2 * len)), v),
                    _ => <Xmm>::new(self.0).store(blocks, _mm512_castsi512_si128(v)),
                }
            }
        }
    }
    simd: {
        #[inline(always)]
        fn anchor(self, v: __m512i) -> __m512i {
            #[inline]
            #[target_feature(enable = "avx512f")]
            fn barrier(mut v: __m512i) -> __m512i {
                // SAFETY: the assembly is empty.
                unsafe { asm!("/* {} */", inout(zmm_reg) v, options(nostack, preserves_flags)) };
                v
            }
            // SAFETY: `self` proves the feature.
            unsafe { barrier(v) }
        }

        intrinsics! {
            // Pinned, or LLVM may use the secret bits as the mask of a load.
            fn sign_masks(self, v: __m512i) -> __m512i = self.pin(_mm512_movm_epi8(_mm512_movepi8_mask(v)));
            fn gather(self, lanes: [&Block; 4]) -> __m512i = {
                let ymm = Ymm::new(self.0);
                let [low, high] = [ymm.gather(lanes), ymm.gather([lanes[2], lanes[3], lanes[2], lanes[3]])];
                _mm512_inserti64x4::<1>(_mm512_castsi256_si512(low), high)
            };
        }
    }
}

#[inline(always)]
fn load_lane(lane: &[u8; 16]) -> __m128i {
    // With debug assertions, `_mm_loadu_si128` checks its pointers at each load, in every round.
    // SAFETY: both types are 16 bytes long, and may hold any bytes.
    unsafe { core::mem::transmute::<[u8; 16], __m128i>(*lane) }
}

/// A bit for each of the first 64 bytes that there are.
#[inline(always)]
fn byte_mask(bytes: &[u8]) -> u64 {
    // One load, where a shift takes six instructions. The length is public.
    const MASKS: &[u64; 65] = &{
        let (mut masks, mut len) = ([0; _], 0);
        while len < 64 {
            masks[len + 1] = masks[len] << 1 | 1;
            len += 1;
        }
        masks
    };
    MASKS[bytes.len().min(64)]
}
