//! A quick test of correctness for emulated backends: the known answers, and a sweep of lengths.
//!
//! The sweep prints a checksum of each operation's outputs. `tools/ct/run` compares them with those
//! of the host's `soft`, which the test suite compares with the reference at every length.

use crate::{answers, batches, cases, secrets::Secrets, state::State, system::Stdout};
use alloc::boxed::Box;
use core::{fmt::Write, iter::repeat};
use sm4_simd::Backend;

/// Every length up to this is taken.
const MAX_DENSE_LEN: usize = 272;
/// A longer batch of short records would not fit the catalogue's list.
const MAX_BATCH_LEN: usize = 1000;

pub fn check(backend: Backend) {
    for (name, check) in answers::CHECKS {
        check(backend);
        writeln!(Stdout, "{backend} known-answer {name}").unwrap();
    }
    let secrets = Secrets::sample(0, backend);
    let mut state = Box::new(State::new(secrets.clone(), backend));
    let calls = cases::calls().filter(|case| !case.buffer_to_buffer && !case.forged);
    let batches = batches::encryptions().chain(batches::decryptions());
    for (case, takes_any_length) in calls.zip(repeat(true)).chain(batches.zip(repeat(false))) {
        let (min_len, max_len) = (case.lengths().min().unwrap(), case.lengths().max().unwrap());
        let max_len = if case.operation.is_batch() {
            MAX_BATCH_LEN
        } else {
            max_len
        };
        let other_lengths = (min_len..=max_len).filter(|&len| takes_any_length && is_swept(len));
        let lengths = other_lengths.chain(case.lengths());
        let (mut checksum, mut length_count) = (0, 0);
        for len in lengths {
            // The data is not restored: each length takes the output of the previous one.
            case.prepare(&mut state, len);
            (case.run)(&mut state);
            assert!(state.accepted, "{case} {len}");
            checksum = add_to_checksum(checksum, (case.get_output)(&mut state));
            checksum = add_to_checksum(checksum, &state.inputs.tag);
            length_count += 1;
        }
        state.inputs.secrets = secrets.clone();
        writeln!(Stdout, "{backend} {case} {length_count} {checksum:016x}").unwrap();
    }
}

/// Past `MAX_DENSE_LEN`, one length for each block count up to 4 KiB, and then for the counts beside
/// a multiple of 64. The size of the partial block takes every value in turn.
fn is_swept(len: usize) -> bool {
    let block_count = len / 16;
    let is_chosen =
        block_count <= 258 || block_count <= 520 && matches!(block_count % 64, 63 | 0 | 1);
    len <= MAX_DENSE_LEN || is_chosen && len % 16 == block_count % 17 % 16
}

/// Each step is a bijection of `checksum`, so a change in one word always changes the result.
#[inline(never)] // `list_multiplications` in tools/ct/run finds its positive control by name.
fn add_to_checksum(checksum: u64, bytes: &[u8]) -> u64 {
    let (words, tail) = bytes.as_chunks();
    let words = words.iter().map(|&word| u64::from_le_bytes(word));
    words
        .chain(tail.iter().map(|&byte| byte.into()))
        .fold(checksum, |checksum, word| {
            (checksum ^ word)
                .wrapping_mul(0x9e37_79b9_7f4a_7c15)
                .rotate_left(29)
        })
}
