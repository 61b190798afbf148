//! Runs the known answers. Each check prints its name first, so a failure follows its name.
#![no_std]
#![no_main]

use core::hint::black_box;
use sm4_simd::Backend;

bare::entry!(run);

fn run() {
    for (name, check) in bare::answers::CHECKS {
        bare::print(name);
        bare::print(" ");
        for shifted in [shifted::<1>, shifted::<6>, shifted::<11>, shifted::<16>] {
            shifted(check);
        }
    }
}

/// Runs `check` further down the stack. LLVM does not align AVR's stack, but assumes that it did,
/// so code with an over-aligned local is right at some depths only.
#[inline(never)]
fn shifted<const BYTES: usize>(check: fn(Backend)) {
    let mut padding = [0u8; BYTES];
    black_box(&mut padding);
    black_box(check)(Backend::available().next().unwrap());
    black_box(&mut padding);
}
