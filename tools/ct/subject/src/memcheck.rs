//! Tells valgrind that the secrets are undefined, so that it reports each branch and address that
//! depends on one. The idea is from Adam Langley's ctgrind.

use crate::{
    cases,
    catalogue::Mode,
    heap, planted,
    secrets::Secrets,
    state::{Inputs, State},
};
use sm4_simd::Backend;

const COUNT_ERRORS: usize = 0x1201;
const MAKE_UNDEFINED: usize = 0x4d43_0001;
const MAKE_DEFINED: usize = 0x4d43_0002;

pub fn check(backend: Backend) {
    let mut secrets = Secrets::random(0);
    request(MAKE_UNDEFINED, &mut secrets);
    let fresh = State::new(secrets, backend);
    for case in planted::all().chain(cases::all()) {
        for len in case.lengths() {
            let mut state = fresh.clone();
            case.prepare(&mut state, len);
            let before = request(COUNT_ERRORS, &mut ());
            heap::use_arena(|| (case.run)(&mut state));
            let reports = request(COUNT_ERRORS, &mut ()) - before;
            request(MAKE_DEFINED, &mut state.accepted);
            assert_eq!(state.accepted, !case.forged);
            let allowed = branches_on_verdicts(&state.inputs);
            let result = if reports > allowed { "LEAK" } else { "ok" };
            println!("{} {case} {len} {result} {reports} reports", backend.name());
        }
    }
}

/// Verdicts are public, so one branch may depend on each. Comparing with an early exit takes more.
fn branches_on_verdicts(inputs: &Inputs) -> usize {
    let operation = inputs.operation;
    match operation.mode {
        // Whether the two keys are equal.
        Mode::XtsGb | Mode::XtsIeee => usize::from(operation.encrypts),
        // Whether the `ctr` crate asked for counters.
        Mode::CtrCrate => 1,
        _ if !operation.checks_tag() => 0,
        _ if operation.is_batch() => inputs.records().count(),
        _ => 1,
    }
}

/// Makes a valgrind client request about `value`.
fn request<T>(code: usize, value: &mut T) -> usize {
    let arguments = [code, &raw mut *value as usize, size_of::<T>(), 0, 0, 0];
    let mut result = 0;
    // SAFETY: the rotations add up to 128 bits, so on a real CPU this changes only the flags.
    unsafe {
        core::arch::asm!(
            "rol rdi, 3", "rol rdi, 13", "rol rdi, 61", "rol rdi, 51", "xchg rbx, rbx",
            in("rax") &arguments, inout("rdx") result,
        );
    }
    result
}
