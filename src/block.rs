//! The cipher's 16 bytes, as the traits hold them.

use cipher::{Array, consts::U16};

pub(crate) type Block = Array<u8, U16>;

pub(crate) const ZERO: Block = Array([0; 16]);

/// The blocks that `bytes` fill, the last perhaps in part.
#[inline(always)]
#[expect(
    clippy::manual_div_ceil,
    reason = "it takes five instructions, for an overflow that no slice has"
)]
pub(crate) fn blocks_in(bytes: &[u8]) -> usize {
    (bytes.len() + 15) / 16
}

/// Pads at most 16 bytes with zeroes. Two loads that overlap are quicker than a call to `memcpy`.
#[inline(always)]
pub(crate) fn padded(bytes: &[u8]) -> Block {
    #[inline(always)]
    fn from_ends<const N: usize>(bytes: &[u8]) -> Option<[u64; 2]> {
        #[inline(always)]
        fn widen<const N: usize>(end: &[u8; N]) -> u64 {
            let mut word = [0; 8];
            if let Some(start) = word.first_chunk_mut() {
                *start = *end;
            }
            u64::from_le_bytes(word)
        }
        Some([
            widen::<N>(bytes.first_chunk()?),
            widen::<N>(bytes.last_chunk()?),
        ])
    }
    let len = bytes.len() as u32;
    let [low, high] = if let Some([first, last]) = from_ends::<8>(bytes) {
        [first, last.unbounded_shr(8 * (16 - len))]
    } else if let Some([first, last]) = from_ends::<4>(bytes) {
        [first | last << (8 * (len - 4)), 0]
    } else if let Some([first, last]) = from_ends::<2>(bytes) {
        [first | last << (8 * (len - 2)), 0]
    } else {
        [bytes.first().map_or(0, |&byte| byte.into()), 0]
    };
    Array((u128::from(high) << 64 | u128::from(low)).to_le_bytes())
}

/// `copy_from_slice`, with no call or branch between lengths of one and four blocks.
#[inline(always)]
pub(crate) fn copy_blocks(from: &[Block], to: &mut [Block]) {
    let to = &mut to[..from.len()];
    match from.len() {
        len @ 1..=4 => {
            for at in [0, 1.min(len - 1), len / 2, len - 1] {
                to[at] = from[at];
            }
        }
        _ => to.copy_from_slice(from),
    }
}
