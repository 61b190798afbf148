//! Runs each case at each of its lengths on every sample of secrets, for a tracer to compare.

use crate::{
    cases::{self, Case},
    catalogue::Mode,
    heap, marker, planted,
    secrets::{SAMPLES, Secrets},
    state::State,
    system::{Stdout, write},
};
use alloc::{boxed::Box, vec::Vec};
use core::{fmt::Write, hint::black_box};
use sm4_simd::Backend;

pub fn check(backend: Backend) {
    let samples = Vec::from_iter(
        (0..SAMPLES).map(|index| State::new(Secrets::sample(index, backend), backend)),
    );
    let mut state = Box::new(samples[0].clone());
    // The planted cases are last, so that no code depends on them for its coverage.
    for case in cases::all()
        .chain(cases::with_public_results())
        .chain([crate::columns::copies()])
        .chain(planted::all())
    {
        for len in case.lengths() {
            // The first run is not traced: it may detect the CPU, or touch a page for the first time.
            for (run, sample) in samples[..1].iter().chain(&samples).enumerate() {
                (*state).clone_from(sample);
                // On 32-bit RISC-V the `ctr` crate branches on its counter's carries, so its IV is public.
                if cfg!(target_arch = "riscv32") && case.operation.mode == Mode::CtrCrate {
                    state.inputs.secrets.iv = [0xfe; 16];
                }
                case.prepare(&mut state, len);
                heap::use_arena(|| run_case(black_box(&case), &mut state, black_box(run > 0)));
                assert_eq!(state.accepted, !case.forged, "{case} {len}");
            }
            writeln!(Stdout, "{backend} {case} {len}").unwrap();
            write(marker::REPORT, &[]);
        }
    }
}

#[inline(never)]
fn run_case(case: &Case, state: &mut State, is_traced: bool) {
    if is_traced {
        write(marker::BEGIN, &[]);
    }
    (case.run)(state);
    if is_traced {
        write(marker::END, &[]);
    }
}
