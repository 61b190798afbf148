//! What GCM and CCM share: the public types, which hand their messages on without the sizes.

use super::BatchError;
use crate::block::{Block, ZERO, blocks_in};
use crate::cpu::{Guard, guarded};
use crate::engine::Direction;
use aead::{AeadCore, Nonce, Tag};
use core::fmt;

/// The ciphers that [`seal`] and [`open`] take: every [`Gcm`](crate::Gcm) and [`Ccm`](crate::Ccm).
///
/// It has no methods that other crates can call:
///
/// ```compile_fail,E0061
/// fn allows<A: sm4_simd::batch::BatchAead>() -> bool {
///     A::allows(13, 1000)
/// }
/// ```
pub trait BatchAead: Mode {}

/// The work behind `BatchAead`. Other crates cannot name it, nor make an `Inside`.
pub trait Mode: AeadCore + Sized {
    type Key: Sync;

    fn key(&self, _: Inside) -> &Self::Key;
    fn allows(_: Inside, associated_len: usize, len: usize) -> bool;
    fn crypt_all(call: Call<'_, '_, Self::Key>);
    fn crypt_one(call: One<'_, '_, Self::Key>);
    /// After an `open`, gives the messages that are not authentic their ciphertext back.
    fn restore_rejected(call: Call<'_, '_, Self::Key>);
}

pub struct Inside(());

/// Messages whose lengths are allowed.
pub struct Call<'c, 'a, K> {
    pub(super) guard: &'c Guard,
    pub(super) direction: Direction,
    /// Upper bounds on the messages, and on the blocks that they need with a mask each.
    pub(super) totals: [usize; 2],
    pub(super) list: &'c mut dyn List<'a, K>,
}

/// A call with one such message, which is spared the list.
pub struct One<'c, 'a, K>(
    pub(super) &'c Guard,
    pub(super) Direction,
    pub(super) View<'c, 'a, K>,
);

/// A list of messages of any sizes.
pub(super) trait List<'a, K> {
    fn lend(&mut self, work: &mut dyn for<'m> FnMut(&mut dyn Iterator<Item = View<'m, 'a, K>>));
}

impl<'a, A: BatchAead> List<'a, A::Key> for &mut [AeadMessage<'a, A>] {
    fn lend(
        &mut self,
        work: &mut dyn for<'m> FnMut(&mut dyn Iterator<Item = View<'m, 'a, A::Key>>),
    ) {
        work(
            &mut self
                .iter_mut()
                .map(|AeadMessage { nonce, parts }| View { nonce, parts }),
        );
    }
}

pub(super) struct View<'m, 'a, K> {
    pub nonce: &'m [u8],
    pub parts: &'m mut Parts<'a, K>,
}

pub(super) struct Parts<'a, K> {
    pub key: &'a K,
    pub associated_data: &'a [u8],
    pub buffer: &'a mut [u8],
    tag: TagPlace<'a>,
    /// CCM's mask or its MAC, whichever comes first. It is wiped with the second.
    pub half_tag: Block,
    stage: Stage,
}

#[derive(PartialEq)]
#[repr(usize)] // Padding here would have each new message copied through the stack, which stalls.
enum Stage {
    Sealing,
    Unchecked,
    Authentic,
}

enum TagPlace<'a> {
    Writable(&'a mut [u8]),
    ReadOnly(&'a [u8]),
}

impl<K> Parts<'_, K> {
    #[inline(always)]
    #[must_use]
    pub fn tag(&self) -> &[u8] {
        match &self.tag {
            TagPlace::Writable(tag) => tag,
            TagPlace::ReadOnly(tag) => tag,
        }
    }

    /// The buffer, and its tag.
    #[inline(always)]
    #[must_use]
    pub fn split(&mut self) -> (&mut [u8], &[u8]) {
        match &self.tag {
            TagPlace::Writable(tag) => (self.buffer, tag),
            TagPlace::ReadOnly(tag) => (self.buffer, tag),
        }
    }

    /// Keeps as much of a whole tag as fits.
    #[inline(always)]
    pub fn set_tag(&mut self, whole: &Block) {
        let TagPlace::Writable(tag) = &mut self.tag else {
            unreachable!("`seal` refuses such a message")
        };
        match tag.first_chunk_mut() {
            Some(tag) => *tag = whole.0,
            // Not `copy_from_slice`, which LLVM would use for the usual size too.
            None => tag.iter_mut().zip(whole).for_each(|(to, from)| *to = *from),
        }
    }

    #[inline(always)]
    #[must_use]
    pub fn is_authentic(&self) -> bool {
        self.stage == Stage::Authentic
    }

    #[inline(always)]
    pub fn is_sealing(&self) -> bool {
        self.stage == Stage::Sealing
    }

    #[inline(always)]
    pub fn set_verdict(&mut self, verdict: aead::Result<()>) {
        if verdict.is_ok() {
            // A constant, so that only one branch depends on the comparison.
            self.stage = core::hint::black_box(Stage::Authentic);
        }
    }
}

/// One message, for [`seal`] or [`open`] to change in place. [The module's page](super) has an
/// example.
pub struct AeadMessage<'a, A: BatchAead> {
    nonce: Nonce<A>,
    parts: Parts<'a, A::Key>,
}

impl<'a, A: BatchAead> AeadMessage<'a, A> {
    /// [`seal`] writes `tag`, and [`open`] only reads it. A nonce must never repeat under one key.
    #[inline]
    pub fn new(
        cipher: &'a A,
        nonce: &Nonce<A>,
        associated_data: &'a [u8],
        buffer: &'a mut [u8],
        tag: &'a mut Tag<A>,
    ) -> Self {
        Self::with(
            cipher,
            nonce,
            associated_data,
            buffer,
            TagPlace::Writable(tag),
        )
    }

    /// A message that is only to be opened, and so needs no mutable tag.
    #[inline]
    pub fn sealed(
        cipher: &'a A,
        nonce: &Nonce<A>,
        associated_data: &'a [u8],
        buffer: &'a mut [u8],
        tag: &'a Tag<A>,
    ) -> Self {
        Self::with(
            cipher,
            nonce,
            associated_data,
            buffer,
            TagPlace::ReadOnly(tag),
        )
    }

    #[inline]
    fn with(
        cipher: &'a A,
        nonce: &Nonce<A>,
        associated_data: &'a [u8],
        buffer: &'a mut [u8],
        tag: TagPlace<'a>,
    ) -> Self {
        let parts = Parts {
            key: cipher.key(Inside(())),
            associated_data,
            buffer,
            tag,
            half_tag: ZERO,
            stage: Stage::Unchecked,
        };
        let nonce = nonce.clone();
        Self { nonce, parts }
    }

    /// Whether the last call on this message was an [`open`] that accepted it.
    #[inline]
    #[must_use]
    pub fn is_authentic(&self) -> bool {
        self.parts.is_authentic()
    }

    /// The buffer as it now stands. After [`open`], it is plaintext only if the message is authentic.
    #[inline]
    pub fn buffer(&self) -> &[u8] {
        self.parts.buffer
    }
}

impl<A: BatchAead> fmt::Debug for AeadMessage<'_, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("AeadMessage { ... }")
    }
}

/// Encrypts each message and writes its tag, as `encrypt_inout_detached` would.
///
/// # Errors
/// [`BatchError::TooLong`] or [`BatchError::ReadOnlyTag`], before any byte of any message is written.
pub fn seal<A: BatchAead>(messages: &mut [AeadMessage<'_, A>]) -> Result<(), BatchError> {
    crypt(Direction::Encrypt, messages)
}

/// Checks and decrypts each message, as `decrypt_inout_detached` would.
///
/// # Errors
/// [`BatchError::TooLong`], before any byte of any message is written.
///
/// [`BatchError::BadTag`] if any tag is bad. The other messages are opened, and
/// [`is_authentic`](AeadMessage::is_authentic) tells which. A rejected message is unchanged.
pub fn open<A: BatchAead>(messages: &mut [AeadMessage<'_, A>]) -> Result<(), BatchError> {
    crypt(Direction::Decrypt, messages)?;
    let Some(index) = messages.iter().position(|message| !message.is_authentic()) else {
        return Ok(());
    };
    let list = &mut &mut messages[index..];
    guarded(|guard| {
        A::restore_rejected(Call {
            guard,
            direction: Direction::Decrypt,
            totals: [list.len(), usize::MAX],
            list,
        })
    });
    Err(BatchError::BadTag { index })
}

/// Forgets earlier verdicts and checks every message, before it changes any.
#[inline]
fn crypt<A: BatchAead>(
    direction: Direction,
    mut messages: &mut [AeadMessage<'_, A>],
) -> Result<(), BatchError> {
    let (mut result, mut blocks) = (Ok(()), 0usize);
    for (index, AeadMessage { parts, .. }) in messages.iter_mut().enumerate() {
        parts.stage = match direction {
            Direction::Encrypt => Stage::Sealing,
            Direction::Decrypt => Stage::Unchecked,
        };
        blocks = blocks.wrapping_add(1 + blocks_in(parts.buffer));
        if !A::allows(Inside(()), parts.associated_data.len(), parts.buffer.len()) {
            result = result.and(Err(BatchError::TooLong { index }));
        } else if let (Direction::Encrypt, TagPlace::ReadOnly(_)) = (direction, &parts.tag) {
            result = result.and(Err(BatchError::ReadOnlyTag { index }));
        }
    }
    result.map(|()| {
        guarded(|guard| match &mut messages {
            [AeadMessage { nonce, parts }] => {
                A::crypt_one(One(guard, direction, View { nonce, parts }))
            }
            list => A::crypt_all(Call {
                guard,
                direction,
                totals: [list.len(), blocks],
                list,
            }),
        })
    })
}
