//! GHASH in ordinary integers, a block at a time.
//!
//! No operand is wider than 32 bits. The Cortex-A53 and A55 finish a 64-bit multiplication early if
//! an operand is short, and WebAssembly may be running on one.

use super::Text;
use crate::block::{Block, padded};
use crate::cpu::{CONSTANT_TIME_CLMUL, CONSTANT_TIME_MULTIPLIER, Guard};
use crate::vector::{four, unroll};
use core::hint::black_box;
use core::mem::take;

/// Hashes `text` into `state`.
#[inline(never)]
pub(super) fn absorb(guard: &Guard, key: &Block, state: &mut Block, text: &Text) {
    // Built for size, some helpers below are calls, whose frames hold partial products.
    guard.cover_frame_and(256);
    let key = u128::from_le_bytes(key.0);
    let mut value = u128::from_be_bytes(state.0);
    let [mut part, mut next_part] = text.parts;
    let mut last = text.last;
    // One loop for every source of blocks, so that the multiplication is compiled once.
    loop {
        value ^= if let Some((block, remaining)) = part.split_first_chunk() {
            part = remaining;
            u128::from_be_bytes(*block)
        } else if !part.is_empty() {
            u128::from_be_bytes(padded(take(&mut part)).0)
        } else if !next_part.is_empty() {
            part = take(&mut next_part);
            continue;
        } else if let Some(block) = last.take() {
            block
        } else {
            break;
        };
        value = match CONSTANT_TIME_MULTIPLIER || CONSTANT_TIME_CLMUL {
            true => by_words(value, key),
            false => by_bits(value, key),
        };
    }
    *state = value.to_be_bytes().into();
}

/// All ones if the lowest bit is set. It is opaque, so that it does not become a branch.
#[inline(always)]
pub(super) fn mask(bit: u8) -> u128 {
    let word = black_box(u32::from(bit & 1).wrapping_neg());
    let half = u64::from(word) << 32 | u64::from(word);
    u128::from(half) << 64 | u128::from(half)
}

/// `a·b·x^-128`, by adding and dividing by `x` in turn.
#[inline(always)]
fn by_bits(a: u128, b: u128) -> u128 {
    const X_INVERSE: u128 = 0xe1 << 120;
    let mut product = 0;
    for mut byte in a.to_le_bytes() {
        for _ in 0..8 {
            product ^= mask(byte) & b;
            product = product >> 1 ^ mask(product as u8) & X_INVERSE;
            byte >>= 1;
        }
    }
    product
}

/// `a·b·x^-128`, by two levels of Karatsuba's method over nine products of words.
#[inline(always)]
fn by_words(a: u128, b: u128) -> u128 {
    let products = products(&factors(a), &factors(b));
    let [low, high, middle] = unroll!(I in [0, 3, 6] => {
        let (low, high) = (products[I], products[I + 1]);
        let middle = products[I + 2] ^ low ^ high;
        [low ^ middle << 32, high ^ middle >> 32]
    });
    let mut limbs = [
        low[0],
        low[1] ^ middle[0] ^ low[0] ^ high[0],
        high[0] ^ middle[1] ^ low[1] ^ high[1],
        high[1],
    ];
    // Adding a limb times the modulus, `1 + x^121 + x^126 + x^127 + x^128`, cancels that limb.
    unroll!(I in [0, 1] => {
        let limb = limbs[I];
        limbs[I + 1] ^= limb << 57 ^ limb << 62 ^ limb << 63;
        limbs[I + 2] ^= limb >> 7 ^ limb >> 2 ^ limb >> 1 ^ limb;
    });
    u128::from(limbs[3]) << 64 | u128::from(limbs[2])
}

/// For the low half, the high half and their sum: the low word, the high word and their sum.
#[inline(always)]
fn factors(value: u128) -> [u32; 9] {
    let [p, q, r, s] = four!(i => (value >> (32 * i)) as u32);
    [p, q, p ^ q, r, s, r ^ s, p ^ r, q ^ s, p ^ q ^ r ^ s]
}

#[inline(always)]
fn products(a: &[u32; 9], b: &[u32; 9]) -> [u64; 9] {
    let mut products = [0; 9];
    let has_vectors = cfg!(target_arch = "wasm32") && crate::arch::MOST_LANES != 0;
    #[cfg(target_arch = "wasm32")]
    if const { crate::arch::MOST_LANES != 0 } {
        wasm::eight_products(a, b, &mut products);
    }
    // A loop, since written out in full it spills, and is slower in wasm and on small cores.
    for i in 8 * usize::from(has_vectors)..9 {
        products[i] = times_32(a[i], b[i]);
    }
    products
}

/// A carry-less product from integer ones, after Thomas Pornin's BearSSL. With only every fourth
/// bit of each operand kept, a column sums to at most 8, so its carries stop short of the next.
///
/// `times` multiplies the bits of each operand that a mask keeps.
#[cfg(not(any(target_feature = "zbc", target_feature = "zbkc")))]
#[inline(always)]
fn from_spaced<P>(
    times: impl Fn(u32, u32) -> P,
    xor: impl Fn(P, P) -> P,
    and: impl Fn(P, u64) -> P,
) -> P {
    let spaced = |offset: usize| 0x1111_1111 << (offset % 4);
    let [p, q, r, s] = four!(offset => {
        let [p, q, r, s] = four!(i => times(spaced(i), spaced(4 + offset - i)));
        and(xor(xor(p, q), xor(r, s)), 0x1111_1111_1111_1111 << offset)
    });
    xor(xor(p, q), xor(r, s))
}

#[cfg(not(any(target_feature = "zbc", target_feature = "zbkc")))]
#[inline(always)]
fn times_32(a: u32, b: u32) -> u64 {
    // `*` would branch on overflow in a debug build.
    let times = |m, n| u64::from(a & m).wrapping_mul(u64::from(b & n));
    from_spaced(times, |p, q| p ^ q, |p, mask| p & mask)
}

#[cfg(any(target_feature = "zbc", target_feature = "zbkc"))]
use super::riscv::times_32;

#[cfg(target_arch = "wasm32")]
mod wasm {
    use super::{black_box, four, from_spaced};
    use core::arch::wasm32::*;

    /// The first eight products.
    #[inline]
    #[target_feature(enable = "simd128")]
    pub fn eight_products(a: &[u32; 9], b: &[u32; 9], products: &mut [u64; 9]) {
        let vectors = |w: &[u32; 9]| [u32x4(w[0], w[1], w[2], w[3]), u32x4(w[4], w[5], w[6], w[7])];
        let (a, b) = (vectors(a), vectors(b));
        // Hidden, or LLVM widens the key ahead of the loop and multiplies 64-bit lanes, slowly.
        let b = black_box(&b);
        four!(i => {
            let (a, b) = (a[i / 2], b[i / 2]);
            [products[2 * i], products[2 * i + 1]] = match i % 2 {
                0 => half(a, b, |a, b| u64x2_extmul_low_u32x4(a, b)),
                _ => half(a, b, |a, b| u64x2_extmul_high_u32x4(a, b)),
            }
        });
    }

    /// The products of the two pairs of words that `multiply` takes.
    #[inline(always)]
    fn half(a: v128, b: v128, multiply: impl Fn(v128, v128) -> v128) -> [u64; 2] {
        let both = from_spaced(
            #[inline(always)]
            |m, n| multiply(v128_and(a, u32x4_splat(m)), v128_and(b, u32x4_splat(n))),
            #[inline(always)]
            |p, q| v128_xor(p, q),
            #[inline(always)]
            |p, mask| v128_and(p, u64x2_splat(mask)),
        );
        [u64x2_extract_lane::<0>(both), u64x2_extract_lane::<1>(both)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The parent's test holds whichever of the two this target uses to the `ghash` crate.
    #[test]
    fn bit_by_bit_agrees_with_multiplication() {
        let (mut a, mut b) = (u128::MAX, u128::MAX);
        for step in 0..300 {
            assert_eq!(by_bits(a, b), by_words(a, b), "{a:x} times {b:x}");
            (a, b) = (by_bits(a, b) ^ 1 << (step % 128), a);
        }
    }
}
