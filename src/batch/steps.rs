//! Runs many messages that each need the cipher only once. They take as many slots of a pass as
//! they have blocks.

use super::MOST_TASKS;
use crate::backend::MAX_PASS;
use crate::block::Block;
use crate::cpu::Guard;
use crate::engine::Direction;
use crate::modes::{MOST_BLOCKS, with_blocks};
use crate::sm4::Sm4;
use arrayvec::ArrayVec;
use core::mem::replace;
use core::ptr;

const MOST_SLOTS: usize = if MAX_PASS < 64 || cfg!(for_size) {
    2 * MAX_PASS
} else {
    MOST_BLOCKS
};
/// Past this width, copying a message through the slots costs more than its last pass wastes.
const MOST_SHARED: usize = 128;
/// A key for each block is slower than one for all. That pays only for tasks up to this wide.
const MOST_KEYED: usize = 8;

/// One message's work.
pub(super) trait Step<'a>: Sized {
    const DIRECTION: Direction;

    fn cipher(&self) -> &'a Sm4;
    /// How many slots it takes: one or more.
    fn width(&self) -> usize;
    /// Leaves its inputs at the start of `slots`. It may spoil those after them.
    fn start(&self, guard: &Guard, slots: &mut [Block]);
    /// Takes the outputs of a whole pass.
    fn finish(guard: &Guard, pass: Pass<Self>);
    /// Does it all as the single call would.
    fn alone(&mut self, guard: &Guard);
}

/// Tasks whose keys have one backend, and their slots.
pub(super) struct Pass<'p, T> {
    pub tasks: &'p mut [T],
    slots: &'p [Block],
}

impl<'a, T: Step<'a>> Pass<'_, T> {
    /// Each task, and the slots from its first on.
    #[inline(always)]
    pub fn each(&mut self) -> impl Iterator<Item = (&mut T, &[Block])> {
        let mut slots = self.slots;
        self.tasks.iter_mut().map(move |task| {
            let rest = &slots[task.width()..];
            (task, replace(&mut slots, rest))
        })
    }
}

/// `Step::start` for counters that differ only in their last byte, which counts from `first`.
#[inline(always)]
pub(super) fn number(base: &Block, first: u8, width: usize, slots: &mut [Block]) {
    const { assert!(MOST_SHARED < 255) };
    let fill = |slots: &mut [Block]| {
        for (i, slot) in slots.iter_mut().enumerate() {
            *slot = *base;
            slot[15] = first + i as u8;
        }
    };
    match slots.first_chunk_mut::<5>() {
        // Short messages' lengths are as good as random, so they all take one path.
        Some(five) if width <= 5 => fill(five),
        _ => fill(&mut slots[..width]),
    }
}

/// Runs `tasks`, of which there are at most `count`, with at most `blocks` between them.
#[inline(always)]
pub(super) fn run<'a, T: Step<'a>>(
    guard: &Guard,
    [count, blocks]: [usize; 2],
    mut tasks: impl Iterator<Item = T>,
) {
    if count <= 1 {
        return tasks.for_each(|mut task| task.alone(guard));
    }
    // The guard wipes all the stack that is taken, so a few short tasks take little.
    let slots = blocks.min(count.saturating_mul(32)).min(MOST_SLOTS);
    with_blocks(guard, slots, &mut |slots| match count {
        ..=16 => run_in::<T, 16>(guard, &mut tasks, slots),
        _ => run_in::<T, MOST_TASKS>(guard, &mut tasks, slots),
    });
}

#[inline(never)]
fn run_in<'a, T: Step<'a>, const ROOM: usize>(
    guard: &Guard,
    waiting: &mut impl Iterator<Item = T>,
    slots: &mut [Block],
) {
    let mut tasks = ArrayVec::<T, ROOM>::new();
    // The pass's key while it has only one, and the key of the last wide task that had another.
    let (mut only_key, mut stranger) = (ptr::null(), ptr::null());
    let (mut used, most_shared) = (0, MOST_SHARED.min(slots.len()));
    for task in waiting {
        let (cipher, width) = (task.cipher(), task.width());
        let has_key = ptr::eq(cipher, only_key);
        if !has_key || width > most_shared || used + width > slots.len() || tasks.is_full() {
            let is_stray = !has_key && used > 0 && width > MOST_KEYED;
            if width > most_shared || is_stray && !ptr::eq(replace(&mut stranger, cipher), cipher) {
                // A copy, so that the task itself can stay in registers.
                { task }.alone(guard);
                continue;
            }
            let can_mix =
                |first: &T| first.width() <= MOST_KEYED && first.cipher().backend == cipher.backend;
            let fits = used + width <= slots.len().min(MOST_TASKS) && !tasks.is_full();
            if fits && !is_stray && tasks.first().is_some_and(can_mix) {
                only_key = ptr::null();
            } else {
                pass(guard, &mut tasks, !only_key.is_null(), slots);
                tasks.clear();
                (only_key, used) = (cipher, 0);
            }
        }
        tasks.push(task);
        used += width;
    }
    pass(guard, &mut tasks, !only_key.is_null(), slots);
}

#[inline(never)]
fn pass<'a, T: Step<'a>>(guard: &Guard, tasks: &mut [T], has_one_key: bool, slots: &mut [Block]) {
    guard.cover_frame();
    // A pass costs about two single calls to set up if keys differ, and one if they do not.
    if tasks.len() <= if has_one_key { 1 } else { 2 } {
        return tasks.iter_mut().for_each(|task| task.alone(guard));
    }
    let mut used = 0;
    for task in &*tasks {
        task.start(guard, &mut slots[used..]);
        used += task.width();
    }
    let slots = &mut slots[..used];
    match has_one_key {
        true => (tasks[0].cipher()).ecb(guard, T::DIRECTION, &mut slots.into()),
        false => under_each_key(guard, tasks, slots),
    }
    T::finish(guard, Pass { tasks, slots });
}

#[inline(never)]
fn under_each_key<'a, T: Step<'a>>(guard: &Guard, tasks: &[T], slots: &mut [Block]) {
    // Each task writes its key `MOST_KEYED` times or more, so that no branch need guess its width.
    let (mut keys, mut used) = ([tasks[0].cipher(); MOST_TASKS + MOST_KEYED], 0);
    for task in tasks {
        match task.width() {
            ..=MOST_KEYED => keys[used..][..MOST_KEYED].fill(task.cipher()),
            width => keys[used..][..width].fill(task.cipher()),
        }
        used += task.width();
    }
    Sm4::each_keyed(guard, &keys[..used], T::DIRECTION, slots, None);
}
