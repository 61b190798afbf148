//! What the CPU has, and what a call must not leave in it.

mod clear;
mod dit;
mod guard;
mod peek;
mod room;
#[allow(dead_code, reason = "in part for architectures with intrinsics")]
mod token;
mod wipe;

pub use dit::with_steady_timing;
pub(crate) use guard::{Guard, guarded, guarded_call};
pub(crate) use peek::least_word;
pub(crate) use room::{Room, Slots};
pub(crate) use token::{Baseline, Features, Token};
#[allow(unused_imports, reason = "for architectures with intrinsics")]
pub(crate) use token::{features, intrinsics};
pub(crate) use wipe::{holds_secrets, no_padding, wipe};

/// Whether the target's cores multiply 32-bit integers in constant time. Small and old ones stop
/// early on short operands, or call a routine that branches.
pub(crate) const CONSTANT_TIME_MULTIPLIER: bool = cfg!(any(
    steady_arm_multiplier,
    target_arch = "aarch64",
    target_arch = "arm64ec",
    target_arch = "loongarch64",
    target_arch = "powerpc64",
    target_arch = "s390x",
    target_arch = "x86",
    target_arch = "x86_64",
    target_family = "wasm",
    // RISC-V promises it only with Zkt. Rocket stops early.
    all(target_feature = "zkt", target_feature = "m"),
));

/// Whether RISC-V's carry-less multiplication is present and constant-time. That says nothing of `mul`.
pub(crate) const CONSTANT_TIME_CLMUL: bool = cfg!(any(
    target_feature = "zbkc",
    all(target_feature = "zkt", target_feature = "zbc"),
));
