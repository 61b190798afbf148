//! Times each operation at all 256 stack offsets within a page, on every backend of this CPU:
//! `cargo bench --bench stack_offsets [-- FILTER...]`. A row runs if `BACKEND/OPERATION` contains
//! any filter.
//!
//! A vector spill that crosses a page boundary is slow, and a thread can stay at such an offset.
//! Each cell is the ratio of the slowest offset to the median, then the median in nanoseconds.

#[allow(dead_code, reason = "the other benchmarks use the rest")]
mod operations;
#[allow(dead_code, reason = "the peers use the rest")]
#[path = "peers/timing.rs"]
mod timing;

use operations::Case;
use sm4_simd::Backend;
use std::collections::HashSet;
use std::mem::MaybeUninit;
use std::{env, hint::black_box, process::ExitCode, time::Duration};

const PAGE_SIZE: usize = 4096;
const STACK_ALIGNMENT: usize = 16;
const OFFSET_COUNT: usize = PAGE_SIZE / STACK_ALIGNMENT;
/// These reach each layout: one block, narrow words, one to six groups of words, and planes.
const BLOCK_COUNTS: [usize; 7] = [1, 3, 7, 12, 20, 40, 100];
const MAX_RATIO: f64 = 1.25;
const SLICE: Duration = Duration::from_micros(4);
const BUDGET: Duration = Duration::from_millis(40);
/// A busy machine can raise a ratio, so a cell above this gets up to `MAX_EXTRA_SWEEPS` more sweeps.
const RETRY_RATIO: f64 = 1.15;
const MAX_EXTRA_SWEEPS: usize = 10;

/// Calls `f` below a frame that holds `SIZE` bytes of padding.
#[inline(never)]
fn call_with_padding<const SIZE: usize>(f: &mut dyn FnMut()) {
    let padding = MaybeUninit::<[u8; SIZE]>::uninit();
    f();
    black_box(&padding);
}

/// Calls `f` with the stack pointer lowered by `index * STACK_ALIGNMENT` bytes and a constant.
fn call_at_offset(index: usize, f: &mut dyn FnMut()) {
    macro_rules! padded_calls {
        ($($step:literal)+) => {[
            [$(call_with_padding::<{ $step * STACK_ALIGNMENT }>),+],
            [$(call_with_padding::<{ $step * STACK_ALIGNMENT * 16 }>),+],
        ]};
    }
    type PaddedCall = fn(&mut dyn FnMut());
    static CALLS: [[PaddedCall; 16]; 2] = padded_calls!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16);
    CALLS[0][index % 16](&mut || CALLS[1][index / 16](f));
}

fn count_distinct_offsets() -> usize {
    let mut offsets = HashSet::new();
    for index in 0..OFFSET_COUNT {
        call_at_offset(index, &mut || {
            let local = 0u8;
            offsets.insert(black_box(&raw const local).addr() % PAGE_SIZE);
        });
    }
    offsets.len()
}

/// Returns the ratio of the slowest offset to the median, and the median in nanoseconds. Each
/// offset's time is its fastest slice, and all offsets get the same number of slices.
fn measure_offsets(backend: Backend, case: Case, length: usize) -> (f64, f64) {
    /// Enough that the time of `call_at_offset` does not dilute the ratio.
    const CALL_COUNT: u32 = 4;
    let (mut operation, mut message) = (case.ours(backend), case.message(length));
    let mut calls = || (0..CALL_COUNT).for_each(|_| operation(&mut message));
    let mut best_times = [f64::INFINITY; OFFSET_COUNT];
    let (mut ratio, mut median) = (f64::INFINITY, 0.0);
    for _ in 0..=MAX_EXTRA_SWEEPS {
        let times = timing::fastest_slices(OFFSET_COUNT, SLICE, BUDGET, |index| {
            call_at_offset(index, &mut calls)
        });
        for (best, time) in best_times.iter_mut().zip(times) {
            *best = best.min(time / f64::from(CALL_COUNT));
        }
        let mut sorted = best_times;
        sorted.sort_by(f64::total_cmp);
        median = sorted[OFFSET_COUNT / 2];
        ratio = sorted[OFFSET_COUNT - 1] / median;
        if ratio <= RETRY_RATIO {
            break;
        }
    }
    (ratio, median)
}

fn main() -> ExitCode {
    assert_eq!(count_distinct_offsets(), OFFSET_COUNT);
    let filters = Vec::from_iter(env::args().skip(1).filter(|arg| !arg.starts_with("--")));
    let lengths = BLOCK_COUNTS.map(|count| 16 * count);
    let headings = lengths.map(|length| format!(" {length} B |")).concat();
    println!("| Backend/operation |{headings}");
    println!("|---|{}", "--:|".repeat(lengths.len()));

    let mut worst_ratio = None;
    for backend in Backend::available() {
        for case in operations::cases() {
            let name = format!("{backend}/{}", case.name);
            if !filters.is_empty() && !filters.iter().any(|filter| name.contains(filter)) {
                continue;
            }
            print!("| {name} |");
            for length in lengths {
                if case.lengths([length]) != [length] && length != lengths[0] {
                    print!(" |");
                    continue;
                }
                let (ratio, median) = measure_offsets(backend, case, case.lengths([length])[0]);
                print!(" {ratio:.2} ({median:.0}) |");
                worst_ratio = Some(ratio.max(worst_ratio.unwrap_or(ratio)));
            }
            println!();
        }
    }
    let Some(worst_ratio) = worst_ratio else {
        eprintln!("no BACKEND/OPERATION contains any of {filters:?}");
        return ExitCode::FAILURE;
    };
    println!("\nWorst ratio: {worst_ratio:.2}. Target: at most {MAX_RATIO}.");
    ExitCode::from(u8::from(worst_ratio > MAX_RATIO))
}
