//! Runs many CBC chains side by side. Each has one slot of a pass, and hands it on when it ends.

use super::{MOST_TASKS, keys::Keys};
use crate::block::{Block, ZERO};
use crate::cpu::Guard;
use crate::engine::{Direction, Memo};
use crate::modes::{cbc, with_blocks, xor};
use crate::sm4::Sm4;
use arrayvec::ArrayVec;

/// Blocks in a cache line. Messages that lie whole pages apart push each other out of the cache,
/// so a visit takes a line where it can.
const LINE: usize = 4;
/// Chains with fewer blocks seldom lie so, and are quicker a block at a time.
const LONG: usize = 128;
/// With a key each, chains of this many blocks repay a `Memo`.
const WORTH_A_MEMO: usize = 12;

/// One message's chain, of one block or more.
pub(super) trait Chain<'a> {
    fn cipher(&self) -> &'a Sm4;
    /// How many blocks are still to come.
    fn left(&self) -> usize;
    /// One of those, other than the first of all.
    fn input(&self, index: usize) -> Block;
    /// Takes the outputs for the first few of them.
    fn advance(&mut self, outputs: &[Block]);
}

/// Runs `chains`, of which there are at most `count`. Each comes with its first input, to which any
/// IV is added.
#[inline(always)]
pub(super) fn run<'a, C: Chain<'a>>(
    guard: &Guard,
    count: usize,
    mut chains: impl Iterator<Item = (Block, C)>,
) {
    let most = count.min(MOST_TASKS);
    // The guard wipes all the stack that is taken, so a few chains take little.
    with_blocks(guard, most, &mut |values| match most {
        ..=16 => run_in::<C, 16>(guard, &mut chains, values),
        _ => run_in::<C, MOST_TASKS>(guard, &mut chains, values),
    });
}

/// `values` has a chaining value for each slot.
#[inline(never)]
fn run_in<'a, C: Chain<'a>, const ROOM: usize>(
    guard: &Guard,
    waiting: &mut impl Iterator<Item = (Block, C)>,
    values: &mut [Block],
) {
    let (mut chains, mut keys) = (ArrayVec::<C, ROOM>::new(), Keys::<ROOM>::new());
    run_on(guard, waiting, &mut chains, &mut keys, values, None);
}

/// The loop. It calls itself below a `memo` while it can use one.
#[inline(never)]
fn run_on<'a, C: Chain<'a>, const ROOM: usize>(
    guard: &Guard,
    waiting: &mut impl Iterator<Item = (Block, C)>,
    chains: &mut ArrayVec<C, ROOM>,
    keys: &mut Keys<'a, ROOM>,
    values: &mut [Block],
    mut memo: Option<&mut Memo>,
) {
    guard.cover_frame();
    let wants_memo = |chains: &[C], keys: &Keys<ROOM>| {
        Memo::IS_USEFUL
            && keys.may_differ
            && !keys.may_mix
            && chains.iter().map(C::left).sum::<usize>() >= WORTH_A_MEMO * chains.len()
    };
    loop {
        let mut is_refilled = false;
        for value in &mut values[chains.len()..] {
            if chains.len() == Memo::KEYS && (memo.is_some() || wants_memo(chains, keys)) {
                is_refilled = true;
                break;
            }
            let Some((first, chain)) = waiting.next() else {
                break;
            };
            *value = first;
            keys.push(chain.cipher());
            chains.push(chain);
            is_refilled = true;
        }
        if memo.is_some() && (keys.may_mix || keys.are_one()) {
            return;
        } else if is_refilled
            && memo.is_none()
            && (5..=Memo::KEYS).contains(&chains.len())
            && wants_memo(chains, keys)
        {
            with_memo(&mut |memo| run_on(guard, waiting, chains, keys, values, Some(memo)));
        }
        // From here on, each value has its chain's next input added.
        let values = &mut values[..chains.len()];
        match &mut chains[..] {
            [] => return,
            [chain] => {
                finish_alone(guard, chain, &values[0]);
                return chains.clear();
            }
            chains
                if is_refilled
                    && memo.is_none()
                    && !cfg!(for_size)
                    && chains.len() > 16
                    && chains.iter().all(|chain| chain.left() >= LONG)
                    && keys.are_one() =>
            {
                let shortest = chains.iter().map(C::left).fold(usize::MAX, usize::min);
                with_blocks(guard, LINE * chains.len(), &mut |lines| {
                    (0..(shortest - 1) / LINE)
                        .for_each(|_| take_lines(guard, chains, values, lines));
                });
            }
            _ => {}
        }
        keys.encrypt(guard, values, memo.as_deref_mut());
        let (mut ended, mut count) = ([0u8; ROOM], 0);
        for (i, (chain, value)) in chains.iter_mut().zip(&mut *values).enumerate() {
            chain.advance(core::slice::from_ref(value));
            if chain.left() > 0 {
                *value = xor(value, &chain.input(0));
            } else {
                ended[count % ROOM] = i as u8;
                count += 1;
            }
        }
        // From the end, so that the chain that fills a gap is one that goes on.
        for i in ended[..count].iter().rev().map(|&i| usize::from(i)) {
            chains.swap_remove(i);
            keys.swap_remove(i);
            values[i] = values[chains.len()];
        }
    }
}

#[inline(never)]
fn with_memo(work: &mut dyn FnMut(&mut Memo)) {
    let mut memo = Memo::BLANK;
    work(&mut memo);
}

/// Takes `LINE` steps of chains that have one key, and more than that left. Row `step` of `lines`
/// holds each one's input after that step, and then its output.
#[inline(never)]
fn take_lines<'a>(
    guard: &Guard,
    chains: &mut [impl Chain<'a>],
    values: &mut [Block],
    lines: &mut [Block],
) {
    guard.cover_frame();
    let count = chains.len();
    for (i, chain) in chains.iter().enumerate() {
        (0..LINE).for_each(|step| lines[step * count + i] = chain.input(1 + step));
    }
    for row in lines.chunks_exact_mut(count) {
        chains[0]
            .cipher()
            .ecb(guard, Direction::Encrypt, &mut values.into());
        for (value, place) in values.iter_mut().zip(row) {
            (*value, *place) = (xor(value, place), *value);
        }
    }
    for (i, chain) in chains.iter_mut().enumerate() {
        chain.advance(&core::array::from_fn::<_, LINE, _>(|step| {
            lines[step * count + i]
        }));
    }
}

/// Hands the rest to the single call's kernel. `first` is the next input, with its value added.
#[inline(never)]
fn finish_alone<'a>(guard: &Guard, chain: &mut impl Chain<'a>, first: &Block) {
    let (mut value, mut first) = (ZERO, Some(*first));
    while let count @ 1.. = chain.left().min(16) {
        let blocks = &mut [ZERO; 16][..count];
        for (i, block) in blocks.iter_mut().enumerate() {
            *block = first.take().unwrap_or_else(|| chain.input(i));
        }
        cbc::chain::encrypt(guard, chain.cipher(), &mut value, &mut blocks.into());
        chain.advance(blocks);
    }
}
