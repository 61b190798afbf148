//! CBC on byte strings, with padding.

use super::BatchError;
use super::cbc::{self, Parts};
use crate::block::Block;
use crate::modes::padding::{get_unpadded_len, pad};
use crate::sm4::Sm4;
use cipher::block_padding::Padding;
use core::fmt;

/// One message of any length, for [`cbc_encrypt_padded`] or [`cbc_decrypt_padded`] to change in
/// place. [The module's page](super) has an example.
pub struct PaddedCbcMessage<'a> {
    cipher: &'a Sm4,
    iv: Block,
    buffer: &'a mut [u8],
    len: usize,
    /// Whether the last call succeeded on this message.
    has_output: bool,
}

impl<'a> PaddedCbcMessage<'a> {
    /// The message is the first `len` bytes of `buffer`. To encrypt, the buffer needs room for the
    /// padding too: `len / 16 * 16 + 16` bytes in all is enough for any kind.
    #[inline]
    pub fn new(cipher: &'a Sm4, iv: &cipher::Block<Sm4>, buffer: &'a mut [u8], len: usize) -> Self {
        Self {
            cipher,
            iv: *iv,
            buffer,
            len,
            has_output: false,
        }
    }

    /// The message is all of `buffer`, as a ciphertext usually is.
    #[inline]
    pub fn whole(cipher: &'a Sm4, iv: &cipher::Block<Sm4>, buffer: &'a mut [u8]) -> Self {
        let len = buffer.len();
        Self::new(cipher, iv, buffer, len)
    }

    /// The ciphertext or the plaintext that the last call made, which is also the input of any next
    /// call. There is none before a call, or if the call failed for this message.
    #[inline]
    #[must_use]
    pub fn output(&self) -> Option<&[u8]> {
        self.has_output.then(|| &self.buffer[..self.len])
    }

    /// [`output`](Self::output), for as long as the buffer lives.
    #[inline]
    #[must_use]
    pub fn into_output(self) -> Option<&'a [u8]> {
        self.has_output.then(|| &self.buffer[..self.len])
    }

    /// The message's blocks, unless it is not a whole number of them within its buffer.
    #[inline]
    fn parts(&mut self) -> Option<Parts<'_>> {
        let (blocks, tail) = Block::slice_as_chunks_mut(self.buffer.get_mut(..self.len)?);
        tail.is_empty().then_some(Parts {
            cipher: self.cipher,
            iv: &self.iv,
            blocks,
        })
    }

    /// The padded length, and the last block if padding changes it.
    #[inline]
    fn pad<P: Padding>(&self) -> Option<(usize, Option<Block>)> {
        pad::<P>(self.buffer.get(..self.len)?, self.buffer.len())
    }
}

impl fmt::Debug for PaddedCbcMessage<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("PaddedCbcMessage { ... }")
    }
}

/// Pads and encrypts each message as [`CbcEnc`](crate::CbcEnc)'s `encrypt_padded` would. It does
/// not authenticate, and each message needs a fresh, unpredictable IV.
///
/// # Errors
/// [`BatchError::CannotPad`] before anything is written, if a buffer has no room for its padding,
/// or if `P` is `NoPadding` and a message ends in a partial block.
pub fn cbc_encrypt_padded<P: Padding>(
    messages: &mut [PaddedCbcMessage<'_>],
) -> Result<(), BatchError> {
    messages
        .iter_mut()
        .for_each(|message| message.has_output = false);
    if let Some(index) = messages
        .iter()
        .position(|message| message.pad::<P>().is_none())
    {
        return Err(BatchError::CannotPad { index });
    }
    for message in &mut *messages {
        let (len, last) = message.pad::<P>().expect("it could be padded just now");
        if let Some(last) = last {
            message.buffer[len - 16..len].copy_from_slice(&last);
        }
        (message.len, message.has_output) = (len, true);
    }
    encrypt(messages, true);
    Ok(())
}

/// Decrypts and unpads each message as [`CbcDec`](crate::CbcDec)'s `decrypt_padded` would.
///
/// Check a MAC over each IV and ciphertext first: whoever learns whether padding was valid can
/// decrypt messages. `Pkcs7` is checked in constant time, and any other `P` by its own code.
///
/// # Errors
/// [`BatchError::BadPadding`] if any message's padding is wrong, or it is not a whole number of
/// blocks. Only those messages have no [`output`](PaddedCbcMessage::output). Their buffers are unchanged.
pub fn cbc_decrypt_padded<P: Padding>(
    messages: &mut [PaddedCbcMessage<'_>],
) -> Result<(), BatchError> {
    decrypt(messages);
    for message in &mut *messages {
        let len = (message.parts()).and_then(|parts| get_unpadded_len::<P>(parts.blocks));
        (message.len, message.has_output) = (len.unwrap_or(message.len), len.is_some());
    }
    match messages.iter().position(|message| !message.has_output) {
        Some(index) => {
            // This restores the ciphertext of the rejected messages.
            encrypt(&mut messages[index..], false);
            Err(BatchError::BadPadding { index })
        }
        None => Ok(()),
    }
}

/// Encrypts the messages whose `has_output` has this value.
#[inline(never)]
fn encrypt(messages: &mut [PaddedCbcMessage<'_>], has_output: bool) {
    let message_count = messages.len();
    let selected = messages
        .iter_mut()
        .filter(|message| message.has_output == has_output);
    cbc::encrypt(message_count, selected.filter_map(PaddedCbcMessage::parts));
}

#[inline(never)]
fn decrypt(messages: &mut [PaddedCbcMessage<'_>]) {
    let blocks = messages
        .iter()
        .map(|message| message.buffer.len() / 16)
        .sum();
    cbc::decrypt(
        [messages.len(), blocks],
        messages.iter_mut().filter_map(PaddedCbcMessage::parts),
    );
}
