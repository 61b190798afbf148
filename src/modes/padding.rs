//! Adding and removing padding, for ECB and CBC in every interface.

use super::{erase_plaintext, is_in_place};
use crate::block::Block;
use crate::cpu::{CONSTANT_TIME_MULTIPLIER, with_steady_timing};
use cipher::InOutBuf;
use cipher::block_padding::{Error, PaddedData, Padding, Pkcs7};
use cipher::consts::U16;
use core::any::TypeId;
use core::hint::black_box;

/// The length of `text` once it is padded, and the block that padding makes, if any. It is `None`
/// where `cipher`'s `encrypt_padded` would reject an output of `capacity` bytes.
#[inline]
pub(crate) fn pad<P: Padding>(text: &[u8], capacity: usize) -> Option<(usize, Option<Block>)> {
    let (blocks, last) = match P::pad_detached::<U16>(text) {
        PaddedData::Pad { blocks, tail_block } => (blocks, Some(tail_block)),
        PaddedData::NoPad { blocks } => (blocks, None),
        PaddedData::Error => return None,
    };
    let len = 16 * (blocks.len() + usize::from(last.is_some()));
    (core::ptr::eq(blocks, Block::slice_as_chunks(text).0) && len <= capacity)
        .then_some((len, last))
}

/// Calls `decrypt` on `data`, and returns the plaintext without its padding. If the padding is invalid,
/// a separate output is zeroed, and an in-place buffer is restored by `encrypt`, the inverse of `decrypt`.
#[inline(always)]
pub(super) fn decrypt_and_unpad<'o, P: Padding>(
    data: InOutBuf<'_, 'o, u8>,
    decrypt: impl FnOnce(&mut InOutBuf<'_, '_, Block>),
    encrypt: impl FnOnce(&mut InOutBuf<'_, '_, Block>),
) -> Result<&'o [u8], Error> {
    let (mut blocks, tail) = data.into_chunks();
    if !tail.is_empty() {
        return Err(Error);
    }
    let is_in_place = is_in_place(&mut blocks);
    decrypt(&mut blocks);
    let output = blocks.into_out();
    if let Some(len) = get_unpadded_len::<P>(output) {
        return Ok(&Block::slice_as_flattened(output)[..len]);
    }
    match is_in_place {
        true => encrypt(&mut output.into()),
        false => erase_plaintext(Block::slice_as_flattened_mut(output)),
    }
    Err(Error)
}

/// The length in bytes of `blocks` without their padding, or `None` if the padding is invalid.
///
/// `cipher` removes padding with branches on the plaintext, so PKCS#7 is checked here instead.
#[inline]
pub(crate) fn get_unpadded_len<P: Padding>(blocks: &[Block]) -> Option<usize> {
    if TypeId::of::<P>() != TypeId::of::<Pkcs7>() {
        return P::unpad_blocks(blocks).ok().map(<[u8]>::len);
    }
    let last = blocks.last()?;
    let padding_len = with_steady_timing(|| check_pkcs7_padding(&last.0))?;
    Some(16 * blocks.len() - padding_len)
}

/// The length of the PKCS#7 padding that ends `block`, if it is valid. The only branch is on that result.
#[inline(always)]
pub(crate) fn check_pkcs7_padding(block: &[u8; 16]) -> Option<usize> {
    const LOW_BITS: u64 = 0x7f7f_7f7f_7f7f_7f7f;
    let (bytes, padding_len) = (u128::from_le_bytes(*block), block[15]);
    // The compiler broadcasts a byte by multiplying, even from shifts, unless they are hidden.
    let mut expected = u64::from_ne_bytes([padding_len; 8]);
    if !CONSTANT_TIME_MULTIPLIER {
        expected = padding_len.into();
        for shift in [8, 16, 32] {
            expected |= black_box(expected << shift);
        }
    }
    // In byte `i`, the high bit of `padding_len + 0x70 + i` is set if that byte is padding, and the
    // high bit of `(d & 0x7f) + 0x7f | d` is set if its difference `d` is not zero. The additions
    // wrap, since an overflow check would be a branch.
    let find_errors = |half: u64, offsets: u64| {
        let difference = half ^ expected;
        let is_different = (difference & LOW_BITS).wrapping_add(LOW_BITS) | difference;
        is_different & expected.wrapping_add(offsets) & !LOW_BITS
    };
    let errors = find_errors(bytes as u64, 0x7776_7574_7372_7170)
        | find_errors((bytes >> 64) as u64, 0x7f7e_7d7c_7b7a_7978)
        | u64::from(padding_len.wrapping_sub(1) >> 4);
    (errors == 0).then_some(padding_len.into())
}
