//! The engine for backends that work in ordinary integers.

use super::{Directed, Direction, Engine, Feed, Memo, RoundKeys};
use crate::block::{Block, ZERO};
use crate::cpu::{Features, Guard, Token};
use crate::vector::{Integers, Lanes};
use cipher::{Array, InOut, InOutBuf};

/// The cipher on blocks in memory. A function with a frame of its own tells the guard.
pub(crate) trait ScalarRounds: Features {
    /// Whether it works on many blocks at once.
    const IS_SLICED: bool;

    fn expand_key(token: Token<Self>, guard: &Guard, key: &Block, keys: &mut [u32; 32]);

    fn crypt(token: Token<Self>, guard: &Guard, key: Directed, blocks: InOutBuf<'_, '_, Block>);
}

/// Blocks in a pass: as many as `soft` takes at once.
pub(crate) const PASS: usize = match usize::BITS {
    64 => 16,
    32 if cfg!(target_arch = "wasm32") => 16,
    _ if cfg!(target_arch = "avr") => 4,
    _ => 8,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Scalar<R>(Token<R>);

impl<R: ScalarRounds> Engine for Scalar<R> {
    type Features = R;
    type Narrow = Integers;
    type Wide = Integers;
    type Chain = [u8; 16];
    const PASS: usize = PASS;
    const QUICK: usize = if R::IS_SLICED { PASS } else { 1 };

    #[inline(always)]
    fn new(token: Token<R>) -> Self {
        Self(token)
    }

    #[inline(always)]
    fn token(self) -> Token<R> {
        self.0
    }

    #[inline(always)]
    fn narrow(self) -> Integers {
        Integers
    }

    #[inline(always)]
    fn wide(self) -> Integers {
        Integers
    }

    #[inline(always)]
    fn expand_key(self, guard: &Guard, key: &Block) -> RoundKeys {
        let mut keys = RoundKeys::EMPTY;
        R::expand_key(self.0, guard, key, &mut keys.words);
        keys
    }

    #[inline(never)]
    fn run(self, guard: &Guard, key: Directed, feed: &mut impl Feed, blocks: usize) {
        let mut buffer = [[0; 16]; PASS];
        for at in (0..blocks).step_by(PASS) {
            let count = PASS.min(blocks - at);
            let groups = &mut buffer.as_chunks_mut().0[..count.div_ceil(4)];
            feed.begin_pass(Integers, at, count);
            if let Some(counter) = feed.counter() {
                (counter.plus(at as u128))
                    .fill(Array::cast_slice_from_core_mut(groups.as_flattened_mut()));
            } else {
                for (g, group) in groups.iter_mut().enumerate() {
                    *group = feed.read(Integers, at + 4 * g);
                }
            }
            let inputs = Array::cast_slice_from_core_mut(&mut groups.as_flattened_mut()[..count]);
            self.ecb(guard, key, &mut inputs.into());
            for (g, group) in groups.iter().enumerate() {
                feed.write(Integers, at + 4 * g, *group);
            }
        }
    }

    #[inline(always)]
    fn ecb(self, guard: &Guard, key: Directed, blocks: &mut InOutBuf<'_, '_, Block>) {
        R::crypt(self.0, guard, key, blocks.reborrow());
    }

    #[inline(never)]
    fn each_keyed(
        self,
        guard: &Guard,
        keys: &[&impl AsRef<RoundKeys>],
        direction: Direction,
        mut blocks: &mut [Block],
        _: Option<&mut Memo>,
    ) {
        for run in keys.chunk_by(|&a, &b| core::ptr::eq(a, b)) {
            let (keys, these);
            (keys, (these, blocks)) = (run[0].as_ref(), blocks.split_at_mut(run.len()));
            self.ecb(guard, Directed { keys, direction }, &mut these.into());
        }
    }

    /// Out of line, so that the copy lies where the guard wipes.
    #[inline(never)]
    fn one_block(self, guard: &Guard, key: Directed, mut block: InOut<'_, '_, Block>) {
        // Not `clone_in`, which copies a byte at a time at opt-levels 0 and `z`.
        let input = *block.get_in();
        self.ecb(
            guard,
            key,
            &mut InOutBuf::from_ref_mut(&input, block.get_out()),
        );
    }

    #[inline(always)]
    fn start_chain(self, _: &RoundKeys) -> [u8; 16] {
        ZERO.0
    }

    #[inline(always)]
    fn link(
        self,
        guard: &Guard,
        keys: &RoundKeys,
        chain: &mut [u8; 16],
        input: [u8; 16],
        rider: Option<[u8; 16]>,
    ) -> [[u8; 16]; 2] {
        let mut blocks = [Integers.xor(*chain, input), rider.unwrap_or_default()];
        let used = Array::cast_slice_from_core_mut(&mut blocks[..1 + usize::from(rider.is_some())]);
        let direction = Direction::Encrypt;
        self.ecb(guard, Directed { keys, direction }, &mut used.into());
        *chain = blocks[0];
        blocks
    }
}
