//! Encrypts or decrypts a file with SM4-CTR, as `openssl enc -sm4-ctr -K KEY_HEX -iv IV_HEX` does:
//!
//!     cargo run --release --example ctr -- KEY_HEX IV_HEX INPUT OUTPUT
//!
//! With no arguments it encrypts generated data. CTR does not authenticate, and a key must never be
//! used twice with one IV. Other users of a machine can see a key on a command line.
//!
//! `docs/files.md` says how it treats files and signals, and what a copy of it needs.

#![deny(
    clippy::print_stdout,
    clippy::print_stderr,
    reason = "these macros panic on a write error"
)]

mod files;

use files::{Input, Result};
use sm4_simd::Sm4;
use sm4_simd::cipher::{InnerIvInit, KeyInit, StreamCipher};
use std::ffi::{OsStr, OsString};
use std::io::{self, Read, Write};
use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, Instant};

const CHUNK: usize = 64 << 10;
const GENERATED: u64 = 256 << 20;

fn main() -> ExitCode {
    let arguments: Vec<OsString> = std::env::args_os().skip(1).collect();
    files::run_program(|| run(&arguments, io::stdout()))
}

pub(crate) fn run(arguments: &[OsString], stdout: impl Write) -> Result<()> {
    match arguments {
        [] => {
            let data = io::repeat(0x5a).take(GENERATED);
            write_report(stdout, &encrypt([1; 16], [2; 16], data, io::sink())?)
        }
        [key, iv, input, output] => encrypt_file(key, iv, input.as_ref(), output.as_ref(), stdout),
        _ => Err("expected KEY_HEX IV_HEX INPUT OUTPUT, or no arguments".into()),
    }
}

fn write_report(mut stdout: impl Write, report: &str) -> Result<()> {
    writeln!(stdout, "{report}").map_err(|error| format!("standard output: {error}").into())
}

/// Streams `input` to `output`, and reports the backend and the speed.
pub(crate) fn encrypt(
    key: [u8; 16],
    iv: [u8; 16],
    mut input: impl Read,
    mut output: impl Write,
) -> Result<String> {
    let sm4 = Sm4::new(&key.into());
    let backend = sm4.backend().name();
    // Passing `sm4` by value would leave a copy of its round keys on the stack.
    let mut ctr = ctr::Ctr128BE::from_core(ctr::CtrCore::inner_iv_init(&sm4, &iv.into()));

    let mut chunk = Vec::with_capacity(CHUNK);
    let (began, mut in_cipher, mut bytes) = (Instant::now(), Duration::ZERO, 0);
    while input.by_ref().take(CHUNK as u64).read_to_end(&mut chunk)? > 0 {
        let start = Instant::now();
        ctr.apply_keystream(&mut chunk);
        in_cipher += start.elapsed();
        output.write_all(std::hint::black_box(&chunk))?;
        bytes += chunk.len() as u64;
        chunk.clear();
    }

    let [cipher, overall] =
        [in_cipher, began.elapsed()].map(|time| bytes as f64 / time.as_nanos().max(1) as f64);
    Ok(format!(
        "{backend}: {bytes} bytes at {cipher:.2} GB/s ({overall:.2} GB/s with reading and writing)"
    ))
}

fn encrypt_file(
    key: &OsStr,
    iv: &OsStr,
    input: &Path,
    output: &Path,
    stdout: impl Write,
) -> Result<()> {
    let key = parse_hex(key).ok_or("the key must be 32 hex digits")?;
    let iv = parse_hex(iv).ok_or("the IV must be 32 hex digits")?;
    files::refuse_dash("input", input)?;
    files::refuse_dash("output", output)?;
    let reader = Input::open(input)?;
    // Part of a CTR stream would pass for a whole one.
    let result = files::create_whole(output, |writer| {
        // The report precedes the rename, so that exit status 1 always means no output file.
        write_report(stdout, &encrypt(key, iv, reader, writer)?)
    });
    result.map_err(|error| {
        let (input, output) = (input.display(), output.display());
        format!("cannot encrypt {input} to {output}: {error}").into()
    })
}

fn parse_hex(text: &OsStr) -> Option<[u8; 16]> {
    let is_hex =
        |text: &&str| text.len() == 32 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    let number = u128::from_str_radix(text.to_str().filter(is_hex)?, 16).ok()?;
    Some(number.to_be_bytes())
}
