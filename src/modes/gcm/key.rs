//! GCM without its sizes, so that it is compiled once.

use super::{A_MAX, P_MAX};
use crate::backend::MAX_PASS;
use crate::block::{Block, ZERO, padded};
use crate::cpu::{Guard, holds_secrets, no_padding};
use crate::engine::{Counter, Direction};
use crate::ghash::{Follower, HashKey};
use crate::modes::keystream::{self, Head};
use crate::modes::{check_tag, xor};
use crate::sm4::Sm4;
use aead::{Error, Result};
use cipher::InOutBuf;
use core::mem::take;

/// `so_far + more`, if that is within `limit`.
#[inline]
pub(crate) fn add_length(so_far: u64, more: usize, limit: u64) -> Result<u64> {
    so_far
        .checked_add(more as u64)
        .filter(|&len| len <= limit)
        .ok_or(Error)
}

/// The lengths of the associated data and of the message, if GCM allows them.
#[inline]
pub(crate) fn lengths(associated_len: usize, data_len: usize) -> Result<[u64; 2]> {
    Ok([
        add_length(0, associated_len, A_MAX)?,
        add_length(0, data_len, P_MAX)?,
    ])
}

/// J0 for a nonce of the usual length, which needs no hashing.
#[inline(always)]
pub(super) fn plain_first_counter(nonce: &[u8; 12]) -> Block {
    xor(&padded(nonce), &1u128.to_be_bytes().into())
}

/// Whether a message leaves no room in its passes for the tag's mask, which is then made apart.
#[inline(always)]
fn fills_passes(len: usize) -> bool {
    len.div_ceil(16).is_multiple_of(MAX_PASS)
}

/// The key inside a [`Gcm`](super::Gcm), as the incremental types borrow or own it.
pub struct GcmKey {
    pub(crate) cipher: Sm4,
    pub(crate) hash: HashKey,
}

no_padding!(GcmKey: cipher, hash);
holds_secrets!(impl[] GcmKey, shown as "GcmKey");

impl GcmKey {
    #[inline(never)]
    pub(super) fn new(guard: &Guard, cipher: Sm4) -> Self {
        guard.cover_frame();
        let mut h = ZERO;
        cipher.one_block(guard, Direction::Encrypt, (&mut h).into());
        let hash = HashKey::new(guard, &h, cipher.backend.0.hash_lanes());
        Self { cipher, hash }
    }

    #[inline(always)]
    pub(super) fn copy(&self, guard: &Guard) -> Self {
        Self {
            cipher: self.cipher.copy(guard),
            hash: self.hash.copy(guard),
        }
    }

    /// The standard's J0, whose encryption is the tag's mask.
    #[inline(always)]
    pub(crate) fn first_counter(&self, guard: &Guard, nonce: &[u8]) -> Result<Block> {
        if let Ok(nonce) = nonce.try_into() {
            return Ok(plain_first_counter(nonce));
        }
        let (mut first, len @ 1..) = (ZERO, add_length(0, nonce.len(), A_MAX)?) else {
            return Err(Error);
        };
        self.hash.finish(guard, &mut first, [nonce, &[]], [0, len]);
        Ok(first)
    }

    /// Returns the whole tag.
    #[inline(never)]
    pub(crate) fn seal(
        &self,
        guard: &Guard,
        nonce: &[u8],
        mut associated_data: &[u8],
        data: &mut InOutBuf<'_, '_, u8>,
    ) -> Result<Block> {
        let lengths = lengths(associated_data.len(), data.len())?;
        let first = self.first_counter(guard, nonce)?;
        let (mut mask, mut last, has_own_mask) = (ZERO, ZERO, fills_passes(data.len()));
        let (head, from) = match has_own_mask {
            true => (&mut Head::Absent, 1),
            false => (&mut Head::Keep(&mut mask), 0),
        };
        let counter = &Counter::new(&first, 32).plus(from);
        let (mut hash, mut hashed) = (ZERO, 0);
        if data.len() > 2 * 16 * MAX_PASS {
            (self.hash).update(guard, &mut hash, [take(&mut associated_data), &[]]);
            hashed = self.encrypt_and_hash(guard, counter, head, data, &mut hash)?;
        } else {
            keystream::apply(guard, &self.cipher, counter, head, data, &mut last)?;
        }
        if has_own_mask {
            mask = self.mask(guard, &first);
        }
        let parts = [associated_data, &data.get_out()[hashed..]];
        self.hash.finish(guard, &mut hash, parts, lengths);
        Ok(xor(&hash, &mask))
    }

    /// Returns how many bytes it hashed. Its frame is too large to wipe for each short message.
    #[inline(never)]
    fn encrypt_and_hash(
        &self,
        guard: &Guard,
        counter: &Counter,
        head: &mut Head,
        data: &mut InOutBuf<'_, '_, u8>,
        state: &mut Block,
    ) -> Result<usize> {
        let (mut follower, mut last) = (Follower::BLANK, ZERO);
        follower.start(guard, &self.hash, *state);
        let hash = Some((&self.hash, &mut follower));
        keystream::apply_and_hash(guard, &self.cipher, counter, head, data, &mut last, hash)?;
        *state = follower.state;
        Ok(16 * follower.hashed)
    }

    /// Called just before the hash, whose multiplications then fill the gaps in its rounds.
    #[inline(always)]
    pub(super) fn mask(&self, guard: &Guard, first: &Block) -> Block {
        let mut mask = ZERO;
        (self.cipher).one_block(guard, Direction::Encrypt, (first, &mut mask).into());
        mask
    }

    /// Hashes first. The mask then comes out ahead of the data, in time to stop any being written.
    #[inline(never)]
    pub(crate) fn open(
        &self,
        guard: &Guard,
        nonce: &[u8],
        associated_data: &[u8],
        data: &mut InOutBuf<'_, '_, u8>,
        tag: &[u8],
    ) -> Result<()> {
        let lengths = lengths(associated_data.len(), data.len())?;
        let first = self.first_counter(guard, nonce)?;
        let own_mask = fills_passes(data.len()).then(|| self.mask(guard, &first));
        let (mut hash, mut last) = (ZERO, ZERO);
        let parts = [associated_data, data.get_in()];
        self.hash.finish(guard, &mut hash, parts, lengths);
        let (head, from) = match own_mask {
            Some(mask) => {
                check_tag(&xor(&hash, &mask), tag)?;
                (&mut Head::Absent, 1)
            }
            None => (&mut Head::Check { hash: &hash, tag }, 0),
        };
        let counter = &Counter::new(&first, 32).plus(from);
        keystream::apply(guard, &self.cipher, counter, head, data, &mut last)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lengths_stop_at_the_limit() {
        assert_eq!(add_length(P_MAX - 5, 5, P_MAX), Ok(68_719_476_704));
        assert_eq!(add_length(P_MAX - 5, 6, P_MAX), Err(Error));
        assert_eq!(add_length(u64::MAX, 1, A_MAX), Err(Error));
    }
}
