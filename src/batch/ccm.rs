//! CCM in two sweeps: the MACs of the plaintexts are chains, and the masks and keystreams take one
//! step. The first sweep leaves its half of each tag with the message, and the second adds its own.

use super::aead::{BatchAead, Call, Inside, Mode, One, Parts, View};
use super::chains::{self, Chain};
use super::steps::{self, Pass, Step};
use crate::block::{Block, ZERO, blocks_in, padded};
use crate::cpu::{Guard, wipe};
use crate::engine::{Counter, Direction};
use crate::modes::ccm::chain::{self, Format};
use crate::modes::ccm::{Ccm, CcmNonceSize, CcmTagSize};
use crate::modes::keystream::{self, Head};
use crate::modes::{check_tag, xor};
use crate::sm4::Sm4;

impl<N: CcmNonceSize, T: CcmTagSize> BatchAead for Ccm<N, T> {}

impl<N: CcmNonceSize, T: CcmTagSize> Mode for Ccm<N, T> {
    type Key = Sm4;

    #[inline]
    fn key(&self, _: Inside) -> &Sm4 {
        &self.cipher
    }

    #[inline]
    fn allows(_: Inside, _: usize, len: usize) -> bool {
        chain::fits(N::USIZE, len)
    }

    #[inline]
    fn crypt_all(call: Call<'_, '_, Sm4>) {
        crypt_all(call);
    }

    /// Alone, a message's keystream rides beside its MAC for nothing.
    #[inline]
    fn crypt_one(One(guard, direction, view): One<'_, '_, Sm4>) {
        let (format, parts) = (view.format(), view.parts);
        let tag = chain::crypt(
            guard,
            parts.key,
            direction,
            &format,
            &mut parts.buffer.into(),
        );
        parts.conclude(&tag);
    }

    #[inline]
    fn restore_rejected(call: Call<'_, '_, Sm4>) {
        restore_rejected(call);
    }
}

/// Applies the keystream to the rejected messages a second time, which cancels the first.
#[cold]
#[inline(never)]
fn restore_rejected(
    Call {
        guard,
        totals,
        list,
        ..
    }: Call<'_, '_, Sm4>,
) {
    list.lend(&mut |views| {
        // As `dyn`, the iterator shares the scheduler's code with `crypt_all`.
        let rejected: &mut dyn Iterator<Item = _> =
            &mut views.filter(|view| !view.parts.is_authentic());
        steps::run(guard, totals, rejected.map(Keystream));
    });
    // As the first sweep of an `open` does, that one only stored the tag's mask in each message.
    list.lend(&mut |views| views.for_each(|view| wipe(&mut view.parts.half_tag, 0)));
}

#[inline(never)]
fn crypt_all(
    Call {
        guard,
        direction,
        totals,
        list,
    }: Call<'_, '_, Sm4>,
) {
    let is_sealing = direction == Direction::Encrypt;
    for is_mac in [is_sealing, !is_sealing] {
        list.lend(&mut |views| match is_mac {
            true => chains::run(guard, totals[0], views.map(Mac::new)),
            false => steps::run(guard, totals, views.map(Keystream)),
        });
    }
}

impl<'a> View<'_, 'a, Sm4> {
    #[inline(always)]
    fn format(&self) -> Format<'a> {
        let parts = &self.parts;
        Format::new(
            self.nonce,
            parts.associated_data,
            parts.buffer.len(),
            parts.tag().len(),
        )
        .expect("the lengths were checked")
    }
}

impl Parts<'_, Sm4> {
    /// Takes the MAC or the mask. Sealing meets the MAC first, and opening the mask.
    #[inline(always)]
    fn add_half(&mut self, is_mac: bool, half: &Block) {
        if is_mac == self.is_sealing() {
            self.half_tag = *half;
        } else {
            self.conclude(&xor(&self.half_tag, half));
            wipe(&mut self.half_tag, 0);
        }
    }

    /// Writes the tag, or checks it.
    #[inline]
    fn conclude(&mut self, expected: &Block) {
        if self.is_sealing() {
            return self.set_tag(expected);
        }
        self.set_verdict(check_tag(expected, self.tag()));
    }
}

struct Mac<'m, 'a> {
    parts: &'m mut Parts<'a, Sm4>,
    /// The next block's place in the plaintext. Those before the plaintext wrap below zero.
    at: usize,
    left: usize,
}

impl<'m, 'a> Mac<'m, 'a> {
    /// With its first input.
    #[inline(always)]
    fn new(view: View<'m, 'a, Sm4>) -> (Block, Self) {
        let (first, parts) = (view.format().first, view.parts);
        let leading = 1 + chain::associated_blocks(parts.associated_data);
        let (at, left) = (leading.wrapping_neg(), leading + blocks_in(parts.buffer));
        (first, Self { parts, at, left })
    }
}

impl<'a> Chain<'a> for Mac<'_, 'a> {
    #[inline(always)]
    fn cipher(&self) -> &'a Sm4 {
        self.parts.key
    }

    #[inline(always)]
    fn left(&self) -> usize {
        self.left
    }

    #[inline(always)]
    fn input(&self, index: usize) -> Block {
        let (at, associated_data) = (self.at.wrapping_add(index), self.parts.associated_data);
        let (blocks, tail) = Block::slice_as_chunks(self.parts.buffer);
        match blocks.get(at) {
            Some(&block) => block,
            None if at == blocks.len() => padded(tail),
            None => {
                let index = at.wrapping_add(chain::associated_blocks(associated_data));
                chain::associated_block(associated_data, index)
            }
        }
    }

    #[inline(always)]
    fn advance(&mut self, outputs: &[Block]) {
        self.at = self.at.wrapping_add(outputs.len());
        self.left -= outputs.len();
        if let (0, [.., mac]) = (self.left(), outputs) {
            self.parts.add_half(true, mac);
        }
    }
}

struct Keystream<'m, 'a>(View<'m, 'a, Sm4>);

impl<'a> Step<'a> for Keystream<'_, 'a> {
    const DIRECTION: Direction = Direction::Encrypt;

    #[inline(always)]
    fn cipher(&self) -> &'a Sm4 {
        self.0.parts.key
    }

    #[inline(always)]
    fn width(&self) -> usize {
        1 + blocks_in(self.0.parts.buffer)
    }

    #[inline(always)]
    fn start(&self, _: &Guard, slots: &mut [Block]) {
        steps::number(&chain::counter_zero(self.0.nonce), 0, self.width(), slots);
    }

    #[inline(always)]
    fn finish(guard: &Guard, mut pass: Pass<Self>) {
        let sm4 = pass.tasks[0].cipher();
        let texts = pass.each().map(|(Self(view), slots)| {
            view.parts.add_half(false, &slots[0]);
            (&mut *view.parts.buffer, &slots[1..])
        });
        keystream::xor_each(guard, sm4, texts);
    }

    /// A message that fits its length field cannot count past it, so any wider counter will do.
    #[inline]
    fn alone(&mut self, guard: &Guard) {
        let (first, parts) = (
            Counter::new(&chain::counter_zero(self.0.nonce), 64),
            &mut *self.0.parts,
        );
        let (mut mask, mut last) = (ZERO, ZERO);
        let head = &mut Head::Keep(&mut mask);
        keystream::apply(
            guard,
            parts.key,
            &first,
            head,
            &mut parts.buffer.into(),
            &mut last,
        )
        .expect("there is no tag to refuse");
        parts.add_half(false, &mask);
    }
}
