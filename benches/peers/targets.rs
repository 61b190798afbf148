//! The project's speed targets, as ratios to a peer or to other work in the same run.

use crate::bursts::{Call, Mode};
use crate::operations::{Case, Work, default_backend};
use crate::table::{GCRYPT, INTEL, SM4_CRATE};
use sm4_simd::Backend;
use std::fmt;

/// The least ratio, and the peer that it is to: by default the fastest constant-time one.
pub type Target = (f64, Option<&'static str>);

const BULK: usize = 16384;
const MEBIBYTE: usize = 1 << 20;

pub const CRYPTO_MB: f64 = 2.0;
/// 520-byte sectors to 512-byte ones.
pub const ODD_SECTORS: f64 = 0.8;
/// Padded ECB to the cipher on the same blocks.
pub const PADDED_ECB: f64 = 0.8;
/// Pages that collide in the cache to pages that do not.
pub const PAGES: f64 = 0.85;
/// A `Form` to a loop, encrypting and decrypting, for each of `LAYOUTS`.
pub const COLUMNS: [[f64; 2]; 3] = [[15.0, 10.0], [8.0, 8.0], [8.0, 5.0]];
/// `cbc::Decryptor` over our cipher to the same over the `sm4` crate.
pub const CBC_CRATE_PACKETS: f64 = 6.0;
pub const CBC_CRATE_BULK: f64 = 10.0;

/// The least ratios of a batch call to our own loop: CBC encryption, CBC decryption, GCM and CCM.
#[derive(Clone, Copy)]
pub struct Floors([f64; 4]);

pub const FIELDS: Floors = Floors([8.0, 4.0, 7.0, 6.0]);
pub const PACKETS: Floors = Floors([8.0, 1.1, 1.15, 6.0]);
pub const KEYED_PACKETS: Floors = Floors([12.0, 0.95, 0.95, 8.0]);
pub const ONE_MESSAGE: Floors = Floors([0.9; 4]);
pub const ONE_LONG: Floors = Floors([0.95; 4]);

impl Floors {
    /// They are for the default backend on x86.
    pub fn of(self, call: Call, backend: Backend) -> Option<f64> {
        let column = match call.mode {
            Mode::Cbc => usize::from(!call.encrypt),
            Mode::Gcm => 2,
            Mode::Ccm => 3,
        };
        (cfg!(target_feature = "sse2") && is_default(backend)).then_some(self.0[column])
    }
}

pub fn is_default(backend: Backend) -> bool {
    backend == default_backend()
}

pub fn targets(case: Case, len: usize, backend: Backend) -> impl Iterator<Item = Target> {
    let is_default = is_default(backend);
    let all = [
        for_backend(case, len, backend.name()),
        for_default_backend(case, len).filter(|_| is_default),
        (case.work == Work::CtrCrate && is_default).then_some((1.5, Some(SM4_CRATE))),
    ];
    let mut all = Vec::from_iter(all.into_iter().flatten());
    all.dedup();
    all.into_iter()
}

fn for_backend(case: Case, len: usize, backend: &str) -> Option<Target> {
    let at_three_lengths = |[short, packet, bulk]: [f64; 3]| match len {
        256 => Some((short, None)),
        // Block modes round down.
        1408..=1420 => Some((packet, None)),
        BULK => Some((bulk, None)),
        _ => None,
    };
    Some(match (case.work, backend, len) {
        (Work::Cbc, "gfni-avx512", _) if case.encrypt => at_three_lengths([1.5, 1.7, 1.7])?,
        (Work::Cbc, "gfni-avx512", _) => at_three_lengths([1.2, 1.5, 2.4])?,
        (Work::Ctr, "gfni-avx512", MEBIBYTE) => (3.0, None),
        (Work::Ctr, "gfni-avx512", _) => at_three_lengths([1.35, 3.2, 3.0])?,
        (Work::Gcm, "gfni-avx512", MEBIBYTE) if case.encrypt => (3.6, None),
        (Work::Gcm, "gfni-avx512", _) if case.encrypt => at_three_lengths([1.8, 3.3, 3.6])?,
        (Work::Gcm, "gfni-avx512", _) => at_three_lengths([1.8, 2.0, 3.2])?,
        (Work::XtsIeee, "gfni-avx512", 4096) => (3.0, None),
        (Work::CtrCrate, "gfni-avx512", ..=512) => (1.0, None),
        (Work::CtrCrate, "gfni-avx512", 1008) => (1.3, None),
        (Work::CtrCrate, "gfni-avx512", 1420 | 4096 | 8000) => (1.5, None),
        (Work::CtrCrate, "gfni-avx512", BULK) => (1.9, None),
        (Work::CtrCrate, "gfni-avx512", MEBIBYTE) => (2.1, None),
        (Work::Blocks, "gfni-avx512", 32..1024) => (1.2, None),
        (Work::Blocks, "gfni-avx512", 1024..4096) => (1.5, None),
        (Work::Blocks, "gfni-avx512", 4096..BULK) => (1.7, None),
        (Work::Blocks, "gfni-avx512", BULK) => (2.55, None),
        (Work::Blocks, "gfni-avx512", BULK..) => (2.0, None),
        (Work::Blocks, "gfni-avx2", BULK) => (2.8, Some(GCRYPT)),
        (Work::Blocks, "vaes-avx2", BULK..) => (3.2, Some(GCRYPT)),
        (Work::Ctr, "vaes-avx2", BULK) => (3.3, Some(GCRYPT)),
        (Work::CtrCrate, "vaes-avx2", BULK) => (2.6, Some(GCRYPT)),
        (Work::Gcm, "vaes-avx2", 256) => (1.8, Some(GCRYPT)),
        (Work::Gcm, "vaes-avx2", 512) => (1.9, Some(GCRYPT)),
        (Work::Gcm, "vaes-avx2", BULK) => (3.0, Some(GCRYPT)),
        (Work::Blocks, "aesni-avx2", BULK) => (2.0, Some(GCRYPT)),
        (Work::Blocks, "aesni-ssse3", BULK) => (8.0, Some(SM4_CRATE)),
        (Work::Blocks, "soft", BULK) => (3.0, Some(SM4_CRATE)),
        (Work::OneBlock, "gfni-avx512" | "gfni-avx2", _) => (1.3, None),
        (Work::OneBlock, "vaes-avx2" | "aesni-avx2" | "aesni-ssse3", _) => (1.2, Some(GCRYPT)),
        (Work::Ctr | Work::Gcm, "gfni-avx2" | "aesni-avx2", BULK) => (1.9, Some(GCRYPT)),
        _ => return None,
    })
}

fn for_default_backend(case: Case, len: usize) -> Option<Target> {
    let by_length = |[short, medium, long, bulk]: [f64; 4]| match len {
        ..=256 => (short, None),
        257..=1024 => (medium, None),
        1025..BULK => (long, None),
        BULK.. => (bulk, None),
    };
    Some(match case.work {
        Work::KeySetup => (1.0, Some(GCRYPT)),
        Work::CtrCrate if len == BULK => (1.1, Some(INTEL)),
        Work::CbcCrate if case.encrypt => (1.5, None),
        Work::Ctr => by_length([1.2, 1.5, 2.0, 2.3]),
        Work::Gcm => by_length([1.8, 1.8, 2.0, 2.3]),
        Work::Cbc if case.encrypt => by_length([1.3, 1.5, 1.7, 1.7]),
        Work::Cbc => by_length([1.2, 1.2, 1.5, 1.9]),
        Work::Ccm => (1.6, None),
        // Intel's ECB stands in for XTS.
        Work::XtsGb | Work::XtsIeee if len == 4096 => (1.3, Some(INTEL)),
        _ => return None,
    })
}

/// Counts the verdicts of a run.
#[derive(Default)]
pub struct Tally {
    met: usize,
    missed: usize,
    unjudged: usize,
}

impl Tally {
    /// The table's cell for a target. There is no ratio if the peer is missing.
    pub fn judge(&mut self, (least, peer): Target, ratio: Option<f64>) -> String {
        let (count, verdict) = match ratio {
            Some(ratio) if ratio >= least => (&mut self.met, format!("met ({ratio:.2})")),
            Some(ratio) => (&mut self.missed, format!("**missed** ({ratio:.2})")),
            None => (&mut self.unjudged, "no peer".into()),
        };
        *count += 1;
        let peer = peer.map_or(String::new(), |peer| format!(" {peer}"));
        format!("{least:?}x{peer}: {verdict}")
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            met,
            missed,
            unjudged,
        } = self;
        write!(
            f,
            "Targets: {met} met, {missed} missed, {unjudged} without a peer."
        )
    }
}
