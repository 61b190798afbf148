//! GHASH on a vector multiplier, written once for every width.
//!
//! `((y + b1)·H + b2)·H = (y + b1)·H² + b2·H`, so a run of blocks is multiplied by falling powers
//! of H and summed before one reduction.

use super::{MODULUS, MOST_POWERS, Message, Text, hash_alone};
use crate::block::{Block, blocks_in, padded};
use crate::cpu::{Features, Guard, Token};
use crate::vector::{Lanes, Simd, bytes};
use cipher::Array;
use core::mem::{replace, take};
use core::slice::from_ref;

type Vector<C> = <<C as Clmul>::Simd as Lanes>::Vector;
type Powers = [Block; MOST_POWERS];

pub(super) const REVERSE: [u8; 16] = bytes!(i => 15 - i);

/// Multiplies 64-bit polynomials in each lane.
pub(crate) trait Clmul: Copy {
    type Simd: Simd;
    /// The most blocks in a run: a power of two, up to `MOST_POWERS`.
    const POWERS: usize;

    fn simd(self) -> Self::Simd;
    fn low_by_low(self, a: Vector<Self>, b: Vector<Self>) -> Vector<Self>;
    fn high_by_high(self, a: Vector<Self>, b: Vector<Self>) -> Vector<Self>;
    /// The XOR of all lanes in the first, and zero in the others.
    #[inline(always)]
    fn sum_lanes(self, v: Vector<Self>) -> Vector<Self> {
        v
    }
}

/// Work for whichever multiplier the CPU has.
pub(crate) trait Job: Sized {
    fn run<C: Clmul>(self, clmul: C);

    #[inline(always)]
    fn enter<F: Features>(self, guard: &Guard, token: Token<F>)
    where
        Token<F>: Clmul,
    {
        token.enter(
            guard,
            #[inline(always)]
            move || self.run(token),
        );
    }
}

/// Fills in the powers that precede the key, doubling their number at each step.
pub(super) struct Raise<'a>(pub &'a mut Powers);

impl Job for Raise<'_> {
    #[inline(always)]
    fn run<C: Clmul>(self, clmul: C) {
        let simd = clmul.simd();
        for doubling in 0..C::POWERS.ilog2() {
            let count = 1 << doubling;
            let (new, known) = self.0[MOST_POWERS - 2 * count..].split_at_mut(count);
            let highest = simd.splat(&known[0].0);
            for at in (0..count).step_by(C::Simd::BLOCKS) {
                let mut sum = Sum::new(clmul);
                sum.add_product(simd.load(&known[at..]), highest);
                simd.store(&mut new[at..], sum.reduce());
            }
        }
    }
}

/// Hashes `text` into `state`.
pub(super) struct Absorb<'a> {
    pub powers: &'a Powers,
    pub state: &'a mut Block,
    pub text: &'a Text<'a>,
}

impl Job for Absorb<'_> {
    #[inline(always)]
    fn run<C: Clmul>(self, clmul: C) {
        let simd = clmul.simd();
        let mut value = simd.permute(simd.load(from_ref(self.state)), &REVERSE);
        let mut rest = *self.text;
        while rest.blocks() > 0 {
            let mut run = Text {
                parts: [&[]; 2],
                last: None,
            };
            if rest.blocks() <= C::POWERS {
                run = replace(&mut rest, run);
            } else {
                let [first, second] = &mut rest.parts;
                let part = if first.is_empty() { second } else { first };
                if part.len() >= 16 * C::POWERS {
                    while let Some(full) = part.split_off(..16 * C::POWERS) {
                        value = full_run(clmul, self.powers, value, full);
                    }
                    continue;
                }
                run.parts[0] = take(part);
            }
            value = short_run(clmul, self.powers, value, run);
        }
        *self.state = simd.first_block(simd.permute(value, &REVERSE));
    }
}

/// See `hash_each`.
pub(super) struct HashEach<'a, I>(pub &'a Guard, pub I);

impl<I: Iterator<Item: Message>> Job for HashEach<'_, I> {
    #[inline(always)]
    fn run<C: Clmul>(self, clmul: C) {
        let (Self(guard, messages), simd) = (self, clmul.simd());
        for message in messages {
            let (key, parts) = message.parts();
            let text = Text::whole(parts);
            let hash = match masked_run(clmul, &key.powers, text) {
                Some(hash) => hash,
                None if C::Simd::MASKS_BYTES || text.blocks() > C::POWERS => {
                    hash_alone(guard, message);
                    continue;
                }
                None => short_run(clmul, &key.powers, simd.zero(), text),
            };
            message.take_hash(&simd.first_block(simd.permute(hash, &REVERSE)));
        }
    }
}

impl Text<'_> {
    #[inline(always)]
    fn blocks(&self) -> usize {
        let [first, second] = self.parts;
        blocks_in(first) + blocks_in(second) + usize::from(self.last.is_some())
    }
}

/// Hashes `POWERS` blocks. The first vector goes last, since only it waits for the previous run.
#[inline(always)]
fn full_run<C: Clmul>(clmul: C, powers: &Powers, value: Vector<C>, bytes: &[u8]) -> Vector<C> {
    let (simd, blocks) = (clmul.simd(), Array::slice_as_chunks(bytes).0);
    let powers = &powers[MOST_POWERS - C::POWERS..];
    let mut sum = Sum::new(clmul);
    for vector in (0..C::POWERS / C::Simd::BLOCKS).rev() {
        let at = vector * C::Simd::BLOCKS;
        let blocks = simd.permute(simd.load(&blocks[at..]), &REVERSE);
        let blocks = if at == 0 {
            simd.xor(blocks, value)
        } else {
            blocks
        };
        sum.add_product(blocks, simd.load(&powers[at..]));
    }
    clmul.sum_lanes(sum.reduce())
}

/// `short_run` from zero, if this width can load bytes under a mask, the first part leaves a lane for
/// the last block, and there is a power for each block. Such a load waits for any narrow store under
/// it, so the text must be old.
#[inline(always)]
fn masked_run<C: Clmul>(clmul: C, powers: &Powers, text: Text) -> Option<Vector<C>> {
    let (simd, [first, second], lanes) = (clmul.simd(), text.parts, C::Simd::BLOCKS);
    const { assert!(!C::Simd::MASKS_BYTES || C::Simd::BLOCKS == 4 && C::POWERS == MOST_POWERS) };
    let size = 16 * lanes;
    if !C::Simd::MASKS_BYTES || first.len() > size - 16 {
        return None;
    }
    let (key, powers) = powers.split_last()?;
    let (powers, second_powers) = powers.split_at(powers.len().checked_sub(blocks_in(second))?);
    let first_powers = &powers[powers.len().checked_sub(blocks_in(first))?..];
    let [first_powers, second_powers] =
        [first_powers, second_powers].map(Block::slice_as_flattened);

    let last_lane = simd.load_table(&bytes!(i => i / 48 * 0xff));
    let last = simd.and(last_lane, simd.splat(&text.last?.to_le_bytes()));
    let mut sum = Sum::new(clmul);
    sum.add_product(
        simd.xor(last, simd.permute(simd.load_bytes(first), &REVERSE)),
        simd.xor(
            simd.and(last_lane, simd.splat(&key.0)),
            simd.load_bytes(first_powers),
        ),
    );
    let none = &mut simd.zero();
    if second.len() <= size {
        sum.add_blocks(
            none,
            simd.load_bytes(second),
            simd.load_bytes(second_powers),
        );
    } else {
        for (bytes, powers) in second.chunks(size).zip(second_powers.chunks(size)) {
            sum.add_blocks(none, simd.load_bytes(bytes), simd.load_bytes(powers));
        }
    }
    Some(clmul.sum_lanes(sum.reduce()))
}

/// Hashes one to `POWERS` blocks.
#[inline(always)]
fn short_run<C: Clmul>(clmul: C, powers: &Powers, mut value: Vector<C>, text: Text) -> Vector<C> {
    let simd = clmul.simd();
    let mut powers = &powers[MOST_POWERS - text.blocks()..];
    let mut sum = Sum::new(clmul);
    for part in text.parts {
        let (mut blocks, tail) = Array::slice_as_chunks(part);
        while !blocks.is_empty() {
            let count = blocks.len().min(C::Simd::BLOCKS);
            sum.add_blocks(&mut value, simd.load(blocks), simd.load(powers));
            (blocks, powers) = (&blocks[count..], &powers[count..]);
        }
        if !tail.is_empty() {
            sum.add_blocks(
                &mut value,
                simd.load(&[padded(tail)]),
                simd.splat(&powers[0].0),
            );
            powers = &powers[1..];
        }
    }
    if let Some(last) = text.last {
        let last = simd.load(&[last.to_be_bytes().into()]);
        sum.add_blocks(&mut value, last, simd.splat(&powers[0].0));
    }
    clmul.sum_lanes(sum.reduce())
}

/// A sum of unreduced products in each lane, in the three parts of Karatsuba's method.
pub(super) struct Sum<C: Clmul> {
    clmul: C,
    low: Vector<C>,
    /// Of `(a.low + a.high)·(b.low + b.high)`, which is the true middle plus the other two.
    middle: Vector<C>,
    high: Vector<C>,
}

impl<C: Clmul> Sum<C> {
    #[inline(always)]
    pub fn new(clmul: C) -> Self {
        let zero = clmul.simd().zero();
        Self {
            clmul,
            low: zero,
            middle: zero,
            high: zero,
        }
    }

    #[inline(always)]
    fn swap_halves(&self, v: Vector<C>) -> Vector<C> {
        self.clmul.simd().permute(v, &bytes!(i => i ^ 8))
    }

    /// Adds blocks times their powers. The hash so far joins the first block of a run.
    #[inline(always)]
    fn add_blocks(&mut self, value: &mut Vector<C>, blocks: Vector<C>, powers: Vector<C>) {
        let simd = self.clmul.simd();
        let blocks = simd.permute(blocks, &REVERSE);
        self.add_product(simd.xor(blocks, replace(value, simd.zero())), powers);
    }

    #[inline(always)]
    fn add_product(&mut self, a: Vector<C>, b: Vector<C>) {
        self.add_middle(a, self.sum_of_halves(b));
        self.add_ends(a, b);
    }

    /// `v.low + v.high`, in each half.
    #[inline(always)]
    pub fn sum_of_halves(&self, v: Vector<C>) -> Vector<C> {
        self.clmul.simd().xor(v, self.swap_halves(v))
    }

    #[inline(always)]
    pub fn add_middle(&mut self, a: Vector<C>, b_halves: Vector<C>) {
        let (clmul, simd) = (self.clmul, self.clmul.simd());
        let a_halves = self.sum_of_halves(a);
        self.middle = simd.pin(simd.xor(self.middle, clmul.low_by_low(a_halves, b_halves)));
    }

    #[inline(always)]
    pub fn add_ends(&mut self, a: Vector<C>, b: Vector<C>) {
        let (clmul, simd) = (self.clmul, self.clmul.simd());
        self.low = simd.pin(simd.xor(self.low, clmul.low_by_low(a, b)));
        self.high = simd.pin(simd.xor(self.high, clmul.high_by_high(a, b)));
    }

    /// Cancels the low 128 bits, 64 at a time, with multiples of the modulus.
    #[inline(always)]
    pub fn reduce(&self) -> Vector<C> {
        let (clmul, simd) = (self.clmul, self.clmul.simd());
        let modulus = simd.splat(&(MODULUS >> 64).to_le_bytes());
        let middle = simd.xor3(
            simd.xor3(self.low, self.high, self.middle),
            self.swap_halves(self.low),
            clmul.low_by_low(self.low, modulus),
        );
        simd.xor3(
            self.high,
            self.swap_halves(middle),
            clmul.low_by_low(middle, modulus),
        )
    }
}
