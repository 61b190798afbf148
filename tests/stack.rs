//! Stack use of every mode, its key set-up and its object included.
//!
//! ```sh
//! # Release: under 16 KiB, and under 24 KiB for a batch or column call.
//! cargo test --test stack --all-features --release
//! # Debug with no optimisation at all, which compiles only `soft`: fits a 64 KiB thread.
//! cargo test --test stack --config profile.dev.package.sm4-simd.opt-level=0
//! # Debug with the override in Cargo.toml, which optimises this crate: fits a 256 KiB thread.
//! cargo test --test stack
//! ```
//!
//! Add `-- --nocapture` for the figures. Sanitizers and valgrind distort them.

mod common;

use common::{Block, Case, Mode, PASS, backends, noise};
use sm4_simd::batch::{self, AeadMessage, BatchAead, CbcMessage, PaddedCbcMessage};
use sm4_simd::cipher::block_padding::Pkcs7;
use sm4_simd::cipher::consts::U16;
use sm4_simd::{Backend, Gcm, Sm4, Sm4Ccm, Sm4Gcm};

/// `build.rs` sets `optimised` for the library and for this test alike.
const THREAD_STACK_SIZE: usize = if cfg!(optimised) { 256 } else { 64 } << 10;

/// Lengths that between them reach every shape of pass.
fn messages(mode: Mode) -> Vec<Vec<u8>> {
    let blocks = [1, 3, 9, 24, 40, 70, 2 * PASS + 1];
    blocks.map(|n| noise(1, mode.fit(16 * n + 5))).into()
}

fn round_trips(mode: Mode, backend: Backend, messages: &mut [Vec<u8>]) {
    let case = Case::new(mode);
    for message in messages {
        let tag = case.encrypt(backend, message[..].as_mut().into());
        case.decrypt(backend, message[..].as_mut().into(), &tag)
            .unwrap();
    }
}

/// Runs a named job on some thread.
type Runner<'a> = &'a mut dyn FnMut(&'static str, &mut (dyn FnMut() + Send));

/// Returns lists of message lengths that together reach the deepest frames of `batch`.
fn list_message_lengths() -> [Vec<usize>; 4] {
    // Long messages that go alone, from the deepest frames, among enough short ones to fill them.
    let ragged = (0..300).map(|i| {
        if i % 100 == 50 {
            32 * PASS + 21
        } else {
            16 + i * 7 % 150
        }
    });
    [
        vec![32 * PASS + 21],
        vec![21, 32 * PASS + 21],
        ragged.collect(),
        // Long chains take a second buffer.
        vec![2100; 130],
    ]
}

/// Hands `run` a round trip through each pair of batch calls. Keys and lists are on the heap.
fn batch_round_trips(backend: Backend, run: Runner) {
    fn aead<A: BatchAead + From<Sm4> + Sync>(
        name: &'static str,
        keys: &[Sm4],
        fields: &mut [Vec<u8>],
        run: Runner,
    ) {
        let keys = Vec::from_iter(keys.iter().cloned().map(A::from));
        let mut tags = vec![Default::default(); fields.len()];
        let parts = fields.iter_mut().zip(&mut tags).zip(keys.iter().cycle());
        let mut list = Vec::from_iter(parts.map(|((data, tag), key)| {
            AeadMessage::new(key, &Default::default(), &[1; 300], data, tag)
        }));
        run(name, &mut || {
            batch::seal(&mut list).unwrap();
            batch::open(&mut list).unwrap();
        });
    }
    let lists = list_message_lengths();
    // Chains with a key each keep a memo of the keys, down to the last and longest.
    let key_counts = |list: &[usize]| {
        if list.len() > 100 {
            &[1, 20, 100][..]
        } else {
            &[1, 2]
        }
    };
    for (lengths, key_count) in lists
        .iter()
        .flat_map(|list| key_counts(list).iter().map(move |&keys| (list, keys)))
    {
        // The hundredth key has another backend.
        let backend_of = |i| {
            if i < 99 {
                backend
            } else {
                Backend::from_name("soft").unwrap()
            }
        };
        let keys = Vec::from_iter(
            (0..key_count).map(|i| Sm4::with_backend(&[i; 16].into(), backend_of(i))),
        );
        let before = Vec::from_iter(lengths.iter().map(|&len| noise(2, len)));
        let (mut fields, iv) = (before.clone(), &Block::default());
        aead::<Sm4Gcm>("GCM", &keys, &mut fields, run);
        aead::<Gcm<U16>>("GCM, long nonce", &keys, &mut fields, run);
        aead::<Sm4Ccm>("CCM", &keys, &mut fields, run);

        let parts = fields.iter_mut().zip(keys.iter().cycle());
        let mut list = Vec::from_iter(
            parts.map(|(data, key)| CbcMessage::new(key, iv, Block::slice_as_chunks_mut(data).0)),
        );
        run("CBC", &mut || {
            batch::cbc_encrypt(&mut list);
            batch::cbc_decrypt(&mut list);
        });
        assert!(fields == before);

        let parts = fields.iter_mut().zip(lengths).zip(keys.iter().cycle());
        let mut list = Vec::from_iter(
            parts.map(|((data, len), key)| PaddedCbcMessage::new(key, iv, data, len - 16)),
        );
        run("padded CBC", &mut || {
            batch::cbc_encrypt_padded::<Pkcs7>(&mut list).unwrap();
            batch::cbc_decrypt_padded::<Pkcs7>(&mut list).unwrap();
        });
    }
}

/// Passes `run` an `encrypt` call and a `decrypt` call for each form and each shape of column.
#[cfg(all(target_os = "linux", feature = "alloc", feature = "getrandom"))]
fn run_column_calls(backend: Backend, run: Runner) {
    use sm4_simd::column::{Column, Form};

    let sm4 = Sm4::with_backend(&[1; 16].into(), backend);
    let gcm = Sm4Gcm::from(sm4.clone());
    let forms = [
        (["gcm encrypt", "gcm decrypt"], Form::gcm(&gcm, &[1; 300])),
        (["cbc encrypt", "cbc decrypt"], Form::cbc(&sm4)),
        (
            ["cbc_with_iv encrypt", "cbc_with_iv decrypt"],
            Form::cbc_with_iv(&sm4, &Block::default()),
        ),
        (["ecb encrypt", "ecb decrypt"], Form::ecb(&sm4)),
    ];
    for lengths in list_message_lengths() {
        let values = Vec::from_iter(lengths.iter().map(|&len| noise(2, len)));
        let rows = Vec::from_iter(values.iter().map(|value| Some(&value[..])));
        for ([encrypt_name, decrypt_name], form) in forms {
            let (mut stored, mut decrypted) = (Column::new(), Column::new());
            run(encrypt_name, &mut || {
                form.encrypt(rows.iter().copied(), &mut stored).unwrap()
            });
            run(decrypt_name, &mut || {
                form.decrypt(&stored, &mut decrypted).unwrap()
            });
            assert!(decrypted.iter().eq(rows.iter().copied()), "{decrypt_name}");
        }
    }
}

#[test]
fn every_batch_call_runs_on_a_small_thread_stack() {
    for backend in backends() {
        batch_round_trips(backend, &mut |_, job| {
            let thread = std::thread::Builder::new().stack_size(THREAD_STACK_SIZE);
            std::thread::scope(|scope| thread.spawn_scoped(scope, job).unwrap().join().unwrap());
        });
    }
}

#[test]
fn every_mode_runs_on_a_small_thread_stack() {
    for backend in backends() {
        for mode in Mode::ALL {
            let thread = std::thread::Builder::new()
                .stack_size(THREAD_STACK_SIZE)
                .spawn(move || {
                    let mut data = messages(mode);
                    round_trips(mode, backend, &mut data);
                    data
                });
            assert!(thread.unwrap().join().unwrap() == messages(mode));
        }
    }
}

#[cfg(target_os = "linux")]
mod painted {
    use std::ffi::c_void;
    use std::hint::black_box;
    use std::mem::MaybeUninit;
    use std::ptr::null_mut;

    use super::*;

    const IS_RELEASE: bool = cfg!(all(optimised, not(debug_assertions)));
    const LIMIT: usize = if IS_RELEASE {
        16 << 10
    } else {
        THREAD_STACK_SIZE
    };
    const BATCH_LIMIT: usize = if IS_RELEASE {
        24 << 10
    } else {
        THREAD_STACK_SIZE
    };

    /// Runs `job` on a thread whose stack is painted, and returns how deep the paint was disturbed.
    fn stack_used(job: &mut (dyn FnMut() + Send)) -> usize {
        const PAINT: u8 = 0xa5;
        // This stack has no guard page, so leave ample room for a failure.
        const SIZE: usize = 32 * LIMIT;
        const PAGE: usize = 64 << 10;

        extern "C" fn start(job: *mut c_void) -> *mut c_void {
            let mut top = 0u8;
            // SAFETY: `stack_used` passes this type and waits for the thread.
            unsafe { (*job.cast::<&mut (dyn FnMut() + Send)>())() };
            black_box(&raw mut top).cast()
        }

        let mut memory = vec![PAINT; SIZE + PAGE];
        let skip = memory.as_ptr().align_offset(PAGE);
        let stack = &mut memory[skip..][..SIZE];
        let (mut job, mut top) = (job, null_mut());
        let (mut attr, mut thread) = (MaybeUninit::uninit(), MaybeUninit::uninit());
        // SAFETY: each call initialises what the next reads; `stack` and `job` outlive the thread.
        unsafe {
            let (attr, job) = (attr.as_mut_ptr(), (&raw mut job).cast());
            assert_eq!(libc::pthread_attr_init(attr), 0);
            assert_eq!(
                libc::pthread_attr_setstack(attr, stack.as_mut_ptr().cast(), SIZE),
                0
            );
            assert_eq!(
                libc::pthread_create(thread.as_mut_ptr(), attr, start, job),
                0
            );
            assert_eq!(libc::pthread_join(thread.assume_init(), &mut top), 0);
            assert_eq!(libc::pthread_attr_destroy(attr), 0);
        }
        let untouched = stack
            .chunks(64)
            .take_while(|line| *line == [PAINT; 64])
            .count();
        top.addr() - stack.as_ptr().addr() - 64 * untouched
    }

    #[test]
    fn the_paint_shows_a_large_frame() {
        assert!(stack_used(&mut || _ = black_box(&mut [0u8; 20 << 10])) >= 20 << 10);
        assert!(stack_used(&mut || ()) < 8 << 10);
    }

    #[test]
    fn every_mode_keeps_to_its_limit() {
        let mut most = 0;
        for backend in backends() {
            let used = Mode::ALL.map(|mode| {
                let mut data = messages(mode);
                let used = stack_used(&mut || round_trips(mode, backend, &mut data));
                most = most.max(used);
                (mode, used)
            });
            println!("{}: {used:?}", backend.name());
        }
        assert!(most < LIMIT, "{most} bytes of stack; the limit is {LIMIT}");
    }

    #[test]
    fn many_sectors_keep_to_the_limit() {
        for backend in backends() {
            for (size, count) in [(512, 300), (520, 41), (520, 300), (17, 300), (8200, 70)] {
                let mut disk = noise(3, size * count);
                let used = stack_used(&mut || {
                    let cipher = |byte| Sm4::with_backend(&[byte; 16].into(), backend);
                    let xts = sm4_simd::Sm4XtsIeee::from_ciphers(cipher(1), cipher(2));
                    xts.encrypt_sectors(0, size, &mut disk).unwrap();
                    xts.decrypt_sectors(0, size, &mut disk).unwrap();
                });
                println!("{backend}: {count} sectors of {size}: {used}");
                assert!(used < LIMIT, "{used} bytes of stack; the limit is {LIMIT}");
            }
        }
    }

    #[test]
    fn every_batch_call_keeps_to_its_limit() {
        check_batch_limit(batch_round_trips);
    }

    #[cfg(all(feature = "alloc", feature = "getrandom"))]
    #[test]
    fn every_column_call_keeps_to_the_batch_limit() {
        check_batch_limit(run_column_calls);
    }

    /// Asserts that each job of `run_calls` stays under `BATCH_LIMIT`, on every backend.
    fn check_batch_limit(run_calls: fn(Backend, Runner)) {
        let mut most = 0;
        for backend in backends() {
            let mut used = std::collections::BTreeMap::new();
            run_calls(backend, &mut |name, job| {
                let deepest = used.entry(name).or_insert(0);
                *deepest = stack_used(job).max(*deepest);
                most = most.max(*deepest);
            });
            println!("{}: {used:?}", backend.name());
        }
        assert!(
            most < BATCH_LIMIT,
            "{most} bytes of stack; the limit is {BATCH_LIMIT}"
        );
    }
}
