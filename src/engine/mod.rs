//! The contract between modes and backends, and the three kinds of engine that fulfil it.
//!
//! | Engine | A backend supplies |
//! |---|---|
//! | `sliced` | An S-box in vectors |
//! | `native` | Instructions that do four rounds |
//! | `scalar` | The cipher on blocks in integers |

#[allow(dead_code, reason = "in part for architectures with vectors")]
mod counter;
mod feed;
#[allow(dead_code, reason = "for architectures with such instructions")]
pub(crate) mod native;
pub(crate) mod scalar;
#[allow(dead_code, unused_imports, reason = "each architecture uses a part")]
pub(crate) mod sliced;

pub(crate) use counter::{Counter, subtract_counters};
pub(crate) use feed::{Feed, Sideline, piece};

use crate::block::{Block, ZERO};
use crate::cpu::{Features, Guard, Token, no_padding};
use crate::vector::{Lanes, bytes};
use cipher::InOutBuf;

/// The standard's system parameter.
pub(crate) const FK: [u8; 16] = include!(concat!(env!("OUT_DIR"), "/fk.rs"));
/// The standard's fixed parameters, one word for each round.
pub(crate) const CK: [u8; 128] = bytes!(i => 7 * i);

/// Decryption is encryption with the round keys reversed.
#[derive(Clone, Copy, PartialEq)]
#[repr(usize)] // LLVM would store a byte and load a word, which stalls.
pub(crate) enum Direction {
    Encrypt,
    Decrypt,
}

impl Direction {
    /// Which of `COUNT` keys is used at `step`. `COUNT` is a power of two.
    #[inline(always)]
    pub fn index<const COUNT: usize>(self, step: usize) -> usize {
        (step ^ ((COUNT - 1) * self as usize)) % COUNT
    }
}

/// One, or zero in a build that has no use for what only `sliced` needs.
const SLICED: usize = (crate::arch::MOST_LANES != 0) as usize;

/// Room for any engine's expanded key. Only the backend that filled it can read it, and only
/// `sliced` uses more than `words`.
#[derive(Clone, Copy)]
pub(crate) struct RoundKeys {
    /// The keys for planes, four rounds to a block.
    pub planes: [Block; 8 * SLICED],
    /// XORed with the plaintext and with the ciphertext; see `sliced::schedule`.
    pub masks: [Block; 2 * SLICED],
    pub words: [u32; 32],
}

no_padding!(RoundKeys: planes, masks, words);

impl RoundKeys {
    pub const EMPTY: Self = Self {
        planes: [ZERO; _],
        masks: [ZERO; _],
        words: [0; 32],
    };
}

/// A key, and the way to use it.
#[derive(Clone, Copy)]
pub(crate) struct Directed<'a> {
    pub keys: &'a RoundKeys,
    pub direction: Direction,
}

/// Keys as `each_keyed` has laid them out, kept for its next call on that backend and in that direction.
#[cfg_attr(target_feature = "sse2", repr(align(64)))]
pub(crate) struct Memo {
    /// For each key, its round keys and its masks.
    blocks: [Block; 10 * Memo::KEYS * SLICED],
    /// A bit for each key that has changed since.
    pub stale: u64,
}

impl Memo {
    pub const KEYS: usize = 64;
    /// Whether any engine of this build has a use for one, and the stack has room.
    pub const IS_USEFUL: bool = SLICED != 0 && !cfg!(for_size);
    pub const BLANK: Self = Self {
        blocks: [ZERO; _],
        stale: !0,
    };
}

/// What a backend gives the modes. `expand_key`, `start_chain` and `link` are called within
/// `Token::enter`. The others enter by themselves.
pub(crate) trait Engine: Copy {
    type Features: Features;
    /// One block to a vector.
    type Narrow: Lanes;
    type Wide: Lanes;
    /// The chaining value of `link`, in whatever form is quickest to continue from.
    type Chain;
    /// The most blocks in a pass: a power of two.
    const PASS: usize;
    /// As many blocks as take little longer than one: a power of two, up to `PASS`.
    const QUICK: usize;

    fn new(token: Token<Self::Features>) -> Self;
    fn token(self) -> Token<Self::Features>;
    fn narrow(self) -> Self::Narrow;
    fn wide(self) -> Self::Wide;

    fn expand_key(self, guard: &Guard, key: &Block) -> RoundKeys;

    /// Runs the cipher on `blocks` blocks of `feed`.
    fn run(self, guard: &Guard, key: Directed, feed: &mut impl Feed, blocks: usize);

    /// Runs the cipher on each of `blocks`.
    ///
    /// Here and above, an `InOutBuf` goes by reference. A copy of one reads two fresh stores with one
    /// load, which waits for all earlier work: a tenth of a short message's time.
    #[inline(always)]
    fn ecb(self, guard: &Guard, key: Directed, blocks: &mut InOutBuf<'_, '_, Block>) {
        let count = blocks.len();
        self.run(guard, key, blocks, count);
    }

    /// Runs the cipher on each block under the key that has the same index. With a `memo`, there
    /// are at most `Memo::KEYS`.
    fn each_keyed(
        self,
        guard: &Guard,
        keys: &[&impl AsRef<RoundKeys>],
        direction: Direction,
        blocks: &mut [Block],
        memo: Option<&mut Memo>,
    );

    fn one_block(self, guard: &Guard, key: Directed, block: cipher::InOut<'_, '_, Block>);

    /// A chaining value of zero.
    fn start_chain(self, keys: &RoundKeys) -> Self::Chain;

    /// One step of CBC: encrypts `input` XOR the chaining value, which the result replaces. The
    /// chain leaves the CPU mostly idle, so `rider` is encrypted beside it. Returns both results.
    fn link(
        self,
        guard: &Guard,
        keys: &RoundKeys,
        chain: &mut Self::Chain,
        input: Single<Self>,
        rider: Option<Single<Self>>,
    ) -> [Single<Self>; 2];
}

/// One block in a register.
pub(crate) type Single<E> = <<E as Engine>::Narrow as Lanes>::Vector;
