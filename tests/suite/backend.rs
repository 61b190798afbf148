//! Which backend this CPU gets. Set `SM4_EXPECT_BACKEND` to the name that it should get.
//!
//! A library built at opt-level 0 has only `soft`. That fails here, so that no run covers one backend
//! unnoticed, unless `SM4_EXPECT_UNOPTIMISED` is set.

use std::collections::HashSet;
use std::io::Write;

use sm4_simd::{Backend, KeyInit, Sm4};

fn available() -> Vec<&'static str> {
    Backend::available().map(|backend| backend.name()).collect()
}

/// A backend that the target has.
struct Row {
    name: &'static str,
    /// Whether `--cfg sm4_backend` names it.
    is_selected: bool,
    /// Whether this CPU has its features, by the standard library's own detection.
    is_supported: bool,
}

/// The backends that this build should have, fastest first.
fn list_expected_rows() -> Vec<Row> {
    macro_rules! rows {
        ($($name:literal: $is_supported:expr;)*) => {
            vec![$(Row {
                name: $name,
                is_selected: cfg!(sm4_backend = $name),
                is_supported: $is_supported,
            }),*]
        };
    }
    #[allow(unused_macros)]
    macro_rules! detect {
        ($($feature:tt),+) => {
            cfg_select! {
                target_arch = "aarch64" => $(std::arch::is_aarch64_feature_detected!($feature))&&+,
                _ => $(std::arch::is_x86_feature_detected!($feature))&&+,
            }
        };
    }
    let mut rows: Vec<Row> = cfg_select! {
        miri => rows! {},
        target_feature = "sse2" => rows! {
            "sm4-avx2": detect!("sm4", "avx2");
            "gfni-avx512": detect!("gfni", "avx512f", "avx512bw", "avx512vl", "vpclmulqdq");
            "gfni-avx2": detect!("gfni", "avx2");
            "vaes-avx2": detect!("vaes", "vpclmulqdq", "aes", "avx2");
            "aesni-avx2": detect!("aes", "avx2");
            "aesni-ssse3": detect!("aes", "ssse3");
            "shuffle-ssse3": detect!("ssse3");
        },
        // `cpufeatures` detects nothing there.
        all(target_arch = "aarch64", windows) => rows! {
            "neon-sm4": cfg!(target_feature = "sm4");
            "neon-aes": cfg!(target_feature = "aes");
            "neon-tbl": true;
        },
        all(target_arch = "aarch64", target_endian = "little") => rows! {
            "neon-sm4": detect!("sm4");
            "neon-aes": detect!("aes");
            "neon-tbl": detect!("neon");
        },
        all(target_arch = "wasm32", any(feature = "wasm-simd", target_feature = "simd128")) => {
            rows! { "wasm-simd128": true; }
        }
        target_feature = "zksed" => rows! { "zksed": true; },
        _ => rows! {},
    };
    if std::env::var_os("SM4_EXPECT_UNOPTIMISED").is_some() {
        rows.clear();
    }
    rows.extend(rows! { "soft": true; });
    if rows.iter().any(|row| row.is_selected) {
        rows.retain(|row| row.is_selected || row.name == "soft");
    }
    rows
}

/// What this CPU should have, fastest first.
fn expected() -> Vec<&'static str> {
    let supported = list_expected_rows()
        .into_iter()
        .filter(|row| row.is_supported);
    supported.map(|row| row.name).collect()
}

#[test]
fn the_build_has_every_expected_backend() {
    let expected_names = Vec::from_iter(list_expected_rows().iter().map(|row| row.name));
    assert_eq!(
        Backend::NAMES,
        expected_names,
        "SM4_EXPECT_UNOPTIMISED must be set if and only if sm4-simd is built at opt-level 0"
    );
}

#[test]
fn default_is_the_fastest_and_the_expected_one() {
    let default = Sm4::new(&[0; 16].into()).backend().name();
    let named = std::env::var("SM4_EXPECT_BACKEND").ok();
    // Not `eprintln!`, which the test harness would capture.
    let report = format!("\ndefault backend: {default}; SM4_EXPECT_BACKEND: {named:?}\n");
    std::io::stderr().write_all(report.as_bytes()).unwrap();
    assert_eq!(available(), expected());
    assert_eq!(default, expected()[0]);
    if let Some(named) = named {
        assert_eq!(default, named);
    }
}

#[test]
fn a_name_finds_only_a_backend_that_this_cpu_has() {
    for name in Backend::NAMES.iter().chain(&["", "Soft", "soft "]) {
        let found = Backend::from_name(name).map(|backend| backend.to_string());
        assert_eq!(found.as_deref(), expected().contains(name).then_some(*name));
    }
    let twice = Backend::available().chain(Backend::available());
    assert_eq!(HashSet::<_>::from_iter(twice).len(), expected().len());
}

#[test]
fn a_cipher_and_its_clone_keep_their_backend() {
    for backend in Backend::available() {
        let sm4 = Sm4::with_backend(&[0; 16].into(), backend);
        assert_eq!([sm4.clone().backend(), sm4.backend()], [backend; 2]);
    }
}
