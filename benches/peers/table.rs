//! The side-by-side table.

use crate::contenders::{Peer, Sm4Crate, Tables};
use crate::operations::{Case, Operation};
use crate::options::Options;
use crate::targets::{Tally, targets};
use crate::{gcrypt::Gcrypt, intel::Intel, openssl::OpenSsl, timing};
use sm4_simd::Backend;
use std::ffi::CStr;
use std::time::Duration;

pub const INTEL: &str = "Intel";
pub const GCRYPT: &str = "libgcrypt";
pub const OPENSSL: &str = "OpenSSL";
pub const SM4_CRATE: &str = "sm4 crate";

const LENGTHS: [usize; 12] = [
    16,
    64,
    100,
    256,
    512,
    1008,
    1420,
    4096,
    8000,
    9000,
    16384,
    1 << 20,
];
pub const SLICE: Duration = Duration::from_micros(200);

const LEGEND: &str = "\
One thread, in place, the IV set for each message; GCM and CCM have 13 bytes of associated data.
Outputs are compared first. The contenders then take turns of 0.2 ms or one message, and each one's
fastest turn counts; messages that take milliseconds still need an idle machine. A ratio is the
peer's time over ours.

† Looks up secrets in tables, so it is not a constant-time peer.
‡ Does so only for a few blocks (GCM's hash key and tag mask, XTS's tweak, a partial block), and is counted as one.
(ECB), (IEEE): the peer lacks the mode. This stands in for it, and is in neither ratio.";

type Peers = Vec<(&'static str, Box<dyn Peer>)>;

/// One peer's part of a row.
struct Entry {
    peer: &'static str,
    tables: Tables,
    stand_in: Option<&'static str>,
    nanoseconds: f64,
}

pub fn print(options: &Options, clock: Option<f64>, tally: &mut Tally) {
    let peers = load_peers(options.held_backend);
    let names: Vec<_> = peers.iter().map(|(name, _)| *name).collect();
    println!("\n{LEGEND}\n");
    println!(
        "| Case | Bytes | sm4-simd | Cycles per byte | {} | To fastest constant-time | To fastest of all | Target |",
        names.join(" | ")
    );
    println!("|---{}|---|", "|--:".repeat(names.len() + 5));

    for &case in &options.cases {
        for len in case.lengths(options.lengths.clone().unwrap_or(LENGTHS.into())) {
            let (ours, entries) = measure(case, len, &peers, options);
            let mut cells = vec![case.name.into(), len.to_string(), speed(ours, len)];
            let cycles = clock.filter(|_| len > 0).map(|ghz| ours * ghz / len as f64);
            cells.push(cycles.map_or("-".into(), |cycles| format!("{cycles:.2}")));
            cells.extend(
                names
                    .iter()
                    .map(|name| named(&entries, name).map_or("-".into(), |entry| entry.cell(len))),
            );

            let constant_time = fastest(&entries, |entry| entry.tables != Tables::Throughout);
            cells.extend([constant_time, fastest(&entries, |_| true)].map(|entry| {
                entry.map_or("-".into(), |entry| {
                    format!("{:.2}x {}", entry.nanoseconds / ours, entry.peer)
                })
            }));

            let judged = targets(case, len, options.backend()).map(|(least, peer)| {
                let rival = peer.map_or(constant_time, |peer| named(&entries, peer));
                tally.judge((least, peer), rival.map(|rival| rival.nanoseconds / ours))
            });
            cells.push(judged.collect::<Vec<_>>().join("; "));
            println!("| {} |", cells.join(" | "));
        }
    }
}

fn load_peers(held_backend: Option<Backend>) -> Peers {
    fn boxed(peer: impl Peer + 'static) -> Box<dyn Peer> {
        Box::new(peer)
    }
    let disabled = held_backend.map_or(&[][..], gcrypt_features_beyond);
    let mut peers = Vec::new();
    for (name, peer) in [
        (INTEL, Intel::load().map(boxed)),
        (GCRYPT, Gcrypt::load(disabled).map(boxed)),
        (OPENSSL, OpenSsl::load().map(boxed)),
        (SM4_CRATE, Ok(boxed(Sm4Crate))),
    ] {
        match peer {
            Ok(peer) => {
                println!("- {name}: {}", peer.describe());
                peers.push((name, peer));
            }
            Err(error) => println!("- {name}: **not found**, so ratios leave it out ({error})"),
        }
    }
    if held_backend.is_some() {
        println!("- Only libgcrypt is held to our backend's instructions.");
    }
    peers
}

fn gcrypt_features_beyond(backend: Backend) -> &'static [&'static CStr] {
    const X86: &[&CStr] = &[
        c"intel-sm4",
        c"intel-avx512",
        c"intel-gfni",
        c"intel-vaes-vpclmul",
        c"intel-avx2",
        c"intel-avx",
        c"intel-aesni",
    ];
    match backend.name() {
        "sm4-avx2" => &X86[1..3],
        "gfni-avx512" => &X86[..1],
        "gfni-avx2" => &X86[..2],
        "vaes-avx2" => &X86[..3],
        "aesni-avx2" => &X86[..4],
        // Carry-less multiplication stays, as the ghash crate uses it for these too.
        "aesni-ssse3" => &X86[..6],
        "shuffle-ssse3" | "soft" if cfg!(not(target_arch = "aarch64")) => X86,
        "neon-aes" | "neon-tbl" => &[c"arm-sm4", c"arm-svesm4"],
        "soft" => &[c"arm-sm4", c"arm-svesm4", c"arm-neon"],
        _ => &[],
    }
}

/// Our time, and an entry for each peer that has the case or a stand-in.
fn measure(case: Case, len: usize, peers: &Peers, options: &Options) -> (f64, Vec<Entry>) {
    let mut operations = vec![case.ours(options.backend())];
    let mut entries = Vec::new();
    for (name, peer) in peers {
        let (work, stand_in) = peer.stand_in(case.work).unzip();
        let theirs = case.doing(work.unwrap_or(case.work));
        if len > 0 && theirs.lengths([len]) != [len] {
            continue;
        }
        let Some(mut operation) = peer.operation(theirs) else {
            continue;
        };
        let expected = output(theirs, len, &mut theirs.ours(options.backend()));
        assert!(
            output(theirs, len, &mut operation) == expected,
            "{name} and sm4-simd disagree on {} of {len} bytes",
            case.name
        );
        operations.push(operation);
        entries.push((*name, peer.tables(theirs, len), stand_in));
    }
    let mut message = case.message(len);
    let times = timing::fastest_slices(operations.len(), SLICE, options.budget, |i| {
        operations[i](&mut message)
    });
    let entries = entries.into_iter().zip(&times[1..]);
    let entries = entries.map(|((peer, tables, stand_in), &nanoseconds)| Entry {
        peer,
        tables,
        stand_in,
        nanoseconds,
    });
    (times[0], entries.collect())
}

/// Three calls, so that a context that is not reset between messages shows.
fn output(case: Case, len: usize, operation: &mut Operation) -> (Vec<u8>, [u8; 16]) {
    let mut message = case.message(if len == 0 { 16 } else { len });
    (0..3).for_each(|_| operation(&mut message));
    (message.data().to_vec(), message.tag)
}

fn named<'a>(entries: &'a [Entry], peer: &str) -> Option<&'a Entry> {
    entries.iter().find(|entry| entry.peer == peer)
}

fn fastest(entries: &[Entry], counts: impl Fn(&Entry) -> bool) -> Option<&Entry> {
    let counted = entries
        .iter()
        .filter(|entry| entry.stand_in.is_none() && counts(entry));
    counted.min_by(|a, b| a.nanoseconds.total_cmp(&b.nanoseconds))
}

impl Entry {
    fn cell(&self, len: usize) -> String {
        let mark = match self.tables {
            Tables::Unused => "",
            Tables::FewBlocks => " ‡",
            Tables::Throughout => " †",
        };
        let stand_in = self.stand_in.map(|mode| format!(" ({mode})"));
        speed(self.nanoseconds, len) + mark + &stand_in.unwrap_or_default()
    }
}

pub fn speed(nanoseconds: f64, len: usize) -> String {
    match len {
        0 => format!("{nanoseconds:.0} ns"),
        _ => format!("{nanoseconds:.0} ns, {:.3} GB/s", len as f64 / nanoseconds),
    }
}
