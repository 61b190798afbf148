//! GCM: each message's mask and keystream take one step.

use super::aead::{BatchAead, Call, Inside, Mode, One, View};
use super::steps::{self, Pass, Step};
use crate::block::{Block, blocks_in, padded};
use crate::cpu::Guard;
use crate::engine::{Counter, Direction};
use crate::ghash::{self, HashKey};
use crate::modes::gcm::key::{GcmKey, lengths};
use crate::modes::gcm::{Gcm, GcmNonceSize, GcmTagSize};
use crate::modes::{check_tag, keystream, xor};
use crate::sm4::Sm4;

const CHECKED: &str = "the lengths were checked";

impl<N: GcmNonceSize, T: GcmTagSize> BatchAead for Gcm<N, T> {}

impl<N: GcmNonceSize, T: GcmTagSize> Mode for Gcm<N, T> {
    type Key = GcmKey;

    #[inline]
    fn key(&self, _: Inside) -> &GcmKey {
        &self.key
    }

    #[inline]
    fn allows(_: Inside, associated_len: usize, len: usize) -> bool {
        lengths(associated_len, len).is_ok()
    }

    #[inline]
    fn crypt_all(call: Call<'_, '_, GcmKey>) {
        crypt_all(call);
    }

    #[inline]
    fn crypt_one(One(guard, direction, view): One<'_, '_, GcmKey>) {
        match direction {
            Direction::Encrypt => Message::<true>(view).alone(guard),
            Direction::Decrypt => Message::<false>(view).alone(guard),
        }
    }

    /// GCM decrypts a message only after it has accepted the tag.
    #[inline]
    fn restore_rejected(_: Call<'_, '_, GcmKey>) {}
}

#[inline(never)]
fn crypt_all(
    Call {
        guard,
        direction,
        totals,
        list,
    }: Call<'_, '_, GcmKey>,
) {
    list.lend(&mut |views| match direction {
        Direction::Encrypt => steps::run(guard, totals, views.map(Message::<true>)),
        Direction::Decrypt => steps::run(guard, totals, views.map(Message::<false>)),
    });
}

struct Message<'m, 'a, const SEALS: bool>(View<'m, 'a, GcmKey>);

impl<'a, const SEALS: bool> Step<'a> for Message<'_, 'a, SEALS> {
    const DIRECTION: Direction = Direction::Encrypt;

    #[inline(always)]
    fn cipher(&self) -> &'a Sm4 {
        &self.0.parts.key.cipher
    }

    #[inline(always)]
    fn width(&self) -> usize {
        1 + blocks_in(self.0.parts.buffer)
    }

    #[inline(always)]
    fn start(&self, guard: &Guard, slots: &mut [Block]) {
        let View { nonce, parts } = &self.0;
        if nonce.len() == 12 {
            return steps::number(&padded(nonce), 1, self.width(), slots);
        }
        let first = parts.key.first_counter(guard, nonce);
        Counter::new(&first.expect(CHECKED), 32).fill(&mut slots[..self.width()]);
    }

    #[inline(always)]
    fn finish(guard: &Guard, mut pass: Pass<Self>) {
        let key = pass.tasks[0].0.parts.key;
        if !SEALS {
            ghash::hash_each(guard, &key.hash, pass.each());
        }
        let texts = pass.each().filter_map(|(Self(View { parts, .. }), slots)| {
            (SEALS || parts.is_authentic()).then(|| (&mut *parts.buffer, &slots[1..]))
        });
        keystream::xor_each(guard, &key.cipher, texts);
        if SEALS {
            ghash::hash_each(guard, &key.hash, pass.each());
        }
    }

    #[inline]
    fn alone(&mut self, guard: &Guard) {
        let View { nonce, parts } = &mut self.0;
        let (key, associated_data) = (parts.key, parts.associated_data);
        let (buffer, tag) = parts.split();
        if SEALS {
            let tag = key.seal(guard, nonce, associated_data, &mut buffer.into());
            parts.set_tag(&tag.expect(CHECKED));
        } else {
            let verdict = key.open(guard, nonce, associated_data, &mut buffer.into(), tag);
            parts.set_verdict(verdict);
        }
    }
}

/// A message's first slot has its tag's mask.
impl<const SEALS: bool> ghash::Message for (&mut Message<'_, '_, SEALS>, &[Block]) {
    #[inline(always)]
    fn parts(&self) -> (&HashKey, [&[u8]; 2]) {
        let parts = &self.0.0.parts;
        (&parts.key.hash, [parts.associated_data, parts.buffer])
    }

    #[inline(always)]
    fn take_hash(self, hash: &Block) {
        let (parts, tag) = (&mut *self.0.0.parts, &xor(hash, &self.1[0]));
        match SEALS {
            true => parts.set_tag(tag),
            false => parts.set_verdict(check_tag(tag, parts.tag())),
        }
    }
}
