//! Fast, constant-time SM4 (GB/T 32907) behind the RustCrypto traits. `no_std`, and no heap.
//!
//! **The crate is unaudited.** [Security](manual::security) gives the nonce rules and the evidence
//! for constant time, and [Interoperation](manual::interop) how to match OpenSSL, Java and others.
//!
//! ```
//! # #[cfg(all(feature = "alloc", feature = "getrandom"))] {
//! use sm4_simd::aead::{Aead, Generate};
//! use sm4_simd::{Key, KeyInit, Nonce, Sm4Gcm};
//!
//! let gcm = Sm4Gcm::new(&Key::<Sm4Gcm>::generate()); // Set up once, for all messages.
//! let nonce = Nonce::generate(); // A new one for each message.
//! let sealed = gcm.encrypt(&nonce, b"hello".as_slice())?;
//! assert_eq!(gcm.decrypt(&nonce, sealed.as_slice())?, b"hello");
//! # }
//! # Ok::<(), sm4_simd::Error>(())
//! ```
//!
//! That needs the `alloc` and `getrandom` features.
//!
//! # Types
//!
//! | For | Use | Authenticates |
//! |---|---|---|
//! | Messages and records | [`Sm4Gcm`], [`Gcm`]; in pieces, [`GcmEncryptor`] | Yes |
//! | A column of a database | `column`, with the `alloc` feature | With GCM |
//! | Many fields or packets at once | [`batch`] | With GCM or CCM |
//! | Large files | `aead-stream` over [`Sm4Gcm`]: see [Files](manual::files) | Yes |
//! | A protocol that asks for CCM | [`Sm4Ccm`], [`Ccm`] | Yes |
//! | A seekable stream | [`Ctr`], [`Sm4Ctr`] | **No** |
//! | CBC | [`CbcEnc`], [`CbcDec`], [`Sm4CbcEnc`], [`Sm4CbcDec`] | **No** |
//! | ECB, to match a system that uses it | [`EcbEnc`], [`EcbDec`], [`Sm4EcbEnc`], [`Sm4EcbDec`] | **No** |
//! | Disk sectors | [`Sm4XtsGb`], [`Sm4XtsIeee`] | **No** |
//! | Any generic mode crate | [`Sm4`] | |
//!
//! All run on the fastest [`Backend`] that the CPU has. This crate's own modes are quicker than the
//! generic ones. **An unoptimised build has only the portable backend:** [`Backend`] gives the
//! profile override for debug builds, and a flag that shrinks the code.
//!
//! # Features
//!
//! | Feature | Adds |
//! |---|---|
//! | `zeroize` (default) | Wiping of keys on drop, and of the stack and the registers after each call |
//! | `alloc` | `column`, `aead::Aead`, and the `_vec` padding methods |
//! | `getrandom` | `aead::Generate`, for keys and nonces from the system; `column`'s forms that draw them |
//! | `rand_core` | `aead::Generate` from a generator of your own |
//! | `arrayvec`, `bytes` | `aead::Buffer` for those crates' types |
//! | `hazmat` | `GcmDecryptor`, which hands out unverified bytes; 4-byte and 8-byte GCM tags |
//! | `wasm-simd` | On wasm32, the `wasm-simd128` backend. An engine without SIMD then rejects the module |
//!
//! A random nonce costs a system call, which takes about three times as long as sealing a short
//! message. Where that matters, count instead. In a browser, `getrandom` also needs
//! `cargo add getrandom --features wasm_js`.
#![no_std]
#![deny(unsafe_code)]
#![cfg_attr(single_backend, allow(dead_code, reason = "for the other backends"))]
#![cfg_attr(docsrs, feature(doc_cfg))]

#[cfg(feature = "alloc")]
extern crate alloc;

// Each paragraph imports only from those before it, and from `arch` and `table`.
mod block;
mod cpu;

mod vector;

mod ghash;

mod engine;

// A file for each instruction set, and a table of backends for each architecture.
mod soft;
cfg_select! {
    target_feature = "sse2" => {
        backend::macros::architecture! { $
            path: "arch/x86/mod.rs", modules: [aesni, gfni, ssse3, x86_sm4];
            "sm4-avx2" => { Native<x86_sm4::Sm4Avx2>, hash_lanes: 2 }
            "gfni-avx512" => { Sliced<gfni::GfniAvx512>, hash_lanes: 4 }
            "gfni-avx2" => { Sliced<gfni::GfniAvx2>, hash_lanes: 2 }
            "vaes-avx2" => { Sliced<aesni::VaesAvx2>, hash_lanes: 2 }
            "aesni-avx2" => { Sliced<aesni::AesniAvx2>, hash_lanes: 1 }
            "aesni-ssse3" => { Sliced<aesni::AesniSsse3>, hash_lanes: 1 }
            "shuffle-ssse3" => { Sliced<ssse3::Ssse3>, hash_lanes: 1 }
        }
    }
    all(target_arch = "aarch64", target_endian = "little", target_feature = "neon") => {
        backend::macros::architecture! { $
            path: "arch/arm/mod.rs", modules: [neon, neon_sm4];
            "neon-sm4" => { Native<neon_sm4::NeonSm4>, hash_lanes: 1 }
            "neon-aes" => { Sliced<neon::NeonAes>, hash_lanes: 1 }
            "neon-tbl" => { Sliced<neon::NeonTbl>, hash_lanes: 1 }
        }
    }
    all(target_arch = "wasm32", any(feature = "wasm-simd", target_feature = "simd128")) => {
        backend::macros::architecture! { $
            path: "arch/wasm/mod.rs", modules: [wasm];
            "wasm-simd128" => { Sliced<wasm::Simd128>, hash_lanes: 0 }
        }
    }
    target_feature = "zksed" => {
        backend::macros::architecture! { $
            path: "arch/portable/mod.rs", modules: [zksed];
            "zksed" => { Scalar<zksed::Zksed>, hash_lanes: 0 }
        }
    }
    _ => {
        backend::macros::architecture! { $ path: "arch/portable/mod.rs", modules: []; }
    }
}

mod backend;

mod sm4;

mod modes;

pub mod batch;

#[cfg(feature = "alloc")]
pub mod column;

pub use aead::{self, AeadCore, AeadInOut, Error, Key, KeyInit, KeySizeUser};
pub use cipher;

pub use backend::Backend;
pub use cpu::with_steady_timing;
pub use modes::cbc::{CbcDec, CbcEnc, Sm4CbcDec, Sm4CbcEnc};
pub use modes::ccm::{Ccm, CcmNonceSize, CcmTagSize, Sm4Ccm};
pub use modes::ctr::{Ctr, Sm4Ctr};
pub use modes::ecb::{EcbDec, EcbEnc, Sm4EcbDec, Sm4EcbEnc};
#[cfg(feature = "hazmat")]
pub use modes::gcm::incremental::{GcmDecryptor, OwnedGcmDecryptor};
pub use modes::gcm::incremental::{GcmEncryptor, OwnedGcmEncryptor};
pub use modes::gcm::{A_MAX, Gcm, GcmNonceSize, GcmTagSize, P_MAX, Sm4Gcm, key::GcmKey};
pub use modes::xts::{Sm4XtsGb, Sm4XtsIeee, XtsError};
pub use sm4::Sm4;

/// The pages of the manual that users of the API need. The rest are in the crate's `docs` folder.
#[cfg(all(doc, not(doctest)))]
pub mod manual {
    #[doc = include_str!("../docs/files.md")]
    pub mod files {}

    // The first definition of a link wins, so these replace the page's own.
    #[doc = concat!(
        "[large files]: crate::manual::files\n",
        "[Migration]: crate::manual::migration\n\n",
        include_str!("../docs/interop.md"),
    )]
    pub mod interop {}

    #[doc = include_str!("../docs/migration.md")]
    pub mod migration {}

    #[doc = include_str!("../docs/security.md")]
    pub mod security {}
}

/// Runs the manual's examples as tests.
#[cfg(all(doctest, feature = "alloc", feature = "getrandom"))]
#[doc = concat!(
    include_str!("../README.md"),
    include_str!("../docs/interop.md"),
    include_str!("../docs/migration.md"),
)]
struct Manual;

/// A nonce of `NonceSize` bytes.
pub type Nonce<NonceSize> = cipher::Array<u8, NonceSize>;

/// An authentication tag of `TagSize` bytes.
pub type Tag<TagSize = cipher::consts::U16> = cipher::Array<u8, TagSize>;
