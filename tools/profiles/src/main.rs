//! Times the generic mode crates over this crate and over the `sm4` crate, and checks the targets
//! of the profile that the argument names. `run` builds this program in each profile.

#[path = "../../../benches/peers/timing.rs"]
#[expect(dead_code, reason = "the core clock is not reported here")]
mod timing;
mod workloads;

use sm4_simd::cipher::Array;
use sm4_simd::{KeyInit, Sm4};
use std::hint::black_box;
use std::time::Duration;
use workloads::{Case, Mode, Workload, create_generic, create_sm4_ctr};

/// 240 and 496 bytes leave the longest remainder after chunks of 16 blocks.
const BYTE_COUNTS: [usize; 8] = [16, 32, 64, 240, 256, 496, 1024, 16384];
const SLICE: Duration = Duration::from_micros(100);
const TIME_PER_CASE: Duration = Duration::from_millis(25);

/// The minimum ratios for every case, for parallel modes from 256 bytes, and for `Sm4Ctr` on 16 KiB.
fn get_targets(profile: &str) -> [f64; 3] {
    match profile {
        "release" => [1.0, 3.0, 10.0],
        "1" => [1.0, 2.0, 10.0],
        "s" | "z" => [0.9, 2.0, 10.0],
        "debug" => [0.8, 1.0, 8.0],
        _ => panic!("unknown profile {profile:?}: expected release, 1, s, z or debug"),
    }
}

/// Returns the speed of `ours` as a ratio to the `sm4` crate's, after comparing their outputs.
fn measure_ratio(case: Case, ours: Workload) -> f64 {
    let mut workloads = [ours, create_generic::<sm4::Sm4>(case)];
    let [mut buffer, expected] = workloads.each_mut().map(|workload| {
        let blocks = (0..=case.byte_count / 16).map(|index| Array([index as u8; 16]));
        let mut buffer = Vec::from_iter(blocks);
        workload(&mut buffer);
        buffer
    });
    assert!(buffer == expected, "the outputs differ for {case:?}");
    let times = timing::fastest_slices(2, SLICE, TIME_PER_CASE, |index| {
        workloads[index](black_box(&mut buffer));
    });
    times[1] / times[0]
}

/// Prints one row of the table, and returns its cases with their ratios.
fn measure_row(mode: Mode, create: fn(Case) -> Workload, name: &str) -> Vec<(Case, f64)> {
    let cells = BYTE_COUNTS.map(|byte_count| {
        [false, true].map(|has_new_key| {
            let case = Case {
                mode,
                has_new_key,
                byte_count,
            };
            (case, measure_ratio(case, create(case)))
        })
    });
    let texts = cells.map(|[(_, kept), (_, new)]| format!("{kept:5.2}; {new:5.2}"));
    println!("| {name:10} | {} |", texts.join(" | "));
    cells.concat()
}

fn report_target(name: &str, target: f64, results: impl Iterator<Item = (Case, f64)>) {
    let worst = results.min_by(|a, b| a.1.total_cmp(&b.1));
    let (case, ratio) = worst.expect("the target has a case");
    let status = if ratio >= target { "met" } else { "MISSED" };
    let key = if case.has_new_key { "new" } else { "kept" };
    let (mode, byte_count) = (case.mode, case.byte_count);
    println!("{name}: {ratio:.2} ({mode:?}, {byte_count} B, {key} key). Target {target}: {status}");
}

fn main() {
    let profile = std::env::args().nth(1).unwrap_or_default();
    let [every_case, parallel, bulk] = get_targets(&profile);
    let backend = Sm4::new(&Array::default()).backend();
    println!("\nProfile {profile}, on {backend}. Ratios to the sm4 crate: kept key; new key.\n");
    let titles = BYTE_COUNTS.map(|count| format!("{count:10} B"));
    println!("| Mode       | {} |", titles.join(" | "));
    println!("|---|{}", "--:|".repeat(titles.len()));

    let modes = Mode::PARALLEL.into_iter().chain(Mode::SERIAL);
    let rows =
        modes.flat_map(|mode| measure_row(mode, create_generic::<Sm4>, &format!("{mode:?}")));
    let generic = Vec::from_iter(rows);
    let own = measure_row(Mode::Ctr, create_sm4_ctr, "Sm4Ctr");
    println!();

    report_target("Every case", every_case, generic.iter().copied());
    let results = generic
        .into_iter()
        .filter(|(case, _)| Mode::PARALLEL.contains(&case.mode) && case.byte_count >= 256);
    report_target("Parallel modes from 256 B", parallel, results.clone());
    // `cbc` and `cfb-mode` decrypt the remainder after their chunks one block at a time.
    let results = results.filter(|(case, _)| case.byte_count.is_multiple_of(256));
    report_target("The same, at multiples of 256 B", parallel, results);
    let results = own.into_iter().filter(|(case, _)| case.byte_count == 16384);
    report_target("Sm4Ctr on 16 KiB", bulk, results);
}
