//! GCM in pieces.

use super::key::GcmKey;
use super::stream::Stream;
use super::{Gcm, GcmNonceSize, GcmTagSize};
use crate::cpu::{guarded, holds_secrets, no_padding};
use crate::engine::Direction;
use aead::Result;
use cipher::{Array, consts::U16};
use core::borrow::Borrow;
use core::marker::PhantomData;

impl<N: GcmNonceSize, T: GcmTagSize> Gcm<N, T> {
    /// Starts to seal one message in pieces. The nonce may have any length but zero, whatever this
    /// type's nonce size.
    pub fn encryptor(&self, nonce: &[u8]) -> Result<GcmEncryptor<'_, T>> {
        Ok(GcmEncryptor::new(&self.key, Stream::new(&self.key, nonce)?))
    }

    /// The same, with the key inside, so that the result can outlive this object.
    pub fn into_encryptor(self, nonce: &[u8]) -> Result<OwnedGcmEncryptor<T>> {
        guarded(|guard| {
            Ok(GcmEncryptor::new(
                self.key.copy(guard),
                Stream::new(&self.key, nonce)?,
            ))
        })
    }

    /// Starts to open one message in pieces. Read [`GcmDecryptor`]'s warning first.
    #[cfg(feature = "hazmat")]
    pub fn decryptor(&self, nonce: &[u8]) -> Result<GcmDecryptor<'_, T>> {
        self.encryptor(nonce).map(GcmDecryptor)
    }

    /// The same, with the key inside, so that the result can outlive this object.
    #[cfg(feature = "hazmat")]
    pub fn into_decryptor(self, nonce: &[u8]) -> Result<OwnedGcmDecryptor<T>> {
        guarded(|guard| {
            let stream = Stream::new(&self.key, nonce)?;
            Ok(GcmDecryptor(GcmEncryptor::new(
                self.key.copy(guard),
                stream,
            )))
        })
    }
}

/// A [`GcmEncryptor`] that holds its key, from [`Gcm::into_encryptor`].
///
/// Each move of it leaves a copy of the key that is not wiped. Where that matters, borrow the key.
///
/// ```
/// use sm4_simd::{KeyInit, OwnedGcmEncryptor, Sm4Gcm};
///
/// let (key, nonce) = ([1; 16].into(), [2; 12]);
/// let mut encryptor: OwnedGcmEncryptor = Sm4Gcm::new(&key).into_encryptor(&nonce)?;
/// let mut data = *b"hello, world";
/// encryptor.update(&mut data)?;
/// let tag = encryptor.finish();
///
/// Sm4Gcm::new(&key).decrypt_with_nonce(&nonce, b"", &mut data, &tag)?;
/// assert_eq!(&data, b"hello, world");
/// # Ok::<(), sm4_simd::Error>(())
/// ```
pub type OwnedGcmEncryptor<TagSize = U16> = GcmEncryptor<'static, TagSize, GcmKey>;

/// A [`GcmDecryptor`] that holds its key, from [`Gcm::into_decryptor`]. It needs the `hazmat` feature.
#[cfg(feature = "hazmat")]
pub type OwnedGcmDecryptor<TagSize = U16> = GcmDecryptor<'static, TagSize, GcmKey>;

/// Seals one GCM message, split anywhere. A call that fails changes nothing.
///
/// It is not `Clone`, since two tags under one nonce would allow forgeries. No part of its output
/// can be trusted until all of it has been read, so for large files follow `examples/file.rs`.
///
/// ```
/// use sm4_simd::{AeadInOut, KeyInit, Sm4Gcm};
///
/// let (gcm, nonce) = (Sm4Gcm::new(&[1; 16].into()), [2; 12]);
/// let mut data = *b"hello, world";
/// let mut encryptor = gcm.encryptor(&nonce)?;
/// encryptor.update_aad(b"header")?;
/// for piece in data.chunks_mut(5) {
///     encryptor.update(piece)?;
/// }
/// let tag = encryptor.finish();
///
/// gcm.decrypt_inout_detached(&nonce.into(), b"header", data.as_mut_slice().into(), &tag)?;
/// assert_eq!(&data, b"hello, world");
/// # Ok::<(), sm4_simd::Error>(())
/// ```
///
/// # Implementing `Write`
///
/// [`update`](Self::update) advances the keystream and the tag, so its output must be kept until the
/// underlying writer has accepted all of it. After an I/O error, such as `WouldBlock`, any call on
/// this writer can be retried, and a failed `write` has consumed no byte.
///
/// ```
/// use sm4_simd::{GcmEncryptor, KeyInit, Sm4Gcm};
/// use std::io::{self, ErrorKind, Write};
///
/// const MAX_CHUNK_SIZE: usize = 64 << 10;
///
/// /// Writes the ciphertext to `output`. The message is complete only once `finish` returns `Ok`.
/// struct SealingWriter<'a, W> {
///     /// `None` once the tag has been computed.
///     encryptor: Option<GcmEncryptor<'a>>,
///     /// Ciphertext or tag bytes that `output` has not accepted yet.
///     pending: Vec<u8>,
///     output: W,
/// }
///
/// impl<'a, W: Write> SealingWriter<'a, W> {
///     fn new(encryptor: GcmEncryptor<'a>, output: W) -> Self {
///         Self { encryptor: Some(encryptor), pending: Vec::new(), output }
///     }
///
///     /// Appends the tag and flushes.
///     fn finish(&mut self) -> io::Result<()> {
///         if let Some(encryptor) = self.encryptor.take() {
///             self.pending.extend(encryptor.finish());
///         }
///         self.flush()
///     }
///
///     /// `write_all` would not report how many bytes it wrote before an error.
///     fn write_pending(&mut self) -> io::Result<()> {
///         while !self.pending.is_empty() {
///             match self.output.write(&self.pending) {
///                 Ok(0) => return Err(ErrorKind::WriteZero.into()),
///                 Ok(count) => drop(self.pending.drain(..count)),
///                 Err(error) if error.kind() == ErrorKind::Interrupted => {}
///                 Err(error) => return Err(error),
///             }
///         }
///         Ok(())
///     }
/// }
///
/// impl<W: Write> Write for SealingWriter<'_, W> {
///     fn write(&mut self, plaintext: &[u8]) -> io::Result<usize> {
///         self.write_pending()?;
///         let Some(encryptor) = &mut self.encryptor else {
///             return Err(io::Error::other("write was called after finish"));
///         };
///         let mut chunk = plaintext[..plaintext.len().min(MAX_CHUNK_SIZE)].to_vec();
///         encryptor.update(&mut chunk).map_err(io::Error::other)?;
///         // The encryptor has advanced, so nothing after this point may fail.
///         self.pending = chunk;
///         Ok(self.pending.len())
///     }
///
///     fn flush(&mut self) -> io::Result<()> {
///         self.write_pending()?;
///         self.output.flush()
///     }
/// }
///
/// let gcm = Sm4Gcm::new(&[1; 16].into());
/// let nonce = [2; 12];
/// let mut writer = SealingWriter::new(gcm.encryptor(&nonce)?, Vec::new());
/// write!(writer, "{} + {}", 1, 2)?;
/// writer.finish()?;
///
/// let (data, tag) = writer.output.split_last_chunk_mut::<16>().unwrap();
/// gcm.decrypt_with_nonce(&nonce, b"", data, &(*tag).into())?;
/// assert_eq!(data, b"1 + 2");
/// #
/// # /// Accepts at most 5 bytes in each call. Every `period`th call fails with `failure`, where
/// # /// `WriteZero` stands for `Ok(0)`.
/// # struct UnreliableWriter { bytes: Vec<u8>, call_count: usize, period: usize, failure: ErrorKind }
/// # impl UnreliableWriter {
/// #     fn count_call(&mut self) -> io::Result<()> {
/// #         self.call_count += 1;
/// #         if self.call_count % self.period == 0 { Err(self.failure.into()) } else { Ok(()) }
/// #     }
/// # }
/// # impl Write for UnreliableWriter {
/// #     fn write(&mut self, buffer: &[u8]) -> io::Result<usize> {
/// #         match self.count_call() {
/// #             Err(error) if error.kind() == ErrorKind::WriteZero => Ok(0),
/// #             result => result.and_then(|()| self.bytes.write(&buffer[..buffer.len().min(5)])),
/// #         }
/// #     }
/// #     fn flush(&mut self) -> io::Result<()> { self.count_call() }
/// # }
/// # let check_message = |sealed: &mut [u8], expected: &[u8]| {
/// #     let (data, tag) = sealed.split_last_chunk_mut::<16>().unwrap();
/// #     gcm.decrypt_with_nonce(&nonce, b"", data, &(*tag).into()).unwrap();
/// #     assert!(data == expected);
/// # };
/// # for failure in [ErrorKind::WouldBlock, ErrorKind::Interrupted, ErrorKind::WriteZero, ErrorKind::Other] {
/// #     for period in 2..8 {
/// #         let output = UnreliableWriter { bytes: Vec::new(), call_count: 0, period, failure };
/// #         let mut writer = SealingWriter::new(gcm.encryptor(&nonce)?, output);
/// #         let (mut expected, mut error_count) = (Vec::new(), 0);
/// #         // Each call has different bytes, so any that a failed call consumed would show.
/// #         for len in 0..40 {
/// #             let plaintext = vec![len as u8; len];
/// #             match writer.write(&plaintext) {
/// #                 Ok(count) => expected.extend(&plaintext[..count]),
/// #                 Err(error) => { assert_eq!(error.kind(), failure); error_count += 1 }
/// #             }
/// #         }
/// #         assert_eq!(error_count == 0, failure == ErrorKind::Interrupted);
/// #         assert!((0..100).any(|_| writer.finish().is_ok()));
/// #         assert!(writer.write(b"late").is_err());
/// #         check_message(&mut writer.output.bytes, &expected);
/// #     }
/// # }
/// # let plaintext = vec![7; 2 * MAX_CHUNK_SIZE + 1];
/// # let mut writer = SealingWriter::new(gcm.encryptor(&nonce)?, Vec::new());
/// # writer.write_all(&plaintext)?;
/// # writer.finish()?;
/// # check_message(&mut writer.output, &plaintext);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct GcmEncryptor<'a, TagSize: GcmTagSize = U16, Key = &'a GcmKey> {
    key: Key,
    stream: Stream,
    types: PhantomData<(&'a (), TagSize)>,
}

no_padding!(GcmEncryptor<'static>: key, stream);
no_padding!(OwnedGcmEncryptor: key, stream);
holds_secrets!(impl[T: GcmTagSize, K] GcmEncryptor<'_, T, K>, shown as "GcmEncryptor");

impl<T: GcmTagSize, K: Borrow<GcmKey>> GcmEncryptor<'_, T, K> {
    #[inline(always)]
    fn new(key: K, stream: Stream) -> Self {
        let types = PhantomData;
        Self { key, stream, types }
    }

    /// Adds associated data. It is an error once any of the message has been given.
    pub fn update_aad(&mut self, associated_data: &[u8]) -> Result<()> {
        self.stream.update_aad(self.key.borrow(), associated_data)
    }

    /// Encrypts the next piece in place. It is an error to go past `2^36 - 32` bytes in all.
    pub fn update(&mut self, data: &mut [u8]) -> Result<()> {
        self.stream
            .update(self.key.borrow(), Direction::Encrypt, data)
    }

    /// Ends the message and returns its tag.
    #[must_use]
    pub fn finish(self) -> Array<u8, T> {
        guarded(|guard| {
            let tag = self.stream.finish(guard, self.key.borrow());
            Array::from_fn(|i| tag[i])
        })
    }
}

/// Opens one GCM message, split anywhere. A call that fails changes nothing. It needs the `hazmat`
/// feature.
///
/// **It hands out bytes before their tag is checked.** Until [`finish`](Self::finish) succeeds they
/// are whatever an attacker chose: do not parse, show or act on them, and discard them if it fails.
/// [`Gcm::decrypt_with_nonce`] and `examples/file.rs` verify first.
#[cfg(feature = "hazmat")]
pub struct GcmDecryptor<'a, TagSize: GcmTagSize = U16, Key = &'a GcmKey>(
    GcmEncryptor<'a, TagSize, Key>,
);

#[cfg(feature = "hazmat")]
holds_secrets!(impl[T: GcmTagSize, K] GcmDecryptor<'_, T, K>, shown as "GcmDecryptor");

#[cfg(feature = "hazmat")]
impl<T: GcmTagSize, K: Borrow<GcmKey>> GcmDecryptor<'_, T, K> {
    /// Adds associated data. It is an error once any of the message has been given.
    pub fn update_aad(&mut self, associated_data: &[u8]) -> Result<()> {
        self.0.update_aad(associated_data)
    }

    /// Decrypts the next piece in place. It is an error to go past `2^36 - 32` bytes in all.
    pub fn update_unverified(&mut self, data: &mut [u8]) -> Result<()> {
        self.0
            .stream
            .update(self.0.key.borrow(), Direction::Decrypt, data)
    }

    /// Ends the message and checks its tag.
    pub fn finish(self, tag: &Array<u8, T>) -> Result<()> {
        guarded(|guard| {
            let expected = self.0.stream.finish(guard, self.0.key.borrow());
            crate::modes::check_tag(&expected, tag)
        })
    }
}

#[cfg(test)]
mod tests {
    use crate::{A_MAX, Error, KeyInit, P_MAX, Sm4Gcm};

    #[test]
    fn a_piece_past_the_limit_is_refused_untouched() {
        let gcm = Sm4Gcm::new(&[0; 16].into());
        let mut encryptor = gcm.encryptor(&[0; 12]).unwrap();
        encryptor.stream.associated_len = A_MAX - 15;
        assert_eq!(encryptor.update_aad(&[0; 16]), Err(Error));
        assert_eq!(encryptor.update_aad(&[0; 15]), Ok(()));

        encryptor.stream.data_len = P_MAX - 16;
        let mut data = [7; 17];
        assert_eq!(encryptor.update(&mut data), Err(Error));
        assert_eq!(data, [7; 17]);
        assert_eq!(encryptor.update(&mut data[..16]), Ok(()));
    }
}
