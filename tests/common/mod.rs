//! What the test binaries share: the backends under test, and one way to call every mode.

use std::io::Write;
use std::sync::LazyLock;

use sm4_simd::Backend;
use sm4_simd::cipher::InOutBuf;

#[path = "../catalogue/mod.rs"]
pub mod catalogue;

pub use catalogue::{Block, Mode};
use catalogue::{Keys, Message, Operation, Verdict};

/// No backend of this target has more blocks in a pass.
pub const PASS: usize = if cfg!(target_feature = "sse2") {
    256
} else {
    128
};

/// Every backend of this CPU, or those that `SM4_TEST_BACKENDS` lists with commas.
pub fn backends() -> impl Iterator<Item = Backend> {
    static CHOSEN: LazyLock<Vec<Backend>> = LazyLock::new(|| {
        let find = |name| {
            Backend::from_name(name)
                .unwrap_or_else(|| panic!("SM4_TEST_BACKENDS: {name:?} is not available"))
        };
        let listed = std::env::var("SM4_TEST_BACKENDS");
        let chosen: Vec<_> = match &listed {
            Ok(list) => list.split(',').map(find).collect(),
            Err(_) => Backend::available().collect(),
        };
        let tested: Vec<_> = chosen.iter().map(|backend| backend.name()).collect();
        let mut skipped = Backend::NAMES.to_vec();
        skipped.retain(|name| !tested.contains(name));
        // Not `eprintln!`, which the test harness would capture.
        let report = format!("\nbackends tested: {tested:?}; SKIPPED: {skipped:?}\n");
        std::io::stderr().write_all(report.as_bytes()).unwrap();
        chosen
    });
    CHOSEN.iter().copied()
}

/// Reproducible bytes with no pattern (xorshift).
pub fn noise(seed: u64, len: usize) -> Vec<u8> {
    let mut state = seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) | 1;
    let mut bytes = Vec::with_capacity(len + 8);
    while bytes.len() < len {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        bytes.extend_from_slice(&state.to_le_bytes());
    }
    bytes.truncate(len);
    bytes
}

/// All that goes into a message but its data. A mode ignores what it has no use for.
#[derive(Clone, Copy, Debug)]
pub struct Case<'a> {
    pub mode: Mode,
    pub key: [u8; 16],
    pub tweak_key: [u8; 16],
    /// The IV or tweak; a nonce is its first 12 bytes.
    pub iv: [u8; 16],
    pub aad: &'a [u8],
    /// Modes that keep state get pieces of these lengths, then the rest, in separate calls.
    pub pieces: &'a [usize],
}

impl Case<'_> {
    pub fn new(mode: Mode) -> Self {
        Case {
            mode,
            key: *b"a key for blocks",
            tweak_key: *b"one for tweaking",
            iv: *b"\xf1rst of the data",
            aad: b"thirteen byte",
            pieces: &[],
        }
    }

    #[allow(dead_code, reason = "only the references need it")]
    pub fn nonce(&self) -> &[u8; 12] {
        self.iv.first_chunk().unwrap()
    }

    /// Sets up the key and encrypts. The tag is zero if the mode has none.
    pub fn encrypt(&self, backend: Backend, buf: InOutBuf<'_, '_, u8>) -> Block {
        let mut tag = Block::default();
        self.run(operation(self.mode, true), backend, buf, &mut tag)
            .unwrap();
        tag
    }

    /// Sets up the key and decrypts. Only a bad tag is an error.
    pub fn decrypt(&self, backend: Backend, buf: InOutBuf<'_, '_, u8>, tag: &Block) -> Verdict {
        self.run(operation(self.mode, false), backend, buf, &mut { *tag })
    }

    /// A nonce is the start of the IV, and so is the first sector's little-endian number.
    pub fn run(
        &self,
        operation: &Operation,
        backend: Backend,
        mut buf: InOutBuf<'_, '_, u8>,
        tag: &mut Block,
    ) -> Verdict {
        let keys = Keys {
            both: &[self.key, self.tweak_key],
            backend,
        };
        operation.run(Message {
            nonce: &self.iv[..operation.nonce_len],
            aad: self.aad,
            pieces: self.pieces,
            first_sector: u128::from_le_bytes(self.iv),
            sector_size: buf.len(),
            ..Message::new(keys, (&self.iv).into(), buf.reborrow(), tag)
        })
    }
}

/// The mode's first entry in that direction.
fn operation(mode: Mode, encrypts: bool) -> &'static Operation {
    let (mode, encrypts) = match mode {
        Mode::Ctr | Mode::CtrCrate => (mode, true),
        Mode::GcmIncremental if !encrypts && !cfg!(feature = "hazmat") => (Mode::Gcm, false),
        _ => (mode, encrypts),
    };
    Operation::first(mode, encrypts)
}
