//! The inputs that nothing observable may depend on.

use crate::field::multiply;
use sm4_simd::{Backend, Sm4, cipher::BlockCipherEncrypt};

pub const MAX_LEN: usize = crate::catalogue::LONGEST.next_multiple_of(16);
pub const MAX_AAD_LEN: usize = 277;
/// How many sets of secrets `Secrets::sample` has.
pub const SAMPLES: usize = 6;

#[derive(Clone)]
pub struct Secrets {
    /// The key and XTS's tweak key.
    pub keys: [[u8; 16]; 2],
    /// Also the XTS tweak; its first 12 bytes are the usual nonce.
    pub iv: [u8; 16],
    pub long_nonce: [u8; 16],
    pub aad: [u8; MAX_AAD_LEN],
    pub data: [u8; MAX_LEN],
    /// Which byte of a forged tag is wrong.
    pub wrong_byte: usize,
}

impl Secrets {
    pub fn from_fn(mut byte: impl FnMut(usize) -> u8) -> Self {
        use core::array::from_fn;
        let mut keys: [[u8; 16]; 2] = from_fn(|_| from_fn(&mut byte));
        // XTS needs two different keys.
        keys[1][15] ^= u8::from(keys[0] == keys[1]);
        Self {
            keys,
            iv: from_fn(&mut byte),
            long_nonce: from_fn(&mut byte),
            aad: from_fn(&mut byte),
            data: from_fn(&mut byte),
            wrong_byte: usize::from(byte(0) % 16),
        }
    }

    /// A last block whose PKCS#7 padding is wrong. Its last byte is in range in about half of the samples.
    pub fn make_badly_padded_block(&self) -> [u8; 16] {
        let padding_len = self.data[0] & 31 | 2;
        let mut block = [padding_len; 16];
        block[14 - self.wrong_byte % usize::from(padding_len.min(16) - 1)] ^= 1;
        block
    }

    pub fn random(seed: u64) -> Self {
        let mut random = Random(seed);
        Self::from_fn(|_| random.byte())
    }

    /// All zeros, all ones, and random values whose counters soon carry out of 8, 32 and 64 bits, or do not.
    pub fn sample(index: usize, backend: Backend) -> Self {
        let random = |counter_bits: u128| {
            let mut secrets = Self::random(index as u64);
            secrets.iv = (u128::from_be_bytes(secrets.iv) & !0x1ff | counter_bits).to_be_bytes();
            secrets
        };
        let mut secrets = match index {
            // This one carries only in the second half of the widest pass.
            0 => random(0xffff_ff20),
            1 => Self::from_fn(|_| 0xff),
            2 => random(0xffff_ffb0),
            3 => Self::from_fn(|_| 0),
            4 => random(0xf5),
            _ => random(0xffff_ffff_ffff_fffd),
        };
        secrets.wrong_byte = [0, 15, 7, 8, 3, 12][index];
        secrets.long_nonce = nonce_for_counter(
            &Sm4::with_backend(&secrets.keys[0].into(), backend),
            secrets.iv,
        );
        secrets
    }
}

/// The 16-byte GCM nonce that hashes to this first counter block, `(nonce·H + 128)·H`.
fn nonce_for_counter(sm4: &Sm4, counter: [u8; 16]) -> [u8; 16] {
    let mut block = [0; 16].into();
    sm4.encrypt_block(&mut block);
    let h = u128::from_be_bytes(block.into());
    // H to the power 2^128 - 2.
    let root = (0..126).fold(h, |power, _| multiply(multiply(power, power), h));
    let inverse = multiply(root, root);
    assert_eq!(multiply(h, inverse), 1 << 127);
    multiply(
        multiply(u128::from_be_bytes(counter), inverse) ^ 128,
        inverse,
    )
    .to_be_bytes()
}

/// Knuth's MMIX linear congruential generator.
pub struct Random(pub u64);

impl Random {
    pub fn byte(&mut self) -> u8 {
        self.0 = self
            .0
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        (self.0 >> 56) as u8
    }
}
