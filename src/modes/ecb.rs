//! Electronic codebook, behind the block mode traits.

use super::adopt;
use super::blockwise::{Borrowed, block_modes};
use super::padding::pad;
use crate::backend::MAX_PASS;
use crate::block::Block;
use crate::engine::Direction;
use crate::sm4::Sm4;
use cipher::InOutBuf;
use cipher::block_padding::Padding;
use cipher::common::InnerInit;
use cipher::inout::{InOutBufReserved, PadError};
use core::borrow::Borrow;

/// [`EcbEnc`] that owns its key.
///
/// The padded methods take `self`. Call them on the constructor's result, as below, or borrow the key
/// as [`EcbEnc`]'s example does: moving a named object leaves a copy of its round keys on the stack.
///
/// ```
/// use sm4_simd::cipher::{BlockModeDecrypt, BlockModeEncrypt, KeyInit, block_padding::Pkcs7};
/// use sm4_simd::{Sm4EcbDec, Sm4EcbEnc};
///
/// let (key, mut buffer) = ([1; 16].into(), [0; 16]);
/// Sm4EcbEnc::new(&key).encrypt_padded_b2b::<Pkcs7>(b"hello", &mut buffer).unwrap();
/// let plaintext = Sm4EcbDec::new(&key).decrypt_padded::<Pkcs7>(&mut buffer).unwrap();
/// assert_eq!(plaintext, b"hello");
/// ```
pub type Sm4EcbEnc = EcbEnc<Sm4>;

/// [`EcbDec`] that owns its key. [`Sm4EcbEnc`] has an example.
pub type Sm4EcbDec = EcbDec<Sm4>;

/// SM4 encryption in ECB mode, with padding. `C` is `Sm4`, or a pointer to one such as `&Sm4`.
///
/// **ECB gives away which 16-byte blocks are equal,** within a message and across all messages under
/// the key, so patterns, repeated values and common prefixes show. Anyone can also swap, repeat or
/// drop blocks unnoticed. Use it only to match a system that does, such as Java's plain `SM4`.
///
/// ```
/// use sm4_simd::cipher::block_padding::Pkcs7;
/// use sm4_simd::cipher::common::InnerInit;
/// use sm4_simd::cipher::{BlockModeDecrypt, BlockModeEncrypt, KeyInit};
/// use sm4_simd::{EcbDec, EcbEnc, Sm4};
///
/// let sm4 = Sm4::new(&[1; 16].into()); // Set up once, for all messages.
/// let mut buffer = [0; 16];
/// EcbEnc::inner_init(&sm4).encrypt_padded_b2b::<Pkcs7>(b"hello", &mut buffer).unwrap();
/// let plaintext = EcbDec::inner_init(&sm4).decrypt_padded::<Pkcs7>(&mut buffer).unwrap();
/// assert_eq!(plaintext, b"hello");
/// ```
pub struct EcbEnc<C> {
    cipher: C,
    state: (),
}

/// SM4 decryption in ECB mode. [`EcbEnc`] has an example, and says what ECB gives away.
///
/// After a padding error, an in-place buffer is unchanged and a separate output is zeroed.
pub struct EcbDec<C> {
    cipher: C,
    state: (),
}

impl<C: Borrow<Sm4> + Clone> InnerInit for EcbEnc<C> {
    #[inline]
    fn inner_init(cipher: C) -> Self {
        adopt(cipher, |cipher| Self { cipher, state: () })
    }
}

impl<C: Borrow<Sm4> + Clone> InnerInit for EcbDec<C> {
    #[inline]
    fn inner_init(cipher: C) -> Self {
        adopt(cipher, |cipher| Self { cipher, state: () })
    }
}

impl Borrowed<'_, ()> {
    #[inline]
    fn encrypt(&mut self, blocks: &mut InOutBuf<'_, '_, Block>) {
        self.0.crypt_blocks(Direction::Encrypt, blocks);
    }

    #[inline]
    fn decrypt(&mut self, blocks: &mut InOutBuf<'_, '_, Block>) {
        self.0.crypt_blocks(Direction::Decrypt, blocks);
    }
}

block_modes! {
    EcbEnc, EcbDec, state: (),
    /// The last pass is gathered in the output, so that the padded block shares it.
    #[inline]
    fn encrypt_padded_inout<'o, P: Padding>(
        mut self,
        mut data: InOutBufReserved<'_, 'o, u8>,
    ) -> Result<&'o [u8], PadError> {
        let (len, last) = pad::<P>(data.get_in(), data.get_out_len()).ok_or(PadError)?;
        let blocks = data.split_reserved().0.into_chunks().0;
        let early = blocks.len() / MAX_PASS * MAX_PASS;
        let (mut passes, rest) = blocks.split_at(early);
        if early > 0 {
            self.encrypt(&mut passes);
        }
        _ = rest.into_out_with_copied_in();
        let output = &mut data.into_out()[..len];
        let rest = &mut Block::slice_as_chunks_mut(output).0[early..];
        if let Some(last) = last {
            rest[rest.len() - 1] = last;
        }
        self.encrypt(&mut rest.into());
        Ok(output)
    }
}
