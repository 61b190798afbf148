//! Galois/Counter Mode (NIST SP 800-38D), behind the AEAD traits.

pub(crate) mod incremental;
pub(crate) mod key;
mod stream;

use crate::backend::Backend;
use crate::cpu::{guarded, holds_secrets};
use crate::sm4::{Sm4, from_slice};
use aead::{AeadCore, AeadInOut, Key, KeyInit, KeySizeUser, Nonce, Result, Tag, TagPosition};
use cipher::array::ArraySize;
use cipher::consts::{U12, U16};
use cipher::typenum::NonZero;
use cipher::{Array, InOutBuf, InvalidLength};
use core::marker::PhantomData;
use key::GcmKey;

/// The most bytes in a GCM message.
pub const P_MAX: u64 = (1 << 36) - 32;
/// The most bytes of associated data in GCM, and of a nonce.
pub const A_MAX: u64 = (1 << 61) - 1;

/// SM4-GCM as TLS uses it (RFC 8998): a 12-byte nonce and a 16-byte tag. [`Gcm`] has the details.
///
/// ```
/// # #[cfg(all(feature = "alloc", feature = "getrandom"))] {
/// use sm4_simd::aead::{Aead, Generate};
/// use sm4_simd::{Key, KeyInit, Nonce, Sm4Gcm};
///
/// let gcm = Sm4Gcm::new(&Key::<Sm4Gcm>::generate()); // Set up once, for all messages.
/// let nonce = Nonce::generate(); // A new one for each message.
/// let sealed = gcm.encrypt(&nonce, b"hello".as_slice())?;
/// assert_eq!(gcm.decrypt(&nonce, sealed.as_slice())?, b"hello");
/// # }
/// # Ok::<(), sm4_simd::Error>(())
/// ```
///
/// That needs the `alloc` and `getrandom` features.
pub type Sm4Gcm = Gcm<U12, U16>;

/// The nonce sizes that GCM allows: any but zero. Choose 12 bytes if you can.
#[diagnostic::on_unimplemented(
    message = "a GCM nonce has at least one byte; `U12` is the usual size"
)]
pub trait GcmNonceSize: ArraySize + NonZero {}

#[diagnostic::do_not_recommend]
impl<N: ArraySize + NonZero> GcmNonceSize for N {}

super::sizes! {
    /// The tag sizes that GCM allows: 12 to 16 bytes. The `hazmat` feature adds 4 and 8, which are
    /// safe only within the limits of SP 800-38D, appendix C.
    #[diagnostic::on_unimplemented(
        message = "a GCM tag has 12 to 16 bytes (`U12` to `U16`), or 4 or 8 with the `hazmat` feature"
    )]
    trait GcmTagSize, sealed by GcmTag:
    #[cfg(feature = "hazmat")] U4
    #[cfg(feature = "hazmat")] U8
    U12 U13 U14 U15 U16
}

/// SM4 in GCM mode.
///
/// A nonce must never repeat under one key. A message over `2^36 - 32` bytes is an error. Opening
/// verifies first: after a bad tag the buffer is untouched.
///
/// ```
/// use sm4_simd::{AeadInOut, KeyInit, Sm4Gcm};
///
/// let (gcm, nonce) = (Sm4Gcm::new(&[1; 16].into()), [2; 12].into());
/// let mut data = *b"hello";
/// let tag = gcm.encrypt_inout_detached(&nonce, b"header", data.as_mut_slice().into())?;
/// gcm.decrypt_inout_detached(&nonce, b"header", data.as_mut_slice().into(), &tag)?;
/// assert_eq!(&data, b"hello");
/// # Ok::<(), sm4_simd::Error>(())
/// ```
///
/// Other sizes do not compile:
///
/// ```compile_fail,E0277
/// use sm4_simd::{Gcm, aead::consts::*};
/// fn empty_nonce(_: Gcm<U0, U16>) {}
/// ```
///
/// ```compile_fail,E0277
/// use sm4_simd::{Gcm, aead::consts::*};
/// fn short_tag(_: Gcm<U12, U11>) {}
/// ```
pub struct Gcm<NonceSize: GcmNonceSize, TagSize: GcmTagSize = U16> {
    pub(crate) key: GcmKey,
    sizes: PhantomData<(NonceSize, TagSize)>,
}

holds_secrets!(impl[N: GcmNonceSize, T: GcmTagSize] Gcm<N, T>, shown as "Gcm");

impl<N: GcmNonceSize, T: GcmTagSize> Gcm<N, T> {
    #[inline(always)]
    fn around(key: GcmKey) -> Self {
        let sizes = PhantomData;
        Self { key, sizes }
    }

    /// Seals `buffer` in place and returns its tag, under a nonce whose length is known only at run
    /// time. That may be any length but zero, whatever this type's nonce size.
    ///
    /// ```
    /// use sm4_simd::{KeyInit, Sm4Gcm};
    ///
    /// let (gcm, nonce) = (Sm4Gcm::new(&[1; 16].into()), b"as long as the other side likes");
    /// let mut data = *b"hello";
    /// let tag = gcm.encrypt_with_nonce(nonce, b"header", &mut data)?;
    /// gcm.decrypt_with_nonce(nonce, b"header", &mut data, &tag)?;
    /// assert_eq!(&data, b"hello");
    /// # Ok::<(), sm4_simd::Error>(())
    /// ```
    pub fn encrypt_with_nonce(
        &self,
        nonce: &[u8],
        associated_data: &[u8],
        buffer: &mut [u8],
    ) -> Result<Array<u8, T>> {
        self.seal(nonce, associated_data, &mut buffer.into())
    }

    /// Undoes [`encrypt_with_nonce`](Self::encrypt_with_nonce). It verifies first: after a bad tag
    /// the buffer is untouched.
    pub fn decrypt_with_nonce(
        &self,
        nonce: &[u8],
        associated_data: &[u8],
        buffer: &mut [u8],
        tag: &Array<u8, T>,
    ) -> Result<()> {
        guarded(|guard| {
            self.key
                .open(guard, nonce, associated_data, &mut buffer.into(), tag)
        })
    }

    #[inline]
    fn seal(
        &self,
        nonce: &[u8],
        associated_data: &[u8],
        data: &mut InOutBuf<'_, '_, u8>,
    ) -> Result<Array<u8, T>> {
        guarded(|guard| {
            let tag = self.key.seal(guard, nonce, associated_data, data)?;
            Ok(Array::from_fn(|i| tag[i]))
        })
    }
}

impl<N: GcmNonceSize, T: GcmTagSize> KeySizeUser for Gcm<N, T> {
    type KeySize = U16;
}

impl<N: GcmNonceSize, T: GcmTagSize> KeyInit for Gcm<N, T> {
    fn new(key: &Key<Self>) -> Self {
        guarded(|guard| {
            Self::around(GcmKey::new(
                guard,
                Sm4::expand(guard, key, Backend::fastest()),
            ))
        })
    }

    fn new_from_slice(key: &[u8]) -> core::result::Result<Self, InvalidLength> {
        from_slice(key)
    }
}

impl<N: GcmNonceSize, T: GcmTagSize> From<Sm4> for Gcm<N, T> {
    fn from(cipher: Sm4) -> Self {
        guarded(|guard| Self::around(GcmKey::new(guard, cipher.copy(guard))))
    }
}

impl<N: GcmNonceSize, T: GcmTagSize> Clone for Gcm<N, T> {
    fn clone(&self) -> Self {
        guarded(|guard| Self::around(self.key.copy(guard)))
    }
}

impl<N: GcmNonceSize, T: GcmTagSize> AeadCore for Gcm<N, T> {
    type NonceSize = N;
    type TagSize = T;
    const TAG_POSITION: TagPosition = TagPosition::Postfix;
}

impl<N: GcmNonceSize, T: GcmTagSize> AeadInOut for Gcm<N, T> {
    fn encrypt_inout_detached(
        &self,
        nonce: &Nonce<Self>,
        associated_data: &[u8],
        mut buffer: InOutBuf<'_, '_, u8>,
    ) -> Result<Tag<Self>> {
        self.seal(nonce, associated_data, &mut buffer)
    }

    /// A call that fails leaves the buffer as it was.
    fn encrypt_in_place(
        &self,
        nonce: &Nonce<Self>,
        associated_data: &[u8],
        buffer: &mut dyn aead::Buffer,
    ) -> Result<()> {
        super::seal_and_append(self, nonce, associated_data, buffer)
    }

    fn decrypt_inout_detached(
        &self,
        nonce: &Nonce<Self>,
        associated_data: &[u8],
        mut buffer: InOutBuf<'_, '_, u8>,
        tag: &Tag<Self>,
    ) -> Result<()> {
        guarded(|guard| {
            self.key
                .open(guard, nonce, associated_data, &mut buffer, tag)
        })
    }
}
