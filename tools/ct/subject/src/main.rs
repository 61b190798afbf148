//! The program that every check observes: `subject METHOD [BACKEND...]`.
//!
//! It prints a line `BACKEND CASE LENGTH [RESULT]` for each case, on the named backends or else on all
//! that the CPU has. `subject names` lists the backends of this target, and `subject backends` those
//! of this CPU. On a bare target it reads the arguments from its standard input.
#![cfg_attr(not(target_os = "linux"), no_std, no_main)]
#![cfg_attr(target_arch = "wasm32", feature(asm_experimental_arch))]

extern crate alloc;

#[path = "../../../bare/src/answers.rs"]
mod answers;
mod batches;
mod cases;
#[path = "../../../../tests/catalogue/mod.rs"]
mod catalogue;
mod columns;
#[path = "../../../../src/engine/counter.rs"]
#[expect(
    dead_code,
    reason = "only `subtract_counters` is traced from this copy"
)]
mod counter;
mod field;
mod heap;
#[path = "../../marker.rs"]
mod marker;
#[cfg(target_arch = "x86_64")]
mod memcheck;
mod one_liners;
mod padded;
mod planted;
#[cfg(feature = "residue")]
mod residue;
mod secrets;
mod state;
mod sweep;
mod system;
#[cfg(target_os = "linux")]
mod timing;
mod trace;
mod updates;
mod variants;

use alloc::vec::Vec;
// `counter` imports `crate::block::Block`.
use catalogue as block;
use core::fmt::Write;
use sm4_simd::Backend;
use system::Stdout;

fn run(arguments: &[&str]) {
    let check: fn(Backend) = match arguments.first().copied() {
        Some("names") => {
            return (Backend::NAMES.iter()).for_each(|name| writeln!(Stdout, "{name}").unwrap());
        }
        Some("backends") => |backend| writeln!(Stdout, "{backend}").unwrap(),
        #[cfg(target_arch = "x86_64")]
        Some("memcheck") => memcheck::check,
        #[cfg(feature = "residue")]
        Some("residue") => |backend| residue::check(backend, residue::Rule::Everything),
        #[cfg(feature = "residue")]
        Some("residue-keys") => |backend| residue::check(backend, residue::Rule::KeyMaterial),
        Some("sweep") => sweep::check,
        #[cfg(target_os = "linux")]
        Some("timing") => timing::check,
        Some("trace") => trace::check,
        _ => panic!(
            "usage: subject names|backends|memcheck|residue[-keys]|sweep|timing|trace [BACKEND...]"
        ),
    };
    // Valgrind and emulators hide CPU features, and a check must not pass on another backend.
    let find_backend = |name: &&str| {
        Backend::from_name(name).unwrap_or_else(|| panic!("{name} is not available here"))
    };
    let backends: Vec<Backend> = match &arguments[1..] {
        [] => Backend::available().collect(),
        names => names.iter().map(find_backend).collect(),
    };
    backends.into_iter().for_each(check);
}

#[cfg(target_os = "linux")]
fn main() {
    std::hint::black_box(planted_intrinsic_call as unsafe fn(u32) -> u32);
    // A backtrace does not fit in the arena, and running out of memory while printing one deadlocks.
    let print_panic = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |info| {
        heap::leave_arena();
        print_panic(info);
    }));
    let arguments = Vec::from_iter(std::env::args().skip(1));
    run(&Vec::from_iter(arguments.iter().map(String::as_str)));
}

/// Never run. Without `target_feature` the intrinsic stays a call, which the code generation check must find.
#[cfg(target_os = "linux")]
#[allow(
    renamed_and_removed_lints,
    inline_always_mismatching_target_features,
    reason = "that is the plant"
)]
unsafe fn planted_intrinsic_call(value: u32) -> u32 {
    #[cfg(target_arch = "aarch64")]
    use std::arch::aarch64::__crc32cw as crc32;
    #[cfg(target_arch = "x86_64")]
    use std::arch::x86_64::_mm_crc32_u32 as crc32;
    // SAFETY: the caller must know that the CPU has the instruction.
    unsafe { crc32(value, value) }
}
