//! Tests through the public API, on every backend of this CPU.
//!
//! - `cargo test --release --all-features -- --include-ignored` adds the slowest tests.
//! - Under an emulator, `--skip million --skip every_length --skip huge` leaves out the long ones,
//!   and `SM4_TEST_BACKENDS=gfni-avx2,soft` limits the run to some backends.

#[path = "../common/mod.rs"]
mod common;
mod guarded;
mod reference;

mod any_nonce;
mod authenticated;
mod bad_input;
mod batch;
mod block_cipher;
mod borrowed;
mod chaining;
mod column;
mod counters;
mod ctr_crate;
#[cfg(target_arch = "aarch64")]
mod dit;
mod failed_calls;
mod fuzz;
mod known_answers;
mod lengths;
mod mode_crates;
mod operations;
mod padded_ecb;
mod resources;
mod secrets;
mod sectors;

use common::{Block, Case, backends};
use sm4_simd::cipher::InOutBuf;
use sm4_simd::{Backend, Sm4};

const KEY: [u8; 16] = hex_literal::hex!("0123456789abcdeffedcba9876543210");

/// For checks of code that all backends share.
fn first_backend() -> Backend {
    backends().next().unwrap()
}

/// `KEY` on one backend.
fn keyed(backend: Backend) -> Sm4 {
    Sm4::with_backend(&KEY.into(), backend)
}

/// `KEY` in the `sm4` crate.
fn oracle() -> sm4::Sm4 {
    sm4::cipher::KeyInit::new(&KEY.into())
}

/// A copy of `data` after `change`.
fn changed(data: &[u8], change: impl FnOnce(&mut [u8])) -> Vec<u8> {
    let mut copy = data.to_vec();
    change(&mut copy);
    copy
}

/// Like `assert_eq!`, but names the first wrong byte instead of printing kilobytes.
#[track_caller]
fn assert_same(got: &[u8], want: &[u8], context: impl std::fmt::Debug) {
    if got != want {
        let at = got.iter().zip(want).take_while(|(a, b)| a == b).count();
        let (got, want) = (got.len(), want.len());
        panic!("byte {at} is wrong ({got} bytes, expected {want}): {context:?}");
    }
}

/// A message and what it must encrypt to.
struct Answer<'a> {
    plaintext: &'a [u8],
    ciphertext: Vec<u8>,
    tag: Block,
}

impl Answer<'_> {
    /// Checks both directions on every backend, working in `output`: in place, or from `input`.
    #[track_caller]
    fn check_in(&self, case: &Case, mut input: Option<&mut [u8]>, output: &mut [u8]) {
        let (plaintext, ciphertext) = (self.plaintext, &self.ciphertext[..]);
        let steps = [
            ("encrypt", plaintext, ciphertext),
            ("decrypt", ciphertext, plaintext),
        ];
        let place = if input.is_some() {
            "buffer to buffer"
        } else {
            "in place"
        };
        for backend in backends() {
            for (step, from, to) in steps {
                let context = (
                    case.mode,
                    backend,
                    step,
                    place,
                    ("aad", case.aad.len()),
                    case.pieces,
                );
                let buf = match &mut input {
                    Some(input) => {
                        input.copy_from_slice(from);
                        output.fill(0x5a);
                        InOutBuf::new(input, output).unwrap()
                    }
                    None => {
                        output.copy_from_slice(from);
                        InOutBuf::from(&mut *output)
                    }
                };
                let tag_is_right = match step {
                    "encrypt" => case.encrypt(backend, buf) == self.tag,
                    _ => case.decrypt(backend, buf, &self.tag).is_ok(),
                };
                assert!(tag_is_right, "wrong tag on {} bytes: {context:?}", to.len());
                assert_same(output, to, context);
                if let Some(input) = &input {
                    assert_same(input, from, ("the input was overwritten", context));
                }
            }
        }
    }

    /// Checks both directions on every backend, in place and buffer to buffer.
    #[track_caller]
    fn check(&self, case: &Case) {
        let (mut input, mut output) = (self.plaintext.to_vec(), self.plaintext.to_vec());
        self.check_in(case, None, &mut output);
        self.check_in(case, Some(&mut input), &mut output);
    }
}
