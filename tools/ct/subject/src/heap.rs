//! An allocator that gives every sample of a case the same addresses.
//!
//! A general allocator's addresses and branches depend on earlier calls, which would look like a leak.
//! So a case allocates from an arena that never frees, and that is emptied before the next sample.
//! The subject has one thread.

use core::alloc::{GlobalAlloc, Layout};
use core::ptr::null_mut;
use core::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

const ARENA_SIZE: usize = 1 << 20;

#[repr(align(64))]
struct Arena([u8; ARENA_SIZE]);

static mut ARENA: Arena = Arena([0; ARENA_SIZE]);
static USED_BYTES: AtomicUsize = AtomicUsize::new(0);
static IS_ACTIVE: AtomicBool = AtomicBool::new(false);

/// Runs `work` with its allocations in the arena.
pub fn use_arena(work: impl FnOnce()) {
    IS_ACTIVE.store(true, Relaxed);
    work();
    leave_arena();
}

pub fn leave_arena() {
    IS_ACTIVE.store(false, Relaxed);
}

/// # Safety
/// No allocation in the arena may be used afterwards.
pub unsafe fn clear_arena() {
    USED_BYTES.store(0, Relaxed);
}

fn get_arena_start() -> *mut u8 {
    // SAFETY: this takes an address, and accesses nothing.
    unsafe { (&raw mut ARENA.0).cast() }
}

struct Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

// SAFETY: allocations in the arena are aligned, within it, and disjoint until `clear_arena`. All
// others come from `general`, and return to it.
unsafe impl GlobalAlloc for Allocator {
    // Out of line, so that `coverage` does not count these as the caller's instructions.
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if !IS_ACTIVE.load(Relaxed) {
            // SAFETY: the caller's promises are the same.
            return unsafe { general::alloc(layout) };
        }
        let offset = USED_BYTES.load(Relaxed).next_multiple_of(layout.align());
        if layout.align() > align_of::<Arena>() || layout.size() > ARENA_SIZE - offset {
            return null_mut();
        }
        USED_BYTES.store(offset + layout.size(), Relaxed);
        get_arena_start().wrapping_add(offset)
    }

    #[inline(never)]
    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        if pointer.addr().wrapping_sub(get_arena_start().addr()) >= ARENA_SIZE {
            // SAFETY: `pointer` is outside the arena, so `general::alloc` returned it.
            unsafe { general::dealloc(pointer, layout) }
        }
    }
}

/// The allocator for everything but the cases. Both functions have `GlobalAlloc`'s contract.
#[cfg(target_os = "linux")]
mod general {
    use std::alloc::{GlobalAlloc, Layout, System};

    pub unsafe fn alloc(layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are the same.
        unsafe { System.alloc(layout) }
    }

    pub unsafe fn dealloc(pointer: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[cfg(not(target_os = "linux"))]
mod general {
    use core::alloc::Layout;
    use core::ptr::{NonNull, null_mut};
    use linked_list_allocator::Heap;

    const SIZE: usize = 16 << 20;
    static mut MEMORY: [u8; SIZE] = [0; SIZE];
    static mut HEAP: Option<Heap> = None;

    /// # Safety
    /// The result must be dropped before the next call.
    unsafe fn get_heap() -> &'static mut Heap {
        // SAFETY: there is one thread, and only this heap uses `MEMORY`.
        unsafe {
            let heap = (&raw mut HEAP).as_mut().unwrap();
            heap.get_or_insert_with(|| Heap::new((&raw mut MEMORY).cast(), SIZE))
        }
    }

    pub unsafe fn alloc(layout: Layout) -> *mut u8 {
        // SAFETY: the reference ends with this statement.
        unsafe { get_heap() }
            .allocate_first_fit(layout)
            .map_or(null_mut(), NonNull::as_ptr)
    }

    pub unsafe fn dealloc(pointer: *mut u8, layout: Layout) {
        // SAFETY: as above, and `alloc` returned `pointer` for `layout`.
        unsafe { get_heap().deallocate(NonNull::new_unchecked(pointer), layout) }
    }
}
