//! Rounds over the S-box circuit, which takes eight *planes*: one integer for each bit of a byte.
//!
//! One or two blocks stay as words and become planes only inside the S-box. A tile stays as
//! planes for all 32 rounds. Nothing multiplies, since some small CPUs do that in variable time.

use super::{linear, split_words};
use crate::block::Block;
use crate::cpu::Guard;
use crate::vector::unroll;
use cipher::InOutBuf;

#[cfg(any(target_pointer_width = "64", target_arch = "wasm32"))]
type Plane = u64;
#[cfg(not(any(target_pointer_width = "64", target_arch = "wasm32")))]
type Plane = u32;

/// A tile's plane has a field for each byte of a word, and a field has a bit for each block:
///
/// ```text
/// | byte 0 of blocks 15..0 | byte 1 of blocks 15..0 | byte 2 ... | byte 3 ... |
/// ```
///
/// So rotating a plane by one field rotates every block's word by one byte.
const FIELD: u32 = Plane::BITS / 4;
const TILE: usize = FIELD as usize;
const _: () = assert!(crate::engine::scalar::PASS.is_multiple_of(TILE));
/// How many of a block's four words fit in a `Plane`.
const WORDS: usize = size_of::<Plane>() / 4;
const FIRST_BLOCK: Plane = Plane::MAX / ((1 << FIELD) - 1);
const LAST_BLOCK: Plane = FIRST_BLOCK << (FIELD - 1);

/// Exchanges the bits `mask << shift` of `low` with the bits `mask` of `high`.
macro_rules! swap_bits {
    ($low:expr, $high:expr, $shift:expr, $mask:expr) => {{
        let difference = ($low >> const { $shift } ^ $high) & const { $mask };
        $low ^= difference << const { $shift };
        $high ^= difference;
    }};
}

/// Blocks go from input to output without a copy. Some CPUs copy zeroes more quickly than other data.
pub(super) fn crypt(
    guard: &Guard,
    keys: &[u32; 32],
    reversed: bool,
    mut blocks: InOutBuf<'_, '_, Block>,
) {
    // Round `r` uses key `r ^ 31 = 31 - r` to decrypt.
    let key_order = if reversed { 31 } else { 0 };
    let mut start = 0;
    while start < blocks.len() {
        match blocks.len() - start {
            1 => crypt_words::<false>(guard, keys, key_order, &mut blocks, start),
            2 => crypt_words::<true>(guard, keys, key_order, &mut blocks, start),
            _ => crypt_tile(guard, keys, key_order, &mut blocks, start),
        }
        start += TILE;
    }
}

/// The S-box on each byte of a word.
#[inline(always)]
pub(super) fn substitute(word: u32) -> u32 {
    let s = bare_sbox!(unroll!(I in ..8 => word >> I & 0x0101_0101));
    (s[0] | s[1] << 1 | (s[2] << 2 | s[3] << 3)) | (s[4] << 4 | s[5] << 5 | (s[6] << 6 | s[7] << 7))
}

/// The S-box on each byte of two words.
#[inline(always)]
fn substitute_pair(mut a: u32, mut b: u32) -> (u32, u32) {
    // The words exchange nibbles, so that bit `I` of all eight bytes lies in one of them.
    swap_bits!(a, b, 4, 0x0f0f_0f0f);
    let s = bare_sbox!(unroll!(I in ..8 => {
        (if const { I < 4 } { a } else { b }) >> const { I % 4 } & 0x1111_1111
    }));
    a = s[0] | s[1] << 1 | (s[2] << 2 | s[3] << 3);
    b = s[4] | s[5] << 1 | (s[6] << 2 | s[7] << 3);
    swap_bits!(a, b, 4, 0x0f0f_0f0f);
    (a, b)
}

/// Processes the block at `start`, and the next one if `IS_PAIR`.
#[inline(never)]
fn crypt_words<const IS_PAIR: bool>(
    guard: &Guard,
    keys: &[u32; 32],
    key_order: usize,
    blocks: &mut InOutBuf<'_, '_, Block>,
    start: usize,
) {
    guard.cover_frame();
    let input = blocks.get_in();
    let [mut x0, mut x1, mut x2, mut x3] = split_words(u128::from_be_bytes(input[start].0));
    let [mut y0, mut y1, mut y2, mut y3] = match IS_PAIR {
        true => split_words(u128::from_be_bytes(input[start + 1].0)),
        false => [0; 4],
    };
    let mut round = 0;
    while round < 32 {
        let key = keys[(round ^ key_order) & 31];
        let mut s = x1 ^ x2 ^ key ^ x3;
        if IS_PAIR {
            let t;
            (s, t) = substitute_pair(s, y1 ^ y2 ^ key ^ y3);
            (y0, y1, y2, y3) = (y1, y2, y3, y0 ^ linear(t));
        } else {
            s = substitute(s);
        }
        (x0, x1, x2, x3) = (x1, x2, x3, x0 ^ linear(s));
        round += 1;
    }
    let output = blocks.get_out();
    output[start].0 = join_words([x3, x2, x1, x0]).to_be_bytes();
    if IS_PAIR {
        output[start + 1].0 = join_words([y3, y2, y1, y0]).to_be_bytes();
    }
}

#[inline(always)]
fn join_words([a, b, c, d]: [u32; 4]) -> u128 {
    (a as u128) << 96 | (b as u128) << 64 | (c as u128) << 32 | d as u128
}

/// The planes of each of the four words.
type State = [[Plane; 8]; 4];

/// Processes up to `TILE` blocks from `start`.
#[inline(never)]
fn crypt_tile(
    guard: &Guard,
    keys: &[u32; 32],
    key_order: usize,
    blocks: &mut InOutBuf<'_, '_, Block>,
    start: usize,
) {
    guard.cover_frame();
    let mut state: State = [[0; 8]; 4];
    let count = TILE.min(blocks.len() - start);
    let (input, mut b) = (&blocks.get_in()[start..][..count], 0);
    while b < count {
        // Reversing the words puts the first in the low half of a 64-bit plane. With such planes, `W` is
        // 0 or 2, and blocks 8 to 15 go in `state[W + 1]`. With 32-bit planes, `b >> 3` is always 0.
        let [x0, x1, x2, x3] = split_words(u128::from_be_bytes(input[b].0));
        let block = join_words([x3, x2, x1, x0]);
        unroll!(W in ..4 => if const { W.is_multiple_of(WORDS) } {
            state[(W | b >> 3) & 3][b & 7] = (block >> const { 32 * W }) as Plane;
        });
        b += 1;
    }
    complement_last_block(&mut state);
    interleave::<false>(&mut state);
    transpose(&mut state);
    let mut round = 0;
    while round < 32 {
        tile_round(&mut state, round, keys[(round ^ key_order) & 31]);
        round += 1;
    }
    transpose(&mut state);
    interleave::<true>(&mut state);
    complement_last_block(&mut state);
    let (output, mut b) = (&mut blocks.get_out()[start..][..count], 0);
    while b < count {
        let mut block = 0;
        unroll!(W in ..4 => if const { W.is_multiple_of(WORDS) } {
            block |= (state[(W | b >> 3) & 3][b & 7] as u128) << const { 32 * W };
        });
        output[b].0 = block.to_be_bytes();
        b += 1;
    }
}

/// `X0 ^= L(S(X1 ^ X2 ^ X3 ^ key))`, where `X0` is word `round % 4`.
#[inline(always)]
fn tile_round(state: &mut State, round: usize, key: u32) {
    let key = spread(key);
    let x1 = &state[(round + 1) & 3];
    let x2 = &state[(round + 2) & 3];
    let x3 = &state[(round + 3) & 3];
    // Each block needs the key bit. In a field, 1000 - 1 = 0111 and 1000 - 0 = 1000: the bit in
    // every position, but inverted in the last block's. That block's state is kept inverted too, so
    // `x1 ^ x2 ^ x3` is, and the two cancel. A multiplication would do, but may leak.
    let s = bare_sbox!(unroll!(I in ..8 => {
        x1[I] ^ x2[I] ^ LAST_BLOCK.wrapping_sub(key >> I & FIRST_BLOCK) ^ x3[I]
    }));
    // L(s) = s ^ (s ^ r) <<< 2 ^ (s <<< 2 ^ r) <<< 16, where r = s <<< 8. Rotating by two bits
    // renames the planes, and takes the two that wrap to the next byte.
    let r = unroll!(I in ..8 => rotate_left!(Plane, s[I], FIELD));
    let x0 = &mut state[round & 3];
    unroll!(I in ..8 => {
        const J: usize = (I + 6) % 8;
        let (near, far) = match const { I < 2 } {
            true => (r[J], s[J] ^ r[J] ^ r[I]),
            false => (s[J] ^ r[J], s[J] ^ r[I]),
        };
        x0[I] ^= s[I] ^ near ^ rotate_left!(Plane, far, 2 * FIELD);
    });
}

/// Moves each byte to the bottom of its field.
#[inline(always)]
fn spread(word: u32) -> Plane {
    let word = word as Plane;
    if const { WORDS == 1 } {
        return word;
    }
    let halves = (word | word << FIELD) & const { Plane::MAX / ((1 << FIELD) + 1) };
    halves | halves << 8
}

#[inline(always)]
fn complement_last_block(state: &mut State) {
    unroll!(W in ..4 => if const { (W + 1).is_multiple_of(WORDS) } {
        state[W][7] ^= Plane::MAX;
    });
}

/// With 64-bit planes, turns two words each of blocks `b` and `b + 8` into one word of both, their
/// bytes alternating, or does the inverse.
#[inline(always)]
fn interleave<const IS_INVERSE: bool>(state: &mut State) {
    /// The width that `step` exchanges: half a field, one, and then two, or the reverse.
    const fn get_width(step: usize, is_inverse: bool) -> usize {
        (FIELD as usize / 2) << if is_inverse { 2 - step } else { step }
    }
    // The rows are a loop of their own, so that LLVM can vectorise it.
    let mut w = 0;
    while WORDS == 2 && w < 4 {
        let mut row = 0;
        while row < 8 {
            let (mut low, mut high) = (state[w][row], state[w + 1][row]);
            unroll!(I in [0, 1, 2] => {
                swap_bits!(low, high, get_width(I, IS_INVERSE), select_low_bits(get_width(I, IS_INVERSE)));
            });
            (state[w][row], state[w + 1][row]) = (low, high);
            row += 1;
        }
        w += 2;
    }
}

/// Transposes every 8x8 bit matrix whose rows are the same byte of a word's eight integers.
#[inline(never)]
fn transpose(state: &mut State) {
    let mut w = 0;
    while w < 4 {
        let rows = &mut state[w];
        unroll!(STEP in [1, 2, 4] => unroll!(I in ..8 => if const { I & STEP == 0 } {
            swap_bits!(rows[I], rows[const { I | STEP }], STEP, select_low_bits(STEP));
        }));
        w += 1;
    }
}

/// Returns the mask of the low `width` bits in every `2 * width`.
const fn select_low_bits(width: usize) -> Plane {
    Plane::MAX / ((1 << width) + 1)
}
