//! The layout for many blocks: vector `[m][w]` of a tile holds byte `m` of word `w` of each block,
//! so that rotating a word is only a change of names. This file moves blocks into it and out.

use super::plane_rounds::{KeyRoom, shared_rounds, spread_keys};
use super::sbox::{Sbox, Vector, masks, to_state};
use super::{SboxSet, Sliced, WideSimd};
use crate::cpu::{Guard, Room, Slots, Token};
use crate::engine::counter::Window;
use crate::engine::{Counter, Directed, Engine, Feed};
use crate::vector::{Group, Lanes, Simd, bytes, four, repeat_vector, transpose};
use core::ops::Range;

pub(super) type Tile<S> = [Group<S>; 4];
type Tiles<'a, T> = Room<'a, Tile<WideSimd<T>>>;

/// Tiles in a full pass. A round is a serial chain, so it takes several to fill the CPU.
pub(super) const TILES: usize = 4;

/// Runs the first `blocks` blocks of `feed`.
#[inline(always)]
pub(super) fn run<T: SboxSet>(
    token: Token<T>,
    guard: &Guard,
    key: Directed,
    feed: &mut impl Feed,
    blocks: usize,
) {
    let passes = &mut |room: Tiles<T>, mut keys: KeyRoom| {
        let (feed, round_keys) = (&mut *feed, spread_keys(token, key, &mut keys));
        token.enter(
            guard,
            #[inline(always)]
            move || {
                let (sbox, mut room) = (T::Wide::new(token), room);
                for at in (0..blocks).step_by(Sliced::<T>::PASS) {
                    let count = (blocks - at).min(Sliced::<T>::PASS);
                    let tiles = count.div_ceil(Sliced::<T>::TILE);
                    feed.begin_pass(sbox.simd(), at, count);
                    room.clear();
                    match feed.counter() {
                        Some(first) => {
                            load_counters(sbox, key, first.plus(at as u128), tiles, &mut room)
                        }
                        None => load(sbox, key, feed, at, tiles, &mut room),
                    }
                    let sideline = &mut feed.sideline(at, at + count);
                    shared_rounds(token, guard, round_keys, room.filled(), sideline);
                    store(sbox, key, feed, at..at + count, room.filled());
                }
            },
        );
    };
    // All of the buffer will be wiped, so a short message gets a short one.
    match blocks.min(Sliced::<T>::PASS).div_ceil(Sliced::<T>::TILE) {
        // With four groups or more, words take all that would fit in one tile.
        1 if T::WORD_GROUPS < 4 => with_room::<T, 1>(passes),
        2 => with_room::<T, 2>(passes),
        _ => with_room::<T, TILES>(passes),
    }
}

#[inline(never)]
fn with_room<T: SboxSet, const N: usize>(passes: &mut dyn FnMut(Tiles<T>, KeyRoom)) {
    let (mut tiles, mut keys) = (Slots::<_, N>::EMPTY, Slots::<_, 8>::EMPTY);
    passes(tiles.room(), keys.room());
}

/// Half of a 16 by 16 byte transpose in each lane. The top two bits of a byte's index pick its new
/// vector, and its old vector becomes the bottom two.
#[inline(always)]
fn half_transpose<S: Simd>(simd: S, [a, b, c, d]: Group<S>) -> Group<S> {
    let ([a, b], [c, d]) = (simd.zip_bytes(a, c), simd.zip_bytes(b, d));
    let ([a, b], [c, d]) = (simd.zip_bytes(a, c), simd.zip_bytes(b, d));
    [a, b, c, d]
}

/// Adds `tiles` from block `at`. Byte `p` of a plane's lane `l` is for block `p * BLOCKS + l`.
#[inline(always)]
fn load<K: Sbox>(
    sbox: K,
    key: Directed,
    feed: &mut impl Feed,
    at: usize,
    tiles: usize,
    room: &mut Room<Tile<K::Simd>>,
) {
    let (simd, group) = (sbox.simd(), 4 * K::Simd::BLOCKS);
    let [mask, _] = masks(simd, key);
    for at in (0..tiles).map(|t| at + 4 * t * group) {
        if const { in_registers::<K::Simd>() }
            && let Some(mut whole) = feed.lend(at, 4 * group)
        {
            let mut x = four!(g => begin_load(sbox, whole.read(simd, g * group), mask));
            end_load(simd, &mut x);
            room.push(x);
            continue;
        }
        let x = room.push(repeat_vector(repeat_vector(simd.zero())));
        for (g, half) in x.iter_mut().enumerate() {
            *half = begin_load(sbox, feed.read(simd, at + g * group), mask);
        }
        end_load(simd, x);
    }
}

/// Whether a whole tile fits in the registers, so that its transposition is worth writing out.
const fn in_registers<S: Simd>() -> bool {
    S::BLOCKS == 4
}

#[inline(always)]
fn begin_load<K: Sbox>(sbox: K, blocks: Group<K::Simd>, mask: Vector<K>) -> Group<K::Simd> {
    half_transpose(sbox.simd(), to_state(sbox, blocks, repeat_vector(mask)))
}

#[inline(always)]
fn end_load<S: Simd>(simd: S, x: &mut Tile<S>) {
    four!(w => {
        let planes = transpose(simd, four!(g => x[g][w]));
        four!(m => x[m][w] = planes[m])
    });
}

/// Writes the last four words, reversed, as `blocks`.
#[inline(always)]
fn store<K: Sbox>(
    sbox: K,
    key: Directed,
    feed: &mut impl Feed,
    blocks: Range<usize>,
    tiles: &mut [Tile<K::Simd>],
) {
    let (simd, group) = (sbox.simd(), 4 * K::Simd::BLOCKS);
    // The mask is added last, where a three-input XOR can share it with the mode's own.
    let mask = sbox.linear(&K::CONSTANTS.out_of_basis, masks(simd, key)[1]);
    for (t, x) in tiles.iter_mut().enumerate() {
        let at = blocks.start + 4 * t * group;
        if const { in_registers::<K::Simd>() }
            && let Some(mut whole) = feed.lend(at, 4 * group)
        {
            let x = four!(m => begin_store(simd, x[m]));
            four!(g => whole.write(simd, g * group, end_store(sbox, &x, g, mask)));
            continue;
        }
        four!(m => x[m] = begin_store(simd, x[m]));
        for g in (0..4).take_while(|g| at + g * group < blocks.end) {
            feed.write(simd, at + g * group, end_store(sbox, x, g, mask));
        }
    }
}

#[inline(always)]
fn begin_store<S: Simd>(simd: S, words: Group<S>) -> Group<S> {
    half_transpose(simd, four!(w => words[3 - w]))
}

/// Group `g` of the tile's blocks.
#[inline(always)]
fn end_store<K: Sbox>(sbox: K, x: &Tile<K::Simd>, g: usize, mask: Vector<K>) -> Group<K::Simd> {
    let (simd, out_of_basis) = (sbox.simd(), &K::CONSTANTS.out_of_basis);
    let state = half_transpose(simd, four!(m => x[m][g]));
    four!(i => simd.xor(sbox.linear(out_of_basis, state[i]), mask))
}

/// Makes counters directly as planes. As in Park and Lee's FACE, what they share is worked out
/// once: each plane picks between one byte of the counter before its carry and the same byte after.
#[inline(always)]
fn load_counters<K: Sbox>(
    sbox: K,
    key: Directed,
    mut first: Counter,
    tiles: usize,
    room: &mut Room<Tile<K::Simd>>,
) {
    let (simd, tile) = (sbox.simd(), 16 * K::Simd::BLOCKS);
    let [mask, _] = masks(simd, key);
    for done in (0..tiles).step_by(Window::LEN / tile) {
        let window = Window::new(first);
        first = first.plus(Window::LEN as u128);
        let [before, after] = [simd.splat(&window.before.0), simd.splat(&window.after.0)];
        let [before, after, ..] =
            to_state(sbox, [before, after, before, after], repeat_vector(mask));
        // Word `w` is at byte `8 * (w % 2)` of table `w / 2`, and its other value 4 bytes on.
        let tables = simd.zip_words(before, after);

        let block_numbers = simd.load_table(&bytes!(i => i % 16 * K::Simd::BLOCKS + i / 16));
        let mut sum = simd.add_bytes(simd.splat(&[window.low; 16]), block_numbers);
        for _ in done..tiles.min(done + Window::LEN / tile) {
            let choice = simd.and(simd.sign_masks(sum), simd.splat(&[4; 16]));
            let mut x = four!(m => four!(w => {
                let byte = simd.splat(&[(w % 2 * 8 + m) as u8; 16]);
                simd.look_up(tables[w / 2], simd.xor(choice, byte))
            }));
            x[3][3] = simd.xor(x[3][3], sbox.linear(&K::CONSTANTS.into_basis, sum));
            room.push(x);
            sum = simd.add_bytes(sum, simd.splat(&[tile as u8; 16]));
        }
    }
}
