//! Many messages at once, as both benchmarks time them: by one `batch` call, or by a loop.

pub mod columns;

use sm4_simd::batch::{self, AeadMessage, BatchAead, CbcMessage};
use sm4_simd::cipher::consts::{U12, U16};
use sm4_simd::cipher::{Array, BlockModeDecrypt, BlockModeEncrypt, InnerIvInit};
use sm4_simd::{AeadInOut, Backend, CbcDec, CbcEnc, Sm4, Sm4Ccm, Sm4Gcm};
use std::hint::black_box;
use std::ops::RangeInclusive;

use crate::operations::{AAD, IV, KEY};

type Block = Array<u8, U16>;

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Cbc,
    Gcm,
    Ccm,
}

#[derive(Clone, Copy)]
pub struct Call {
    pub name: &'static str,
    pub mode: Mode,
    pub encrypt: bool,
}

pub const CALLS: [Call; 6] = {
    const fn call(name: &'static str, mode: Mode, encrypt: bool) -> Call {
        Call {
            name,
            mode,
            encrypt,
        }
    }
    [
        call("batch-cbc-encrypt", Mode::Cbc, true),
        call("batch-cbc-decrypt", Mode::Cbc, false),
        call("batch-gcm-seal", Mode::Gcm, true),
        call("batch-gcm-open", Mode::Gcm, false),
        call("batch-ccm-seal", Mode::Ccm, true),
        call("batch-ccm-open", Mode::Ccm, false),
    ]
};

pub const FIELD: RangeInclusive<usize> = 8..=64;
pub const PACKET: RangeInclusive<usize> = 60..=1400;

#[derive(Clone)]
pub struct Burst {
    pub lengths: Vec<usize>,
    pub key_each: bool,
}

impl Burst {
    /// Lengths spread evenly over `range` in no order, and the same in every run.
    pub fn ragged(count: usize, range: RangeInclusive<usize>, key_each: bool) -> Self {
        let mut state = 1u64;
        let mut draw = || {
            state = state
                .wrapping_mul(6364136223846793005)
                .wrapping_add(1442695040888963407);
            range.start() + (state >> 33) as usize % (range.end() - range.start() + 1)
        };
        let lengths = (0..count).map(|_| draw()).collect();
        Self { lengths, key_each }
    }

    pub fn key(&self, index: usize) -> [u8; 16] {
        let index = if self.key_each { index } else { 0 };
        (u128::from_le_bytes(*KEY) ^ index as u128).to_le_bytes()
    }

    /// CBC's lengths are rounded up to whole blocks.
    pub fn records(&self, call: Call) -> Vec<Record> {
        let unit = if call.mode == Mode::Cbc { 16 } else { 1 };
        let record = |(index, len): (usize, &usize)| Record {
            iv: (u128::from_le_bytes(*IV) ^ index as u128)
                .to_le_bytes()
                .into(),
            data: (0..len.next_multiple_of(unit))
                .map(|i| (index + i % 251) as u8)
                .collect(),
            tags: Default::default(),
            turn: false,
        };
        let mut records = Vec::from_iter(self.lengths.iter().enumerate().map(record));
        if call.mode != Mode::Cbc && !call.encrypt {
            let sealing = Call {
                encrypt: true,
                ..call
            };
            let mut seal = self.ours(sealing, Way::Loop, crate::operations::default_backend());
            (0..2).for_each(|_| seal(&mut records));
            records.iter_mut().for_each(|record| record.turn = true);
        }
        records
    }

    /// Sets the keys. The result takes this burst's records, or the first few of them.
    pub fn ours(&self, call: Call, way: Way, backend: Backend) -> Operation {
        let count = if self.key_each { self.lengths.len() } else { 1 };
        let ciphers = (0..count).map(|i| Sm4::with_backend(&self.key(i).into(), backend));
        match call.mode {
            Mode::Cbc => cbc(ciphers.collect(), call.encrypt, way),
            Mode::Gcm => aead(ciphers.map(Sm4Gcm::from).collect(), call.encrypt, way),
            Mode::Ccm => aead(ciphers.map(Sm4Ccm::from).collect(), call.encrypt, way),
        }
    }
}

#[derive(Clone, Copy)]
pub enum Way {
    /// Building the list is part of the work.
    Batch,
    Loop,
}

pub type Operation = Box<dyn FnMut(&mut [Record])>;

#[derive(Clone, PartialEq)]
pub struct Record {
    /// A nonce is its first 12 bytes.
    iv: Block,
    pub data: Vec<u8>,
    tags: [Block; 2],
    turn: bool,
}

impl Record {
    /// The IV, the data and the tag for the next call. Opening in place twice restores the data,
    /// so two tags in turn keep every opening genuine with no copy to time.
    #[inline(always)]
    pub fn next(&mut self) -> (&Block, &mut [u8], &mut Block) {
        let tag = &mut self.tags[usize::from(self.turn)];
        self.turn = !self.turn;
        (&self.iv, &mut self.data, tag)
    }
}

/// Pairs each record with its own key, or with the only one.
#[inline(always)]
fn keyed<'a, K>(
    keys: &'a [K],
    records: &'a mut [Record],
) -> impl Iterator<Item = (&'a K, (&'a Block, &'a mut [u8], &'a mut Block))> {
    let step = usize::from(keys.len() > 1);
    let records = records.iter_mut().enumerate();
    records.map(move |(i, record)| (&keys[i * step], record.next()))
}

fn cbc(keys: Vec<Sm4>, encrypt: bool, way: Way) -> Operation {
    Box::new(move |records| {
        let messages = keyed(&keys, records)
            .map(|(key, (iv, data, _))| (key, iv, Block::slice_as_chunks_mut(data).0));
        match (way, encrypt) {
            (Way::Loop, true) => messages
                .for_each(|(key, iv, data)| CbcEnc::inner_iv_init(key, iv).encrypt_blocks(data)),
            (Way::Loop, false) => messages
                .for_each(|(key, iv, data)| CbcDec::inner_iv_init(key, iv).decrypt_blocks(data)),
            (Way::Batch, _) => {
                let mut list =
                    Vec::from_iter(messages.map(|(key, iv, data)| CbcMessage::new(key, iv, data)));
                match encrypt {
                    true => batch::cbc_encrypt(&mut list),
                    false => batch::cbc_decrypt(&mut list),
                }
            }
        }
    })
}

fn aead<A>(keys: Vec<A>, encrypt: bool, way: Way) -> Operation
where
    A: BatchAead + AeadInOut<NonceSize = U12, TagSize = U16> + 'static,
{
    let aad: &[u8] = black_box(AAD);
    Box::new(move |records| {
        let messages = keyed(&keys, records)
            .map(|(key, (iv, data, tag))| (key, iv.split_ref::<U12>().0, data, tag));
        match (way, encrypt) {
            (Way::Loop, true) => messages.for_each(|(key, nonce, data, tag)| {
                *tag = key.encrypt_inout_detached(nonce, aad, data.into()).unwrap();
            }),
            (Way::Loop, false) => messages.for_each(|(key, nonce, data, tag)| {
                key.decrypt_inout_detached(nonce, aad, data.into(), tag)
                    .unwrap();
            }),
            (Way::Batch, _) => {
                let mut list =
                    Vec::from_iter(messages.map(|(key, nonce, data, tag)| {
                        AeadMessage::new(key, nonce, aad, data, tag)
                    }));
                match encrypt {
                    true => batch::seal(&mut list).unwrap(),
                    false => batch::open(&mut list).unwrap(),
                }
            }
        }
    })
}
