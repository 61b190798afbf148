//! The engine for backends that compute the S-box in vectors.
//!
//! The state stays in the basis of the S-box's non-linear core, and carries offsets that sum to
//! each round key. A round is then `X4 = X0 ^ layer(core(X1 ^ X2 ^ X3)) ^ key`, where `layer` is
//! four byte maps that stand for the affine maps and L together. `docs/design.md` derives this.
//!
//! This file picks a layout for each pass: `planes` for many blocks, `words` for a few.

pub(crate) mod aes;
mod chain;
mod keyed;
mod plane_rounds;
mod planes;
mod sbox;
mod schedule;
pub(crate) mod shuffle;
mod words;

pub(crate) use plane_rounds::Interleave;

pub(crate) use sbox::{Constants, Layer, Sbox, rotate};

use super::{Directed, Direction, Engine, Feed, Memo, RoundKeys, Single};
use crate::block::Block;
use crate::cpu::{Features, Guard, Token};
use crate::ghash::Backlog;
use crate::vector::{Group, Lanes, Simd};
use cipher::InOut;

/// A backend that is built on an `Sbox`. Choose its numbers by measurement.
pub(crate) trait SboxSet: Features {
    type Wide: Sbox;
    /// One lane wide, with the same constants.
    type Narrow: Sbox;

    const INTERLEAVE: Interleave;
    /// The most groups for which words are quicker than a padded tile: up to 6, and at least 4
    /// unless the order is `InTurn`.
    const WORD_GROUPS: usize;
    /// The most groups of words that the registers hold: up to 4.
    const GROUPS_IN_REGISTERS: usize;

    /// `Backlog::hash_run`, for rounds that are `Interleave::Carried` and can have the multiplier inline.
    #[inline(always)]
    fn hash_run(_backlog: &mut Backlog, _between: impl FnMut(usize)) -> bool {
        false
    }
}

type WideSimd<T> = <<T as SboxSet>::Wide as Sbox>::Simd;

/// Runs `body` for each of the 32 rounds, in a loop that is unrolled 1, 2 or 4 times.
macro_rules! each_round {
    ($round:ident, $unroll:expr => $body:expr) => {
        for turn in 0..32 / $unroll {
            crate::vector::four!(i => if i < $unroll {
                let $round = turn * $unroll + i;
                $body
            });
        }
    };
}
use each_round;

/// Blocks in a group of one-lane vectors.
const NARROW_BLOCKS: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Sliced<T>(Token<T>);

impl<T: SboxSet> Sliced<T> {
    /// Blocks in a group, and in a tile.
    const GROUP: usize = 4 * WideSimd::<T>::BLOCKS;
    const TILE: usize = 4 * Self::GROUP;
    /// The most blocks that get rounds of their own in each mode. Only the widest groups are worth it.
    const MOST_INLINE: usize = if Self::GROUP >= 16 {
        2 * Self::GROUP
    } else {
        NARROW_BLOCKS
    };

    /// How many of `blocks` go in planes. The rest are one pass of words.
    #[inline(always)]
    fn share_of_planes(blocks: usize) -> usize {
        let (last_pass, last_tile) = (blocks % Self::PASS, blocks % Self::TILE);
        if last_pass <= T::WORD_GROUPS * Self::GROUP {
            blocks - last_pass
        } else if !matches!(T::INTERLEAVE, Interleave::Carried)
            && last_pass > 2 * Self::TILE
            && last_tile <= Self::GROUP
        {
            // Two tiles already fill the CPU, so a nearly empty third would cost its full price.
            blocks - last_tile
        } else {
            blocks
        }
    }
}

impl<T: SboxSet> Engine for Sliced<T> {
    type Features = T;
    type Narrow = <T::Narrow as Sbox>::Simd;
    type Wide = WideSimd<T>;
    type Chain = Group<Self::Narrow>;
    const PASS: usize = match planes::TILES * Self::TILE {
        256 if cfg!(for_size) => 128,
        blocks => blocks,
    };
    const QUICK: usize = 2 * Self::GROUP;

    #[inline(always)]
    fn new(token: Token<T>) -> Self {
        Self(token)
    }

    #[inline(always)]
    fn token(self) -> Token<T> {
        self.0
    }

    #[inline(always)]
    fn narrow(self) -> Self::Narrow {
        T::Narrow::new(self.0).simd()
    }

    #[inline(always)]
    fn wide(self) -> Self::Wide {
        Simd::new(self.0)
    }

    #[inline(always)]
    fn expand_key(self, _: &Guard, key: &Block) -> RoundKeys {
        schedule::expand(T::Wide::new(self.0), T::Narrow::new(self.0), key)
    }

    /// Each layout has a frame of its own, so that a short message has little stack to wipe.
    #[inline(always)]
    fn run(self, guard: &Guard, key: Directed, feed: &mut impl Feed, blocks: usize) {
        let at = Self::share_of_planes(blocks);
        if at > 0 {
            planes::run(self.0, guard, key, feed, at);
        }
        match blocks - at {
            0 => {}
            count @ ..=NARROW_BLOCKS => {
                words::run_in_registers::<T::Narrow, 1>(self.0, guard, key, feed, at, count)
            }
            count if const { Self::MOST_INLINE > NARROW_BLOCKS } && count <= Self::GROUP => {
                words::run_in_registers::<T::Wide, 1>(self.0, guard, key, feed, at, count)
            }
            count if const { Self::MOST_INLINE > NARROW_BLOCKS } && count <= Self::MOST_INLINE => {
                words::run_in_registers::<T::Wide, 2>(self.0, guard, key, feed, at, count)
            }
            count => words::run(self.0, guard, key, feed, at, count),
        }
    }

    #[inline(always)]
    fn each_keyed(
        self,
        guard: &Guard,
        keys: &[&impl AsRef<RoundKeys>],
        direction: Direction,
        blocks: &mut [Block],
        memo: Option<&mut Memo>,
    ) {
        keyed::run(self.0, guard, keys, direction, blocks, memo);
    }

    #[inline(always)]
    fn one_block(self, guard: &Guard, key: Directed, mut block: InOut<'_, '_, Block>) {
        let sbox = T::Narrow::new(self.0);
        self.0.enter(
            guard,
            #[inline(always)]
            move || {
                let output = words::one_block(sbox, key, sbox.simd().splat(&block.get_in().0));
                *block.get_out() = sbox.simd().first_block(output);
            },
        );
    }

    #[inline(always)]
    fn start_chain(self, keys: &RoundKeys) -> Self::Chain {
        chain::start(T::Narrow::new(self.0), keys)
    }

    #[inline(always)]
    fn link(
        self,
        _: &Guard,
        keys: &RoundKeys,
        chain: &mut Self::Chain,
        input: Single<Self>,
        rider: Option<Single<Self>>,
    ) -> [Single<Self>; 2] {
        chain::link(T::Narrow::new(self.0), keys, chain, input, rider)
    }
}
