//! The S-box from 16-entry shuffles alone, after Mike Hamburg, "Accelerating AES with Vector Permute
//! Instructions". The basis makes each byte two elements `i` and `k` of GF(16), and then
//!
//! ```text
//! j  = i ^ k
//! io = 1/(1/i ^ a/k) ^ j        1/0 is 0x80, which a further look-up turns into 0
//! jo = 1/(1/j ^ a/k) ^ i
//! inverse = α/io ^ β/jo
//! ```
//!
//! The layers' tables include the last line. `sbox_derive::shuffle` finds `a`, `α` and `β`.

use super::sbox::{Constants, Layer, Sbox};
use crate::cpu::{Features, Token};
use crate::vector::Simd;

/// A byte map, as the XOR of two look-ups.
pub(crate) type Tables = [[u8; 16]; 2];

const CONSTANTS: Constants<Tables> = include!(concat!(env!("OUT_DIR"), "/shuffle_constants.rs"));
/// `1/x` and `a/x`.
const QUOTIENTS: Tables = include!(concat!(env!("OUT_DIR"), "/shuffle_quotients.rs"));

#[inline(always)]
pub(super) fn product<S: Simd>(simd: S, map: &Tables, indices: [S::Vector; 2]) -> S::Vector {
    simd.xor(
        simd.look_up(simd.splat(&map[0]), indices[0]),
        simd.look_up(simd.splat(&map[1]), indices[1]),
    )
}

#[derive(Clone, Copy)]
pub(crate) struct ShuffleSbox<S>(S);

impl<S: Simd> Sbox for ShuffleSbox<S> {
    type Simd = S;
    type Map = Tables;
    type Prepared = [S::Vector; 2];

    const CONSTANTS: &'static Constants<Tables> = &CONSTANTS;

    #[inline(always)]
    fn new(token: Token<impl Features>) -> Self {
        Self(S::new(token))
    }

    #[inline(always)]
    fn simd(self) -> S {
        self.0
    }

    #[inline(always)]
    fn linear(self, map: &Tables, v: S::Vector) -> S::Vector {
        product(self.0, map, self.0.nibbles(v))
    }

    /// Gives `io` and `jo`.
    #[inline(always)]
    fn prepare(self, v: S::Vector) -> [S::Vector; 2] {
        let simd = self.0;
        let [one_over, a_over] = [simd.splat(&QUOTIENTS[0]), simd.splat(&QUOTIENTS[1])];
        let [k, i] = simd.nibbles(v);
        let (j, a_over_k) = (simd.xor(i, k), simd.look_up(a_over, k));
        let from_i = simd.look_up(one_over, simd.xor(simd.look_up(one_over, i), a_over_k));
        let from_j = simd.look_up(one_over, simd.xor(simd.look_up(one_over, j), a_over_k));
        [simd.xor(from_i, j), simd.xor(from_j, i)]
    }

    #[inline(always)]
    fn product(self, map: &Tables, indices: [S::Vector; 2]) -> S::Vector {
        product(self.0, map, indices)
    }
}
