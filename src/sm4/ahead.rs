//! Serves the `ctr` crate from keystream that is made ahead.
//!
//! `ctr` asks for a few blocks at a time, and for the end of a message one by one. Comparing them
//! to guess that they are counters would branch on data. But the type of its closure says so, and
//! that is public. So is the length in the closure, which tells how much to make.
#![forbid(unsafe_code)]

use super::Sm4;
use crate::arch::with_wide_vectors;
use crate::backend::{MAX_PASS, with_engine};
use crate::block::{Block, ZERO};
use crate::cpu::{Guard, Room, Slots, guarded_call, least_word, wipe};
use crate::engine::{Counter, Direction, Engine, Feed, piece, subtract_counters};
use crate::vector::{Group, Lanes};
use cipher::{
    BlockCipherEncBackend, BlockCipherEncClosure, BlockCipherEncrypt, BlockSizeUser, InOut,
    InOutBuf, InnerIvInit, ParBlocks, ParBlocksSizeUser, StreamCipherCore, array::AssocArraySize,
    consts::U16,
};
use core::any::{TypeId, type_name};
use core::cell::{Cell, RefCell};
use ctr::{CtrCore, CtrFlavor, flavors};
use ctutils::CtEq;

/// What the type of one of `ctr`'s closures tells.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Request {
    /// How many of the block's bits are the counter.
    bits: u32,
    /// Whether its buffer's length is in bytes, and not in blocks.
    is_in_bytes: bool,
}

impl Request {
    /// Gives one if `F` is a closure in which `ctr` encrypts big-endian counters. Optimised, this is
    /// a constant.
    #[inline(always)]
    pub fn of<F>() -> Option<Self> {
        // Only a build for speed folds the probes, which otherwise take up to half a block's time.
        // A type's name has no fixed format, so it may only skip them.
        let name = type_name::<F>().as_bytes();
        let is_from_ctr = matches!(name, [b'<', b'c', b't', b'r', ..]);
        if cfg!(any(debug_assertions, not(vectorises_loops))) && !is_from_ctr {
            return None;
        }
        let id = typeid::of::<F>();
        if let request @ Some(_) = Self::in_flavour::<flavors::Ctr128BE>(id, 128) {
            return request;
        }
        if let request @ Some(_) = Self::in_flavour::<flavors::Ctr32BE>(id, 32) {
            return request;
        }
        Self::in_flavour::<flavors::Ctr64BE>(id, 64)
    }

    /// The closures' types are private, but the same for every cipher, so a stand-in can meet them.
    /// Those for a single block are left out, since nothing need be made ahead for them.
    #[inline(always)]
    fn in_flavour<Flavour: CtrFlavor<U16>>(id: TypeId, bits: u32) -> Option<Self> {
        let was_met = Cell::new(false);
        let mut core = CtrCore::<_, Flavour>::inner_iv_init(Probe(id, &was_met), &ZERO);
        core.apply_keystream_blocks(&mut []);
        core.write_keystream_blocks(&mut []);
        let is_in_bytes = !was_met.get();
        _ = core.try_apply_keystream_partial([].as_mut_slice().into());
        was_met.get().then_some(Self { bits, is_in_bytes })
    }

    /// How many blocks `f` will ask for, or zero if that is unknown. A wrong guess costs only time.
    ///
    /// It holds a buffer and a pointer to the counter, and so no secret: `tools/ct` checks that for
    /// the locked `ctr`. A larger one holds something new, and is not read.
    #[inline(always)]
    fn guess_blocks<F>(self, f: &mut F) -> usize {
        match size_of::<F>() <= size_of::<(InOutBuf<u8>, &u8)>() {
            true => least_word(f).div_ceil(if self.is_in_bytes { 16 } else { 1 }),
            false => 0,
        }
    }
}

/// A cipher that only notes whether it is given a closure of one type.
struct Probe<'a>(TypeId, &'a Cell<bool>);

impl BlockSizeUser for Probe<'_> {
    type BlockSize = U16;
}

impl BlockCipherEncrypt for Probe<'_> {
    #[inline(always)]
    fn encrypt_with_backend(&self, f: impl BlockCipherEncClosure<BlockSize = U16>) {
        #[inline(always)]
        fn type_of<T>(_: T) -> TypeId {
            typeid::of::<T>()
        }
        self.1.set(self.1.get() | (type_of(f) == self.0));
    }
}

/// Runs a closure that encrypts counters. `request` is a function so that it stays a constant.
///
/// # Panics
/// If the closure asked for any other block, as a later `ctr` might. It got wrong keystream.
#[inline(never)]
pub(super) fn serve(
    sm4: &Sm4,
    request: impl Fn() -> Request,
    mut f: impl BlockCipherEncClosure<BlockSize = U16>,
) {
    let expected = request().guess_blocks(&mut f);
    // Outside the guard, which would wipe all of it however little was used.
    let mut slots = Slots::<_, { MAX_PASS / 4 }>::EMPTY;
    let were_counters = guarded_call(|guard| {
        with_wide_vectors(
            sm4.backend,
            #[inline(always)]
            || {
                guard.cover_frame();
                let ahead = Ahead(RefCell::new(Run {
                    guard,
                    sm4,
                    bits: request().bits,
                    expected,
                    room: slots.room(),
                    made: 0,
                    len: 0,
                    used: 0,
                    first: 0,
                    difference: 0,
                }));
                f.call(&ahead);
                let Run {
                    mut room,
                    difference,
                    ..
                } = ahead.0.into_inner();
                wipe(room.filled(), [ZERO; 4]);
                difference.ct_eq(&0).to_bool()
            },
        )
    });
    assert!(
        were_counters,
        "`ctr` asked for blocks that are not counters"
    );
}

struct Ahead<'a>(RefCell<Run<'a>>);

/// The keystream in hand.
struct Run<'a> {
    guard: &'a Guard,
    sm4: &'a Sm4,
    bits: u32,
    /// In fours, which are zeroed by wide stores.
    room: Room<'a, [Block; 4]>,
    /// Blocks that the closure is guessed to want, and those in all runs so far.
    expected: usize,
    made: usize,
    len: usize,
    used: usize,
    /// The counter that this run starts from.
    first: u128,
    /// Gathers the bits in which a request was not what was made.
    difference: u64,
}

impl Run<'_> {
    /// Returns the keystream for `count` consecutive counters from `first`.
    #[inline(always)]
    fn take(&mut self, first: u128, count: usize) -> &[Block] {
        if self.len - self.used < count {
            self.len = run_length(self.sm4, count, self.expected, self.made);
            let blocks = self.room.first(self.len.div_ceil(4), [ZERO; 4]);
            let blocks = &mut blocks.as_flattened_mut()[..self.len];
            make(self.guard, self.sm4, first, self.bits, blocks);
            (self.made, self.used, self.first) = (self.made + self.len, 0, first);
        }
        self.check_distance(self.first, first, self.used);
        self.used += count;
        &self.room.filled().as_flattened()[self.used - count..self.used]
    }

    /// Records in `difference` if the counter `to` is not `steps` after `from`.
    #[inline(always)]
    fn check_distance(&mut self, from: u128, to: u128, steps: usize) {
        let difference = self.distance(from, to) ^ steps as u128;
        self.difference |= difference as u64 | (difference >> 64) as u64;
    }

    /// The steps between two counters, with any other bits in which they differ.
    #[inline(always)]
    fn distance(&self, from: u128, to: u128) -> u128 {
        match self.bits {
            32 => (from ^ to) >> 32 << 32 | u128::from((to as u32).wrapping_sub(from as u32)),
            64 => (from ^ to) >> 64 << 64 | u128::from((to as u64).wrapping_sub(from as u64)),
            _ => subtract_counters(to, from),
        }
    }
}

/// How many blocks to make when `count` are asked for. Where the guess does not tell, runs double
/// up to a pass. `ctr` asks for one only when few remain.
#[inline(never)]
fn run_length(sm4: &Sm4, count: usize, expected: usize, made: usize) -> usize {
    fn sizes<E: Engine>(_: E) -> [usize; 2] {
        [E::QUICK, E::PASS]
    }
    let [quick, pass] = with_engine!(sm4.backend, |engine| sizes(engine));
    let len = match made {
        _ if expected > made => expected - made,
        _ if count == 1 => quick.min(4),
        0 => quick,
        _ => made,
    };
    len.min(pass).max(count)
}

#[inline(never)]
fn make(guard: &Guard, sm4: &Sm4, first: u128, bits: u32, blocks: &mut [Block]) {
    let first = &first.to_be_bytes().into();
    if let [block] = blocks {
        // A lone block has quicker rounds.
        return sm4.one_block(guard, Direction::Encrypt, (first, block).into());
    }
    let first = &Counter::new(first, bits);
    let len = blocks.len();
    sm4.run(guard, Direction::Encrypt, &mut Bare { first, blocks }, len);
}

/// Keystream with no data to apply it to.
struct Bare<'a> {
    first: &'a Counter,
    blocks: &'a mut [Block],
}

impl Feed for Bare<'_> {
    #[inline(always)]
    fn counter(&self) -> Option<Counter> {
        Some(*self.first)
    }

    #[inline(always)]
    fn lend(&mut self, at: usize, len: usize) -> Option<impl Feed> {
        piece(self.blocks.into(), at, len)
    }

    #[inline(always)]
    fn write<S: Lanes>(&mut self, simd: S, at: usize, keystream: Group<S>) {
        simd.store_group(self.blocks, at, keystream);
    }
}

impl BlockSizeUser for Ahead<'_> {
    type BlockSize = U16;
}

impl ParBlocksSizeUser for Ahead<'_> {
    /// Where LLVM vectorises, it makes one wide XOR of four blocks. More would go through the stack, a
    /// block at a time. Elsewhere `ctr`'s loop for single blocks is twice as fast as any other.
    type ParBlocksSize =
        <[Block; if cfg!(vectorises_loops) { 4 } else { 1 }] as AssocArraySize>::Size;
}

impl BlockCipherEncBackend for Ahead<'_> {
    #[inline(always)]
    fn encrypt_block(&self, mut block: InOut<'_, '_, Block>) {
        let counter = u128::from_be_bytes(block.get_in().0);
        *block.get_out() = self.0.borrow_mut().take(counter, 1)[0];
    }

    #[inline(always)]
    fn encrypt_par_blocks(&self, mut blocks: InOut<'_, '_, ParBlocks<Self>>) {
        let (mut run, counters) = (self.0.borrow_mut(), blocks.get_in());
        let (count, first) = (counters.len(), u128::from_be_bytes(counters[0].0));
        // Each is compared with the first, so that LLVM can see what `ctr` added and drop the check.
        for (steps, counter) in counters.iter().enumerate() {
            run.check_distance(first, u128::from_be_bytes(counter.0), steps);
        }
        blocks.get_out().copy_from_slice(run.take(first, count));
    }
}

#[cfg(test)]
mod tests;
