//! The NEON backends that compute the S-box: by AES's instruction, or from a table in registers.
//! `sliced::planes` spills their state to a stack buffer between look-ups.
#![allow(unsafe_code, reason = "intrinsics")]

pub(crate) use crate::arch::vector::AdvancedSimd as NeonTbl;
use crate::arch::vector::Neon;
use crate::cpu::{Features, Token, features, intrinsics};
use crate::engine::sliced::aes::{AesRound, AesSbox};
use crate::engine::sliced::{Constants, Interleave, Layer, Sbox, SboxSet};
use crate::vector::{Lanes, Simd, four};
use core::arch::aarch64::*;

features!(NeonAes: "neon", "aes");

impl SboxSet for NeonAes {
    type Wide = AesSbox<Aese>;
    type Narrow = AesSbox<Aese>;

    const INTERLEAVE: Interleave = Interleave::InTurn;
    const WORD_GROUPS: usize = 3;
    const GROUPS_IN_REGISTERS: usize = 3;
}

impl SboxSet for NeonTbl {
    type Wide = Table;
    type Narrow = Table;

    const INTERLEAVE: Interleave = Interleave::InTurn;
    const WORD_GROUPS: usize = 2;
    const GROUPS_IN_REGISTERS: usize = 2;
}

#[derive(Clone, Copy)]
pub(crate) struct Aese(Token<NeonAes>);

impl AesRound for Aese {
    type Simd = Neon;
    const ADDS_KEY: bool = false;

    #[inline(always)]
    fn new(token: Token<impl Features>) -> Self {
        Self(token.implies())
    }

    #[inline(always)]
    fn simd(self) -> Neon {
        Neon::new(self.0)
    }

    intrinsics! {
        fn last_round(self, v: uint8x16_t, _key: uint8x16_t) -> uint8x16_t = sub_bytes_and_shift_rows(v);
        fn full_round(self, v: uint8x16_t, key: uint8x16_t) -> uint8x16_t = mix_columns(self.last_round(v, key));
    }
}

// Arm's intrinsics are inlined only into a function that names their feature.

#[inline]
#[target_feature(enable = "aes")]
fn sub_bytes_and_shift_rows(v: uint8x16_t) -> uint8x16_t {
    vaeseq_u8(v, vdupq_n_u8(0))
}

#[inline]
#[target_feature(enable = "aes")]
fn mix_columns(v: uint8x16_t) -> uint8x16_t {
    vaesmcq_u8(v)
}

/// The S-box in 16 registers, after Weiji Guo and Ard Biesheuvel. A look-up reads no memory, so its
/// time does not depend on the index.
#[derive(Clone, Copy)]
pub(crate) struct Table(Neon);

/// The XOR of up to two byte-wise shifts, to the left if positive.
type Shifts = [Option<i8>; 2];

const CONSTANTS: Constants<Shifts> = include!(concat!(env!("OUT_DIR"), "/table_constants.rs"));
const SBOX: [u8; 256] = include!(concat!(env!("OUT_DIR"), "/sbox.rs"));

impl Table {
    intrinsics! {
        fn shift(self, v: uint8x16_t, by: Option<i8>) -> uint8x16_t = match by {
            None => self.0.zero(),
            Some(0) => v,
            Some(by) => vshlq_u8(v, vdupq_n_s8(by)),
        };
    }
}

impl Sbox for Table {
    type Simd = Neon;
    type Map = Shifts;
    type Prepared = uint8x16_t;

    const CONSTANTS: &'static Constants<Shifts> = &CONSTANTS;

    #[inline(always)]
    fn new(token: Token<impl Features>) -> Self {
        Self(Neon::new(token))
    }

    #[inline(always)]
    fn simd(self) -> Neon {
        self.0
    }

    #[inline(always)]
    fn linear(self, map: &Shifts, v: uint8x16_t) -> uint8x16_t {
        self.0.xor(self.shift(v, map[0]), self.shift(v, map[1]))
    }

    intrinsics! {
        fn core(self, v: uint8x16_t) -> uint8x16_t = {
            let rows = SBOX.as_chunks().0;
            let quarters = four!(q => {
                let [a, b, c, d] = four!(row => self.0.splat(&rows[4 * q + row]));
                uint8x16x4_t(a, b, c, d)
            });
            // An index outside a quarter leaves its byte alone.
            let (mut index, mut found) = (v, vqtbl4q_u8(quarters[0], v));
            four!(q => if q > 0 {
                index = self.0.pin(vsubq_u8(index, vdupq_n_u8(64)));
                found = vqtbx4q_u8(found, quarters[q], index);
            });
            found
        };
    }

    #[inline(always)]
    fn prepare(self, v: uint8x16_t) -> uint8x16_t {
        v
    }

    #[inline(always)]
    fn product(self, map: &Shifts, v: uint8x16_t) -> uint8x16_t {
        self.linear(map, v)
    }
}
