//! The standards' known answers, for targets without `std`. `tools/ct/subject` includes this file too.

use core::hint::black_box;
use hex_literal::hex;
use sm4_simd::cipher::{
    Array, BlockCipherDecrypt, BlockCipherEncrypt, BlockModeDecrypt, BlockModeEncrypt, InnerIvInit,
    KeyIvInit, StreamCipher,
    consts::{U12, U16},
};
use sm4_simd::{
    AeadInOut, Backend, KeyInit, Sm4, Sm4CbcDec, Sm4CbcEnc, Sm4Ccm, Sm4Ctr, Sm4Gcm, Sm4XtsGb,
    Sm4XtsIeee,
};

const KEY: Array<u8, U16> = Array(hex!("0123456789abcdeffedcba9876543210"));
const IV: Array<u8, U16> = Array(hex!("000102030405060708090a0b0c0d0e0f"));

/// A check's name, and a function that panics if the backend gives a wrong answer.
pub type Check = (&'static str, fn(Backend));

pub const CHECKS: [Check; 8] = [
    ("block", block),
    ("bulk", bulk),
    ("ctr", ctr),
    ("cbc", cbc),
    ("gcm", gcm),
    ("ccm", ccm),
    ("xts-gb", xts_gb),
    ("xts-ieee", xts_ieee),
];

/// The key is opaque, so that the target computes each answer and not the compiler.
fn key() -> &'static Array<u8, U16> {
    black_box(&KEY)
}

/// The default backend is reached through `new`, as a user reaches it.
fn is_default(backend: Backend) -> bool {
    Backend::available().next() == Some(backend)
}

fn make_cipher(backend: Backend) -> Sm4 {
    match is_default(backend) {
        true => Sm4::new(key()),
        false => Sm4::with_backend(key(), backend),
    }
}

fn make_mode<M: InnerIvInit<Inner = Sm4, IvSize = U16>>(backend: Backend) -> M {
    match is_default(backend) {
        true => M::new(key(), &IV),
        false => M::inner_iv_init(make_cipher(backend), &IV),
    }
}

fn make_aead<A: KeyInit<KeySize = U16> + From<Sm4>>(backend: Backend) -> A {
    match is_default(backend) {
        true => A::new(key()),
        false => make_cipher(backend).into(),
    }
}

/// The standards' plaintexts are runs of equal bytes.
fn runs<const N: usize>(bytes: [u8; 8]) -> [u8; N] {
    core::array::from_fn(|i| bytes[i / (N / 8)])
}

/// GB/T 32907-2016, example 1.
fn block(backend: Backend) {
    let (sm4, mut block) = (make_cipher(backend), KEY);
    sm4.encrypt_block(&mut block);
    assert!(block == hex!("681edf34d206965e86b3e94f536e4246"));
    sm4.decrypt_block(&mut block);
    assert!(block == KEY);
}

/// Every count to past two batches, against single blocks.
fn bulk(backend: Backend) {
    let sm4 = make_cipher(backend);
    let plain = |b: usize| Array::from_fn(|i| (b * 131 + i * i) as u8);
    for count in 0..=35 {
        let mut blocks: [_; 35] = core::array::from_fn(plain);
        sm4.encrypt_blocks(&mut blocks[..count]);
        for (b, block) in blocks[..count].iter().enumerate() {
            let mut expected = plain(b);
            sm4.encrypt_block(&mut expected);
            assert!(*block == expected);
        }
        sm4.decrypt_blocks(&mut blocks[..count]);
        assert!(
            blocks
                .iter()
                .enumerate()
                .all(|(b, block)| *block == plain(b))
        );
    }
}

/// draft-ribose-cfrg-sm4-10, in two calls that split a block.
fn ctr(backend: Backend) {
    let mut data: [u8; 64] = runs(hex!("aabbccddeeffaabb"));
    let mut ctr = make_mode::<Sm4Ctr>(backend);
    let (head, tail) = data.split_at_mut(5);
    ctr.apply_keystream(head);
    ctr.apply_keystream(tail);
    let expected = hex!(
        "ac3236cb970cc20791364c395a1342d1 a3cbc1878c6f30cd074cce385cdd70c7"
        "f234bc0e24c11980fd1286310ce37b92 6e02fcd0faa0baf38b2933851d824514"
    );
    assert!(data == expected);
}

/// draft-ribose-cfrg-sm4-10.
fn cbc(backend: Backend) {
    let plain: [u8; 32] = runs(hex!("aabbccddeeffaabb"));
    let mut data = plain;
    make_mode::<Sm4CbcEnc>(backend).encrypt_blocks(Array::slice_as_chunks_mut(&mut data).0);
    assert!(data == hex!("78ebb11cc40b0a48312aaeb2040244cb 4cb7016951909226979b0d15dc6a8f6d"));
    make_mode::<Sm4CbcDec>(backend).decrypt_blocks(Array::slice_as_chunks_mut(&mut data).0);
    assert!(data == plain);
}

fn gcm(backend: Backend) {
    let expected = hex!(
        "17f399f08c67d5ee19d0dc9969c4bb7d 5fd46fd3756489069157b282bb200735"
        "d82710ca5c22f0ccfa7cbf93d496ac15 a56834cbcf98c397b4024a2691233b8d"
        "83de3541e4c2b58177e065a9bf7b62ec"
    );
    rfc_8998(&make_aead::<Sm4Gcm>(backend), &expected);
}

fn ccm(backend: Backend) {
    let expected = hex!(
        "48af93501fa62adbcd414cce6034d895 dda1bf8f132f042098661572e7483094"
        "fd12e518ce062c98acee28d95df4416b ed31a2f04476c18bb40c84a74b97dc5b"
        "16842d4fa186f56ab33256971fa110f4"
    );
    rfc_8998(&make_aead::<Sm4Ccm>(backend), &expected);
}

fn rfc_8998(aead: &impl AeadInOut<NonceSize = U12, TagSize = U16>, expected: &[u8; 80]) {
    let nonce = Array(hex!("00001234567800000000abcd"));
    let aad = hex!("feedfacedeadbeeffeedfacedeadbeefabaddad2");
    let plain: [u8; 64] = runs(hex!("aabbccddeeffeeaa"));
    let mut data = plain;
    let tag = aead.encrypt_inout_detached(&nonce, &aad, data.as_mut_slice().into());
    let Ok(mut tag) = tag else { panic!() };
    assert!(data == expected[..64] && tag[..] == expected[64..]);
    let open =
        |data: &mut [u8], tag: &_| aead.decrypt_inout_detached(&nonce, &aad, data.into(), tag);
    let mut copy = data;
    assert!(open(&mut data, &tag).is_ok() && data == plain);
    tag[15] ^= 1;
    assert!(open(&mut copy, &tag).is_err());
}

/// GB/T 17964-2021's example, which ends in a partial block.
macro_rules! xts {
    ($check:ident, $xts:ty, $expected:literal) => {
        fn $check(backend: Backend) {
            let key = hex!("2b7e151628aed2a6abf7158809cf4f3c 000102030405060708090a0b0c0d0e0f");
            let tweak = Array(hex!("f0f1f2f3f4f5f6f7f8f9fafbfcfdfeff"));
            let plain = hex!(
                "6bc1bee22e409f96e93d7e117393172a ae2d8a571e03ac9c9eb76fac45af8e51"
                "30c81c46a35ce411e5fbc1191a0a52ef f69f2445df4f9b17"
            );
            let (key, mut data) = (black_box(Array(key)), plain);
            let expand = |half| Sm4::with_backend(half, backend);
            let xts = match is_default(backend) {
                true => <$xts>::new(&key),
                false => <$xts>::from_ciphers(expand(key.split_ref().0), expand(key.split_ref::<U16>().1)),
            };
            assert!(xts.encrypt(&tweak, &mut data).is_ok() && data == hex!($expected));
            assert!(xts.decrypt(&tweak, &mut data).is_ok() && data == plain);
        }
    };
}

xts!(
    xts_gb,
    Sm4XtsGb,
    "e9538251c71d7b80bbe4483fef497bd1 2c5c581bd6242fc51e08964fb4f60fdb
     0ba42f63499279213d318d2c11f6886e 903be7f93a1b3479"
);
// The IEEE answer is OpenSSL's.
xts!(
    xts_ieee,
    Sm4XtsIeee,
    "e9538251c71d7b80bbe4483fef497bd1 b3db1a3e60408c575d63ff7db39f8326
     0869f9e2585fec9f0b863bf8fd784b86 27d16c0db6d2cfc7"
);
