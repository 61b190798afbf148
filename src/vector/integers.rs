//! One lane in ordinary integers, for engines that have no vectors.

use super::Lanes;
use crate::block::Block;
use cipher::Array;

#[derive(Clone, Copy)]
pub(crate) struct Integers;

type Bytes = [u8; 16];

#[inline(always)]
fn map_halves(v: Bytes, f: impl Fn(u64) -> u64) -> Bytes {
    let v = u128::from_le_bytes(v);
    (u128::from(f((v >> 64) as u64)) << 64 | u128::from(f(v as u64))).to_le_bytes()
}

impl Lanes for Integers {
    type Vector = Bytes;
    const BLOCKS: usize = 1;
    const SHUFFLES: bool = false;

    #[inline(always)]
    fn store(self, blocks: &mut [Block], v: Bytes) {
        if let [block, ..] = blocks {
            *block = Array(v);
        }
    }

    #[inline(always)]
    fn splat(self, lane: &Bytes) -> Bytes {
        *lane
    }

    #[inline(always)]
    fn xor(self, a: Bytes, b: Bytes) -> Bytes {
        (u128::from_ne_bytes(a) ^ u128::from_ne_bytes(b)).to_ne_bytes()
    }

    #[inline(always)]
    fn shift_left(self, v: Bytes, bits: i32) -> Bytes {
        map_halves(v, |half| half << bits)
    }

    #[inline(always)]
    fn shift_right(self, v: Bytes, bits: i32) -> Bytes {
        map_halves(v, |half| half >> bits)
    }

    #[inline(always)]
    fn permute(self, v: Bytes, pattern: &Bytes) -> Bytes {
        pattern.map(|from| v.get(usize::from(from)).copied().unwrap_or(0))
    }
}
