//! Encrypts and authenticates a file of any size in constant memory, or opens one:
//!
//!     openssl rand -hex 16 >KEY_FILE
//!     cargo run --release --example file -- seal|open KEY_FILE INPUT OUTPUT
//!
//! `docs/files.md` gives the format, and what a copy of this program needs.

#![deny(
    clippy::print_stdout,
    clippy::print_stderr,
    reason = "these macros panic on a write error"
)]

pub(crate) mod files;

use aead_stream::{DecryptorBE32, EncryptorBE32};
use cmac::{Cmac, Mac};
use files::{Input, Result};
use sm4_simd::aead::{self, Nonce, TagPosition, inout::InOutBuf};
use sm4_simd::cipher::common::InnerInit;
use sm4_simd::{AeadCore, AeadInOut, Key, KeyInit, Sm4, Sm4Gcm, Tag};
use std::ffi::OsString;
use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;
use std::process::ExitCode;

const MAGIC: &[u8] = b"SM4FILE";
const VERSION: u8 = 1;
/// The magic, the version, a 16-byte salt and a 7-byte nonce prefix.
const HEADER: usize = 31;
const NONCE_PREFIX_AT: usize = 24;
/// Only the last chunk is shorter, so neither direction has to read ahead.
const CHUNK: usize = 64 << 10;
const TAG: usize = 16;

fn main() -> ExitCode {
    let arguments: Vec<OsString> = std::env::args_os().skip(1).collect();
    files::run_program(|| run(&arguments))
}

pub(crate) fn run(arguments: &[OsString]) -> Result<()> {
    let (verb, [key_file, input, output]) = match arguments {
        [verb, key_file, input, output] if verb == "seal" || verb == "open" => {
            (verb, [key_file, input, output].map(Path::new))
        }
        _ => return Err("expected seal|open KEY_FILE INPUT OUTPUT".into()),
    };
    files::refuse_dash("key file", key_file)?;
    files::refuse_dash("input", input)?;
    files::refuse_dash("output", output)?;
    let key = read_key(key_file).map_err(|e| format!("key file {}: {e}", key_file.display()))?;
    let reader = Input::open(input)?;
    let result = files::create_whole(output, |writer| match verb.to_str() {
        Some("seal") => seal(&key, reader, writer),
        _ => open(&key, reader, writer),
    });
    result.map_err(|error| {
        let (verb, input, output) = (verb.display(), input.display(), output.display());
        format!("cannot {verb} {input} to {output}: {error}").into()
    })
}

pub(crate) fn seal(key: &Key<Sm4>, mut input: impl Read, mut output: impl Write) -> Result<()> {
    let mut header = [MAGIC, &[VERSION]].concat();
    header.resize(HEADER, 0);
    getrandom::fill(&mut header[MAGIC.len() + 1..]).map_err(|e| format!("no random salt: {e}"))?;
    output.write_all(&header)?;

    let nonce_prefix = header[NONCE_PREFIX_AT..].try_into()?;
    let gcm = Sm4Gcm::new(&file_key(key, &header));
    let mut stream = EncryptorBE32::from_aead(BorrowedGcm(&gcm), nonce_prefix);
    let too_long = |_| "the input is 256 TiB or more";
    let mut chunk = Vec::with_capacity(CHUNK + TAG);
    while fill(&mut input, &mut chunk, CHUNK)? {
        (stream.encrypt_next_in_place(&header, &mut chunk)).map_err(too_long)?;
        output.write_all(&chunk)?;
    }
    (stream.encrypt_last_in_place(&header, &mut chunk)).map_err(too_long)?;
    Ok(output.write_all(&chunk)?)
}

/// Writes only verified chunks, but they are the whole file only if this returns `Ok`.
pub(crate) fn open(key: &Key<Sm4>, mut input: impl Read, mut output: impl Write) -> Result<()> {
    let mut header = Vec::new();
    let is_whole = fill(&mut input, &mut header, HEADER)?;
    match header.strip_prefix(MAGIC) {
        None => return Err("the input is not a sealed file".into()),
        Some([version, ..]) if *version != VERSION => {
            return Err(format!("the input has format version {version}, not {VERSION}").into());
        }
        _ if !is_whole => return Err("the input is cut short in its header".into()),
        _ => {}
    }

    let nonce_prefix = header[NONCE_PREFIX_AT..].try_into()?;
    let gcm = Sm4Gcm::new(&file_key(key, &header));
    let mut stream = DecryptorBE32::from_aead(BorrowedGcm(&gcm), nonce_prefix);
    let rejected = |index: u64| match index {
        0 => "the key is wrong, or the input was changed, reordered, cut or extended".into(),
        _ => format!("the input was changed, reordered, cut or extended at chunk {index}"),
    };
    let (mut chunk, mut index) = (Vec::new(), 0);
    while fill(&mut input, &mut chunk, CHUNK + TAG)? {
        (stream.decrypt_next_in_place(&header, &mut chunk)).map_err(|_| rejected(index))?;
        output.write_all(&chunk)?;
        index += 1;
    }
    if chunk.len() < TAG {
        return Err("the input is cut short".into());
    }
    (stream.decrypt_last_in_place(&header, &mut chunk)).map_err(|_| rejected(index))?;
    Ok(output.write_all(&chunk)?)
}

/// `aead-stream` moves its AEAD, and each move of an `Sm4Gcm` would leave its keys on the stack.
struct BorrowedGcm<'a>(&'a Sm4Gcm);

impl AeadCore for BorrowedGcm<'_> {
    type NonceSize = <Sm4Gcm as AeadCore>::NonceSize;
    type TagSize = <Sm4Gcm as AeadCore>::TagSize;
    const TAG_POSITION: TagPosition = Sm4Gcm::TAG_POSITION;
}

impl AeadInOut for BorrowedGcm<'_> {
    fn encrypt_inout_detached(
        &self,
        nonce: &Nonce<Self>,
        aad: &[u8],
        buffer: InOutBuf<'_, '_, u8>,
    ) -> aead::Result<Tag> {
        self.0.encrypt_inout_detached(nonce, aad, buffer)
    }

    fn decrypt_inout_detached(
        &self,
        nonce: &Nonce<Self>,
        aad: &[u8],
        buffer: InOutBuf<'_, '_, u8>,
        tag: &Tag,
    ) -> aead::Result<()> {
        self.0.decrypt_inout_detached(nonce, aad, buffer, tag)
    }
}

/// NIST SP 800-108's KDF in counter mode over CMAC, with the header as its context.
pub(crate) fn file_key(key: &Key<Sm4>, header: &[u8]) -> Key<Sm4Gcm> {
    let (counter, label, bits) = (1u32.to_be_bytes(), b"file key", 128u32.to_be_bytes());
    let message = [&counter[..], label, &[0], header, &bits].concat();
    let sm4 = Sm4::new(key);
    let mac = Cmac::inner_init(&sm4).chain_update(message);
    mac.finalize().into_bytes()
}

/// Replaces `buffer` with the next `len` bytes, or with fewer and returns false at the end.
fn fill(input: &mut impl Read, buffer: &mut Vec<u8>, len: usize) -> io::Result<bool> {
    buffer.resize(len, 0);
    let mut filled = 0;
    while filled < len {
        match input.read(&mut buffer[filled..]) {
            Ok(0) => break,
            Ok(count) => filled += count,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    buffer.truncate(filled);
    Ok(filled == len)
}

/// No error quotes the file, which may be all but a key.
fn read_key(path: &Path) -> Result<Key<Sm4>> {
    let mut bytes = Vec::new();
    if fill(&mut files::open(path)?, &mut bytes, 1024)? {
        return Err("expected 32 hex digits, found 1 KiB or more".into());
    }
    // A byte-order mark overrides UTF-8, and is dropped.
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    let (digits, mut key) = (text.trim(), Key::<Sm4>::default());
    if digits.len() == 32 && base16ct::mixed::decode(digits, &mut key).is_ok() {
        return Ok(key);
    }
    let cause = match digits.chars().position(|c| !c.is_ascii_hexdigit()) {
        _ if digits.contains('\0') => "found zero bytes: save it as UTF-8 text".into(),
        _ if digits.contains(['\n', '\r']) => "found more than one line".into(),
        Some(index) => format!("but character {} is not one", index + 1),
        None => format!("found {}", digits.len()),
    };
    Err(format!("expected 32 hex digits, {cause}").into())
}
