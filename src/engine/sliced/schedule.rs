//! Key expansion.
//!
//! Here `rk` is a round key in the state's basis, with the core's input constant added.
//! A round needs `X1 ^ X2 ^ X3 ^ rk`. If word `i` of the state carries an offset `o[i]`, with
//! `o[i+1] ^ o[i+2] ^ o[i+3] = rk[i]`, the key drops out of that sum. Round `i` then adds
//! `o[i] ^ o[i+4]` to its output, where there is a free operand for it, and the first and last four
//! offsets become masks for the plaintext and the ciphertext. Decryption uses the same values.

use super::each_round;
use super::sbox::{Sbox, word_layer};
use crate::block::Block;
use crate::engine::{FK, RoundKeys};
use crate::vector::{
    Lanes, Simd, as_blocks, as_blocks_mut, bytes, repeat_vector, transpose, unroll,
};

#[inline(always)]
pub(super) fn expand(wide: impl Sbox, narrow: impl Sbox, key: &Block) -> RoundKeys {
    let mut keys = RoundKeys::EMPTY;
    // The first three offsets and the last are free to be zero.
    let mut offsets = [0; 36];
    find_offsets(narrow, key, &mut offsets);
    let (simd, quads) = (narrow.simd(), as_blocks(&offsets));
    let last = simd.permute(simd.splat(&quads[8].0), &bytes!(i => i ^ 12));
    if let [first_mask, last_mask] = &mut keys.masks[..] {
        (*first_mask, *last_mask) = (quads[0], simd.first_block(last));
    }
    fill_keys(wide, quads, &mut keys);
    keys
}

/// The standard's key schedule, in the state's basis. Each key gives the next offset, by
/// `o[i+3] = rk[i] ^ o[i+1] ^ o[i+2]`.
#[inline(always)]
fn find_offsets<K: Sbox>(sbox: K, key: &Block, offsets: &mut [u32; 36]) {
    let simd = sbox.simd();
    let constants = K::CONSTANTS;
    let ck = |round: usize| u32::from_ne_bytes(constants.ck[round % 32]);
    let key = simd.xor(simd.splat(&key.0), simd.splat(&FK));
    let mut k = transpose(simd, repeat_vector(sbox.linear(&constants.into_basis, key)));
    let mut input = simd.xor3(simd.splat_word(ck(0)), k[1], simd.xor(k[2], k[3]));
    let mut recent = [0; 2];
    each_round!(round, K::UNROLL => {
        let [k0, k1, k2, k3] = k;
        let others = simd.xor3(simd.splat_word(ck(round + 1)), k2, k3);
        let rest = simd.xor3(simd.splat(&[constants.schedule.constant; 16]), k0, others);
        input = word_layer(sbox, &constants.schedule, input, simd.pin(rest), true);
        k = [k1, k2, k3, simd.xor(input, others)];

        let round_key = simd.first_word(k[3]) ^ u32::from_ne_bytes([constants.input_constant; 4]);
        recent = [recent[1], round_key ^ recent[0] ^ recent[1]];
        offsets[round + 3] = recent[1];
    });
}

/// Round `i` adds `o[i] ^ o[i+4]` and the layer's constant. This stores that sum twice, moved to
/// where words add it and to where planes do.
#[inline(always)]
fn fill_keys<K: Sbox>(sbox: K, offsets: &[Block], keys: &mut RoundKeys) {
    let simd = sbox.simd();
    // With constant indices, `keys` is built in the caller's memory and not copied there.
    unroll!(QUAD in ..8 => if const { QUAD.is_multiple_of(K::Simd::BLOCKS) } {
        let key = simd.xor3(
            simd.splat(&[K::CONSTANTS.cipher.constant; 16]),
            simd.load(&offsets[QUAD..]),
            simd.load(&offsets[QUAD + 1..]),
        );
        let words = as_blocks_mut(&mut keys.words[4 * QUAD..]);
        simd.store(words, sbox.orient(sbox.word_key(key)));
        simd.store(&mut keys.planes.as_mut_slice()[QUAD..], sbox.plane_key(key));
    });
}
