//! The key of each chain in a pass.

use crate::block::Block;
use crate::cpu::Guard;
use crate::engine::{Direction, Memo};
use crate::sm4::Sm4;
use arrayvec::ArrayVec;
use core::ptr;

pub(super) struct Keys<'a, const ROOM: usize> {
    ciphers: ArrayVec<&'a Sm4, ROOM>,
    /// Whether any two may be different objects, and whether any may have different backends.
    pub may_differ: bool,
    pub may_mix: bool,
    /// See `Memo`.
    stale: u64,
}

impl<'a, const ROOM: usize> Keys<'a, ROOM> {
    #[inline(always)]
    pub fn new() -> Self {
        Self {
            ciphers: ArrayVec::new(),
            may_differ: false,
            may_mix: false,
            stale: 0,
        }
    }

    #[inline(always)]
    pub fn push(&mut self, cipher: &'a Sm4) {
        if let Some(&last) = self.ciphers.last()
            && !ptr::eq(last, cipher)
        {
            self.may_differ = true;
            self.may_mix |= last.backend != cipher.backend;
        }
        self.stale |= 1 << (self.ciphers.len() % Memo::KEYS);
        self.ciphers.push(cipher);
    }

    #[inline(always)]
    pub fn swap_remove(&mut self, slot: usize) {
        self.stale |= 1 << (slot % Memo::KEYS);
        self.ciphers.swap_remove(slot);
    }

    #[inline(always)]
    pub fn are_one(&mut self) -> bool {
        self.may_differ = self.may_differ && !self.ciphers.is_sorted_by(|&a, &b| ptr::eq(a, b));
        !self.may_differ
    }

    /// Encrypts each of `blocks` under its slot's key.
    #[inline(always)]
    pub fn encrypt(
        &mut self,
        guard: &Guard,
        mut blocks: &mut [Block],
        mut memo: Option<&mut Memo>,
    ) {
        let direction = Direction::Encrypt;
        if self.are_one() {
            return self.ciphers[0].ecb(guard, direction, &mut blocks.into());
        } else if !self.may_mix {
            if let Some(memo) = &mut memo {
                memo.stale |= core::mem::take(&mut self.stale);
            }
            return Sm4::each_keyed(guard, &self.ciphers, direction, blocks, memo);
        }
        // Only its own backend can read a key.
        for ciphers in self.ciphers.chunk_by(|a, b| a.backend == b.backend) {
            let blocks = blocks
                .split_off_mut(..ciphers.len())
                .expect("each key has a slot");
            Sm4::each_keyed(guard, ciphers, direction, blocks, None);
        }
    }
}
