//! Stack that is filled only as far as it is needed, since zeroing a buffer takes time too.
#![allow(unsafe_code, reason = "uninitialised memory")]

use core::mem::MaybeUninit;

/// Wide loads and stores are slower across cache lines.
#[cfg_attr(target_feature = "sse2", repr(align(64)))]
pub(crate) struct Slots<T, const N: usize>([MaybeUninit<T>; N]);

impl<T, const N: usize> Slots<T, N> {
    /// A constant, or some builds would make it in a second buffer and move it.
    pub const EMPTY: Self = Self([const { MaybeUninit::uninit() }; N]);

    #[inline(always)]
    pub fn room(&mut self) -> Room<'_, T> {
        let slots = &mut self.0;
        Room { slots, len: 0 }
    }
}

/// Like an `ArrayVec`, but aligned, and of one type for every capacity.
pub(crate) struct Room<'a, T> {
    slots: &'a mut [MaybeUninit<T>],
    /// The slots before this one hold values.
    len: usize,
}

impl<T: Copy> Room<'_, T> {
    /// The first `len` values, of which those that are new are `blank`.
    #[inline(always)]
    pub fn first(&mut self, len: usize, blank: T) -> &mut [T] {
        if let Some(new) = self.slots[..len].get_mut(self.len..) {
            new.fill(MaybeUninit::new(blank));
            self.len = len;
        }
        &mut self.filled()[..len]
    }

    #[inline(always)]
    pub fn push(&mut self, value: T) -> &mut T {
        let value = self.slots[self.len].write(value);
        self.len += 1;
        value
    }

    /// Replaces the values with `len` new ones. Unlike `push`, it stores the length only once.
    #[inline(always)]
    pub fn refill(&mut self, len: usize, mut value: impl FnMut(usize) -> T) {
        for (i, slot) in self.slots[..len].iter_mut().enumerate() {
            slot.write(value(i));
        }
        self.len = len;
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        self.len = 0;
    }

    #[inline(always)]
    pub fn filled(&mut self) -> &mut [T] {
        // SAFETY: `len` grows only past slots that have been written.
        unsafe { self.slots[..self.len].assume_init_mut() }
    }
}
