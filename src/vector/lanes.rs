//! The vector operations that the modes are written in.

use crate::block::{Block, ZERO};

/// Four vectors. Modes and engines trade consecutive blocks in this unit; within an engine the four
/// may be words or planes.
pub(crate) type Group<S> = [<S as Lanes>::Vector; 4];

/// Builds an array from its index, like `array::from_fn`. A closure would be compiled without its
/// caller's target features, and leave each intrinsic in it as a call.
macro_rules! four {
    ($index:ident => $element:expr) => {
        [
            {
                let $index: usize = 0;
                $element
            },
            {
                let $index: usize = 1;
                $element
            },
            {
                let $index: usize = 2;
                $element
            },
            {
                let $index: usize = 3;
                $element
            },
        ]
    };
}
pub(crate) use four;

/// Builds a constant `[u8; N]` from its index.
macro_rules! bytes {
    ($index:ident => $byte:expr) => {
        const {
            let mut bytes = [0u8; _];
            let mut $index: usize = 0;
            while $index < size_of_val(&bytes) {
                bytes[$index] = $byte as u8;
                $index += 1;
            }
            bytes
        }
    };
}
pub(crate) use bytes;

/// A shuffle index that yields zero.
pub(crate) const NONE: usize = 0x80;

/// Operations on vectors of 128-bit lanes. A load puts one block in each lane.
///
/// An implementing type holds a `Token` for any instruction that the target may lack, so these are
/// safe. They, and all that is generic over them, are inlined, so that they compile with the features
/// of the `Token::enter` above them.
pub(crate) trait Lanes: Copy {
    type Vector: Copy;
    /// Blocks, and so lanes, in a vector.
    const BLOCKS: usize;
    /// Whether `permute` is one instruction.
    const SHUFFLES: bool = true;
    /// Whether it has `load_bytes` and `store_bytes`.
    const MASKS_BYTES: bool = false;

    /// Stores as many lanes as fit.
    fn store(self, blocks: &mut [Block], v: Self::Vector);
    /// The same bytes in every lane.
    fn splat(self, lane: &[u8; 16]) -> Self::Vector;

    fn xor(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// Shifts each little-endian 64-bit element.
    fn shift_left(self, v: Self::Vector, bits: i32) -> Self::Vector;
    fn shift_right(self, v: Self::Vector, bits: i32) -> Self::Vector;
    /// Moves bytes within each lane. The pattern is public, and each index is below 16 or `NONE`.
    fn permute(self, v: Self::Vector, pattern: &[u8; 16]) -> Self::Vector;

    /// Loads as many of `blocks` as fit, and zeroes the other lanes. The default is for one lane.
    #[inline(always)]
    fn load(self, blocks: &[Block]) -> Self::Vector {
        match blocks {
            [block, ..] => self.splat(&block.0),
            [] => self.zero(),
        }
    }

    /// Loads as many of `bytes` as fit, and zeroes the rest.
    fn load_bytes(self, _bytes: &[u8]) -> Self::Vector {
        unreachable!("this width has no masks")
    }

    /// Stores as many bytes as fit. A load that overlaps the whole vector's place, even the part that
    /// was masked off, must then wait for the store to reach the cache.
    fn store_bytes(self, _bytes: &mut [u8], _v: Self::Vector) {
        unreachable!("this width has no masks")
    }

    /// The last lane of `before`, then all but the last lane of `v`. The default is for one lane.
    #[inline(always)]
    fn shift_in(self, before: Self::Vector, _v: Self::Vector) -> Self::Vector {
        before
    }

    /// `late` is the operand that is ready last.
    #[inline(always)]
    fn xor3(self, a: Self::Vector, b: Self::Vector, late: Self::Vector) -> Self::Vector {
        self.xor(self.xor(a, b), late)
    }

    #[inline(always)]
    fn zero(self) -> Self::Vector {
        self.splat(&[0; 16])
    }

    #[inline(always)]
    fn first_block(self, v: Self::Vector) -> Block {
        let mut block = [ZERO];
        self.store(&mut block, v);
        block[0]
    }

    /// Loads the group that starts at block `at`, with zeroes past the end.
    #[inline(always)]
    fn load_group(self, blocks: &[Block], at: usize) -> Group<Self> {
        if let Some(full) = blocks.get(at..).unwrap_or(&[]).get(..4 * Self::BLOCKS) {
            four!(i => self.load(&full[i * Self::BLOCKS..]))
        } else {
            four!(i => self.load(blocks.get(at + i * Self::BLOCKS..).unwrap_or(&[])))
        }
    }

    /// Stores as much of a group as fits from block `at`.
    #[inline(always)]
    fn store_group(self, blocks: &mut [Block], at: usize, group: Group<Self>) {
        let rest = blocks.get_mut(at..).unwrap_or(&mut []);
        if let Some(full) = rest.get_mut(..4 * Self::BLOCKS) {
            four!(i => self.store(&mut full[i * Self::BLOCKS..], group[i]));
        } else {
            four!(i => self.store(rest.get_mut(i * Self::BLOCKS..).unwrap_or(&mut []), group[i]));
        }
    }

    #[inline(always)]
    fn xor_groups(self, a: Group<Self>, b: Group<Self>) -> Group<Self> {
        four!(i => self.xor(a[i], b[i]))
    }
}
