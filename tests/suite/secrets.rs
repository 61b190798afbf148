//! No type shows a secret through `Debug` or keeps one after drop.
//!
//! Backends store keys in forms of their own, so these tests do not search for known bytes. They
//! make each object from different secrets and look for anything that differs.

use std::borrow::Borrow;
use std::cell::UnsafeCell;
use std::fmt::Debug;

#[cfg(feature = "hazmat")]
use sm4_simd::GcmDecryptor;
use sm4_simd::cipher::common::InnerInit;
use sm4_simd::cipher::consts::U16;
use sm4_simd::cipher::{
    BlockCipherEncrypt, BlockModeDecrypt, BlockModeEncrypt, InnerIvInit, StreamCipher,
};
use sm4_simd::{
    AeadInOut, Backend, EcbDec, EcbEnc, GcmEncryptor, GcmKey, Sm4, Sm4CbcDec, Sm4CbcEnc, Sm4Ccm,
    Sm4Ctr, Sm4Gcm, Sm4XtsGb, Sm4XtsIeee,
};

use crate::common::{Block, backends, noise};

/// One value serves as key, IV and data.
#[derive(Clone, Copy)]
struct Secret(Block, Backend);

impl Secret {
    fn new(seed: u64, backend: Backend) -> Self {
        Self(noise(seed, 16)[..].try_into().unwrap(), backend)
    }

    fn sm4(&self) -> Sm4 {
        Sm4::with_backend(&self.0, self.1)
    }

    fn tweak_sm4(&self) -> Sm4 {
        Sm4::with_backend(&self.0.map(|byte| !byte), self.1)
    }

    /// Always at one address, so that a borrower's pointer to it is the same for every secret.
    fn lent_gcm(&self) -> &'static Sm4Gcm {
        thread_local!(static SLOT: UnsafeCell<Option<Sm4Gcm>> = const { UnsafeCell::new(None) });
        // SAFETY: each test is done with one borrower before it makes the next.
        SLOT.with(|slot| unsafe { (*slot.get()).insert(self.sm4().into()) })
    }

    /// The associated data is too long to wait, so there is a running hash, and 61 bytes of text are
    /// pending. Those come to over 100 bytes only with J0, the hash and the keystream all in view.
    fn mid_message<'a, K: Borrow<GcmKey>>(
        &self,
        mut gcm: GcmEncryptor<'a, U16, K>,
    ) -> GcmEncryptor<'a, U16, K> {
        gcm.update_aad(&self.0.repeat(19)).unwrap();
        gcm.update(&mut self.0.repeat(4)[..61]).unwrap();
        gcm
    }

    #[cfg(feature = "hazmat")]
    fn mid_opening<'a, K: Borrow<GcmKey>>(
        &self,
        mut gcm: GcmDecryptor<'a, U16, K>,
    ) -> GcmDecryptor<'a, U16, K> {
        gcm.update_aad(&self.0.repeat(19)).unwrap();
        gcm.update_unverified(&mut self.0.repeat(4)[..61]).unwrap();
        gcm
    }

    fn mode<M: InnerIvInit<Inner = Sm4>>(&self) -> M {
        M::inner_iv_slice_init(self.sm4(), &self.0).unwrap()
    }
}

/// Defines both tests for each type, from code that makes one and leaves it in mid-message.
macro_rules! tests {
    ($($(#[$attribute:meta])* $name:ident: $make:expr;)*) => {$(
        $(#[$attribute])*
        mod $name {
            use super::*;

            #[test]
            fn debug_hides_secrets() {
                check_debug($make);
            }

            #[cfg(feature = "zeroize")]
            #[test]
            fn drop_wipes_secrets() {
                check_drop($make);
            }
        }
    )*};
}

tests! {
    sm4: |secret| secret.sm4();
    ctr: |mut secret| {
        let mut ctr: Sm4Ctr = secret.mode();
        ctr.apply_keystream(&mut secret.0[..3]);
        ctr
    };
    cbc_enc: |mut secret| {
        let mut cbc: Sm4CbcEnc = secret.mode();
        cbc.encrypt_block(&mut secret.0);
        cbc
    };
    cbc_dec: |mut secret| {
        let mut cbc: Sm4CbcDec = secret.mode();
        cbc.decrypt_block(&mut secret.0);
        cbc
    };
    ecb_enc: |secret| EcbEnc::inner_init(secret.sm4());
    ecb_dec: |secret| EcbDec::inner_init(secret.sm4());
    gcm: |secret| Sm4Gcm::from(secret.sm4());
    gcm_encryptor: |secret| secret.mid_message(secret.lent_gcm().encryptor(&secret.0).unwrap());
    owned_gcm_encryptor: |secret| {
        secret.mid_message(Sm4Gcm::from(secret.sm4()).into_encryptor(&secret.0).unwrap())
    };
    #[cfg(feature = "hazmat")]
    gcm_decryptor: |secret| secret.mid_opening(secret.lent_gcm().decryptor(&secret.0).unwrap());
    #[cfg(feature = "hazmat")]
    owned_gcm_decryptor: |secret| {
        secret.mid_opening(Sm4Gcm::from(secret.sm4()).into_decryptor(&secret.0).unwrap())
    };
    ccm: |secret| Sm4Ccm::from(secret.sm4());
    xts_gb: |secret| Sm4XtsGb::from_ciphers(secret.sm4(), secret.tweak_sm4());
    xts_ieee: |secret| Sm4XtsIeee::from_ciphers(secret.sm4(), secret.tweak_sm4());
}

#[test]
fn clones_work_as_their_originals_did() {
    /// The original is used first, then dropped, so a clone that shared anything with it would differ.
    fn check<T: Clone>(make: fn(Secret) -> T, crypt: fn(&mut T, &mut [Block; 3])) {
        for backend in backends() {
            let output = |mut object: T| {
                let mut data = [Block::default(); 3];
                crypt(&mut object, &mut data);
                data
            };
            let mut original = make(Secret::new(1, backend));
            crypt(&mut original, &mut Default::default());
            let clone = original.clone();
            let expected = output(original);
            assert_eq!(output(clone), expected, "{backend:?}");
            assert_ne!(output(make(Secret::new(2, backend))), expected);
        }
    }
    fn seal<A: AeadInOut<TagSize = U16>>(aead: &mut A, [text, tag, _]: &mut [Block; 3]) {
        *tag = aead
            .encrypt_inout_detached(&Default::default(), b"", text[..].as_mut().into())
            .unwrap();
    }
    fn bytes(data: &mut [Block; 3]) -> &mut [u8] {
        &mut Block::slice_as_flattened_mut(data)[..37]
    }
    check(|s| s.sm4(), |sm4, data| sm4.encrypt_blocks(data));
    check(
        |s| s.mode::<Sm4Ctr>(),
        |ctr, data| ctr.apply_keystream(bytes(data)),
    );
    check(
        |s| s.mode::<Sm4CbcEnc>(),
        |cbc, data| cbc.encrypt_blocks(data),
    );
    check(
        |s| s.mode::<Sm4CbcDec>(),
        |cbc, data| cbc.decrypt_blocks(data),
    );
    check(|s| Sm4Gcm::from(s.sm4()), seal);
    check(|s| Sm4Ccm::from(s.sm4()), seal);
    check(
        |s| Sm4XtsGb::from_ciphers(s.sm4(), s.tweak_sm4()),
        |xts, data| xts.encrypt(&Block::default(), bytes(data)).unwrap(),
    );
    check(
        |s| Sm4XtsIeee::from_ciphers(s.sm4(), s.tweak_sm4()),
        |xts, data| xts.encrypt(&Block::default(), bytes(data)).unwrap(),
    );
}

/// The bounds are part of the test.
fn check_debug<T: Debug + Send + Sync>(make: fn(Secret) -> T) {
    for backend in backends() {
        let [a, b] = [1, 2].map(|seed| format!("{0:?} {0:#x?}", make(Secret::new(seed, backend))));
        assert_eq!(a, b);
    }
}

#[cfg(feature = "zeroize")]
fn check_drop<T: sm4_simd::cipher::zeroize::ZeroizeOnDrop>(make: fn(Secret) -> T) {
    use std::hint::black_box;
    use std::mem::MaybeUninit;

    let bytes = |slot: &mut MaybeUninit<T>| {
        let start = black_box(slot).as_ptr().cast::<u8>();
        // SAFETY: the reads stay within the slot. Behind `black_box` and a volatile read, the
        // compiler cannot know which bytes are padding.
        Vec::from_iter((0..size_of::<T>()).map(|i| unsafe { start.add(i).read_volatile() }))
    };
    let differing = |a: &[u8], b: &[u8]| Vec::from_iter((0..a.len()).filter(|&i| a[i] != b[i]));
    for backend in backends() {
        let [(live_a, dead_a), (live_b, dead_b)] = [1, 2].map(|seed| {
            let mut slot = MaybeUninit::new(make(Secret::new(seed, backend)));
            let live = bytes(&mut slot);
            // SAFETY: the slot holds a value, which is not used again.
            unsafe { slot.assume_init_drop() };
            (live, bytes(&mut slot))
        });
        assert!(
            differing(&live_a, &live_b).len() > 100.min(size_of::<T>() / 3),
            "the secrets are not in view"
        );
        let left = differing(&dead_a, &dead_b);
        assert!(
            left.is_empty(),
            "{backend:?}: secrets remain at {left:?} of {}",
            size_of::<T>()
        );
    }
}
