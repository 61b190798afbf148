//! The one way in to code that handles secrets.
//!
//! The compiler copies and spills values where it likes, so wiping named buffers is not enough.
//! Instead `guarded` measures how much stack a call used, and then zeroes all of that and the
//! registers. Kernels take a `&Guard`, so none can run without it.
//!
//! Guarded code that has loaded a secret passes its `&Guard` on, and does not start a second one. The
//! inner guard's zeroizing routine could push a callee-saved register below the range that either clears.

use super::{clear, with_steady_timing};
use core::cell::Cell;
use core::hint::black_box;
use core::mem::MaybeUninit;

/// AVR has no stack to spare for wiping it.
const SCRUBS: bool = cfg!(all(feature = "zeroize", not(target_arch = "avr")));

/// Room below the deepest covered frame, for small helpers that the compiler did not inline.
const UNCOVERED_CALLEES: usize = 32 * size_of::<usize>();

/// Proof that Arm's DIT bit is set, and that the stack and the registers will be cleared as far as
/// `clear` and the `zeroize` feature allow.
pub(crate) struct Guard {
    deepest: Cell<usize>,
}

/// Runs `work`, and leaves no trace of it but its result. That is built in the caller's own place.
#[inline(always)]
pub(crate) fn guarded<R>(work: impl FnOnce(&Guard) -> R) -> R {
    #[inline(never)]
    fn in_own_frame<R>(guard: &Guard, work: impl FnOnce(&Guard) -> R) -> R {
        guard.cover_frame();
        work(guard)
    }
    guarded_call(
        #[inline(always)]
        |guard| in_own_frame(guard, work),
    )
}

/// `guarded` for `work` that only hands pointers to functions that are out of line. It may run in
/// the caller's frame, which is not wiped.
#[inline(always)]
pub(crate) fn guarded_call<R>(work: impl FnOnce(&Guard) -> R) -> R {
    let guard = Guard {
        deepest: Cell::new(usize::MAX),
    };
    with_steady_timing(
        #[inline(always)]
        || work(&guard),
    )
}

impl Guard {
    /// Has the stack wiped down to the end of the calling function's frame.
    #[inline(always)]
    pub fn cover_frame(&self) {
        self.cover_frame_and(0);
    }

    /// The same, and `bytes` more for callees that are larger than `UNCOVERED_CALLEES` allows.
    #[inline(always)]
    pub fn cover_frame_and(&self, bytes: usize) {
        if SCRUBS {
            self.deepest
                .set(self.deepest.get().min(stack_end() - bytes));
        }
    }
}

impl Drop for Guard {
    #[inline(always)]
    fn drop(&mut self) {
        if SCRUBS {
            scrub(self.deepest.get());
        }
    }
}

/// An address just past the caller's frame.
#[inline(never)]
fn stack_end() -> usize {
    let local = MaybeUninit::<u8>::uninit();
    black_box(&raw const local).addr()
}

#[inline(never)]
fn scrub(deepest: usize) {
    /// 16-bit targets cannot name the larger frames, and never need them.
    const KIB: usize = if usize::BITS > 16 { 1024 } else { 128 };

    let used = stack_end().saturating_sub(deepest) + UNCOVERED_CALLEES;
    // Rust has no frames of variable size, so take the smallest that will do. Only `used` bytes are
    // zeroed, but the whole frame counts as stack. So the sizes double, with more just above the
    // depths that the manual's limits rest on: one pass is 8 to 14 KiB, and a batch up to 22.
    match (used - 1) / KIB {
        // Microcontrollers count each byte.
        0 if usize::BITS < 64 && used <= KIB * 5 / 8 => zero_stack::<{ KIB * 5 / 8 }>(used),
        0 => zero_stack::<KIB>(used),
        1 => zero_stack::<{ 2 * KIB }>(used),
        2..4 => zero_stack::<{ 4 * KIB }>(used),
        4..8 => zero_stack::<{ 8 * KIB }>(used),
        8..10 => zero_stack::<{ 10 * KIB }>(used),
        10..12 => zero_stack::<{ 12 * KIB }>(used),
        12 => zero_stack::<{ 13 * KIB }>(used),
        13 => zero_stack::<{ 14 * KIB }>(used),
        14..18 => zero_stack::<{ 18 * KIB }>(used),
        18..22 => zero_stack::<{ 22 * KIB }>(used),
        _ => zero_stack::<{ 32 * KIB }>(used),
    }
}

/// Lays a buffer over the dead frames, and zeroes its top `bytes`: every stack grows downwards.
#[inline(never)]
fn zero_stack<const ROOM: usize>(bytes: usize) {
    let mut frame = [MaybeUninit::<u8>::uninit(); ROOM];
    clear::stack_and_registers(&mut frame[ROOM.saturating_sub(bytes)..]);
}
