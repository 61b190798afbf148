//! Expected values, from code that shares nothing with the crate: RustCrypto's modes over the
//! `sm4` crate, and plain transcriptions of the standards.

use std::sync::LazyLock;

use aes_gcm::AesGcm;
use ghash::GHash;
use ghash::universal_hash::UniversalHash;
use sm4::cipher::consts::{U12, U16};
use sm4::cipher::{BlockCipherEncrypt, BlockModeEncrypt, KeyInit, KeyIvInit, StreamCipher};
use sm4_simd::AeadInOut;

use crate::Answer;
use crate::common::{Block, Case, Mode};

/// `S(x) = A·inv(A·x + C) + C`, inverting modulo `0x1f5`.
static SBOX: LazyLock<[u8; 256]> = LazyLock::new(|| {
    let affine = |x: u8| {
        let bit = |i| ((0xa7u8.rotate_left(i) & x).count_ones() as u8 & 1) << i;
        (0..8).map(bit).sum::<u8>() ^ 0xd3
    };
    // x generates the field's 255 units.
    let times_x = |a: &u8| Some((a << 1) ^ ((a >> 7) * 0xf5));
    let powers: Vec<u8> = std::iter::successors(Some(1), times_x).take(256).collect();
    let mut inverse = [0; 256];
    for i in 0..255 {
        inverse[usize::from(powers[i])] = powers[255 - i];
    }
    std::array::from_fn(|x| affine(inverse[usize::from(affine(x as u8))]))
});

/// One block of SM4, as GB/T 32907 states it.
pub fn plain_sm4(key: [u8; 16], block: [u8; 16]) -> [u8; 16] {
    const FK: u128 = 0xa3b1bac6_56aa3350_677d9197_b27022dc;
    let words = |x: u128| [96, 64, 32, 0].map(|shift| (x >> shift) as u32);
    let round = |[a, b, c, d]: [u32; 4], key: u32, rotations: &[u32]| {
        let bytes = (b ^ c ^ d ^ key).to_be_bytes();
        let t = u32::from_be_bytes(bytes.map(|byte| SBOX[usize::from(byte)]));
        [
            b,
            c,
            d,
            rotations.iter().fold(a, |sum, &r| sum ^ t.rotate_left(r)),
        ]
    };
    let mut k = words(u128::from_be_bytes(key) ^ FK);
    let mut x = words(u128::from_be_bytes(block));
    for i in 0..32 {
        let ck = u32::from_be_bytes([0, 1, 2, 3].map(|j| ((4 * i + j) * 7 % 256) as u8));
        k = round(k, ck, &[0, 13, 23]);
        x = round(x, k[3], &[0, 2, 10, 18, 24]);
    }
    x.iter()
        .rfold(0, |out, &word| out << 32 | u128::from(word))
        .to_be_bytes()
}

pub fn encrypt_block(cipher: &sm4::Sm4, value: u128) -> u128 {
    let mut block = value.to_be_bytes().into();
    cipher.encrypt_block(&mut block);
    u128::from_be_bytes(block.0)
}

/// Multiplication by x in the bit order of GCM, which GB/T 17964's XTS shares.
pub fn times_x(value: u128) -> u128 {
    (value >> 1) ^ ((value & 1) * (0xe1 << 120))
}

/// XTS with either tweak; no RustCrypto crate has GB/T 17964's.
pub struct PlainXts {
    cipher: sm4::Sm4,
    tweaks: Vec<u128>,
}

impl PlainXts {
    pub fn new(case: &Case, len: usize) -> Self {
        let first = encrypt_block(
            &sm4::Sm4::new(&case.tweak_key.into()),
            u128::from_be_bytes(case.iv),
        );
        let next = |&tweak: &u128| match case.mode {
            Mode::XtsGb => Some(times_x(tweak)),
            _ => {
                let tweak = tweak.swap_bytes();
                Some(((tweak << 1) ^ ((tweak >> 127) * 0x87)).swap_bytes())
            }
        };
        Self {
            cipher: sm4::Sm4::new(&case.key.into()),
            tweaks: std::iter::successors(Some(first), next)
                .take(len / 16 + 1)
                .collect(),
        }
    }

    pub fn encrypt_block(&self, index: usize, block: &mut [u8]) {
        let (value, tweak) = (
            u128::from_be_bytes(block[..].try_into().unwrap()),
            self.tweaks[index],
        );
        block.copy_from_slice(&(encrypt_block(&self.cipher, value ^ tweak) ^ tweak).to_be_bytes());
    }

    /// Finishes `data`, whose whole blocks are encrypted and whose tail is not.
    fn steal(&self, data: &mut [u8]) {
        let blocks = data.len() / 16;
        let (last, tail) = data[16 * (blocks - 1)..].split_at_mut(16);
        if !tail.is_empty() {
            last[..tail.len()].swap_with_slice(tail);
            self.encrypt_block(blocks, last);
        }
    }
}

pub fn answer<'a>(case: &Case, plaintext: &'a [u8]) -> Answer<'a> {
    let (key, iv, nonce) = (&case.key.into(), &case.iv.into(), case.nonce().into());
    let mut ciphertext = plaintext.to_vec();
    let data = &mut ciphertext[..];
    let mut tag = Block::default();
    match case.mode {
        Mode::Ecb => sm4::Sm4::new(key).encrypt_blocks(Block::slice_as_chunks_mut(data).0),
        Mode::Ctr | Mode::CtrCrate => ctr::Ctr128BE::<sm4::Sm4>::new(key, iv).apply_keystream(data),
        Mode::Cbc | Mode::CbcCrate => {
            cbc::Encryptor::<sm4::Sm4>::new(key, iv)
                .encrypt_blocks(Block::slice_as_chunks_mut(data).0);
        }
        Mode::Gcm | Mode::GcmIncremental => {
            let gcm = AesGcm::<sm4::Sm4, U12>::new(key);
            tag = gcm
                .encrypt_inout_detached(nonce, case.aad, data.into())
                .unwrap();
        }
        Mode::Ccm => {
            let ccm = ccm::Ccm::<sm4::Sm4, U16, U12>::new(key);
            tag = ccm
                .encrypt_inout_detached(nonce, case.aad, data.into())
                .unwrap();
        }
        Mode::XtsIeee => {
            xts_mode::Xts128::new(sm4::Sm4::new(key), sm4::Sm4::new(&case.tweak_key.into()))
                .encrypt_sector(data, *iv);
        }
        Mode::XtsGb => {
            let xts = PlainXts::new(case, data.len());
            for (index, block) in data.as_chunks_mut::<16>().0.iter_mut().enumerate() {
                xts.encrypt_block(index, block);
            }
            xts.steal(data);
        }
    }
    Answer {
        plaintext,
        ciphertext,
        tag,
    }
}

/// GCM's tag under `case`, given the hash of all that comes before the two lengths.
pub fn gcm_tag(case: &Case, mut hash: GHash, aad_len: u64, len: u64) -> Block {
    hash.update_padded(&(u128::from(8 * aad_len) << 64 | u128::from(8 * len)).to_be_bytes());
    let first_counter = u128::from_be_bytes(case.iv) >> 32 << 32 | 1;
    let mask = encrypt_block(&sm4::Sm4::new(&case.key.into()), first_counter);
    (u128::from_be_bytes(hash.finalize().0) ^ mask)
        .to_be_bytes()
        .into()
}

pub fn gcm_hash(case: &Case) -> GHash {
    GHash::new(
        &encrypt_block(&sm4::Sm4::new(&case.key.into()), 0)
            .to_be_bytes()
            .into(),
    )
}

/// The answers for all prefixes of one message, each at the cost of its last blocks (but for CCM).
pub struct Prefixes<'a> {
    case: &'a Case<'a>,
    whole: Answer<'a>,
    /// GHASH after each count of whole blocks.
    hashes: Vec<GHash>,
    xts: PlainXts,
}

impl<'a> Prefixes<'a> {
    /// `plaintext` is whole blocks.
    pub fn new(case: &'a Case<'a>, plaintext: &'a [u8]) -> Self {
        let whole = answer(case, plaintext);
        let mut hash = gcm_hash(case);
        hash.update_padded(case.aad);
        let mut hashes = vec![hash.clone()];
        for block in whole.ciphertext.chunks(16) {
            hash.update_padded(block);
            hashes.push(hash.clone());
        }
        let xts = PlainXts::new(case, plaintext.len());
        Self {
            case,
            whole,
            hashes,
            xts,
        }
    }

    pub fn answer(&self, len: usize) -> Answer<'a> {
        let plaintext = &self.whole.plaintext[..len];
        let mut ciphertext = self.whole.ciphertext[..len].to_vec();
        let mut tag = Block::default();
        let tail = len / 16 * 16..len;
        match self.case.mode {
            Mode::Ecb | Mode::Ctr | Mode::CtrCrate | Mode::Cbc | Mode::CbcCrate => {}
            Mode::Gcm | Mode::GcmIncremental => {
                let mut hash = self.hashes[len / 16].clone();
                hash.update_padded(&ciphertext[tail]);
                tag = gcm_tag(self.case, hash, self.case.aad.len() as u64, len as u64);
            }
            Mode::Ccm => return answer(self.case, plaintext),
            Mode::XtsGb | Mode::XtsIeee => {
                ciphertext[tail.clone()].copy_from_slice(&plaintext[tail]);
                self.xts.steal(&mut ciphertext);
            }
        }
        Answer {
            plaintext,
            ciphertext,
            tag,
        }
    }
}
