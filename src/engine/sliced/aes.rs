//! The S-box on AES instructions, after Markku-Juhani Saarinen's sm4ni: AES's S-box is the core, and
//! each linear map is two 16-entry look-ups within a register.

use super::sbox::{Constants, Layer, Sbox, rotate, rotation};
use super::shuffle::{Tables, product};
use crate::cpu::{Features, Token};
use crate::vector::{Lanes, Simd, bytes, four};

type Vector<A> = <<A as AesRound>::Simd as Lanes>::Vector;

const CONSTANTS: Constants<Tables> = include!(concat!(env!("OUT_DIR"), "/aes_constants.rs"));
/// `layer(y ^ UNFOLD(k)) = layer(y) ^ k`, so the instruction's key operand can add the round key.
const UNFOLD: Layer<Tables> = include!(concat!(env!("OUT_DIR"), "/aes_unfold.rs"));
/// `G` and the inverse of `F`, as `word_round` names them.
const MIX_MAPS: [Tables; 2] = include!(concat!(env!("OUT_DIR"), "/aes_mix_maps.rs"));

/// AES's rounds at one vector width.
pub(crate) trait AesRound: Copy {
    type Simd: Simd;
    /// Whether the instruction adds a key after the S-box, as on x86. If not, it ignores `key`.
    const ADDS_KEY: bool;

    fn new(token: Token<impl Features>) -> Self;
    fn simd(self) -> Self::Simd;
    /// SubBytes and ShiftRows, then `key` if `ADDS_KEY`.
    fn last_round(self, v: Vector<Self>, key: Vector<Self>) -> Vector<Self>;
    /// SubBytes, ShiftRows and MixColumns, then `key` if `ADDS_KEY`.
    fn full_round(self, v: Vector<Self>, key: Vector<Self>) -> Vector<Self>;
}

/// The shuffle that undoes ShiftRows, and then rotates each word by `by` bytes.
const fn unshift(by: usize) -> [u8; 16] {
    let mut pattern = rotation(by);
    let mut i = 0;
    while i < 16 {
        pattern[i] = (pattern[i] + 12 * (pattern[i] % 4)) % 16;
        i += 1;
    }
    pattern
}

#[derive(Clone, Copy)]
pub(crate) struct AesSbox<A>(A);

impl<A: AesRound> Sbox for AesSbox<A> {
    type Simd = A::Simd;
    type Map = Tables;
    type Prepared = [Vector<A>; 2];

    const CONSTANTS: &'static Constants<Tables> = &CONSTANTS;
    const HOLDS_KEYS: bool = !A::ADDS_KEY;

    #[inline(always)]
    fn new(token: Token<impl Features>) -> Self {
        Self(A::new(token))
    }

    #[inline(always)]
    fn simd(self) -> A::Simd {
        self.0.simd()
    }

    #[inline(always)]
    fn linear(self, map: &Tables, v: Vector<A>) -> Vector<A> {
        self.product(map, self.prepare(v))
    }

    /// This leaves ShiftRows applied. Callers undo it, unless all words are alike.
    #[inline(always)]
    fn core(self, v: Vector<A>) -> Vector<A> {
        self.0.last_round(v, self.simd().zero())
    }

    #[inline(always)]
    fn prepare(self, v: Vector<A>) -> Self::Prepared {
        self.simd().nibbles(v)
    }

    #[inline(always)]
    fn product(self, map: &Tables, nibbles: Self::Prepared) -> Vector<A> {
        product(self.simd(), map, nibbles)
    }

    #[inline(always)]
    fn plane_key(self, key: Vector<A>) -> Vector<A> {
        let simd = self.simd();
        let terms = match A::ADDS_KEY {
            true => four!(j => self.linear(&UNFOLD.maps[j], key)),
            false => [simd.zero(), key, key, key],
        };
        let [a, b, c, d] = four!(j => rotate(simd, terms[j], j));
        simd.xor3(b, c, simd.xor(a, d))
    }

    #[inline(always)]
    fn plane_core(self, v: Vector<A>, key: Vector<A>) -> Vector<A> {
        let simd = self.simd();
        let pattern = simd.pin(simd.splat(const { &unshift(0) }));
        simd.look_up(self.0.last_round(v, key), pattern)
    }

    /// A key that is added to one of the tables is added once for all of a pass's tiles.
    #[inline(always)]
    fn plane_product(self, [low, high]: Self::Prepared, key: Vector<A>) -> Vector<A> {
        let (simd, map) = (self.simd(), &CONSTANTS.cipher.maps[3]);
        if A::ADDS_KEY {
            return self.product(map, [low, high]);
        }
        let low = simd.look_up(simd.xor(simd.splat(&map[0]), key), low);
        simd.xor(low, simd.look_up(simd.splat(&map[1]), high))
    }

    #[inline(always)]
    fn plane_part(self, p: Vector<A>, q: Vector<A>, _key: Vector<A>) -> Vector<A> {
        self.simd().xor(p, q)
    }

    /// With a word's bytes reversed, MixColumns leaves its output where the round wants it.
    #[inline(always)]
    fn orient(self, v: Vector<A>) -> Vector<A> {
        self.simd().permute(v, &bytes!(i => i ^ 3))
    }

    /// `F·(z ^ F⁻¹·k) = F·z ^ k`.
    #[inline(always)]
    fn word_key(self, key: Vector<A>) -> Vector<A> {
        match A::ADDS_KEY {
            true => self.linear(&MIX_MAPS[1], key),
            false => key,
        }
    }

    /// Less its constant, `layer(y)[m] = F·MixColumns(y)[m] ^ G·(y[m] ^ y[m-1])`, with
    /// `F = P ^ Q` and `G = P ^ F·2`. That is two products in place of three, and a shorter chain.
    #[inline(always)]
    fn word_round(
        self,
        input: Vector<A>,
        words: [Vector<A>; 2],
        key: Vector<A>,
        uniform: bool,
    ) -> Vector<A> {
        let (aes, simd) = (self.0, self.simd());
        let y = self.core(input);
        let (mixed, pairs) = if uniform {
            // ShiftRows changes nothing.
            let mixed = aes.full_round(input, key);
            (mixed, simd.xor(y, self.rotate_uniform(y, 1)))
        } else {
            let mixed = aes.full_round(simd.permute(input, const { &unshift(0) }), key);
            let rotated = simd.permute(y, const { &unshift(1) });
            let unrotated = simd.permute(y, const { &unshift(0) });
            (mixed, simd.xor(unrotated, rotated))
        };
        let rest = match A::ADDS_KEY {
            true => simd.xor(words[0], words[1]),
            false => simd.xor3(words[0], key, words[1]),
        };
        let sum = add_product(simd, simd.pin(rest), &CONSTANTS.cipher.maps[1], mixed);
        add_product(simd, sum, &MIX_MAPS[0], pairs)
    }
}

/// `sum` XOR `map` of `v`. The low nibble is ready a cycle before the high one.
#[inline(always)]
fn add_product<S: Simd>(simd: S, sum: S::Vector, map: &Tables, v: S::Vector) -> S::Vector {
    let [low, high] = simd.nibbles(v);
    let low = simd.look_up(simd.splat(&map[0]), low);
    simd.pin(simd.xor3(sum, low, simd.look_up(simd.splat(&map[1]), high)))
}
