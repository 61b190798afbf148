//! Derives the backends' constants and checks them against the S-box table.
//!
//! The compiler's own `cfg` picks the architecture and its features, since build systems other than
//! cargo tell a build script less.

use std::{env, error::Error, fs, path::Path};

#[path = "src/sbox_derive.rs"]
mod sbox_derive;

use sbox_derive::shuffle::Shuffles;
use sbox_derive::{Constants, Encoding, FK, Factors, SBOX, isomorphisms, mix_maps, tower};

fn main() -> Result<(), Box<dyn Error>> {
    for source in ["build.rs", "src/sbox_derive.rs", "src/sbox_derive"] {
        println!("cargo::rerun-if-changed={source}");
    }
    println!(
        "cargo::rustc-check-cfg=cfg(optimised, for_size, vectorises_loops, single_backend, steady_arm_multiplier)"
    );
    // At opt-level 0 each intrinsic is a call, so `soft` is the fastest backend and is compiled alone.
    if opt_level() != "0" {
        println!("cargo::rustc-cfg=optimised");
    }
    if matches!(&*opt_level(), "2" | "3") {
        println!("cargo::rustc-cfg=vectorises_loops");
    }
    // Frames grow at `z` too, so buffers shrink to keep the stack limits.
    if opt_level() == "z" {
        println!("cargo::rustc-cfg=for_size");
    }
    // `cfg` can test `sm4_backend` for a given value, but not for having any value.
    if let Ok(names) = env::var("CARGO_CFG_SM4_BACKEND") {
        if names.contains(',') {
            return Err(format!("`--cfg sm4_backend` takes one name, but got {names}").into());
        }
        println!("cargo::rustc-cfg=single_backend");
    }
    // No stable `cfg` tells these cores from the Cortex-M3, which stops early on short operands.
    let steady = [
        "armv7",
        "armv8",
        "thumbv7em",
        "thumbv7neon",
        "thumbv8m.main",
    ];
    let target = env::var("TARGET").unwrap_or_default();
    if steady.iter().any(|family| target.starts_with(family)) {
        println!("cargo::rustc-cfg=steady_arm_multiplier");
    }

    let isomorphism = isomorphisms()[0];
    let aes = Factors::aes(isomorphism);
    let aes_constants = verified::<[[u8; 16]; 2]>(&aes)?;
    let aes_unfold = aes.unfold();
    aes_constants.verify_unfold(&aes_unfold)?;
    let aes_mix_maps = mix_maps(&aes_constants.cipher);
    aes_constants.verify_mix_maps(&aes_mix_maps)?;
    let inversion = Factors::inversion(isomorphism);
    let gfni_constants = verified::<u64>(&inversion)?;
    let table_constants = verified::<[Option<i8>; 2]>(&Factors::table())?;
    let shuffles = Shuffles::derive(&inversion);
    shuffles.verify()?;

    let out = env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?;
    for (name, source) in [
        ("aes_constants", format!("{aes_constants:?}")),
        ("aes_unfold", format!("{aes_unfold:?}")),
        ("aes_mix_maps", format!("{aes_mix_maps:?}")),
        ("gfni_constants", format!("{gfni_constants:?}")),
        ("table_constants", format!("{table_constants:?}")),
        ("shuffle_constants", format!("{:?}", shuffles.constants)),
        ("shuffle_quotients", format!("{:?}", shuffles.quotients)),
        ("sbox", format!("{SBOX:?}")),
        ("fk", format!("{:?}", FK.map(u32::to_be_bytes).concat())),
        ("soft_constants", tower::generate(&SBOX)?),
    ] {
        fs::write(Path::new(&out).join(format!("{name}.rs")), source)?;
    }
    Ok(())
}

fn verified<E: Encoding>(factors: &Factors) -> Result<Constants<E>, String> {
    let constants = Constants::derive(factors);
    constants.verify(factors).map(|()| constants)
}

/// The last level in the flags wins over the profile's. If neither is known, assume a release build.
fn opt_level() -> String {
    let flags = env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
    let from_flags = flags.rsplit('\x1f').find_map(|flag| match flag {
        "-O" => Some("3"),
        _ => flag.trim_start_matches("-C").strip_prefix("opt-level="),
    });
    from_flags.map_or_else(|| env::var("OPT_LEVEL").unwrap_or("3".into()), String::from)
}
