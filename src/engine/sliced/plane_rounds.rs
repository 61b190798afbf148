//! The rounds on tiles of planes.
//!
//! The state lives in a stack buffer, and registers hold only what is on its way to the next
//! S-box. This is the L1 technique of Weiji Guo's paper.

use super::planes::{TILES, Tile};
use super::sbox::Sbox;
use super::{SboxSet, WideSimd, each_round};
use crate::block::{Block, ZERO};
use crate::cpu::{Guard, Room, Token};
use crate::engine::{Directed, Sideline};
use crate::vector::{Group, Lanes, Simd, bytes, four};
use core::hint::black_box;
use core::sync::atomic::{Ordering, compiler_fence};

/// How a pass's tiles share the CPU.
pub(crate) enum Interleave {
    /// Each tile's next input stays in registers. It takes 32 registers and no tables.
    Carried,
    /// One tile's round begins before the previous tile's ends. It takes 16 registers.
    Overlapped,
    /// Each tile's round is done in turn.
    InTurn,
}

/// Each round's key in the order of use. Each byte fills a word, since a plain load can broadcast
/// only that.
pub(super) type PlaneKeys = [[Block; 4]; 8];
pub(super) type KeyRoom<'a> = Room<'a, [Block; 4]>;

/// Makes them for one call. Kept in the key, they would slow its set-up, its moves and its wiping.
#[inline(always)]
pub(super) fn spread_keys<'a, T: SboxSet>(
    token: Token<T>,
    key: Directed,
    room: &'a mut KeyRoom,
) -> &'a PlaneKeys {
    const SPREAD: [[u8; 64]; 2] = [bytes!(i => i / 4), bytes!(i => (i / 4) ^ 12)];
    // The rounds' frames reach further down, so the guard need not hear of this one.
    token.call(
        #[inline(always)]
        || {
            let (simd, Directed { keys, direction }) = (WideSimd::<T>::new(token), key);
            let spread = Block::slice_as_chunks(&const { &SPREAD }[direction as usize]).0;
            let spread = four!(i => simd.load(&spread[i..]));
            // LLVM unrolls a count that it can see, which is worth the code only where a turn is one store.
            let quads = if WideSimd::<T>::BLOCKS == 4 {
                8
            } else {
                black_box(8)
            };
            room.refill(
                quads,
                #[inline(always)]
                |quad| {
                    let keys = simd.splat(&keys.planes[direction.index::<8>(quad)].0);
                    let mut rounds = [ZERO; 4];
                    four!(i => if i.is_multiple_of(WideSimd::<T>::BLOCKS) {
                        simd.store(&mut rounds[i..], simd.look_up(keys, spread[i]));
                    });
                    rounds
                },
            );
        },
    );
    room.filled().as_array().expect("all are made")
}

/// All the rounds. This is not generic over the feed, so all modes share one copy.
#[inline(always)]
pub(super) fn shared_rounds<T: SboxSet>(
    token: Token<T>,
    guard: &Guard,
    key: &PlaneKeys,
    tiles: &mut [Tile<WideSimd<T>>],
    sideline: &mut Sideline,
) {
    token.enter(
        guard,
        #[inline(always)]
        move || {
            let sbox = T::Wide::new(token);
            sbox.simd().align_frame();

            // The other orders need two tiles, and get them if words take four groups or more.
            const { assert!(matches!(T::INTERLEAVE, Interleave::InTurn) || T::WORD_GROUPS >= 4) };
            match (T::INTERLEAVE, tiles.len()) {
                (Interleave::InTurn, _) => rounds_in_turn(sbox, key, tiles),
                (Interleave::Overlapped, _) => rounds_overlapped(sbox, key, tiles),
                (Interleave::Carried, 2) => rounds_carried::<T, 2>(sbox, key, tiles, sideline),
                (Interleave::Carried, 3) => rounds_carried::<T, 3>(sbox, key, tiles, sideline),
                (Interleave::Carried, _) => rounds_carried::<T, TILES>(sbox, key, tiles, sideline),
            }
        },
    );
}

/// The input moves on by `X2 ^ X3 ^ X4 = (X1 ^ X2 ^ X3) ^ X1 ^ X4`, so a round loads only two words.
///
/// This outruns the CPU's own prefetcher, which rests while the rounds touch no new memory, and it
/// leaves the multiplier idle. So each four rounds do an eighth of the `sideline`.
#[inline(always)]
fn rounds_carried<T: SboxSet, const N: usize>(
    sbox: T::Wide,
    key: &PlaneKeys,
    tiles: &mut [Tile<WideSimd<T>>],
    sideline: &mut Sideline,
) {
    let simd = sbox.simd();
    let tiles: &mut [_; N] = tiles.try_into().expect("a pass has at most TILES tiles");
    let mut inputs = [[simd.zero(); 4]; N];
    four!(t => if t < N {
        inputs[t] = round_input(simd, &tiles[t], 0);
    });
    let (mut later, eighth) = (sideline.later.clone(), size_of_val(tiles) / 8);
    for quad in 0..8 {
        if N == TILES && later.end.addr() - later.start.addr() >= eighth {
            for line in 0..eighth / 64 {
                simd.prefetch(later.start.wrapping_add(64 * line));
            }
            later.start = later.start.wrapping_add(eighth);
        }
        let mut keys = [simd.zero(); 4];
        let mut step = core::convert::identity(
            #[inline(always)]
            |step: usize, is_hashing: bool| {
                let (w, t) = (step / 4, step % 4);
                // The hash needs the keys' registers, so then each tile loads them again.
                if t == 0 || is_hashing {
                    keys = round_key(simd, key, 4 * quad + w);
                }
                if t < N {
                    // Anchored, or LLVM starts this tile's round within the last one's, and spills.
                    let (x, input) = (&mut tiles[t], four!(m => simd.anchor(inputs[t][m])));
                    let begun = four!(m => sbox.plane_core(input[m], keys[m]));
                    let new = add_parts(simd, x, w, parts(sbox, begun, keys));
                    inputs[t] = four!(m => simd.xor3(input[m], x[m][(w + 1) % 4], new[m]));
                }
            },
        );
        let has_run = match &mut sideline.backlog {
            Some(backlog) if N == TILES => T::hash_run(
                backlog,
                #[inline(always)]
                |i| step(i, true),
            ),
            _ => false,
        };
        if !has_run {
            four!(w => four!(t => step(4 * w + t, false)));
        }
    }
}

/// It takes two tiles or more, since a tile's round must end before its next begins. The next tile
/// begins between the layer's two steps, where few enough values are live for 16 registers.
#[inline(always)]
fn rounds_overlapped<K: Sbox>(sbox: K, key: &PlaneKeys, tiles: &mut [Tile<K::Simd>]) {
    let (simd, last) = (sbox.simd(), tiles.len() - 1);
    assert!(last > 0);
    let mut begun = begin_round(
        sbox,
        round_input(simd, &tiles[0], 0),
        round_key(simd, key, 0),
    );
    let mut step = core::convert::identity(
        #[inline(always)]
        |(t, round): (usize, usize), (next, next_round): (usize, usize)| {
            let parts = parts(sbox, begun, round_key(simd, key, round));
            compiler_fence(Ordering::SeqCst);
            let input = round_input(simd, &tiles[next], next_round % 4);
            begun = begin_round(sbox, input, round_key(simd, key, next_round));
            add_parts(simd, &mut tiles[t], round % 4, parts);
            compiler_fence(Ordering::SeqCst);
        },
    );
    each_round!(round, K::UNROLL => {
        for t in 0..last {
            step((t, round), (t + 1, round));
        }
        step((last, round), (0, round + 1));
    });
}

#[inline(always)]
fn rounds_in_turn<K: Sbox>(sbox: K, key: &PlaneKeys, tiles: &mut [Tile<K::Simd>]) {
    let simd = sbox.simd();
    each_round!(round, K::UNROLL => {
        let held = round_key(simd, key, round);
        for x in &mut *tiles {
            let input = round_input(simd, x, round % 4);
            let begun = begin_round(sbox, input, held_or_loaded(sbox, held, key, round));
            end_round(sbox, x, round % 4, begun, held_or_loaded(sbox, held, key, round));
        }
    });
}

#[inline(always)]
fn held_or_loaded<K: Sbox>(
    sbox: K,
    held: Group<K::Simd>,
    keys: &PlaneKeys,
    round: usize,
) -> Group<K::Simd> {
    if K::HOLDS_KEYS {
        held
    } else {
        round_key(sbox.simd(), keys, round)
    }
}

#[inline(always)]
fn round_key<S: Simd>(simd: S, keys: &PlaneKeys, round: usize) -> Group<S> {
    let words = keys.as_flattened()[round % 32].as_chunks().0;
    four!(m => simd.splat_word(u32::from_ne_bytes(words[m])))
}

/// `X1 ^ X2 ^ X3`, for the round whose `X0` is word `w`.
#[inline(always)]
fn round_input<S: Simd>(simd: S, x: &Tile<S>, w: usize) -> Group<S> {
    four!(m => simd.xor3(x[m][(w + 1) % 4], x[m][(w + 2) % 4], x[m][(w + 3) % 4]))
}

// The fences in this file keep LLVM from loading anything early, and then spilling it.

#[inline(always)]
fn begin_round<K: Sbox>(sbox: K, input: Group<K::Simd>, key: Group<K::Simd>) -> Group<K::Simd> {
    let begun = four!(m => sbox.plane_core(input[m], key[m]));
    compiler_fence(Ordering::SeqCst);
    begun
}

#[inline(always)]
fn end_round<K: Sbox>(
    sbox: K,
    x: &mut Tile<K::Simd>,
    w: usize,
    begun: Group<K::Simd>,
    key: Group<K::Simd>,
) {
    let parts = parts(sbox, begun, key);
    compiler_fence(Ordering::SeqCst);
    add_parts(sbox.simd(), x, w, parts);
    compiler_fence(Ordering::SeqCst);
}

/// The layer's first step. With `y` for the core's output, `part[m] = Q·y[m] ^ P·y[m-1] ^ key[m]`,
/// wherever the S-box chooses to add that key.
#[inline(always)]
fn parts<K: Sbox>(sbox: K, begun: Group<K::Simd>, key: Group<K::Simd>) -> Group<K::Simd> {
    let simd = sbox.simd();
    let p = &K::CONSTANTS.cipher.maps[0];
    let products = four!(m => {
        let y = sbox.prepare(begun[m]);
        [simd.pin(sbox.product(p, y)), simd.pin(sbox.plane_product(y, key[m]))]
    });
    four!(m => simd.pin(sbox.plane_part(products[(m + 3) % 4][0], products[m][1], key[m])))
}

/// Its second step, `X4[m] = X0[m] ^ part[m+1] ^ part[m+2] ^ part[m+3]`. That replaces word `w`,
/// and is returned.
#[inline(always)]
fn add_parts<S: Simd>(simd: S, x: &mut Tile<S>, w: usize, parts: Group<S>) -> Group<S> {
    // The other three parts are a byte's neighbour in its half of the word, and the other half.
    let halves = [
        simd.pin(simd.xor(parts[0], parts[1])),
        simd.pin(simd.xor(parts[2], parts[3])),
    ];
    four!(m => {
        x[m][w] = simd.xor3(x[m][w], parts[m ^ 1], halves[1 - m / 2]);
        x[m][w]
    })
}
