//! Words, with a key for each block. Four rounds' keys are the size of a block, so they are
//! gathered and transposed just as the blocks are.

use super::sbox::Sbox;
use super::words::{self, WordKeys};
use super::{NARROW_BLOCKS, SboxSet, Sliced};
use crate::block::Block;
use crate::cpu::{Guard, Slots, Token};
use crate::engine::{Direction, Memo, RoundKeys};
use crate::vector::{Group, Lanes, Simd, as_blocks, four, transpose};
use core::ops::Range;

/// Groups in a pass.
const GROUPS: usize = 8;

#[inline(always)]
pub(super) fn run<T: SboxSet>(
    token: Token<T>,
    guard: &Guard,
    keys: &[&impl AsRef<RoundKeys>],
    direction: Direction,
    blocks: &mut [Block],
    memo: Option<&mut Memo>,
) {
    if blocks.len() <= NARROW_BLOCKS {
        return one_group(token, T::Narrow::new(token), guard, keys, direction, blocks);
    } else if let Some(memo) = memo {
        // All of its buffer will be wiped, so that is no longer than it must be.
        return if const { Sliced::<T>::GROUP == 16 } {
            from_memo::<T, { Memo::KEYS / 16 }>(token, guard, keys, direction, blocks, memo)
        } else if const { Sliced::<T>::GROUP == 8 } {
            from_memo::<T, { Memo::KEYS / 8 }>(token, guard, keys, direction, blocks, memo)
        } else {
            from_memo::<T, { Memo::KEYS / 4 }>(token, guard, keys, direction, blocks, memo)
        };
    } else if blocks.len() <= Sliced::<T>::GROUP {
        return one_group(token, T::Wide::new(token), guard, keys, direction, blocks);
    }
    token.enter(
        guard,
        #[inline(always)]
        move || {
            let (sbox, group) = (T::Wide::new(token), Sliced::<T>::GROUP);
            let simd = sbox.simd();
            let mut state = Slots::<_, GROUPS>::EMPTY;
            let mut state = state.room();
            // Passes of equal size leave none so short that it waits on latency.
            let groups = blocks.len().div_ceil(group);
            let pass = group * groups.div_ceil(groups.div_ceil(GROUPS));
            for (keys, blocks) in keys.chunks(pass).zip(blocks.chunks_mut(pass)) {
                let mut keys = EachKey::<_, GROUPS>::new(simd, keys, direction);
                state.clear();
                for g in 0..keys.groups {
                    state.push(keys.load(sbox, blocks, g));
                }
                words::any_rounds(token, &mut keys, state.filled());
                for (g, &words) in state.filled().iter().enumerate() {
                    keys.store(sbox, blocks, g, words);
                }
            }
        },
    );
}

/// One group stays in registers, and needs no buffer.
#[inline(always)]
fn one_group<T: SboxSet>(
    token: Token<T>,
    sbox: impl Sbox,
    guard: &Guard,
    keys: &[&impl AsRef<RoundKeys>],
    direction: Direction,
    blocks: &mut [Block],
) {
    token.enter(
        guard,
        #[inline(always)]
        move || {
            let mut keys = EachKey::<_, 1>::new(sbox.simd(), keys, direction);
            let mut state = [keys.load(sbox, blocks, 0)];
            words::rounds(sbox, &mut keys, &mut state, false);
            keys.store(sbox, blocks, 0, state[0]);
        },
    );
}

/// Gathers keys only for the groups in which one has changed.
#[inline(always)]
fn from_memo<T: SboxSet, const ROOM: usize>(
    token: Token<T>,
    guard: &Guard,
    keys: &[&impl AsRef<RoundKeys>],
    direction: Direction,
    blocks: &mut [Block],
    memo: &mut Memo,
) {
    token.enter(
        guard,
        #[inline(always)]
        move || {
            let (sbox, size) = (T::Wide::new(token), Sliced::<T>::GROUP);
            let simd = sbox.simd();
            let mut state = Slots::<_, ROOM>::EMPTY;
            let (mut state, stale) = (state.room(), core::mem::take(&mut memo.stale));
            for (g, keys) in keys.chunks(size).enumerate() {
                if stale >> (g * size) & !(!0 << size) != 0 {
                    memo.lay_out(simd, g, &EachKey::new(simd, keys, direction));
                }
                let blocks = simd.load_group(blocks, g * size);
                state.push(words::load(
                    sbox,
                    blocks,
                    four!(i => memo.key(simd, g, MASKS + i)),
                ));
            }
            words::any_rounds(token, memo, state.filled());
            for (g, &x) in state.filled().iter().enumerate() {
                let masks = four!(i => memo.key(simd, g, MASKS + 4 + i));
                simd.store_group(blocks, g * size, words::store(sbox, x, masks));
            }
        },
    );
}

/// A memo has a row of vectors for each round, and from here four for each of the masks.
const MASKS: usize = 32;

impl Memo {
    #[inline(always)]
    fn place<S: Simd>(group: usize, row: usize) -> Range<usize> {
        let start = row * (Self::KEYS / 4) + group * S::BLOCKS % (Self::KEYS / 4);
        start..start + S::BLOCKS
    }

    #[inline(always)]
    fn lay_out<S: Simd>(&mut self, simd: S, group: usize, keys: &EachKey<S, 1>) {
        for quad in 0..8 {
            let (rows, order) = (keys.four_rounds(simd, 0, quad), keys.direction);
            four!(i => simd.store(&mut self.blocks[Self::place::<S>(group, 4 * quad + order.index::<4>(i))], rows[i]));
        }
        for end in 0..2 {
            let rows = keys.masks(simd, 0, end);
            four!(i => simd.store(&mut self.blocks[Self::place::<S>(group, MASKS + 4 * end + i)], rows[i]));
        }
    }
}

impl<S: Simd> WordKeys<S> for Memo {
    #[inline(always)]
    fn key(&self, simd: S, group: usize, round: usize) -> S::Vector {
        simd.load(&self.blocks[Self::place::<S>(group, round)])
    }
}

/// The keys of up to `N` groups.
struct EachKey<'a, S: Simd, const N: usize> {
    /// For each group, vector and lane. Empty lanes borrow the first key.
    owners: [[[&'a RoundKeys; 4]; 4]; N],
    groups: usize,
    direction: Direction,
    /// The next four rounds' keys for each group.
    quad: [Group<S>; N],
}

impl<'a, S: Simd, const N: usize> EachKey<'a, S, N> {
    #[inline(always)]
    fn new(simd: S, keys: &[&'a impl AsRef<RoundKeys>], direction: Direction) -> Self {
        let mut owners = [[[keys[0].as_ref(); 4]; 4]; N];
        for (lanes, keys) in (owners.as_flattened_mut().iter_mut()).zip(keys.chunks(S::BLOCKS)) {
            four!(lane => if let Some(&key) = keys.get(lane) {
                lanes[lane] = key.as_ref();
            });
        }
        Self {
            owners,
            groups: keys.len().div_ceil(4 * S::BLOCKS),
            direction,
            quad: [[simd.zero(); 4]; N],
        }
    }

    /// Each block's keys for rounds `4 * quad` to `4 * quad + 3`, in the order that they are stored.
    #[inline(always)]
    fn four_rounds(&self, simd: S, group: usize, quad: usize) -> Group<S> {
        let (owners, quad) = (&self.owners[group], self.direction.index::<8>(quad));
        transpose(
            simd,
            four!(i => simd.gather(four!(lane => &as_blocks(&owners[i][lane].words)[quad]))),
        )
    }

    /// Each block's first mask, or its last.
    #[inline(always)]
    fn masks(&self, simd: S, group: usize, end: usize) -> Group<S> {
        let (owners, end) = (&self.owners[group], self.direction.index::<2>(end));
        four!(i => simd.gather(four!(lane => &owners[i][lane].masks[end])))
    }

    #[inline(always)]
    fn load(&self, sbox: impl Sbox<Simd = S>, blocks: &[Block], group: usize) -> Group<S> {
        let simd = sbox.simd();
        let blocks = simd.load_group(blocks, group * 4 * S::BLOCKS);
        words::load(sbox, blocks, self.masks(simd, group, 0))
    }

    #[inline(always)]
    fn store(&self, sbox: impl Sbox<Simd = S>, blocks: &mut [Block], group: usize, x: Group<S>) {
        let simd = sbox.simd();
        let output = words::store(sbox, x, self.masks(simd, group, 1));
        simd.store_group(blocks, group * 4 * S::BLOCKS, output);
    }
}

impl<S: Simd, const N: usize> WordKeys<S> for EachKey<'_, S, N> {
    const IN_FOURS: bool = true;

    #[inline(always)]
    fn begin_round(&mut self, simd: S, round: usize) {
        if !round.is_multiple_of(4) {
            return;
        }
        for group in 0..self.groups.clamp(1, N) {
            self.quad[group] = self.four_rounds(simd, group, round / 4);
        }
    }

    #[inline(always)]
    fn key(&self, _: S, group: usize, round: usize) -> S::Vector {
        self.quad[group][self.direction.index::<4>(round % 4)]
    }
}
