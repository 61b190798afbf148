//! Many messages at once.
//!
//! CBC encryption and CCM are serial, and a short message of any mode leaves the CPU mostly idle.
//! These calls run messages side by side. That is several times as fast as a loop for those two
//! and for short fields, and gains little on long messages in the parallel modes. Each message
//! gives exactly what the single call gives. There may be any number, of any lengths, and each may
//! have its own key. Messages that use the same key object and stand together are the quickest.
//!
//! Nothing uses the heap, and a call takes under 24 KiB of stack. Counts, lengths, verdicts and
//! which messages share a key object are public. All else is handled in constant time, except
//! removing a padding other than PKCS#7. A message that is rejected keeps its ciphertext.
//!
//! # Padded fields
//!
//! For a whole column under one key, `column` does the copying and draws the IVs for you.
//!
//! ```
//! use sm4_simd::batch::{self, PaddedCbcMessage};
//! use sm4_simd::cipher::block_padding::Pkcs7;
//! use sm4_simd::{KeyInit, Sm4};
//!
//! let sm4 = Sm4::new(&[1; 16].into());
//! let names = ["Li Na", "Ouyang Xiu, of Luling", ""];
//! let ivs = [[2; 16], [3; 16], [4; 16]]; // In earnest, fresh and unpredictable.
//!
//! // Each field needs room for its padding.
//! let mut column = names.map(|name| [name.as_bytes(), &[0; 16][name.len() % 16..]].concat());
//! let mut messages: Vec<_> = (column.iter_mut().zip(&ivs).zip(names))
//!     .map(|((field, iv), name)| PaddedCbcMessage::new(&sm4, iv.into(), field, name.len()))
//!     .collect();
//! batch::cbc_encrypt_padded::<Pkcs7>(&mut messages)?;
//! assert_eq!(messages[1].output().unwrap().len(), 32);
//!
//! let mut messages: Vec<_> = (column.iter_mut().zip(&ivs))
//!     .map(|(field, iv)| PaddedCbcMessage::whole(&sm4, iv.into(), field))
//!     .collect();
//! batch::cbc_decrypt_padded::<Pkcs7>(&mut messages)?;
//! assert_eq!(messages[0].output(), Some(b"Li Na".as_slice()));
//! # Ok::<(), batch::BatchError>(())
//! ```
//!
//! # A burst of packets
//!
//! ```
//! use sm4_simd::batch::{self, AeadMessage, BatchError};
//! use sm4_simd::{KeyInit, Nonce, Sm4Gcm, Tag};
//!
//! struct Packet { header: [u8; 4], nonce: Nonce<sm4_simd::aead::consts::U12>, body: Vec<u8>, tag: Tag }
//!
//! fn messages<'a>(gcm: &'a Sm4Gcm, packets: &'a mut [Packet]) -> Vec<AeadMessage<'a, Sm4Gcm>> {
//!     (packets.iter_mut())
//!         .map(|p| AeadMessage::new(gcm, &p.nonce, &p.header, &mut p.body, &mut p.tag))
//!         .collect()
//! }
//!
//! let gcm = Sm4Gcm::new(&[1; 16].into());
//! let mut packets: Vec<_> = (0..64)
//!     .map(|i| Packet { header: [i; 4], nonce: [i; 12].into(), body: vec![i; 100], tag: Tag::default() })
//!     .collect();
//! batch::seal(&mut messages(&gcm, &mut packets))?;
//!
//! packets[5].body[0] ^= 1;
//! let mut received = messages(&gcm, &mut packets);
//! assert_eq!(batch::open(&mut received), Err(BatchError::BadTag { index: 5 }));
//! assert_eq!(received.iter().filter(|message| message.is_authentic()).count(), 63);
//! assert_eq!(packets[6].body, [6; 100]);
//! # Ok::<(), BatchError>(())
//! ```
#![forbid(unsafe_code)]

mod aead;
mod cbc;
mod ccm;
mod chains;
mod gcm;
mod keys;
mod padded;
mod steps;

pub use aead::{AeadMessage, BatchAead, open, seal};
pub use cbc::{CbcMessage, cbc_decrypt, cbc_encrypt};
#[cfg(feature = "alloc")]
pub(crate) use cbc::{Parts as CbcParts, encrypt as chain_each};
pub use padded::{PaddedCbcMessage, cbc_decrypt_padded, cbc_encrypt_padded};

use crate::backend::MAX_PASS;
use core::fmt;

/// The most messages in a pass.
const MOST_TASKS: usize = if MAX_PASS < 128 { MAX_PASS } else { 128 };

/// Why a call failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BatchError {
    /// The message is longer than its mode allows. No message was changed.
    TooLong {
        /// The first such message.
        index: usize,
    },
    /// The message cannot be padded within its buffer. No message was changed.
    CannotPad {
        /// The first such message.
        index: usize,
    },
    /// The message was made by [`AeadMessage::sealed`], so its tag cannot be written. No message
    /// was changed.
    ReadOnlyTag {
        /// The first such message.
        index: usize,
    },
    /// The message is not authentic. All that are have been opened.
    BadTag {
        /// The first such message.
        index: usize,
    },
    /// The message's length or padding is wrong. All that are right have been decrypted.
    BadPadding {
        /// The first such message.
        index: usize,
    },
}

impl fmt::Display for BatchError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooLong { index } => write!(f, "message {index} is longer than its mode allows"),
            Self::CannotPad { index } => {
                write!(f, "message {index} cannot be padded within its buffer")
            }
            Self::ReadOnlyTag { index } => write!(f, "message {index} has no place for a new tag"),
            Self::BadTag { index } => write!(f, "message {index} is not authentic"),
            Self::BadPadding { index } => {
                write!(f, "message {index} has a wrong length or wrong padding")
            }
        }
    }
}

impl core::error::Error for BatchError {}
