//! How a parallel mode and an engine trade blocks.

use super::Counter;
use crate::block::Block;
use crate::ghash::Backlog;
use crate::vector::{Group, Lanes};
use cipher::InOutBuf;
use core::ops::Range;

/// The source and the sink of blocks that do not depend on each other.
///
/// An engine works in passes of at most `Engine::PASS` blocks. It announces a pass, reads its groups
/// in order, and later writes them in order. Groups may reach, or lie wholly, past the end of the
/// data.
///
/// **The order of writes is a security rule.** GCM checks the tag when it is given block zero, and
/// only then lets plaintext out.
pub(crate) trait Feed {
    /// Announces the pass that takes `count` blocks from `at`.
    #[inline(always)]
    fn begin_pass<S: Lanes>(&mut self, _simd: S, _at: usize, _count: usize) {}

    /// Block zero, if the inputs are counters. The engine then makes them, and never calls `read`.
    #[inline(always)]
    fn counter(&self) -> Option<Counter> {
        None
    }

    /// What an engine may do during the rounds of the pass from `at` to `end`.
    #[inline(always)]
    #[allow(dead_code, reason = "for architectures with vectors")]
    fn sideline(&mut self, _at: usize, _end: usize) -> Sideline<'_> {
        Sideline::default()
    }

    /// `len` blocks from `at` as a feed of their own, unless an edge of the data is among them.
    /// Engines ask for a constant length, so that its reads and writes need no checks.
    #[inline(always)]
    fn lend(&mut self, _at: usize, _len: usize) -> Option<impl Feed> {
        None::<InOutBuf<Block>>
    }

    /// The cipher's inputs, from block `at`.
    fn read<S: Lanes>(&mut self, _simd: S, _at: usize) -> Group<S> {
        unreachable!("the engine makes the counters")
    }

    /// Takes the cipher's outputs for those inputs.
    fn write<S: Lanes>(&mut self, simd: S, at: usize, output: Group<S>);
}

/// Work for the parts of the CPU that the rounds leave idle.
#[derive(Default)]
pub(crate) struct Sideline<'a> {
    /// Data to ask the cache for. These are addresses, since the backlog may borrow the same buffer.
    pub later: Range<*const u8>,
    pub backlog: Option<Backlog<'a>>,
}

impl Sideline<'_> {
    #[inline(always)]
    pub fn fetching(data: &[Block], from: usize) -> Self {
        let later = Block::slice_as_flattened(data.get(from..).unwrap_or(&[])).as_ptr_range();
        Self {
            later,
            backlog: None,
        }
    }
}

/// `len` blocks from `at`, if there are that many.
#[inline(always)]
pub(crate) fn piece<'a>(
    blocks: InOutBuf<'a, 'a, Block>,
    at: usize,
    len: usize,
) -> Option<InOutBuf<'a, 'a, Block>> {
    if at > blocks.len() || len > blocks.len() - at {
        return None;
    }
    Some(blocks.split_at(at).1.split_at(len).0)
}

/// ECB.
impl Feed for InOutBuf<'_, '_, Block> {
    #[inline(always)]
    fn sideline(&mut self, _: usize, end: usize) -> Sideline<'_> {
        Sideline::fetching(self.get_in(), end)
    }

    #[inline(always)]
    fn lend(&mut self, at: usize, len: usize) -> Option<impl Feed> {
        piece(self.reborrow(), at, len)
    }

    #[inline(always)]
    fn read<S: Lanes>(&mut self, simd: S, at: usize) -> Group<S> {
        simd.load_group(self.get_in(), at)
    }

    #[inline(always)]
    fn write<S: Lanes>(&mut self, simd: S, at: usize, output: Group<S>) {
        simd.store_group(self.get_out(), at, output);
    }
}
