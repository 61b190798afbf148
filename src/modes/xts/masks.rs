//! XTS's masks, in either standard's order of bits.

use crate::block::Block;
use crate::vector::{Lanes, NONE, bytes, four};
use core::mem::replace;

/// Masks are made eight at a time, so `fill` may write this many more than it is asked for.
pub(super) const SPARE_MASKS: usize = 7;

/// Each block's mask is the one before times `x`, modulo `x^128 + x^7 + x^2 + x + 1`. Both standards
/// put the lowest powers in the first byte. They differ in the order of the bits within a byte.
#[derive(Clone, Copy)]
pub(super) enum Standard {
    Gb,
    Ieee,
}

impl Standard {
    /// Writes `count` masks from `first` on, and may write more. `first` moves on past them.
    #[inline(always)]
    pub(super) fn fill<S: Lanes>(
        self,
        simd: S,
        first: &mut Block,
        masks: &mut [Block],
        count: usize,
    ) {
        if !S::SHUFFLES {
            *first = masks[..count].iter_mut().fold(*first, |next, mask| {
                *mask = next;
                self.times_x(&next)
            });
            return;
        }
        // The first eight come straight from `first`, and each later one from the eighth before.
        let seed = simd.splat(&first.0);
        let mut start = self.times_power(simd, seed, S::BLOCKS - 1);
        for lane in (0..S::BLOCKS - 1).rev() {
            start = simd.shift_in(self.times_power(simd, seed, lane), start);
        }
        let mut vectors = [start; 8];
        let vectors = &mut vectors[..8 / S::BLOCKS];
        for (i, v) in vectors.iter_mut().enumerate() {
            *v = self.times_power(simd, start, i * S::BLOCKS);
            simd.store(&mut masks[i * S::BLOCKS..], *v);
        }
        // Two vectors alone would wait on latency, so they run one step ahead and go by `x^16`.
        let mut ahead = [
            self.times_bytes::<_, 1>(simd, vectors[0]),
            self.times_bytes::<_, 1>(simd, vectors[1]),
        ];
        for eight in &mut masks.as_chunks_mut::<8>().0[1..count.div_ceil(8)] {
            for (i, v) in vectors.iter_mut().enumerate() {
                *v = match S::BLOCKS {
                    4 => replace(&mut ahead[i], self.times_bytes::<_, 2>(simd, *v)),
                    _ => self.times_bytes::<_, 1>(simd, *v),
                };
                simd.store(&mut eight[i * S::BLOCKS..], *v);
            }
        }
        *first = simd.first_block(self.times_power(simd, simd.splat(&masks[count - 1].0), 1));
    }

    #[inline(always)]
    fn times_x(self, mask: &Block) -> Block {
        Block::from(match self {
            Self::Gb => {
                let v = u128::from_be_bytes(mask.0);
                (v >> 1 ^ (v & 1).wrapping_neg() & 0xe1 << 120).to_be_bytes()
            }
            Self::Ieee => {
                let v = u128::from_le_bytes(mask.0);
                (v << 1 ^ (v >> 127).wrapping_neg() & 0x87).to_le_bytes()
            }
        })
    }

    /// Each lane times `x^power`, for a power below 8. That shifts a 128-bit number: each half's
    /// outgoing bits join the other half, and those that wrap around are added again times
    /// `x + x^2 + x^7`. GB's number is big-endian, and shifts to the right.
    #[inline(always)]
    fn times_power<S: Lanes>(self, simd: S, v: S::Vector, power: usize) -> S::Vector {
        const REVERSE: [u8; 16] = bytes!(i => 15 - i);
        const SWAP: [u8; 16] = bytes!(i => i ^ 8);
        let bits = power as i32;
        match self {
            _ if power == 0 => v,
            Self::Gb => {
                let v = simd.permute(v, &REVERSE);
                let outgoing = simd.shift_left(v, 64 - bits);
                let wrapped =
                    simd.permute(outgoing, &bytes!(i => if i < 8 { NONE } else { i - 8 }));
                let shifted = simd.xor(simd.shift_right(v, bits), simd.permute(outgoing, &SWAP));
                simd.permute(simd.xor(shifted, self.overflow(simd, wrapped)), &REVERSE)
            }
            Self::Ieee => {
                let outgoing = simd.shift_right(v, 64 - bits);
                let wrapped =
                    simd.permute(outgoing, &bytes!(i => if i < 8 { i + 8 } else { NONE }));
                let shifted = simd.xor(simd.shift_left(v, bits), simd.permute(outgoing, &SWAP));
                simd.xor(shifted, self.overflow(simd, wrapped))
            }
        }
    }

    /// `top·(x + x^2 + x^7)`, within 64 bits.
    #[inline(always)]
    fn overflow<S: Lanes>(self, simd: S, top: S::Vector) -> S::Vector {
        let [_, a, b, c] = four!(i => match self {
            Self::Gb => simd.shift_right(top, [0, 1, 2, 7][i]),
            Self::Ieee => simd.shift_left(top, [0, 1, 2, 7][i]),
        });
        simd.xor3(a, b, c)
    }

    /// Times `x^(8·N)`, which is cheaper. The last `N` bytes move to the front, and are added there
    /// again times `x + x^2 + x^7`.
    #[inline(always)]
    fn times_bytes<S: Lanes, const N: usize>(self, simd: S, v: S::Vector) -> S::Vector {
        let rotated = simd.permute(v, &bytes!(i => (i + 16 - N) % 16));
        let overflow = match self {
            Self::Gb => {
                let top =
                    simd.permute(v, &bytes!(i => if i > 0 && i <= N { 16 - i } else { NONE }));
                let sum = self.overflow(simd, top);
                simd.permute(sum, &bytes!(i => if i <= N { N - i } else { NONE }))
            }
            Self::Ieee => {
                let top = simd.permute(v, &bytes!(i => if i < N { 16 - N + i } else { NONE }));
                self.overflow(simd, top)
            }
        };
        simd.xor(rotated, overflow)
    }
}
