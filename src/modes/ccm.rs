//! Counter with CBC-MAC (NIST SP 800-38C), behind the AEAD traits.

pub(crate) mod chain;

use crate::backend::Backend;
use crate::cpu::{guarded, holds_secrets};
use crate::engine::Direction;
use crate::sm4::{Sm4, from_slice};
use aead::{AeadCore, AeadInOut, Key, KeyInit, KeySizeUser, Nonce, Result, Tag, TagPosition};
use chain::Format;
use cipher::consts::{U12, U16};
use cipher::{Array, InOutBuf, InvalidLength};
use core::marker::PhantomData;

/// SM4-CCM as TLS uses it (RFC 8998): a 12-byte nonce, a 16-byte tag, and messages under 16 MiB.
/// [`Ccm`] has an example.
pub type Sm4Ccm = Ccm<U12, U16>;

super::sizes! {
    /// The nonce sizes that CCM allows: 7 to 13 bytes.
    #[diagnostic::on_unimplemented(message = "a CCM nonce has 7 to 13 bytes (`U7` to `U13`)")]
    trait CcmNonceSize, sealed by CcmNonce: U7 U8 U9 U10 U11 U12 U13
}

super::sizes! {
    /// The tag sizes that CCM allows: 4 to 16 bytes, and even.
    #[diagnostic::on_unimplemented(
        message = "a CCM tag has an even number of bytes from 4 to 16 (`U4`, `U6` .. `U16`)"
    )]
    trait CcmTagSize, sealed by CcmTag: U4 U6 U8 U10 U12 U14 U16
}

/// SM4 in CCM mode. The nonce size comes first, unlike in the `ccm` crate.
///
/// A nonce must never repeat under one key. With `n` bytes of nonce, a message of
/// `2^(8 * (15 - n))` bytes or more is an error. After a bad tag, an in-place buffer is unchanged
/// and a separate output is zeroed.
///
/// ```
/// use sm4_simd::{AeadInOut, KeyInit, Sm4Ccm};
///
/// let (ccm, nonce) = (Sm4Ccm::new(&[1; 16].into()), [2; 12].into());
/// let mut data = *b"hello";
/// let tag = ccm.encrypt_inout_detached(&nonce, b"header", data.as_mut_slice().into())?;
/// ccm.decrypt_inout_detached(&nonce, b"header", data.as_mut_slice().into(), &tag)?;
/// assert_eq!(&data, b"hello");
/// # Ok::<(), sm4_simd::Error>(())
/// ```
///
/// Other sizes do not compile:
///
/// ```compile_fail,E0277
/// use sm4_simd::{Ccm, aead::consts::*};
/// fn long_nonce(_: Ccm<U14, U16>) {}
/// ```
///
/// ```compile_fail,E0277
/// use sm4_simd::{Ccm, aead::consts::*};
/// fn odd_tag(_: Ccm<U12, U15>) {}
/// ```
pub struct Ccm<NonceSize: CcmNonceSize, TagSize: CcmTagSize = U16> {
    pub(crate) cipher: Sm4,
    sizes: PhantomData<(NonceSize, TagSize)>,
}

holds_secrets!(impl[N: CcmNonceSize, T: CcmTagSize] Ccm<N, T>, shown as "Ccm");

impl<N: CcmNonceSize, T: CcmTagSize> Ccm<N, T> {
    #[inline(always)]
    fn around(cipher: Sm4) -> Self {
        let sizes = PhantomData;
        Self { cipher, sizes }
    }
}

impl<N: CcmNonceSize, T: CcmTagSize> KeySizeUser for Ccm<N, T> {
    type KeySize = U16;
}

impl<N: CcmNonceSize, T: CcmTagSize> KeyInit for Ccm<N, T> {
    fn new(key: &Key<Self>) -> Self {
        guarded(|guard| Self::around(Sm4::expand(guard, key, Backend::fastest())))
    }

    fn new_from_slice(key: &[u8]) -> core::result::Result<Self, InvalidLength> {
        from_slice(key)
    }
}

impl<N: CcmNonceSize, T: CcmTagSize> From<Sm4> for Ccm<N, T> {
    fn from(cipher: Sm4) -> Self {
        guarded(|guard| Self::around(cipher.copy(guard)))
    }
}

impl<N: CcmNonceSize, T: CcmTagSize> Clone for Ccm<N, T> {
    fn clone(&self) -> Self {
        guarded(|guard| Self::around(self.cipher.copy(guard)))
    }
}

impl<N: CcmNonceSize, T: CcmTagSize> AeadCore for Ccm<N, T> {
    type NonceSize = N;
    type TagSize = T;
    const TAG_POSITION: TagPosition = TagPosition::Postfix;
}

impl<N: CcmNonceSize, T: CcmTagSize> AeadInOut for Ccm<N, T> {
    fn encrypt_inout_detached(
        &self,
        nonce: &Nonce<Self>,
        associated_data: &[u8],
        mut buffer: InOutBuf<'_, '_, u8>,
    ) -> Result<Tag<Self>> {
        guarded(|guard| {
            let format = Format::new(nonce, associated_data, buffer.len(), T::USIZE)?;
            let tag = chain::crypt(
                guard,
                &self.cipher,
                Direction::Encrypt,
                &format,
                &mut buffer,
            );
            Ok(Array::from_fn(|i| tag[i]))
        })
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
            let format = Format::new(nonce, associated_data, buffer.len(), T::USIZE)?;
            let expected = chain::crypt(
                guard,
                &self.cipher,
                Direction::Decrypt,
                &format,
                &mut buffer,
            );
            super::check_tag(&expected, tag)
                .inspect_err(|_| chain::undo_decryption(guard, &self.cipher, &format, &mut buffer))
        })
    }
}
