//! The types that operations work on, and the ways to make each.
//!
//! These are inlined, so that the residue check sees what a user's own function would leave.

use super::{Block, Keys};
use sm4_simd::cipher::common::InnerInit;
use sm4_simd::cipher::consts::U16;
use sm4_simd::cipher::{InnerIvInit, KeyIvInit};
use sm4_simd::{
    EcbDec, EcbEnc, Gcm, KeyInit, Sm4, Sm4CbcDec, Sm4CbcEnc, Sm4Ccm, Sm4Ctr, Sm4Gcm, Sm4XtsGb,
    Sm4XtsIeee,
};

pub trait Object: Sized + 'static {
    /// The type's name, if this crate answers for how it is made and dropped.
    const OURS: Option<&'static str> = None;

    /// From temporary ciphers on `keys.backend`.
    fn on_backend(keys: Keys<'_>, iv: &Block) -> Self;

    /// By `new`, and so on the default backend.
    fn by_new(_: Keys<'_>, _: &Block) -> Self {
        unimplemented!("only this crate's types are made in every way")
    }

    fn by_clone(&self) -> Self {
        unimplemented!("only this crate's types are made in every way")
    }
}

/// This crate's types.
macro_rules! objects {
    (|$keys:ident, $iv:ident| $($type:ty { on_backend: $on_backend:expr, by_new: $by_new:expr })+) => {$(
        #[allow(unused_variables)]
        impl Object for $type {
            const OURS: Option<&'static str> = Some(stringify!($type));

            #[inline(always)]
            fn on_backend($keys: Keys<'_>, $iv: &Block) -> Self {
                $on_backend
            }

            #[inline(always)]
            fn by_new($keys: Keys<'_>, $iv: &Block) -> Self {
                $by_new
            }

            #[inline(always)]
            fn by_clone(&self) -> Self {
                self.clone()
            }
        }
    )+};
}

objects! { |keys, iv|
    Sm4 { on_backend: keys.cipher(), by_new: Self::new(keys.key()) }
    Sm4Ctr { on_backend: Self::inner_iv_init(keys.cipher(), iv), by_new: Self::new(keys.key(), iv) }
    Sm4CbcEnc { on_backend: Self::inner_iv_init(keys.cipher(), iv), by_new: Self::new(keys.key(), iv) }
    Sm4CbcDec { on_backend: Self::inner_iv_init(keys.cipher(), iv), by_new: Self::new(keys.key(), iv) }
    EcbEnc<Sm4> { on_backend: Self::inner_init(keys.cipher()), by_new: Self::new(keys.key()) }
    EcbDec<Sm4> { on_backend: Self::inner_init(keys.cipher()), by_new: Self::new(keys.key()) }
    Sm4Gcm { on_backend: Self::from(keys.cipher()), by_new: Self::new(keys.key()) }
    Gcm<U16> { on_backend: Self::from(keys.cipher()), by_new: Self::new(keys.key()) }
    Sm4Ccm { on_backend: Self::from(keys.cipher()), by_new: Self::new(keys.key()) }
    Sm4XtsGb {
        on_backend: Self::from_ciphers(keys.cipher(), keys.tweak_cipher()),
        by_new: Self::new(keys.both.as_flattened().try_into().unwrap())
    }
    Sm4XtsIeee {
        on_backend: Self::from_ciphers(keys.cipher(), keys.tweak_cipher()),
        by_new: Self::new(keys.both.as_flattened().try_into().unwrap())
    }
}

impl Object for cbc::Encryptor<Sm4> {
    fn on_backend(keys: Keys<'_>, iv: &Block) -> Self {
        Self::inner_iv_init(keys.cipher(), iv)
    }
}

impl Object for cbc::Decryptor<Sm4> {
    fn on_backend(keys: Keys<'_>, iv: &Block) -> Self {
        Self::inner_iv_init(keys.cipher(), iv)
    }
}

/// One for each of the two keys.
impl<O: From<Sm4> + 'static> Object for [O; 2] {
    fn on_backend(keys: Keys<'_>, _: &Block) -> Self {
        [keys.cipher().into(), keys.tweak_cipher().into()]
    }
}

/// For calls that make their own object.
impl Object for () {
    fn on_backend(_: Keys<'_>, _: &Block) {}
}
