//! Object size, heap use and sharing between threads. The stack has its own test binary.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::hint::black_box;
use std::ops::Range;
use std::sync::Barrier;

use sm4_simd::cipher::BlockCipherEncrypt;
use sm4_simd::{AeadInOut, KeyInit, Sm4, Sm4Gcm, Sm4XtsGb};

use crate::common::{Block, Case, Mode, PASS, backends, noise};
use crate::{KEY, assert_same, changed, keyed, reference};

#[test]
fn sm4_is_at_most_296_bytes() {
    assert!(size_of::<Sm4>() <= 296, "{} bytes", size_of::<Sm4>());
}

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });
// Bytes in use, counted from any start, and the most that they have been.
thread_local!(static BYTES: Cell<[isize; 2]> = const { Cell::new([0; 2]) });

fn count_bytes(change: isize) {
    let [now, most] = BYTES.get();
    let now = now.wrapping_add(change);
    BYTES.set([now, most.max(now)]);
}

pub fn peak_heap(job: impl FnOnce()) -> isize {
    BYTES.set([0; 2]);
    job();
    BYTES.get()[1]
}

// The values of `ALLOCATIONS` at which an allocation fails, as a start and an exclusive end.
thread_local!(static FAILING_RANGE: Cell<[usize; 2]> = const { Cell::new([0; 2]) });
// The number of freed blocks that held `SECRET`, or `None` if blocks are not being scanned.
thread_local!(static LEAK_COUNT: Cell<Option<usize>> = const { Cell::new(None) });

/// The byte string that `count_leaked_blocks` searches for.
pub const SECRET: [u8; 6] = [0xa7; 6];

/// Runs `job`, and fails those of its allocations whose zero-based index is in `indices`.
/// Returns its result, and whether any allocation failed.
pub fn fail_allocations<R>(indices: Range<usize>, job: impl FnOnce() -> R) -> (R, bool) {
    let base = ALLOCATIONS.get();
    FAILING_RANGE.set([indices.start, indices.end].map(|index| base.saturating_add(index)));
    let result = job();
    FAILING_RANGE.set([0; 2]);
    (result, ALLOCATIONS.get() - base > indices.start)
}

/// Returns how many of the blocks that `job` frees contain `SECRET`, spare capacity included.
/// `job` must free only blocks that it allocated.
#[cfg(feature = "zeroize")]
pub fn count_leaked_blocks(job: impl FnOnce()) -> usize {
    LEAK_COUNT.set(Some(0));
    job();
    LEAK_COUNT.take().unwrap()
}

/// It inherits the default `realloc`, which always moves the block.
struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every block comes from the system allocator, and returns to it with the same layout.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let index = ALLOCATIONS.replace(ALLOCATIONS.get().wrapping_add(1));
        let [start, end] = FAILING_RANGE.get();
        if (start..end).contains(&index) {
            return std::ptr::null_mut();
        }
        count_bytes(layout.size().cast_signed());
        // SAFETY: the caller's promises are the ones that `System` asks for.
        unsafe {
            match LEAK_COUNT.get() {
                Some(_) => System.alloc_zeroed(layout),
                None => System.alloc(layout),
            }
        }
    }

    unsafe fn dealloc(&self, ptr: *mut u8, layout: Layout) {
        if let Some(count) = LEAK_COUNT.get() {
            // SAFETY: the block is still allocated, and `alloc` initialised it.
            let block = unsafe { std::slice::from_raw_parts(black_box(ptr), layout.size()) };
            let has_secret = block.array_windows().any(|window| *window == SECRET);
            LEAK_COUNT.set(Some(count + usize::from(has_secret)));
        }
        count_bytes(-layout.size().cast_signed());
        // SAFETY: `ptr` came from `System` with this layout.
        unsafe { System.dealloc(ptr, layout) }
    }
}

fn allocations(job: impl FnOnce()) -> usize {
    let before = ALLOCATIONS.get();
    job();
    ALLOCATIONS.get() - before
}

#[track_caller]
pub fn without_heap<R>(job: impl FnOnce() -> R) -> R {
    let mut result = None;
    assert_eq!(allocations(|| result = Some(job())), 0, "the heap was used");
    result.unwrap()
}

#[test]
fn no_mode_uses_the_heap() {
    assert_eq!(allocations(|| drop(black_box(Box::new(1)))), 1);
    let mut data = noise(33, 16 * 5 * PASS + 7);
    for backend in backends() {
        for mode in Mode::ALL {
            let case = Case::new(mode);
            let count = allocations(|| {
                for len in [0, 1, 17, 100, 1000, data.len()] {
                    let data = &mut data[..mode.fit(len)];
                    let tag = case.encrypt(backend, (&mut *data).into());
                    case.decrypt(backend, data.into(), &tag).unwrap();
                }
            });
            assert_eq!(count, 0, "{mode:?} {backend:?}");
        }
    }
    let sectors = || {
        let xts = Sm4XtsGb::new(&std::array::from_fn::<_, 32, _>(|i| i as u8).into());
        xts.encrypt_sectors(0, 512, &mut data[..512 * 20]).unwrap();
        xts.decrypt_sectors(0, 17, &mut data[..17 * 300]).unwrap();
    };
    assert_eq!(allocations(sectors), 0);
}

#[test]
fn threads_share_one_key() {
    const THREADS: usize = 8;
    let messages: Vec<_> = (0..THREADS)
        .map(|i| noise(i as u64, 16 + 592 * i))
        .collect();
    let case = |mode, i| Case {
        key: KEY,
        iv: [i as u8; 16],
        ..Case::new(mode)
    };
    let answers = |mode| {
        Vec::from_iter((0..THREADS).map(|i| reference::answer(&case(mode, i), &messages[i])))
    };
    let (ecb_answers, gcm_answers) = (answers(Mode::Ecb), answers(Mode::Gcm));
    for backend in backends() {
        let (sm4, gcm) = (keyed(backend), Sm4Gcm::from(keyed(backend)));
        let start = Barrier::new(THREADS);
        let work = &|i: usize| {
            let case = case(Mode::Gcm, i);
            start.wait();
            for _ in 0..20 {
                let got = changed(&messages[i], |data| {
                    sm4.encrypt_blocks(Block::slice_as_chunks_mut(data).0)
                });
                assert_same(&got, &ecb_answers[i].ciphertext, backend);
                let got = changed(&messages[i], |data| {
                    let tag =
                        gcm.encrypt_inout_detached(case.nonce().into(), case.aad, data.into());
                    assert_eq!(tag, Ok(gcm_answers[i].tag));
                });
                assert_same(&got, &gcm_answers[i].ciphertext, backend);
            }
        };
        std::thread::scope(|scope| {
            for i in 0..THREADS {
                scope.spawn(move || work(i));
            }
        });
    }
}
