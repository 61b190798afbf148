//! GHASH: on a vector multiplier where the CPU has one, and otherwise in integers.
//!
//! With its bytes reversed GHASH is POLYVAL (RFC 8452, appendix A), whose product `a·b·x^-128` is
//! cheaper to reduce. Both ways work in that form, under the key `H·x`.

#[allow(dead_code, reason = "for architectures with vectors")]
pub(crate) mod carryless;
#[allow(dead_code, reason = "in part for the widest vectors")]
mod follower;
mod integers;
mod riscv;

pub(crate) use follower::{Backlog, Follower};

use crate::arch::ghash::{MOST_POWERS, Multiplier};
use crate::block::{Block, ZERO};
use crate::cpu::{Guard, no_padding, wipe};

/// POLYVAL's modulus, less `x^128`.
const MODULUS: u128 = 0xc2 << 120 | 1;

/// What one call hashes: two strings, each padded with zeroes to whole blocks, and maybe one block
/// more. A short message's parts then share one reduction.
#[derive(Clone, Copy)]
struct Text<'a> {
    parts: [&'a [u8]; 2],
    last: Option<u128>,
}

impl<'a> Text<'a> {
    /// With the block that holds the two lengths, which are given in bytes.
    #[inline(always)]
    fn ending(parts: [&'a [u8]; 2], lengths: [u64; 2]) -> Self {
        let last = Some(u128::from(8 * lengths[0]) << 64 | u128::from(8 * lengths[1]));
        Self { parts, last }
    }

    #[inline(always)]
    fn whole(parts: [&'a [u8]; 2]) -> Self {
        Self::ending(parts, [parts[0].len() as u64, parts[1].len() as u64])
    }
}

/// One of many whole messages.
pub(crate) trait Message {
    /// Its key, its associated data and its ciphertext.
    fn parts(&self) -> (&HashKey, [&[u8]; 2]);
    fn take_hash(self, hash: &Block);
}

/// Hashes messages whose keys have the same multiplier as `first_key`. Short ones share one call of
/// it, and so overlap.
#[inline(always)]
pub(crate) fn hash_each(
    guard: &Guard,
    first_key: &HashKey,
    messages: impl Iterator<Item: Message>,
) {
    match first_key.multiplier {
        Some(multiplier) => multiplier.run(guard, carryless::HashEach(guard, messages)),
        None => messages.for_each(|message| hash_alone(guard, message)),
    }
}

#[inline(never)]
fn hash_alone(guard: &Guard, message: impl Message) {
    let ((key, parts), mut hash) = (message.parts(), ZERO);
    key.absorb(guard, &mut hash, &Text::whole(parts));
    message.take_hash(&hash);
}

/// GCM's hash key, H.
pub(crate) struct HashKey {
    multiplier: Option<Multiplier>,
    /// Falling powers of the key, as many as the multiplier uses. The last is the key itself.
    powers: [Block; MOST_POWERS],
}

no_padding!(HashKey: multiplier, powers);

impl Drop for HashKey {
    fn drop(&mut self) {
        wipe(&mut self.powers, ZERO);
    }
}

impl HashKey {
    /// Prepares `h` for a multiplier of at most `lanes`.
    #[inline]
    pub fn new(guard: &Guard, h: &Block, lanes: usize) -> Self {
        let mut key = Self {
            multiplier: Multiplier::detect(lanes),
            powers: [ZERO; MOST_POWERS],
        };
        let h = u128::from_be_bytes(h.0);
        let times_x = h << 1 ^ integers::mask((h >> 127) as u8) & MODULUS;
        key.powers[MOST_POWERS - 1] = times_x.to_le_bytes().into();
        if let Some(multiplier) = key.multiplier {
            multiplier.run(guard, carryless::Raise(&mut key.powers));
        }
        key
    }

    #[inline(always)]
    pub fn copy(&self, _: &Guard) -> Self {
        Self { ..*self }
    }

    /// A block that is as secret as H.
    pub fn secret(&self) -> &Block {
        &self.powers[MOST_POWERS - 1]
    }

    /// Hashes each part into `state`, padded with zeroes to a whole number of blocks.
    #[inline]
    pub fn update(&self, guard: &Guard, state: &mut Block, parts: [&[u8]; 2]) {
        self.absorb(guard, state, &Text { parts, last: None });
    }

    /// The same, and then the block that holds the two lengths, which are given in bytes.
    #[inline]
    pub fn finish(&self, guard: &Guard, state: &mut Block, parts: [&[u8]; 2], lengths: [u64; 2]) {
        self.absorb(guard, state, &Text::ending(parts, lengths));
    }

    #[inline(never)]
    fn absorb(&self, guard: &Guard, state: &mut Block, text: &Text) {
        match self.multiplier {
            Some(multiplier) => {
                let powers = &self.powers;
                multiplier.run(
                    guard,
                    carryless::Absorb {
                        powers,
                        state,
                        text,
                    },
                );
            }
            None => integers::absorb(guard, self.secret(), state, text),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cpu::guarded;
    use ghash::{GHash, universal_hash::UniversalHash};

    extern crate std;
    use std::io::Write;

    /// Zero lanes is the way without a multiplier, which no backend takes on a CPU that has one.
    #[test]
    fn every_width_matches_the_ghash_crate() {
        let mut widths = std::vec![0, 1, 2, 4];
        widths.dedup_by_key(|lanes| Multiplier::detect(*lanes));
        let skipped = [1, 2, 4]
            .into_iter()
            .filter(|lanes| !widths.contains(lanes));
        // Not `eprintln!`, which the test harness would capture.
        let report = std::format!(
            "\nGHASH lanes tested: {widths:?}; SKIPPED: {:?}\n",
            std::vec::Vec::from_iter(skipped)
        );
        std::io::stderr().write_all(report.as_bytes()).unwrap();

        let bytes: [u8; 1200] = core::array::from_fn(|i| (i * i / 3 + 7 * i) as u8);
        for h in [
            Block::from(*b"\xc3 is the top bit"),
            [0xff; 16].into(),
            [1; 16].into(),
        ] {
            for &lanes in &widths {
                let key = guarded(|guard| HashKey::new(guard, &h, lanes));
                for (first, second) in (0..600).map(|n| (n * 37 % 600 / (1 + n % 40), n)) {
                    let parts = [&bytes[..first], &bytes[600..][..second]];
                    let mut expected = GHash::new(&h);
                    parts.iter().for_each(|part| expected.update_padded(part));
                    expected.update_padded(&(8u128 << 64 | 16).to_be_bytes());
                    let mut state = ZERO;
                    guarded(|guard| key.finish(guard, &mut state, parts, [1, 2]));
                    assert_eq!(
                        state,
                        expected.finalize(),
                        "{lanes} lanes, {first} + {second} bytes"
                    );
                }
            }
        }
    }
}
