//! Modes of operation, each written once for all backends.
#![forbid(unsafe_code)]

mod blockwise;
pub(crate) mod cbc;
pub(crate) mod ccm;
pub(crate) mod ctr;
pub(crate) mod ecb;
pub(crate) mod gcm;
pub(crate) mod keystream;
pub(crate) mod padding;
pub(crate) mod xts;

use crate::block::{Block, ZERO, padded};
use crate::cpu::{Guard, Slots, guarded, wipe};
use crate::vector::{Integers, Lanes};
use aead::AeadInOut;
use cipher::InOutBuf;
use ctutils::CtEq;

#[inline(always)]
pub(crate) fn xor(a: &Block, b: &Block) -> Block {
    Integers.xor(a.0, b.0).into()
}

/// The first `len` bytes of `block`, from 1 to 16, and then zeroes.
#[inline(always)]
fn truncated(block: &Block, len: usize) -> u128 {
    u128::from_le_bytes(block.0) & u128::MAX >> (128 - 8 * len)
}

/// Accepts `tag` if it is how `expected` starts, in constant time.
#[inline(always)]
pub(crate) fn check_tag(expected: &Block, tag: &[u8]) -> aead::Result<()> {
    let difference = match tag.first_chunk() {
        Some(&whole) => u128::from_le_bytes(expected.0) ^ u128::from_le_bytes(whole),
        None => truncated(expected, tag.len()) ^ u128::from_le_bytes(padded(tag).0),
    };
    let folded = difference as u64 | (difference >> 64) as u64;
    folded.ct_eq(&0).to_bool().then_some(()).ok_or(aead::Error)
}

/// Whether the input of `data` is also its output.
#[inline(always)]
fn is_in_place<T>(data: &mut InOutBuf<'_, '_, T>) -> bool {
    let (input, output) = data.reborrow().into_raw();
    core::ptr::eq(input, output)
}

/// Zeroes the separate output of a failed decryption, with or without the `zeroize` feature.
#[cold]
fn erase_plaintext(output: &mut [u8]) {
    output.fill(0);
    // The `_vec` methods free the output next, which would make these stores dead.
    core::hint::black_box(output);
}

/// `encrypt_in_place`, but if the tag does not fit, the buffer gets its plaintext back. Left
/// encrypted, it would be decrypted by a retry under the same nonce.
///
/// Making room first would do too, but a `Vec` that grew would leave plaintext in freed memory.
fn seal_and_append<A: AeadInOut>(
    aead: &A,
    nonce: &aead::Nonce<A>,
    associated_data: &[u8],
    buffer: &mut dyn aead::Buffer,
) -> aead::Result<()> {
    let len = buffer.len();
    // The tag is borrowed, since a move would leave a second copy.
    let mut sealed = aead.encrypt_inout_detached(nonce, associated_data, buffer.as_mut().into());
    let tag = sealed.as_mut().map_err(|&mut error| error)?;
    buffer.extend_from_slice(tag).or_else(|error| {
        buffer.truncate(len);
        let result =
            aead.decrypt_inout_detached(nonce, associated_data, buffer.as_mut().into(), tag);
        // With a second tag under `nonce`, this one would give GCM's hash key.
        wipe(tag, 0);
        result.and(Err(error))
    })
}

/// Builds an object around `cipher`, which is a key or a pointer to one.
///
/// A move would leave the key behind in the argument's place. So it is cloned, and the original is
/// dropped, and so wiped, where it lies.
#[inline(always)]
fn adopt<C: Clone, T>(cipher: C, build: impl FnOnce(C) -> T) -> T {
    if const { size_of::<C>() > size_of::<&C>() } {
        guarded(|_| build(cipher.clone()))
    } else {
        build(cipher)
    }
}

/// The most that `with_blocks` lends.
pub(crate) const MOST_BLOCKS: usize = 512;

/// Lends `count` blocks of stack. The guard will wipe the whole frame, so its size follows `count`.
#[inline]
pub(crate) fn with_blocks(guard: &Guard, count: usize, work: &mut dyn FnMut(&mut [Block])) {
    #[inline(never)]
    fn frame<const N: usize>(guard: &Guard, count: usize, work: &mut dyn FnMut(&mut [Block])) {
        guard.cover_frame();
        let mut slots = Slots::<Block, N>::EMPTY;
        work(slots.room().first(count, ZERO));
    }
    match count {
        ..=16 => frame::<16>(guard, count, work),
        17..=40 => frame::<40>(guard, count, work),
        41..=72 => frame::<72>(guard, count, work),
        73..=136 => frame::<136>(guard, count, work),
        137..=264 => frame::<264>(guard, count, work),
        _ => frame::<MOST_BLOCKS>(guard, count, work),
    }
}

/// Keeps other crates from implementing the traits that list what a standard allows.
pub(crate) mod sealed {
    pub trait Sealed<Kind> {}
}

/// Declares a sealed trait for the sizes that a standard allows.
macro_rules! sizes {
    ($(#[$doc:meta])* trait $name:ident, sealed by $kind:ident: $($(#[$cfg:meta])? $size:ident)+) => {
        $(#[$doc])*
        pub trait $name: cipher::array::ArraySize + super::sealed::Sealed<$kind> {}

        pub enum $kind {}

        $(
            $(#[$cfg])?
            impl super::sealed::Sealed<$kind> for cipher::consts::$size {}
            $(#[$cfg])?
            impl $name for cipher::consts::$size {}
        )+
    };
}
use sizes;
