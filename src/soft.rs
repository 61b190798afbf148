//! The portable backend: safe Rust on ordinary integers.
//!
//! The S-box here lacks its two constants, which are folded into the round keys instead.
//!
//! This is the only backend of an unoptimised build, so it must not rely on inlining. Its loops are
//! `while` or `unroll!`, and it has no closures, iterators or generic operators.
#![forbid(unsafe_code)]

include!(concat!(env!("OUT_DIR"), "/soft_constants.rs"));

/// `<$type>::rotate_left`, which is a call at opt-level 0.
macro_rules! rotate_left {
    ($type:ty, $value:expr, $bits:expr) => {
        $value << const { $bits } | $value >> const { <$type>::BITS - $bits }
    };
}

#[cfg(not(target_arch = "avr"))]
mod bitsliced;
#[cfg(any(target_arch = "avr", test))]
mod bytewise;

#[cfg(not(target_arch = "avr"))]
use bitsliced as rounds;
#[cfg(target_arch = "avr")]
use bytewise as rounds;

use crate::block::Block;
pub(crate) use crate::cpu::Baseline as Soft;
use crate::cpu::{Guard, Token};
use crate::engine::scalar::ScalarRounds;
use crate::engine::{Directed, Direction, FK};
use crate::vector::unroll;
use cipher::InOutBuf;

const INPUT_WORD: u32 = u32::from_ne_bytes([INPUT_OFFSET; 4]);
const OUTPUT_WORD: u32 = u32::from_ne_bytes([OUTPUT_OFFSET; 4]);
const TOP_BITS: u32 = 0x8080_8080;

impl ScalarRounds for Soft {
    const IS_SLICED: bool = cfg!(not(target_arch = "avr"));

    #[inline(always)]
    fn expand_key(_: Token<Self>, guard: &Guard, key: &Block, keys: &mut [u32; 32]) {
        expand_key(guard, &key.0, keys);
    }

    #[inline(always)]
    fn crypt(_: Token<Self>, guard: &Guard, key: Directed, blocks: InOutBuf<'_, '_, Block>) {
        let reversed = matches!(key.direction, Direction::Decrypt);
        rounds::crypt(guard, &key.keys.words, reversed, blocks);
    }
}

/// The round keys, with the S-box's constants folded in. Reversed, they decrypt.
#[inline(never)]
fn expand_key(guard: &Guard, key: &[u8; 16], keys: &mut [u32; 32]) {
    guard.cover_frame();
    let key = u128::from_be_bytes(*key) ^ const { u128::from_be_bytes(FK) };
    let [mut k0, mut k1, mut k2, mut k3] = split_words(key);
    // Byte `j` of CK is `7 * j`. Computing it spares AVR a table in RAM.
    let mut ck = const { u32::from_be_bytes([0, 7, 14, 21]) };
    let mut round = 0;
    while round < 32 {
        let s = rounds::substitute(k1 ^ k2 ^ ck ^ INPUT_WORD ^ k3) ^ OUTPUT_WORD;
        let k4 = k0 ^ s ^ rotate_left!(u32, s, 13) ^ rotate_left!(u32, s, 23);
        (k0, k1, k2, k3) = (k1, k2, k3, k4);
        ck = ((ck & !TOP_BITS) + const { u32::from_ne_bytes([28; 4]) }) ^ ck & TOP_BITS;
        // Rounds leave out L(OUTPUT_WORD), so state words 4 to 7, 12 to 15 and so on are off by
        // that much. The key makes up for it when an odd number of them enter the S-box.
        let is_off = matches!(round % 8, 1 | 3 | 4 | 6);
        keys[round] = k3
            ^ INPUT_WORD
            ^ if is_off {
                const { linear(OUTPUT_WORD) }
            } else {
                0
            };
        round += 1;
    }
}

/// Returns the words of `block`, most significant first.
#[inline(always)]
fn split_words(block: u128) -> [u32; 4] {
    unroll!(W in ..4 => (block >> const { 96 - 32 * W }) as u32)
}

/// The standard's L.
#[inline(always)]
const fn linear(s: u32) -> u32 {
    s ^ rotate_left!(u32, s, 2)
        ^ rotate_left!(u32, s, 10)
        ^ rotate_left!(u32, s, 18)
        ^ rotate_left!(u32, s, 24)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cpu::guarded;
    use crate::engine::scalar::PASS;
    use ::sm4::cipher::{BlockCipherEncrypt, KeyInit};
    use core::array::from_fn;

    const KEY: [u8; 16] = *b"a key of sixteen";

    fn agrees_with_the_sm4_crate(crypt: fn(&Guard, &[u32; 32], bool, InOutBuf<'_, '_, Block>)) {
        let plain: [Block; 2 * PASS + 3] = from_fn(|b| Block::from_fn(|i| (b * 131 + i * i) as u8));
        let mut expected = plain;
        ::sm4::Sm4::new(&KEY.into()).encrypt_blocks(&mut expected);
        let mut keys = [0; 32];
        guarded(|guard| expand_key(guard, &KEY, &mut keys));
        let mut reversed_keys = keys;
        reversed_keys.reverse();
        for count in 0..=plain.len() {
            for (undo, reversed) in [(&keys, true), (&reversed_keys, false)] {
                let mut blocks = plain;
                guarded(|guard| crypt(guard, &keys, false, blocks[..count].as_mut().into()));
                assert_eq!(blocks[..count], expected[..count], "{count} blocks");
                guarded(|guard| crypt(guard, undo, reversed, blocks[..count].as_mut().into()));
                assert_eq!(blocks, plain, "{count} blocks");
            }
        }
    }

    #[test]
    fn every_bitsliced_shape_is_right() {
        agrees_with_the_sm4_crate(bitsliced::crypt);
    }

    #[test]
    fn the_avr_rounds_are_right() {
        agrees_with_the_sm4_crate(bytewise::crypt);
        for word in (0..=255).map(|x| u32::from_ne_bytes([x, !x, 0, 1])) {
            assert_eq!(bytewise::substitute(word), bitsliced::substitute(word));
        }
    }
}
