//! The block cipher: a key, and the backend that it was expanded for.
//!
//! What enters an engine is neither generic nor inline, here and in the modes, so that the kernels
//! are compiled once, at this crate's optimisation level.

mod ahead;
mod traits;

use crate::backend::{Backend, with_engine};
use crate::block::{Block, ZERO};
use crate::cpu::{Guard, guarded, guarded_call, holds_secrets, no_padding, wipe};
use crate::engine::{Directed, Direction, Engine, Feed, Memo, RoundKeys};
use cipher::{
    AlgorithmName, InOut, InOutBuf, InvalidLength, Key, KeyInit, KeySizeUser, consts::U16,
};
use core::{fmt, slice};

/// The SM4 block cipher: a drop-in for `sm4::Sm4`, with any of the RustCrypto mode crates.
///
/// ```
/// use hex_literal::hex;
/// use sm4_simd::Sm4;
/// use sm4_simd::cipher::{BlockCipherEncrypt, KeyInit};
///
/// let key = hex!("0123456789abcdeffedcba9876543210");
/// let mut block = key.into();
/// Sm4::new(&key.into()).encrypt_block(&mut block);
/// assert_eq!(block, hex!("681edf34d206965e86b3e94f536e4246"));
/// ```
pub struct Sm4 {
    pub(crate) keys: RoundKeys,
    pub(crate) backend: Backend,
}

no_padding!(Sm4: keys, backend);
holds_secrets!(impl[] Sm4, shown as "Sm4");

impl Sm4 {
    /// Expands `key` for `backend`, rather than for the fastest one.
    #[inline(never)]
    pub fn with_backend(key: &Key<Self>, backend: Backend) -> Self {
        guarded_call(|guard| Self::expand(guard, key, backend))
    }

    /// The backend in use. A mode made from this cipher uses it too.
    pub fn backend(&self) -> Backend {
        self.backend
    }

    #[inline(never)]
    fn crypt_block(&self, direction: Direction, block: InOut<'_, '_, Block>) {
        guarded_call(|guard| self.one_block(guard, direction, block));
    }

    #[inline(never)]
    pub(crate) fn crypt_blocks(&self, direction: Direction, blocks: &mut InOutBuf<'_, '_, Block>) {
        guarded_call(|guard| self.ecb(guard, direction, blocks));
    }
}

/// For the modes, which have a guard already.
impl Sm4 {
    #[inline(never)]
    pub(crate) fn expand(guard: &Guard, key: &Key<Self>, backend: Backend) -> Self {
        with_engine!(backend, |engine| engine.token().enter(
            guard,
            #[inline(always)]
            move || Self {
                keys: engine.expand_key(guard, key),
                backend
            }
        ))
    }

    #[inline(always)]
    pub(crate) fn copy(&self, _: &Guard) -> Self {
        Self { ..*self }
    }

    #[inline(always)]
    fn directed(&self, direction: Direction) -> Directed<'_> {
        let keys = &self.keys;
        Directed { keys, direction }
    }

    #[inline]
    pub(crate) fn one_block(
        &self,
        guard: &Guard,
        direction: Direction,
        block: InOut<'_, '_, Block>,
    ) {
        let key = self.directed(direction);
        with_engine!(self.backend, |engine| engine.one_block(guard, key, block));
    }

    #[inline(never)]
    pub(crate) fn ecb(
        &self,
        guard: &Guard,
        direction: Direction,
        blocks: &mut InOutBuf<'_, '_, Block>,
    ) {
        if blocks.len() == 1 {
            return self.one_block(guard, direction, blocks.get(0));
        }
        let key = self.directed(direction);
        with_engine!(self.backend, |engine| engine.ecb(guard, key, blocks));
    }

    /// Runs each block under the cipher with the same index. All have one backend.
    #[inline(never)]
    pub(crate) fn each_keyed(
        guard: &Guard,
        ciphers: &[&Self],
        direction: Direction,
        blocks: &mut [Block],
        memo: Option<&mut Memo>,
    ) {
        assert_eq!(ciphers.len(), blocks.len());
        with_engine!(ciphers[0].backend, |engine| engine
            .each_keyed(guard, ciphers, direction, blocks, memo));
    }

    /// Runs the cipher on `blocks` blocks of `feed`.
    #[inline(always)]
    pub(crate) fn run(
        &self,
        guard: &Guard,
        direction: Direction,
        feed: &mut impl Feed,
        blocks: usize,
    ) {
        let key = self.directed(direction);
        with_engine!(self.backend, |engine| engine.run(guard, key, feed, blocks));
    }
}

/// `RoundKeys` is private, so only the engines can use this.
#[doc(hidden)]
impl AsRef<RoundKeys> for Sm4 {
    #[inline(always)]
    fn as_ref(&self) -> &RoundKeys {
        &self.keys
    }
}

impl KeySizeUser for Sm4 {
    type KeySize = U16;
}

impl KeyInit for Sm4 {
    #[inline]
    fn new(key: &Key<Self>) -> Self {
        Self::with_backend(key, Backend::fastest())
    }

    #[inline]
    fn new_from_slice(key: &[u8]) -> Result<Self, InvalidLength> {
        from_slice(key)
    }
}

/// `new_from_slice` within a guard, since wrapping the object in `Ok` may move it.
#[inline(always)]
pub(crate) fn from_slice<T: KeyInit>(key: &[u8]) -> Result<T, InvalidLength> {
    guarded(|_| key.try_into().map(T::new).map_err(|_| InvalidLength))
}

impl Clone for Sm4 {
    #[inline(never)]
    fn clone(&self) -> Self {
        // The copy goes straight to the caller's place, through registers alone.
        guarded_call(|guard| self.copy(guard))
    }
}

impl AlgorithmName for Sm4 {
    fn write_alg_name(f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Sm4")
    }
}

impl Drop for Sm4 {
    fn drop(&mut self) {
        // By field: at opt-level `z`, x86 fills more than 128 bytes with a slow string instruction.
        let RoundKeys {
            planes,
            masks,
            words,
        } = &mut self.keys;
        wipe(planes, ZERO);
        wipe(masks, ZERO);
        wipe(slice::from_mut(words), [0; 32]);
    }
}
