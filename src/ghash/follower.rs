//! A hash that follows a long message as it is encrypted, a pass or two behind.

use super::carryless::{Clmul, Job, REVERSE, Sum};
use super::{HashKey, MOST_POWERS, Multiplier};
use crate::block::{Block, ZERO};
use crate::cpu::Guard;
use crate::vector::{Lanes, Simd, four};
use core::slice::from_ref;

// Among the rounds, the key's powers are loaded for each use, which is slower across cache lines.
#[cfg_attr(target_feature = "sse2", repr(C, align(64)))]
pub(crate) struct Follower {
    powers: [Block; MOST_POWERS],
    /// The sum of each power's halves.
    halves: [Block; MOST_POWERS],
    pub state: Block,
    /// How many of the message's blocks are in `state`.
    pub hashed: usize,
}

impl Follower {
    pub const BLANK: Self = Self {
        powers: [ZERO; _],
        halves: [ZERO; _],
        state: ZERO,
        hashed: 0,
    };

    #[inline(always)]
    pub fn start(&mut self, guard: &Guard, key: &HashKey, state: Block) {
        self.state = state;
        if let Some(multiplier) = key.multiplier {
            multiplier.run(guard, (self, key));
        }
    }
}

/// Fills in the powers.
impl Job for (&mut Follower, &HashKey) {
    #[inline(always)]
    fn run<C: Clmul>(self, clmul: C) {
        let ((follower, key), simd) = (self, clmul.simd());
        for at in (0..MOST_POWERS).step_by(C::Simd::BLOCKS) {
            let powers = simd.load(&key.powers[at..]);
            simd.store(&mut follower.powers[at..], powers);
            simd.store(
                &mut follower.halves[at..],
                Sum::new(clmul).sum_of_halves(powers),
            );
        }
    }
}

/// What a follower has yet to hash.
pub(crate) struct Backlog<'a> {
    pub key: &'a HashKey,
    pub hash: &'a mut Follower,
    /// The message as far as it has been written.
    pub written: &'a [Block],
}

impl Backlog<'_> {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.written.len() - self.hash.hashed
    }

    #[inline(always)]
    pub fn multiplier(&self) -> Option<Multiplier> {
        self.key.multiplier
    }

    #[inline(never)]
    pub fn hash_all(self, guard: &Guard) {
        let Self { key, hash, written } = self;
        let rest = Block::slice_as_flattened(&written[hash.hashed..]);
        key.update(guard, &mut hash.state, [rest, &[]]);
        hash.hashed = written.len();
    }

    /// Hashes one run of eight vectors and says so, if there is one. It calls `between` with 0 to 15
    /// as it goes, to spread its multiplications among other work. `clmul` is the key's own.
    #[inline(always)]
    pub fn hash_run<C: Clmul>(&mut self, clmul: C, mut between: impl FnMut(usize)) -> bool {
        const { assert!(C::POWERS == MOST_POWERS && C::POWERS == 8 * C::Simd::BLOCKS) };
        let (simd, Self { hash, written, .. }) = (clmul.simd(), self);
        let Some(run) = written[hash.hashed..].first_chunk::<MOST_POWERS>() else {
            return false;
        };
        let mut sum = Sum::new(clmul);
        four!(i => four!(j => if j < 2 {
            // The first vector goes last, since only it waits for the previous run.
            let (step, at) = (4 * i + 2 * j, (7 - 2 * i - j) * C::Simd::BLOCKS);
            let mut blocks = simd.load(&run[at..]);
            if at == 0 {
                blocks = simd.xor(blocks, simd.load(from_ref(&hash.state)));
            }
            let blocks = simd.anchor(simd.permute(blocks, &REVERSE));
            sum.add_ends(blocks, simd.load(&hash.powers[at..]));
            between(step);
            sum.add_middle(simd.anchor(blocks), simd.load(&hash.halves[at..]));
            between(step + 1);
        }));
        hash.state = simd.first_block(simd.permute(clmul.sum_lanes(sum.reduce()), &REVERSE));
        hash.hashed += MOST_POWERS;
        true
    }
}
