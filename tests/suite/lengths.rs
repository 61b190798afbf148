//! Every length past two passes, in buffers that begin after and end at an inaccessible page.
//!
//! `edges` has the short lengths and two for each block count, or past 258 blocks for the counts
//! beside a multiple of 16. `every_length` has the others.

use crate::common::{Case, Mode, PASS, noise};
use crate::guarded::{Edge, Guarded};
use crate::reference::{self, Prefixes};

const LONGEST: usize = 16 * (2 * PASS + 2);

fn is_edge(len: &usize) -> bool {
    let blocks = len / 16;
    let is_chosen = blocks <= 258 || matches!(blocks % 16, 15 | 0 | 1);
    *len <= 272 || is_chosen && (len.is_multiple_of(16) || len % 16 == 1 + blocks % 15)
}

fn sweep(mode: Mode, wanted: impl Fn(&usize) -> bool) {
    let (case, plaintext) = (Case::new(mode), noise(2, LONGEST));
    let prefixes = Prefixes::new(&case, &plaintext);
    let in_place_only = mode.is_in_place_only();
    let (mut input, mut output) = (Guarded::new(), Guarded::new());
    for len in (0..=LONGEST)
        .filter(|&len| mode.fit(len) == len)
        .filter(wanted)
    {
        let answer = prefixes.answer(len);
        for (edge, other) in [(Edge::Start, Edge::End), (Edge::End, Edge::Start)] {
            answer.check_in(&case, None, output.at(edge, len));
            if !in_place_only {
                answer.check_in(&case, Some(input.at(other, len)), output.at(edge, len));
            }
        }
    }
}

macro_rules! sweeps {
    ($wanted:expr; $($(#[$attribute:meta])* $name:ident: $mode:ident),*) => {$(
        #[test]
        $(#[$attribute])*
        fn $name() {
            super::sweep(super::Mode::$mode, $wanted);
        }
    )*};
}

mod edges {
    sweeps!(super::is_edge;
        ecb: Ecb, ctr: Ctr, ctr_crate: CtrCrate, cbc: Cbc, gcm: Gcm, gcm_incremental: GcmIncremental, ccm: Ccm,
        xts_gb: XtsGb, xts_ieee: XtsIeee
    );
}

mod every_length {
    sweeps!(|len| !super::is_edge(len);
        ctr: Ctr, gcm: Gcm, gcm_incremental: GcmIncremental, xts_gb: XtsGb, xts_ieee: XtsIeee,
        #[cfg(target_feature = "sse2")] ecb: Ecb, #[cfg(target_feature = "sse2")] cbc: Cbc,
        #[ignore = "slow: up to 250 MB through a serial mode on each backend"] ccm: Ccm
    );
}

/// CBC takes 16 KiB at a time from its traits. GCM's hash follows some passes behind, and its mask
/// is made apart if the message fills its passes.
#[test]
fn long_messages() {
    let plaintext = noise(34, (128 << 10) + 48);
    for mode in [
        Mode::Ecb,
        Mode::Ctr,
        Mode::Cbc,
        Mode::Gcm,
        Mode::XtsGb,
        Mode::XtsIeee,
    ] {
        let case = Case::new(mode);
        let prefixes = Prefixes::new(&case, &plaintext);
        for len in [
            16 << 10,
            (16 << 10) + 16,
            64 << 10,
            (64 << 10) + 1,
            plaintext.len() - 11,
        ] {
            prefixes.answer(mode.fit(len)).check(&case);
        }
        if mode == Mode::Gcm {
            // With the mask, the last pass is full, and then one byte more.
            for len in [(128 << 10) - 16, (128 << 10) - 15] {
                prefixes.answer(len).check(&case);
            }
        }
    }
}

#[test]
fn associated_data() {
    let (bytes, plaintext) = (noise(3, LONGEST), noise(4, 21));
    let (mut room, mut output) = (Guarded::new(), [0; 21]);
    for (mode, longest) in [
        (Mode::Gcm, LONGEST),
        (Mode::GcmIncremental, 272),
        (Mode::Ccm, 272),
    ] {
        for len in (0..=longest).filter(is_edge) {
            let case = Case {
                aad: &bytes[..len],
                ..Case::new(mode)
            };
            let answer = reference::answer(&case, &plaintext);
            for edge in [Edge::Start, Edge::End] {
                let aad = room.at(edge, len);
                aad.copy_from_slice(case.aad);
                answer.check_in(&Case { aad, ..case }, None, &mut output);
            }
        }
    }
}

#[test]
fn unaligned_buffers() {
    let (mut input, mut output) = (Guarded::new(), Guarded::new());
    for mode in [
        Mode::Ecb,
        Mode::Ctr,
        Mode::Cbc,
        Mode::Gcm,
        Mode::XtsGb,
        Mode::XtsIeee,
    ] {
        let (case, len) = (Case::new(mode), 16 * (PASS + 3));
        let plaintext = noise(5, len);
        let answer = reference::answer(&case, &plaintext);
        for offset in 1..64 {
            let input = &mut input.at(Edge::Start, 64 + len)[offset * 5 % 64..][..len];
            let output = &mut output.at(Edge::Start, offset + len)[offset..];
            answer.check_in(&case, None, output);
            answer.check_in(&case, Some(input), output);
        }
    }
}
