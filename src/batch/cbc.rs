//! CBC on whole blocks.

use super::chains::{self, Chain};
use super::steps::{self, Pass, Step};
use crate::block::{Block, copy_blocks};
use crate::cpu::{Guard, guarded_call};
use crate::engine::Direction;
use crate::modes::{cbc::chain, xor};
use crate::sm4::Sm4;
use core::fmt;
use core::mem::take;

/// One message of whole blocks, for [`cbc_encrypt`] or [`cbc_decrypt`] to change in place.
pub struct CbcMessage<'a> {
    cipher: &'a Sm4,
    iv: Block,
    blocks: &'a mut [Block],
}

impl<'a> CbcMessage<'a> {
    /// The IV is copied, and the calls do not advance it.
    #[inline]
    pub fn new(
        cipher: &'a Sm4,
        iv: &cipher::Block<Sm4>,
        blocks: &'a mut [cipher::Block<Sm4>],
    ) -> Self {
        let iv = *iv;
        Self { cipher, iv, blocks }
    }

    #[inline]
    fn parts(&mut self) -> Parts<'_> {
        Parts {
            cipher: self.cipher,
            iv: &self.iv,
            blocks: self.blocks,
        }
    }
}

impl fmt::Debug for CbcMessage<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("CbcMessage { ... }")
    }
}

/// Encrypts each message as [`CbcEnc`](crate::CbcEnc) would. It does not authenticate, and each
/// message needs a fresh, unpredictable IV.
#[inline(never)]
pub fn cbc_encrypt(messages: &mut [CbcMessage<'_>]) {
    encrypt(messages.len(), messages.iter_mut().map(CbcMessage::parts));
}

/// Decrypts each message as [`CbcDec`](crate::CbcDec) would.
#[inline(never)]
pub fn cbc_decrypt(messages: &mut [CbcMessage<'_>]) {
    let blocks = messages.iter().map(|message| message.blocks.len()).sum();
    decrypt(
        [messages.len(), blocks],
        messages.iter_mut().map(CbcMessage::parts),
    );
}

pub(crate) struct Parts<'a> {
    pub cipher: &'a Sm4,
    pub iv: &'a Block,
    pub blocks: &'a mut [Block],
}

/// Takes at most `count` messages.
#[inline]
pub(crate) fn encrypt<'a>(count: usize, messages: impl Iterator<Item = Parts<'a>>) {
    let messages = messages.filter(|parts| !parts.blocks.is_empty());
    guarded_call(|guard| match count {
        1 => messages.for_each(|message| encrypt_single(guard, message)),
        _ => chains::run(
            guard,
            count,
            messages
                .map(|Parts { cipher, iv, blocks }| (xor(iv, &blocks[0]), Rest { cipher, blocks })),
        ),
    });
}

/// It is out of line so that its chaining value lies in the stack that the guard zeroizes.
#[inline(never)]
fn encrypt_single(guard: &Guard, Parts { cipher, iv, blocks }: Parts) {
    chain::encrypt(guard, cipher, &mut { *iv }, &mut blocks.into());
}

/// Takes at most `totals` of messages and blocks.
#[inline]
pub(super) fn decrypt<'a>(totals: [usize; 2], messages: impl Iterator<Item = Parts<'a>>) {
    let messages = messages.filter(|parts| !parts.blocks.is_empty());
    guarded_call(|guard| steps::run(guard, totals, messages));
}

/// What is still to be encrypted of a message.
struct Rest<'a> {
    cipher: &'a Sm4,
    blocks: &'a mut [Block],
}

impl<'a> Chain<'a> for Rest<'a> {
    #[inline(always)]
    fn cipher(&self) -> &'a Sm4 {
        self.cipher
    }

    #[inline(always)]
    fn left(&self) -> usize {
        self.blocks.len()
    }

    #[inline(always)]
    fn input(&self, index: usize) -> Block {
        self.blocks[index]
    }

    #[inline(always)]
    fn advance(&mut self, outputs: &[Block]) {
        // A path that could panic would cost a store at each step.
        if let Some((done, rest)) = take(&mut self.blocks).split_at_mut_checked(outputs.len()) {
            done.copy_from_slice(outputs);
            self.blocks = rest;
        }
    }
}

/// Decryption.
impl<'a> Step<'a> for Parts<'a> {
    const DIRECTION: Direction = Direction::Decrypt;

    #[inline(always)]
    fn cipher(&self) -> &'a Sm4 {
        self.cipher
    }

    #[inline(always)]
    fn width(&self) -> usize {
        self.blocks.len()
    }

    #[inline(always)]
    fn start(&self, _: &Guard, slots: &mut [Block]) {
        copy_blocks(self.blocks, slots);
    }

    #[inline(always)]
    fn finish(_: &Guard, mut pass: Pass<Self>) {
        for (task, outputs) in pass.each() {
            let mut previous = *task.iv;
            for (block, output) in task.blocks.iter_mut().zip(outputs) {
                (*block, previous) = (xor(output, &previous), *block);
            }
        }
    }

    /// Out of line, as `encrypt_single` is.
    #[inline(never)]
    fn alone(&mut self, guard: &Guard) {
        chain::decrypt(
            guard,
            self.cipher,
            &mut { *self.iv },
            &mut self.blocks.into(),
        );
    }
}
