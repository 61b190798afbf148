//! The layout for a few blocks: vector `w` of a group holds word `w` of each block.

use super::sbox::{Sbox, Vector, from_state, masks, to_state};
use super::{SboxSet, Sliced, WideSimd, each_round};
use crate::cpu::{Guard, Token};
use crate::engine::counter::Window;
use crate::engine::{Directed, Feed};
use crate::vector::{Group, Lanes, Simd, bytes, four, repeat_vector, transpose};
use arrayvec::ArrayVec;
use core::hint::black_box;
use core::sync::atomic::{Ordering, compiler_fence};

/// Where rounds get their keys: one for all blocks, or one for each.
pub(super) trait WordKeys<S: Simd> {
    /// Whether the keys are fetched for four rounds at a time.
    const IN_FOURS: bool = false;

    #[inline(always)]
    fn begin_round(&mut self, _simd: S, _round: usize) {}

    /// The key of each block of `group`.
    fn key(&self, simd: S, group: usize, round: usize) -> S::Vector;
}

impl<S: Simd> WordKeys<S> for Directed<'_> {
    #[inline(always)]
    fn key(&self, simd: S, _: usize, round: usize) -> S::Vector {
        simd.splat_word(self.keys.words[self.direction.index::<32>(round)])
    }
}

/// The inputs of one pass, a group at a time.
struct Inputs<K: Sbox> {
    sbox: K,
    mask: Vector<K>,
    window: Option<WindowInWords<K>>,
}

/// For counters, the words of a `Window`'s `before` and `after`, and each word's `sum` in all its
/// bytes. Only the last byte of each counter then needs a change of basis.
type WindowInWords<K> = ([Group<<K as Sbox>::Simd>; 2], Vector<K>);

impl<K: Sbox> Inputs<K> {
    #[inline(always)]
    fn begin(sbox: K, key: Directed, feed: &mut impl Feed, at: usize, count: usize) -> Self {
        let (simd, mut window) = (sbox.simd(), None);
        let [mask, _] = masks(simd, key);
        feed.begin_pass(simd, at, count);
        if let Some(counter) = feed.counter() {
            let Window { low, before, after } = Window::new(counter.plus(at as u128));
            let numbers = simd.load_table(&bytes!(i => i % 16 / 4 * K::Simd::BLOCKS + i / 16));
            let ends = [
                load(
                    sbox,
                    repeat_vector(simd.splat(&before.0)),
                    repeat_vector(mask),
                ),
                load(
                    sbox,
                    repeat_vector(simd.splat(&after.0)),
                    repeat_vector(mask),
                ),
            ];
            window = Some((ends, simd.add_bytes(simd.splat(&[low; 16]), numbers)));
        }
        Self { sbox, mask, window }
    }

    /// The next group, which `feed` has at block `at`.
    #[inline(always)]
    fn next(&mut self, feed: &mut impl Feed, at: usize) -> Group<K::Simd> {
        let (sbox, simd) = (self.sbox, self.sbox.simd());
        let Some(([before, after], sum)) = &mut self.window else {
            return load(sbox, feed.read(simd, at), repeat_vector(self.mask));
        };
        let mut x = four!(w => simd.select(*sum, before[w], after[w]));
        let last_bytes = sbox.orient(simd.splat(&bytes!(i => i % 4 / 3 * 0xff)));
        x[3] = simd.xor(
            x[3],
            simd.and(sbox.linear(&K::CONSTANTS.into_basis, *sum), last_bytes),
        );
        *sum = simd.add_bytes(*sum, simd.splat(&[4 * K::Simd::BLOCKS as u8; 16]));
        x
    }
}

/// Runs `count` blocks of `feed` from `at` as `N` groups, all in registers.
#[inline(always)]
pub(super) fn run_in_registers<K: Sbox, const N: usize>(
    token: Token<impl SboxSet>,
    guard: &Guard,
    mut key: Directed,
    feed: &mut impl Feed,
    at: usize,
    count: usize,
) {
    token.enter(
        guard,
        #[inline(always)]
        move || {
            let (sbox, group) = (K::new(token), 4 * K::Simd::BLOCKS);
            let mut state = [repeat_vector(sbox.simd().zero()); N];
            let mut inputs = Inputs::begin(sbox, key, feed, at, count);
            four!(g => if g < N {
                state[g] = inputs.next(feed, at + g * group);
            });
            rounds(sbox, &mut key, &mut state, false);
            write(sbox, key, feed, at, &state);
        },
    );
}

/// Runs `count` blocks of `feed` from `at`, as one pass.
#[inline(always)]
pub(super) fn run<T: SboxSet>(
    token: Token<T>,
    guard: &Guard,
    key: Directed,
    feed: &mut impl Feed,
    at: usize,
    count: usize,
) {
    const { assert!(T::WORD_GROUPS * Sliced::<T>::GROUP <= Window::LEN) };
    // All of the buffer will be wiped, so it is no longer than it must be.
    const { assert!(T::WORD_GROUPS <= 6) };
    if const { T::WORD_GROUPS <= 4 } {
        run_in::<T, 4>(token, guard, key, feed, at, count);
    } else {
        run_in::<T, 6>(token, guard, key, feed, at, count);
    }
}

#[inline(always)]
fn run_in<T: SboxSet, const ROOM: usize>(
    token: Token<T>,
    guard: &Guard,
    key: Directed,
    feed: &mut impl Feed,
    at: usize,
    count: usize,
) {
    token.enter(
        guard,
        #[inline(always)]
        move || {
            let (sbox, group) = (T::Wide::new(token), Sliced::<T>::GROUP);
            let mut inputs = Inputs::begin(sbox, key, feed, at, count);
            let mut state = ArrayVec::<_, ROOM>::new();
            for g in 0..count.div_ceil(group) {
                let words = inputs.next(feed, at + g * group);
                // Hides its length, or LLVM writes the loop out for each backend and mode.
                black_box(&mut state).push(words);
            }
            shared_rounds(token, guard, key, &mut state);
            write(sbox, key, feed, at, &state);
        },
    );
}

/// Gives `feed` the output of `groups`, from block `at`.
#[inline(always)]
fn write<K: Sbox>(
    sbox: K,
    key: Directed,
    feed: &mut impl Feed,
    at: usize,
    groups: &[Group<K::Simd>],
) {
    let simd = sbox.simd();
    for (g, &words) in groups.iter().enumerate() {
        let output = store(sbox, words, repeat_vector(masks(simd, key)[1]));
        feed.write(simd, at + g * 4 * K::Simd::BLOCKS, output);
    }
}

/// Runs the cipher on one block, in a vector of one lane.
#[inline(always)]
pub(super) fn one_block<K: Sbox>(sbox: K, mut key: Directed, block: Vector<K>) -> Vector<K> {
    let [first, last] = masks(sbox.simd(), key);
    let mut state = [load(sbox, repeat_vector(block), repeat_vector(first))];
    rounds(sbox, &mut key, &mut state, true);
    store(sbox, state[0], repeat_vector(last))[0]
}

#[inline(always)]
pub(super) fn to_words<K: Sbox>(sbox: K, state: Group<K::Simd>) -> Group<K::Simd> {
    transpose(sbox.simd(), four!(i => sbox.orient(state[i])))
}

#[inline(always)]
pub(super) fn load<K: Sbox>(
    sbox: K,
    blocks: Group<K::Simd>,
    masks: Group<K::Simd>,
) -> Group<K::Simd> {
    to_words(sbox, to_state(sbox, blocks, masks))
}

/// The last four words, reversed, are the output.
#[inline(always)]
pub(super) fn store<K: Sbox>(sbox: K, x: Group<K::Simd>, masks: Group<K::Simd>) -> Group<K::Simd> {
    let state = transpose(sbox.simd(), four!(w => x[3 - w]));
    from_state(sbox, four!(i => sbox.orient(state[i])), masks)
}

/// All the rounds. This is not generic over the feed, so all modes share one copy.
#[inline(always)]
fn shared_rounds<T: SboxSet>(
    token: Token<T>,
    guard: &Guard,
    mut key: Directed,
    groups: &mut [Group<WideSimd<T>>],
) {
    token.enter(
        guard,
        #[inline(always)]
        move || {
            // Saying so leaves out the loops that cannot be reached.
            let fewest = Sliced::<T>::MOST_INLINE / Sliced::<T>::GROUP + 1;
            assert!((fewest..=T::WORD_GROUPS).contains(&groups.len()));
            any_rounds(token, &mut key, groups)
        },
    );
}

/// All the rounds on any number of groups.
#[inline(always)]
pub(super) fn any_rounds<T: SboxSet>(
    token: Token<T>,
    keys: &mut impl WordKeys<WideSimd<T>>,
    groups: &mut [Group<WideSimd<T>>],
) {
    let sbox = T::Wide::new(token);
    sbox.simd().align_frame();
    if let Ok(groups) = groups.try_into() {
        rounds::<_, _, 1>(sbox, keys, groups, false);
    } else if let (2.., Ok(groups)) = (T::GROUPS_IN_REGISTERS, groups.try_into()) {
        rounds::<_, _, 2>(sbox, keys, groups, false);
    } else if let (3.., Ok(groups)) = (T::GROUPS_IN_REGISTERS, groups.try_into()) {
        rounds::<_, _, 3>(sbox, keys, groups, false);
    } else if let (4.., Ok(groups)) = (T::GROUPS_IN_REGISTERS, groups.try_into()) {
        rounds::<_, _, 4>(sbox, keys, groups, false);
    } else {
        rounds_in_memory(sbox, keys, groups);
    }
}

/// All the rounds, on `N` groups side by side in registers.
///
/// Only the next input is on the critical path, so the round makes that, and the new word is worked
/// back from it. With `pair = X2 ^ X3`, the next input is `pair ^ X4`.
#[inline(always)]
pub(super) fn rounds<K: Sbox, W: WordKeys<K::Simd>, const N: usize>(
    sbox: K,
    keys: &mut W,
    groups: &mut [Group<K::Simd>; N],
    uniform: bool,
) {
    let simd = sbox.simd();

    let (mut state, mut inputs) = (*groups, [simd.zero(); N]);
    for (input, x) in inputs.iter_mut().zip(&state) {
        *input = simd.xor3(x[3], x[2], x[1]);
    }
    each_round!(round, const { if W::IN_FOURS { 4 } else { K::UNROLL } } => {
        keys.begin_round(simd, round);
        four!(g => if g < N {
            let (input, [x0, x1, x2, x3]) = (&mut inputs[g], state[g]);
            let pair = simd.xor(*input, x1);
            *input = sbox.word_round(*input, [x0, pair], keys.key(simd, g, round), uniform);
            state[g] = [x1, x2, x3, simd.xor(*input, pair)];
        });
        if N > 1 {
            // Keeps LLVM from loading later keys early, and then spilling.
            compiler_fence(Ordering::SeqCst);
        }
    });
    *groups = state;
}

/// All the rounds, on more groups than the registers hold.
#[inline(always)]
fn rounds_in_memory<K: Sbox, W: WordKeys<K::Simd>>(
    sbox: K,
    keys: &mut W,
    groups: &mut [Group<K::Simd>],
) {
    let simd = sbox.simd();
    each_round!(round, const { if W::IN_FOURS { 4 } else { K::UNROLL } } => {
        keys.begin_round(simd, round);
        let w = round % 4;
        for (g, x) in groups.iter_mut().enumerate() {
            let input = simd.xor3(x[(w + 1) % 4], x[(w + 2) % 4], x[(w + 3) % 4]);
            x[w] = sbox.word_round(input, [x[w], simd.zero()], keys.key(simd, g, round), false);
        }
    });
}
