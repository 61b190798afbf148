//! The state of one GCM message between calls.
//!
//! Users move this state, `finish(self)` does too, and no one can wipe what a move leaves behind.
//! Yet the running hash gives away H, and so does J0 if it was made by hashing. So both are
//! encrypted while at rest, under the message's key.

use super::key::{GcmKey, add_length, plain_first_counter};
use super::{A_MAX, P_MAX};
use crate::block::{Block, ZERO};
use crate::cpu::{Guard, guarded, no_padding, wipe};
use crate::engine::{Counter, Direction};
use crate::modes::keystream::{self, Head};
use crate::modes::xor;
use aead::{Error, Result};

/// Hashing waits until more than this has arrived, so that short pieces seldom pay to reveal the
/// hash and to conceal it again.
const PENDING: usize = if usize::BITS > 16 { 256 } else { 16 };

// No more aligned than the pointer beside it, so as to bring no padding.
#[cfg_attr(target_pointer_width = "32", repr(Rust, packed(4)))]
pub(super) struct Stream {
    /// J0 for a 12-byte nonce, which is public. For any other it is concealed.
    first: Block,
    /// The hash so far, concealed. It means nothing until `hashed_len` is above zero.
    hash: Block,
    /// The last block of keystream, of which some may be unused.
    last: Block,
    /// Associated data, its padding and ciphertext that are not hashed yet.
    pending: [u8; PENDING],
    pending_len: u64,
    hashed_len: u64,
    nonce_len: u64,
    pub associated_len: u64,
    pub data_len: u64,
}

no_padding!(Stream: first, hash, last, pending, pending_len, hashed_len, nonce_len, associated_len, data_len);

impl Drop for Stream {
    fn drop(&mut self) {
        for secret in [&mut self.first, &mut self.hash, &mut self.last] {
            wipe(secret, 0);
        }
        wipe(&mut self.pending, 0);
    }
}

impl Stream {
    #[inline]
    pub fn new(key: &GcmKey, nonce: &[u8]) -> Result<Self> {
        let first = match nonce.try_into() {
            Ok(nonce) => plain_first_counter(nonce),
            Err(_) => guarded(|guard| Ok(conceal(guard, key, &key.first_counter(guard, nonce)?)))?,
        };
        Ok(Self {
            first,
            hash: ZERO,
            last: ZERO,
            pending: [0; PENDING],
            pending_len: 0,
            hashed_len: 0,
            nonce_len: nonce.len() as u64,
            associated_len: 0,
            data_len: 0,
        })
    }

    #[inline(never)]
    pub fn update_aad(&mut self, key: &GcmKey, associated_data: &[u8]) -> Result<()> {
        if self.data_len > 0 {
            return Err(Error);
        }
        self.associated_len = add_length(self.associated_len, associated_data.len(), A_MAX)?;
        if !self.defer(associated_data) {
            guarded(|guard| self.hash(guard, key, associated_data));
        }
        Ok(())
    }

    #[inline(never)]
    pub fn update(&mut self, key: &GcmKey, direction: Direction, data: &mut [u8]) -> Result<()> {
        let offset = self.data_len;
        self.data_len = add_length(offset, data.len(), P_MAX)?;
        if offset == 0 && !data.is_empty() {
            // The associated data ends here, padded to a whole block.
            self.defer(&ZERO[..self.pending_len.wrapping_neg() as usize % 16]);
        }
        guarded(|guard| {
            if direction == Direction::Decrypt && !self.defer(data) {
                self.hash(guard, key, data);
            }
            let unused = offset.wrapping_neg() as usize % 16;
            let rest = &mut data.into();
            keystream::use_up(guard, &self.last, unused, rest);
            if !rest.is_empty() {
                let first = Counter::new(&self.j0(guard, key), 32);
                let next = first.plus(u128::from(1 + offset.div_ceil(16)));
                keystream::apply(
                    guard,
                    &key.cipher,
                    &next,
                    &mut Head::Absent,
                    rest,
                    &mut self.last,
                )?;
            }
            if direction == Direction::Encrypt && !self.defer(data) {
                self.hash(guard, key, data);
            }
            Ok(())
        })
    }

    /// The whole tag.
    #[inline(never)]
    pub fn finish(&self, guard: &Guard, key: &GcmKey) -> Block {
        let mut hash = self.hash_so_far(guard, key);
        let mask = key.mask(guard, &self.j0(guard, key));
        let parts = [&self.pending[..self.pending_len as usize], &[]];
        let lengths = [self.associated_len, self.data_len];
        key.hash.finish(guard, &mut hash, parts, lengths);
        xor(&hash, &mask)
    }

    fn j0(&self, guard: &Guard, key: &GcmKey) -> Block {
        match self.nonce_len {
            12 => self.first,
            _ => reveal(guard, key, &self.first),
        }
    }

    fn hash_so_far(&self, guard: &Guard, key: &GcmKey) -> Block {
        match self.hashed_len {
            0 => ZERO,
            _ => reveal(guard, key, &self.hash),
        }
    }

    /// Keeps `bytes` for later, if there is room.
    fn defer(&mut self, bytes: &[u8]) -> bool {
        let Some(room) = self.pending[self.pending_len as usize..].get_mut(..bytes.len()) else {
            return false;
        };
        room.copy_from_slice(bytes);
        self.pending_len += bytes.len() as u64;
        true
    }

    /// Hashes all the whole blocks of what is pending and of `bytes`, which did not fit.
    fn hash(&mut self, guard: &Guard, key: &GcmKey, bytes: &[u8]) {
        let (fill, rest) = bytes.split_at(self.pending_len.wrapping_neg() as usize % 16);
        let (blocks, tail) = rest.split_at(rest.len() / 16 * 16);
        self.defer(fill);
        let mut hash = self.hash_so_far(guard, key);
        let parts = [&self.pending[..self.pending_len as usize], blocks];
        key.hash.update(guard, &mut hash, parts);
        self.hash = conceal(guard, key, &hash);
        self.hashed_len += self.pending_len + blocks.len() as u64;
        self.pending_len = 0;
        self.defer(tail);
    }
}

/// `E(value ^ secret)`. The secret keeps the input apart from zero, whose encryption is H, and from
/// every counter that anyone could ask for. A cheaper XOR with a pad would not do: a receiver may be
/// sent two messages under one nonce, and the XOR of their hashes gives away H.
fn conceal(guard: &Guard, key: &GcmKey, value: &Block) -> Block {
    let mut block = xor(value, key.hash.secret());
    key.cipher
        .one_block(guard, Direction::Encrypt, (&mut block).into());
    block
}

fn reveal(guard: &Guard, key: &GcmKey, concealed: &Block) -> Block {
    let mut block = *concealed;
    key.cipher
        .one_block(guard, Direction::Decrypt, (&mut block).into());
    xor(&block, key.hash.secret())
}
