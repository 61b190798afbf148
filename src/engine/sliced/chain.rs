//! The chain of CBC and CCM, which stays in words and in the state's basis from block to block.
//!
//! With `B` for the change of basis, the rounds leave `chain = B·output ^ last_mask`, and the next
//! block must start as `B·(output ^ input) ^ first_mask`. `B` is linear, so that is
//!
//! ```text
//! chain ^ (B·input ^ first_mask ^ last_mask)
//! ```
//!
//! The bracket does not depend on the chain, so a link adds only one XOR to the critical path.

use super::sbox::{Sbox, Vector, masks, to_state};
use super::words::{rounds, store, to_words};
use crate::engine::{Directed, Direction, RoundKeys};
use crate::vector::{Group, Lanes, NONE, Simd, bytes, four, repeat_vector};

/// The chain after an output of zero is `last_mask` alone.
#[inline(always)]
pub(super) fn start<K: Sbox>(sbox: K, keys: &RoundKeys) -> Group<K::Simd> {
    let direction = Direction::Encrypt;
    let [_, last_mask] = masks(sbox.simd(), Directed { keys, direction });
    to_words(sbox, repeat_vector(last_mask))
}

/// See `Engine::link`.
#[inline(always)]
pub(super) fn link<K: Sbox>(
    sbox: K,
    keys: &RoundKeys,
    chain: &mut Group<K::Simd>,
    input: Vector<K>,
    rider: Option<Vector<K>>,
) -> [Vector<K>; 2] {
    let (simd, direction) = (sbox.simd(), Direction::Encrypt);
    let mut key = Directed { keys, direction };
    let [first_mask, last_mask] = masks(simd, key);
    let blocks = [input, rider.unwrap_or(input), input, input];
    let [input, second, ..] = to_state(sbox, blocks, repeat_vector(first_mask));
    let input = simd.xor(input, last_mask);
    // The chain is in the first word of each vector. The second has the rider, or else all are alike.
    let (second, keep) = match rider {
        Some(_) => (second, bytes!(i => if i < 4 { i } else { NONE })),
        None => (input, bytes!(i => i % 4)),
    };
    let fresh = to_words(sbox, [input, second, input, second]);
    let mut state =
        [four!(w => simd.pin(simd.xor(simd.permute(chain[w], &keep), simd.pin(fresh[w]))))];
    rounds(sbox, &mut key, &mut state, rider.is_none());
    *chain = four!(w => state[0][3 - w]);
    let [output, rider, ..] = store(sbox, state[0], repeat_vector(last_mask));
    [output, rider]
}
