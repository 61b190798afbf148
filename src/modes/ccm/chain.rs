//! CCM without its sizes, so that it is compiled once.

use crate::backend::with_engine;
use crate::block::{Block, padded};
use crate::cpu::Guard;
use crate::engine::{Direction, Engine};
use crate::modes::keystream::xor_short;
use crate::modes::{erase_plaintext, is_in_place, xor};
use crate::sm4::Sm4;
use crate::vector::Lanes;
use aead::{Error, Result};
use cipher::InOutBuf;
use cipher::consts::U16;

/// Whether a message's length fits in a block beside its nonce.
#[inline(always)]
pub(crate) fn fits(nonce_len: usize, data_len: usize) -> bool {
    (data_len as u64).unbounded_shr(8 * (15 - nonce_len as u32)) == 0
}

/// The blocks that CCM makes of a message's public parts.
pub(crate) struct Format<'a> {
    /// Its encryption is the tag's mask, and the data's counters follow it.
    pub counter_zero: Block,
    /// The MAC's first block.
    pub first: Block,
    associated_data: &'a [u8],
}

impl<'a> Format<'a> {
    /// It is an error if the data's length does not fit beside the nonce.
    #[inline(always)]
    pub fn new(
        nonce: &[u8],
        associated_data: &'a [u8],
        data_len: usize,
        tag_len: usize,
    ) -> Result<Self> {
        if !fits(nonce.len(), data_len) {
            return Err(Error);
        }
        let counter_zero = counter_zero(nonce);
        let flags = u8::from(!associated_data.is_empty()) << 6 | (tag_len as u8 / 2 - 1) << 3;
        Ok(Self {
            counter_zero,
            first: (u128::from_be_bytes(counter_zero.0)
                | u128::from(flags) << 120
                | data_len as u128)
                .to_be_bytes()
                .into(),
            associated_data,
        })
    }
}

/// The size of the length field less one, the nonce, and zeroes.
#[inline(always)]
pub(crate) fn counter_zero(nonce: &[u8]) -> Block {
    (u128::from_le_bytes(padded(nonce).0) << 8 | (14 - nonce.len()) as u128)
        .to_le_bytes()
        .into()
}

/// The associated data's length as it is encoded, and the bytes that this takes.
#[inline(always)]
fn header(associated_data: &[u8]) -> (u128, usize) {
    match associated_data.len() as u64 {
        0 => (0, 0),
        length @ ..0xff00 => (u128::from(length) << 112, 2),
        length @ 0xff00..=0xffff_ffff => (0xfffe << 112 | u128::from(length) << 80, 6),
        length => (0xffff << 112 | u128::from(length) << 48, 10),
    }
}

/// How many of the MAC's inputs the associated data takes, after its length.
#[inline(always)]
pub(crate) fn associated_blocks(data: &[u8]) -> usize {
    (header(data).1 + data.len()).div_ceil(16)
}

/// One of those.
#[inline(always)]
pub(crate) fn associated_block(data: &[u8], index: usize) -> Block {
    let (header, header_len) = header(data);
    let end = data.len().min(16 * index + 16 - header_len);
    let block = padded(&data[(16 * index).saturating_sub(header_len)..end]);
    match index {
        0 => (header | u128::from_be_bytes(block.0) >> (8 * header_len))
            .to_be_bytes()
            .into(),
        _ => block,
    }
}

/// Removes the plaintext of a rejected message from `data`: in place, by encrypting it again.
#[cold]
pub(crate) fn undo_decryption(
    guard: &Guard,
    sm4: &Sm4,
    format: &Format,
    data: &mut InOutBuf<'_, '_, u8>,
) {
    match is_in_place(data) {
        true => _ = crypt(guard, sm4, Direction::Encrypt, format, data),
        false => erase_plaintext(data.get_out()),
    }
}

/// Encrypts or decrypts `data`, and returns the whole tag.
#[inline(never)]
pub(crate) fn crypt(
    guard: &Guard,
    sm4: &Sm4,
    direction: Direction,
    format: &Format,
    data: &mut InOutBuf<'_, '_, u8>,
) -> Block {
    with_engine!(sm4.backend, |engine| engine.token().enter(
        guard,
        #[inline(always)]
        move || chain(engine, guard, sm4, direction, format, data)
    ))
}

/// Runs the MAC chain. Beside each link rides the counter that the next block of data needs, and
/// beside the last, counter zero for the tag.
#[inline(always)]
fn chain<E: Engine>(
    engine: E,
    guard: &Guard,
    sm4: &Sm4,
    direction: Direction,
    format: &Format,
    data: &mut InOutBuf<'_, '_, u8>,
) -> Block {
    let (simd, keys) = (engine.narrow(), &sm4.keys);
    let count = data.len().div_ceil(16);
    let counter_after = |blocks: usize| {
        let number = if blocks < count { blocks + 1 } else { 0 };
        xor(&format.counter_zero, &(number as u128).to_be_bytes().into()).0
    };

    let mut chain = engine.start_chain(keys);
    let (first, rider) = (simd.splat(&format.first.0), simd.splat(&counter_after(0)));
    let [mut mac, mut keystream] = engine.link(guard, keys, &mut chain, first, Some(rider));
    for index in 0..associated_blocks(format.associated_data) {
        let block = simd.splat(&associated_block(format.associated_data, index).0);
        [mac, _] = engine.link(guard, keys, &mut chain, block, None);
    }

    let (mut blocks, mut tail) = data.reborrow().into_chunks::<U16>();
    for i in 0..count {
        let [input, output] = if i < blocks.len() {
            let input = simd.splat(&blocks.get_in()[i].0);
            let output = simd.xor(input, keystream);
            blocks.get_out()[i] = simd.first_block(output);
            [input, output]
        } else {
            let input = simd.splat(&padded(tail.get_in()).0);
            xor_short(tail.reborrow(), &simd.first_block(keystream));
            [input, simd.splat(&padded(tail.get_out()).0)]
        };
        let plaintext = match direction {
            Direction::Encrypt => input,
            Direction::Decrypt => output,
        };
        let rider = Some(simd.splat(&counter_after(i + 1)));
        [mac, keystream] = engine.link(guard, keys, &mut chain, plaintext, rider);
    }
    simd.first_block(simd.xor(mac, keystream))
}
