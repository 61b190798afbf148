//! Runs too long for CI, on the fastest backend.

use std::time::Instant;

use crate::common::{Case, Mode, backends, noise};
use crate::peers::gcrypt::{self, Gcrypt};

const MIB: usize = 1 << 20;

fn peak_resident_kib() -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let mut words = status
        .split_whitespace()
        .skip_while(|&word| word != "VmHWM:");
    words.nth(1).unwrap().parse().unwrap()
}

/// Prints the speed of one call at each size, and checks that memory does not grow with it.
pub fn speed_and_memory() {
    const SIZES: [usize; 5] = [1, 4, 16, 64, 256];
    let backend = backends().next().unwrap();
    let mut data = noise(1, 256 * MIB);
    let before = peak_resident_kib();
    println!(
        "{}: GB/s encrypting {SIZES:?} MiB, best of 3 runs of 256 MiB",
        backend.name()
    );
    for mode in [Mode::Ecb, Mode::Ctr, Mode::CtrCrate, Mode::Cbc, Mode::Gcm] {
        let speeds = SIZES.map(|size| {
            let time = |_| {
                let start = Instant::now();
                for _ in 0..256 / size {
                    Case::new(mode).encrypt(backend, data[..size * MIB].as_mut().into());
                }
                start.elapsed()
            };
            (256 * MIB) as f64 / (0..3).map(time).min().unwrap().as_nanos() as f64
        });
        println!("{mode:?}: {speeds:.3?}");
    }
    let growth = peak_resident_kib() - before;
    println!("peak memory beyond the buffer grew by {growth} KiB");
    assert!(growth < 1024);
}

/// Sends one message of over 4 GiB through CTR and GCM, in one call and in pieces.
pub fn past_4_gib(peer: &Gcrypt) {
    const PIECES: usize = 4100;
    let (backend, piece) = (backends().next().unwrap(), noise(2, MIB + 1));
    let mut data = piece.repeat(PIECES);
    let len = data.len();
    for mode in [Mode::Ctr, Mode::Gcm, Mode::GcmIncremental] {
        for pieces in [&[][..], &[piece.len(); PIECES]] {
            if mode == Mode::Gcm && !pieces.is_empty() {
                continue;
            }
            let case = Case {
                pieces,
                ..Case::new(mode)
            };
            let tag = case.encrypt(backend, data[..].as_mut().into());

            let mut theirs;
            if mode == Mode::Ctr {
                theirs = peer.cipher(gcrypt::Mode::Ctr, &case.key);
                theirs.set_iv(&case.iv);
            } else {
                theirs = peer.cipher(gcrypt::Mode::Gcm, &case.key);
                theirs.start_aead(case.nonce(), case.aad, len, 16);
            }
            for ours in data.chunks(piece.len()) {
                let mut want = piece.clone();
                theirs.crypt(true, &mut want);
                assert!(ours == want, "{mode:?}: the ciphertext differs");
            }
            assert!(
                mode == Mode::Ctr || theirs.tag_matches(&tag),
                "{mode:?}: the tag differs"
            );

            case.decrypt(backend, data[..].as_mut().into(), &tag)
                .unwrap();
            assert!(data.chunks(piece.len()).all(|ours| ours == piece));
            let calls = pieces.len().max(1);
            println!("{mode:?}: {len} bytes in {calls} call(s) match libgcrypt, and decrypt");
        }
    }
}
