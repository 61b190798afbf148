//! Cipher block chaining, behind the block mode traits.

pub(crate) mod chain;

use super::adopt;
use super::blockwise::{Borrowed, block_modes};
use crate::block::{Block, ZERO};
use crate::cpu::{guarded_call, wipe};
use crate::sm4::Sm4;
use cipher::consts::U16;
use cipher::{InOutBuf, InnerIvInit, Iv, IvSizeUser, IvState, SetIvState};
use core::borrow::Borrow;
use core::slice;

/// [`CbcEnc`] with a key of its own.
///
/// The padded methods take `self`. Call them on the constructor's result, as below, or borrow the key
/// as [`CbcEnc`]'s example does: moving a named object leaves a copy of its round keys on the stack.
///
/// ```
/// use sm4_simd::cipher::{BlockModeDecrypt, BlockModeEncrypt, KeyIvInit, block_padding::Pkcs7};
/// use sm4_simd::{Sm4CbcDec, Sm4CbcEnc};
///
/// let (key, iv) = ([1; 16].into(), [2; 16].into());
/// let mut buffer = [0; 16];
/// Sm4CbcEnc::new(&key, &iv).encrypt_padded_b2b::<Pkcs7>(b"hello", &mut buffer).unwrap();
/// let plaintext = Sm4CbcDec::new(&key, &iv).decrypt_padded::<Pkcs7>(&mut buffer).unwrap();
/// assert_eq!(plaintext, b"hello");
/// ```
pub type Sm4CbcEnc = CbcEnc<Sm4>;

/// [`CbcDec`] with a key of its own. [`Sm4CbcEnc`] has an example.
pub type Sm4CbcDec = CbcDec<Sm4>;

/// SM4 encryption in CBC mode. `C` is `Sm4`, or a pointer to one such as `&Sm4`.
///
/// It does not authenticate. Each message needs a fresh, unpredictable IV. One message is serial,
/// so for many at once [`batch`](crate::batch) is far quicker.
///
/// ```
/// use sm4_simd::cipher::block_padding::Pkcs7;
/// use sm4_simd::cipher::{BlockModeDecrypt, BlockModeEncrypt, InnerIvInit, KeyInit};
/// use sm4_simd::{CbcDec, CbcEnc, Sm4};
///
/// let sm4 = Sm4::new(&[1; 16].into()); // Set up once, for all messages.
/// let (iv, mut buffer) = ([2; 16].into(), [0; 16]);
/// CbcEnc::inner_iv_init(&sm4, &iv).encrypt_padded_b2b::<Pkcs7>(b"hello", &mut buffer).unwrap();
/// let plaintext = CbcDec::inner_iv_init(&sm4, &iv).decrypt_padded::<Pkcs7>(&mut buffer).unwrap();
/// assert_eq!(plaintext, b"hello");
/// ```
pub struct CbcEnc<C> {
    cipher: C,
    state: ChainingValue,
}

/// SM4 decryption in CBC mode. [`CbcEnc`] has an example.
///
/// Check a MAC over the IV and the ciphertext first: whoever learns whether padding was valid can
/// decrypt messages. After a padding error, an in-place buffer is unchanged and a separate output is
/// zeroed.
pub struct CbcDec<C> {
    cipher: C,
    state: ChainingValue,
}

#[derive(Clone)]
struct ChainingValue(Block);

impl Drop for ChainingValue {
    #[inline]
    fn drop(&mut self) {
        wipe(slice::from_mut(&mut self.0), ZERO);
    }
}

impl Borrowed<'_, ChainingValue> {
    #[inline(never)]
    fn encrypt(&mut self, blocks: &mut InOutBuf<'_, '_, Block>) {
        guarded_call(|guard| chain::encrypt(guard, self.0, &mut self.1.0, blocks));
    }

    #[inline(never)]
    fn decrypt(&mut self, blocks: &mut InOutBuf<'_, '_, Block>) {
        guarded_call(|guard| chain::decrypt(guard, self.0, &mut self.1.0, blocks));
    }
}

block_modes!(CbcEnc, CbcDec, state: ChainingValue);

macro_rules! has_iv {
    ($($name:ident)+) => {$(
        impl<C> IvSizeUser for $name<C> {
            type IvSize = U16;
        }

        impl<C: Borrow<Sm4> + Clone> InnerIvInit for $name<C> {
            #[inline]
            fn inner_iv_init(cipher: C, iv: &Iv<Self>) -> Self {
                adopt(cipher, |cipher| Self { cipher, state: ChainingValue(*iv) })
            }
        }

        impl<C> IvState for $name<C> {
            #[inline]
            fn iv_state(&self) -> Iv<Self> {
                self.state.0
            }
        }

        impl<C> SetIvState for $name<C> {
            #[inline]
            fn set_iv(&mut self, iv: &Iv<Self>) {
                self.state.0 = *iv;
            }
        }
    )+};
}

has_iv!(CbcEnc CbcDec);
