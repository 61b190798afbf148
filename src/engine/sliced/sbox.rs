//! What a backend supplies to this engine, and the steps that follow from it.

use crate::cpu::{Features, Token};
use crate::engine::{Directed, RoundKeys};
use crate::vector::{Group, Lanes, Simd, bytes, four};

/// An affine map on words; see `sbox_derive::Layer`. The cipher's maps are `[P, P^Q, P^Q, Q]`.
pub(crate) struct Layer<Map> {
    pub maps: [Map; 4],
    pub constant: u8,
}

/// The constants of one kind of S-box; see `sbox_derive::Constants`.
pub(crate) struct Constants<Map> {
    pub into_basis: Map,
    pub out_of_basis: Map,
    pub input_constant: u8,
    pub cipher: Layer<Map>,
    pub schedule: Layer<Map>,
    pub ck: [[u8; 4]; 32],
}

pub(super) type Vector<K> = <<K as Sbox>::Simd as Lanes>::Vector;

/// One way to compute the S-box, at one vector width.
///
/// Together, `product(map, prepare(core(v)))` is `map` of the non-linear core of each byte of `v`.
/// How the work is split among the three is up to the backend. The other methods have defaults,
/// which a backend replaces where its instructions offer a shortcut.
pub(crate) trait Sbox: Copy {
    type Simd: Simd;
    /// A linear map on bytes.
    type Map: 'static;
    type Prepared: Copy;

    const CONSTANTS: &'static Constants<Self::Map>;
    /// Rounds in a turn of a loop. With four, each word keeps its place. With one, the words move
    /// along or are found by index, which is nearly free on x86, where a program carries six engines.
    const UNROLL: usize = if cfg!(target_feature = "sse2") { 1 } else { 4 };
    /// Whether a round's keys for planes stay in registers from tile to tile.
    const HOLDS_KEYS: bool = false;

    fn new(token: Token<impl Features>) -> Self;
    fn simd(self) -> Self::Simd;
    /// Applies a plain byte map, such as a change of basis.
    fn linear(self, map: &Self::Map, v: Vector<Self>) -> Vector<Self>;
    /// Work that all the products of one input share.
    fn prepare(self, begun: Vector<Self>) -> Self::Prepared;
    /// Applies one of a layer's maps.
    fn product(self, map: &Self::Map, begun: Self::Prepared) -> Vector<Self>;

    /// The first step. It may also move bytes between words, if `plane_core` and `word_round` are
    /// replaced to undo that.
    #[inline(always)]
    fn core(self, v: Vector<Self>) -> Vector<Self> {
        v
    }

    /// Moves each word of a round's key to the place where planes add it.
    ///
    /// That is ahead of the mix `J`, which gives each byte the XOR of the other three. `J` is its
    /// own inverse, so `J(parts ^ J(key)) = J(parts) ^ key`.
    #[inline(always)]
    fn plane_key(self, key: Vector<Self>) -> Vector<Self> {
        let [_, b, c, d] = four!(by => rotate(self.simd(), key, by));
        self.simd().xor3(b, c, d)
    }

    /// `core` on a plane, with each byte left in its place. One of this and the next two adds the key.
    #[inline(always)]
    fn plane_core(self, v: Vector<Self>, _key: Vector<Self>) -> Vector<Self> {
        self.core(v)
    }

    /// The product with the layer's last map.
    #[inline(always)]
    fn plane_product(self, y: Self::Prepared, _key: Vector<Self>) -> Vector<Self> {
        self.product(&Self::CONSTANTS.cipher.maps[3], y)
    }

    #[inline(always)]
    fn plane_part(self, p: Vector<Self>, q: Vector<Self>, key: Vector<Self>) -> Vector<Self> {
        self.simd().xor3(key, p, q)
    }

    /// Puts each word's bytes in the order that `word_round` takes, or back.
    #[inline(always)]
    fn orient(self, v: Vector<Self>) -> Vector<Self> {
        v
    }

    /// Moves each word of a round's key to the place where `word_round` adds it.
    #[inline(always)]
    fn word_key(self, key: Vector<Self>) -> Vector<Self> {
        key
    }

    /// `words[0] ^ words[1] ^ key ^ layer(core(input))`, less the layer's constant. `uniform` says
    /// that there is one lane, whose four words are the same.
    #[inline(always)]
    fn word_round(
        self,
        input: Vector<Self>,
        words: [Vector<Self>; 2],
        key: Vector<Self>,
        uniform: bool,
    ) -> Vector<Self> {
        let rest = self.simd().pin(self.simd().xor3(words[0], key, words[1]));
        word_layer(self, &Self::CONSTANTS.cipher, input, rest, uniform)
    }

    /// `rotate` for a lane whose words are alike. Rotating the whole lane needs no pattern in a register.
    #[inline(always)]
    fn rotate_uniform(self, v: Vector<Self>, by: usize) -> Vector<Self> {
        const IDENTITY: u128 = u128::from_le_bytes(bytes!(i => i));
        let patterns = const { &four!(by => IDENTITY.rotate_right(8 * by as u32).to_le_bytes()) };
        match by {
            0 => v,
            _ => self.simd().permute(v, &patterns[by]),
        }
    }
}

/// `rest ^ layer(core(input))` for each word, less the layer's constant.
#[inline(always)]
pub(super) fn word_layer<K: Sbox>(
    sbox: K,
    layer: &Layer<K::Map>,
    input: Vector<K>,
    rest: Vector<K>,
    uniform: bool,
) -> Vector<K> {
    let simd = sbox.simd();
    let begun = sbox.prepare(sbox.core(input));
    // The term that needs no rotation is started last.
    let [d, c, b, a] = four!(i => {
        let product = simd.pin(sbox.product(&layer.maps[3 - i], begun));
        match uniform {
            true => sbox.rotate_uniform(product, 3 - i),
            false => rotate(simd, product, 3 - i),
        }
    });
    simd.pin(simd.xor3(c, b, simd.pin(simd.xor3(rest, d, a))))
}

/// The shuffle that moves byte `m + by` of each word to byte `m`.
pub(super) const fn rotation(by: usize) -> [u8; 16] {
    let mut pattern = [0; 16];
    let mut i = 0;
    while i < 16 {
        pattern[i] = (i / 4 * 4 + (i + by) % 4) as u8;
        i += 1;
    }
    pattern
}

/// Applies `rotation` in at most one instruction. LLVM takes two or more for a pattern it can see.
#[inline(always)]
pub(crate) fn rotate<S: Simd>(simd: S, v: S::Vector, by: usize) -> S::Vector {
    let patterns = const { &four!(by => rotation(by)) };
    match by {
        0 => v,
        _ => simd.look_up(v, simd.pin(simd.splat(&patterns[by]))),
    }
}

/// The masks that add the first words' offsets, and that remove the last words'.
#[inline(always)]
pub(super) fn masks<S: Simd>(simd: S, Directed { keys, direction }: Directed) -> [S::Vector; 2] {
    let RoundKeys { masks, .. } = keys;
    [
        simd.splat(&masks[direction.index::<2>(0)].0),
        simd.splat(&masks[direction.index::<2>(1)].0),
    ]
}

/// Turns blocks into state: changes their basis, and adds the offsets.
#[inline(always)]
pub(super) fn to_state<K: Sbox>(
    sbox: K,
    blocks: Group<K::Simd>,
    masks: Group<K::Simd>,
) -> Group<K::Simd> {
    four!(i => sbox.simd().xor(sbox.linear(&K::CONSTANTS.into_basis, blocks[i]), masks[i]))
}

#[inline(always)]
pub(super) fn from_state<K: Sbox>(
    sbox: K,
    state: Group<K::Simd>,
    masks: Group<K::Simd>,
) -> Group<K::Simd> {
    four!(i => sbox.linear(&K::CONSTANTS.out_of_basis, sbox.simd().xor(state[i], masks[i])))
}
