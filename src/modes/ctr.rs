//! Counter mode.

use super::adopt;
use super::keystream::{self, Head};
use crate::block::{Block, ZERO};
use crate::cpu::{Guard, guarded, holds_secrets, no_padding, wipe};
use crate::engine::Counter;
use crate::sm4::Sm4;
use cipher::common::InnerUser;
use cipher::{
    AlgorithmName, InOutBuf, InnerIvInit, Iv, IvSizeUser, IvState, OverflowError, SeekNum,
    SetIvState, StreamCipher, StreamCipherError, StreamCipherSeek, consts::U16,
};
use core::borrow::Borrow;
use core::{fmt, slice};

/// [`Ctr`] with a key of its own.
///
/// ```
/// use sm4_simd::Sm4Ctr;
/// use sm4_simd::cipher::{KeyIvInit, StreamCipher, StreamCipherSeek};
///
/// let mut data = *b"any length at all";
/// let mut ctr = Sm4Ctr::new(&[1; 16].into(), &[2; 16].into());
/// ctr.apply_keystream(&mut data);
/// ctr.seek(4);
/// ctr.apply_keystream(&mut data[4..]);
/// assert_eq!(&data[4..], b"length at all");
/// ```
pub type Sm4Ctr = Ctr<Sm4>;

/// SM4 in CTR mode with a 128-bit big-endian counter: the output of `ctr::Ctr128BE<Sm4>`, quicker.
/// `C` is `Sm4`, or a pointer to one such as `&Sm4`.
///
/// It does not authenticate. No counter value may be used twice under one key. A call that needs
/// new keystream takes at least one block's time, so buffer reads of a few bytes.
///
/// ```
/// use sm4_simd::cipher::{InnerIvInit, KeyInit, StreamCipher};
/// use sm4_simd::{Ctr, Sm4};
///
/// let sm4 = Sm4::new(&[1; 16].into()); // Set up once, for all messages.
/// let (iv, mut data) = ([2; 16].into(), *b"any length at all");
/// Ctr::inner_iv_init(&sm4, &iv).apply_keystream(&mut data);
/// Ctr::inner_iv_init(&sm4, &iv).apply_keystream(&mut data);
/// assert_eq!(&data, b"any length at all");
/// ```
pub struct Ctr<C> {
    cipher: C,
    place: Place,
}

holds_secrets!(impl[C] Ctr<C>, shown as "Sm4Ctr", wiped if C);

no_padding!(Sm4Ctr: cipher, place);
no_padding!(Ctr<&'static Sm4>: cipher, place);

/// A place in a keystream.
#[derive(Clone)]
struct Place {
    iv: Block,
    /// Blocks of keystream begun since the IV. As a `u128` it would bring padding.
    blocks: [u8; 16],
    /// The last of them, of which the last `unused` bytes are still to come.
    last: Block,
    unused: u32,
    /// One if `last` has yet to be made, as after a seek, or else zero.
    is_owed: u32,
}

no_padding!(Place: iv, blocks, last, unused, is_owed);

impl Place {
    #[inline]
    fn start(iv: &Block) -> Self {
        Self {
            iv: *iv,
            blocks: [0; 16],
            last: ZERO,
            unused: 0,
            is_owed: 0,
        }
    }

    #[inline]
    fn blocks(&self) -> u128 {
        u128::from_ne_bytes(self.blocks)
    }

    #[inline]
    fn counter(&self, block: u128) -> Counter {
        Counter::new(&self.iv, 128).plus(block)
    }

    #[inline(never)]
    fn apply(&mut self, sm4: &Sm4, data: &mut InOutBuf<'_, '_, u8>) {
        if data.is_empty() {
            return;
        }
        let unused = self.unused as usize;
        self.unused = (unused.wrapping_sub(data.len()) % 16) as u32;
        guarded(|guard| {
            if self.is_owed == 0 {
                keystream::use_up(guard, &self.last, unused, data);
                if !data.is_empty() {
                    self.go_on(guard, sm4, &mut Head::Absent, data);
                }
            } else {
                let start = &mut keystream::split_off(data, data.len().min(unused));
                let mut owed = ZERO;
                self.go_on(guard, sm4, &mut Head::Keep(&mut owed), data);
                keystream::use_up(guard, &owed, unused, start);
                if data.is_empty() {
                    self.last = owed;
                }
                self.is_owed = 0;
            }
        });
    }

    /// Applies new blocks of keystream. The last that was begun is their head.
    #[inline(always)]
    fn go_on(
        &mut self,
        guard: &Guard,
        sm4: &Sm4,
        head: &mut Head,
        data: &mut InOutBuf<'_, '_, u8>,
    ) {
        let first = self.counter(self.blocks() - u128::from(self.is_owed));
        self.blocks = (self.blocks().wrapping_add(data.len().div_ceil(16) as u128)).to_ne_bytes();
        keystream::apply(guard, sm4, &first, head, data, &mut self.last)
            .expect("there is no tag to refuse");
    }
}

impl Drop for Place {
    #[inline]
    fn drop(&mut self) {
        wipe(slice::from_mut(&mut self.iv), ZERO);
        wipe(slice::from_mut(&mut self.last), ZERO);
    }
}

impl<C> InnerUser for Ctr<C> {
    type Inner = C;
}

impl<C> IvSizeUser for Ctr<C> {
    type IvSize = U16;
}

impl<C: Borrow<Sm4> + Clone> InnerIvInit for Ctr<C> {
    #[inline]
    fn inner_iv_init(cipher: C, iv: &Iv<Self>) -> Self {
        adopt(cipher, |cipher| Self {
            cipher,
            place: Place::start(iv),
        })
    }
}

impl<C: Clone> Clone for Ctr<C> {
    fn clone(&self) -> Self {
        guarded(|_| Self {
            cipher: self.cipher.clone(),
            place: self.place.clone(),
        })
    }
}

impl<C> IvState for Ctr<C> {
    /// The counter of the next block that has not been started.
    #[inline]
    fn iv_state(&self) -> Iv<Self> {
        guarded(|_| self.place.counter(self.place.blocks()).block())
    }
}

impl<C> SetIvState for Ctr<C> {
    /// Restarts the stream at position zero.
    #[inline]
    fn set_iv(&mut self, iv: &Iv<Self>) {
        self.place = Place::start(iv);
    }

    /// Leaves the stream's position and its origin as they were.
    #[inline]
    fn peek<T>(&mut self, f: impl FnOnce(&mut Self) -> T) -> T {
        let place = self.place.clone();
        let result = f(self);
        self.place.clone_from(&place);
        result
    }
}

impl<C: Borrow<Sm4>> StreamCipher for Ctr<C> {
    #[inline]
    fn check_remaining(&self, data_len: usize) -> Result<(), StreamCipherError> {
        let more = data_len
            .saturating_sub(self.place.unused as usize)
            .div_ceil(16);
        let end = self.place.blocks().checked_add(more as u128);
        end.map(drop).ok_or(StreamCipherError)
    }

    #[inline]
    fn unchecked_apply_keystream_inout(&mut self, mut data: InOutBuf<'_, '_, u8>) {
        self.place.apply(self.cipher.borrow(), &mut data);
    }

    #[inline]
    fn unchecked_write_keystream(&mut self, buffer: &mut [u8]) {
        buffer.fill(0);
        self.unchecked_apply_keystream(buffer);
    }
}

impl<C: Borrow<Sm4>> StreamCipherSeek for Ctr<C> {
    fn try_current_pos<T: SeekNum>(&self) -> Result<T, OverflowError> {
        T::from_block_byte(self.place.blocks(), 16 - self.place.unused as u8, 16)
    }

    fn try_seek<T: SeekNum>(&mut self, position: T) -> Result<(), StreamCipherError> {
        // With any larger block size, `cipher` panics on a negative position.
        let (position, _) = position.into_block_byte::<u128>(1)?;
        let place = &mut self.place;
        place.blocks = position.div_ceil(16).to_ne_bytes();
        place.unused = (position.wrapping_neg() % 16) as u32;
        place.is_owed = (place.unused != 0).into();
        Ok(())
    }
}

impl<C> AlgorithmName for Ctr<C> {
    fn write_alg_name(f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Sm4Ctr")
    }
}
