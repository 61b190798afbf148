//! Published examples. Where no source is named it is draft-ribose-cfrg-sm4-10.

use hex_literal::hex;
use sm4_simd::cipher::consts::U16;
use sm4_simd::cipher::{BlockCipherEncrypt, InnerIvInit, KeyInit, StreamCipher};
use sm4_simd::{AeadInOut, Gcm, Sm4, Sm4XtsGb, Sm4XtsIeee};

use crate::common::{Case, Mode, backends};
use crate::{KEY, changed, keyed, reference};

const KEYS: [[u8; 16]; 2] = [KEY, hex!("fedcba98765432100123456789abcdef")];
const IV: [u8; 16] = hex!("000102030405060708090a0b0c0d0e0f");
const TEXT: [u8; 32] = hex!("aaaaaaaabbbbbbbbccccccccddddddddeeeeeeeeffffffffaaaaaaaabbbbbbbb");

/// Holds the crate to an example, and the reference of the other tests too.
#[track_caller]
fn check(case: Case, plaintext: &[u8], ciphertext: &[u8], tag: [u8; 16]) {
    let answer = reference::answer(&case, plaintext);
    assert_eq!((&answer.ciphertext[..], answer.tag.0), (ciphertext, tag));
    answer.check(&case);
}

#[track_caller]
fn check_both_keys<const N: usize>(modes: &[Mode], plaintext: [u8; N], ciphertexts: [[u8; N]; 2]) {
    for &mode in modes {
        for (key, ciphertext) in KEYS.into_iter().zip(ciphertexts) {
            check(
                Case {
                    key,
                    iv: IV,
                    ..Case::new(mode)
                },
                &plaintext,
                &ciphertext,
                [0; 16],
            );
        }
    }
}

/// The first row is from GB/T 32907-2016.
#[test]
fn one_block() {
    for (key, plaintext, ciphertext) in [
        (KEYS[0], KEY, hex!("681edf34d206965e86b3e94f536e4246")),
        (KEYS[1], IV, hex!("f766678f13f01adeac1b3ea955adb594")),
    ] {
        assert_eq!(reference::plain_sm4(key, plaintext), ciphertext);
        check(
            Case {
                key,
                ..Case::new(Mode::Ecb)
            },
            &plaintext,
            &ciphertext,
            [0; 16],
        );
    }
}

#[track_caller]
fn check_million(key: [u8; 16], plaintext: [u8; 16], ciphertext: [u8; 16]) {
    for backend in backends() {
        let sm4 = Sm4::with_backend(&key.into(), backend);
        let mut block = plaintext.into();
        for _ in 0..1_000_000 {
            sm4.encrypt_block(&mut block);
        }
        assert_eq!(block.0, ciphertext, "{backend:?}");
    }
}

/// GB/T 32907-2016.
#[test]
fn million_fold_first_key() {
    check_million(KEYS[0], KEY, hex!("595298c7c6fd271f0402f804c33d3f66"));
}

#[test]
fn million_fold_second_key() {
    check_million(KEYS[1], IV, hex!("379a96d0a6a5a5060fb460c75d1879ed"));
}

#[test]
fn ecb() {
    check_both_keys(
        &[Mode::Ecb],
        TEXT,
        [
            hex!("5ec8143de509cff7b5179f8f474b86192f1d305a7fb17df985f81c8482192304"),
            hex!("c5876897e4a59bbba72a10c83872245b12dd90bc2d200692b529a4155ac9e600"),
        ],
    );
}

#[test]
fn cbc() {
    check_both_keys(
        &[Mode::Cbc, Mode::CbcCrate],
        TEXT,
        [
            hex!("78ebb11cc40b0a48312aaeb2040244cb4cb7016951909226979b0d15dc6a8f6d"),
            hex!("0d3a6ddc2d21c698857215587b7bb59a91f2c147911a4144665e1fa1d40bae38"),
        ],
    );
}

#[test]
fn ctr() {
    let plaintext = hex!(
        "aaaaaaaaaaaaaaaabbbbbbbbbbbbbbbbccccccccccccccccdddddddddddddddd"
        "eeeeeeeeeeeeeeeeffffffffffffffffaaaaaaaaaaaaaaaabbbbbbbbbbbbbbbb"
    );
    let first = hex!(
        "ac3236cb970cc20791364c395a1342d1a3cbc1878c6f30cd074cce385cdd70c7"
        "f234bc0e24c11980fd1286310ce37b926e02fcd0faa0baf38b2933851d824514"
    );
    let second = hex!(
        "5dcccd25b95ab07417a08512ee160e2f8f661521cbbab44cc87138445bc29e5c"
        "0ae0297205d62704173b21239b887f6c8cb5b800917a2488284bde9e16ea2906"
    );
    check_both_keys(&[Mode::Ctr, Mode::CtrCrate], plaintext, [first, second]);
}

#[test]
fn cfb_and_ofb() {
    let cfb = [
        hex!("ac3236cb861dd316e6413b4e3c7524b769d4c54ed433b9a0346009beb37b2b3f"),
        hex!("5dcccd25a84ba16560d7f265887068490d9b86ff20c3bfe115ffa02ca6192cc5"),
    ];
    let ofb = [
        hex!("ac3236cb861dd316e6413b4e3c7524b71d01aca2487ca582cbf5463e6698539b"),
        hex!("5dcccd25a84ba16560d7f2658870684933fa16bd5cd9c856cacaa1e101897a97"),
    ];
    for backend in backends() {
        for (i, key) in KEYS.iter().enumerate() {
            let (sm4, iv) = (Sm4::with_backend(key.into(), backend), &IV.into());
            let encryptor = cfb_mode::Encryptor::inner_iv_init(&sm4, iv);
            assert_eq!(changed(&TEXT, |data| encryptor.encrypt(data)), cfb[i]);
            let decryptor = cfb_mode::Decryptor::inner_iv_init(&sm4, iv);
            assert_eq!(changed(&cfb[i], |data| decryptor.decrypt(data)), TEXT);
            let mut stream = ofb::Ofb::from_core(ofb::OfbCore::inner_iv_init(&sm4, iv));
            assert_eq!(changed(&TEXT, |data| stream.apply_keystream(data)), ofb[i]);
        }
    }
}

/// RFC 8998.
#[test]
fn gcm_and_ccm() {
    let case = |mode| Case {
        key: KEY,
        iv: hex!("00001234567800000000abcd 00000000"),
        aad: &hex!("feedfacedeadbeeffeedfacedeadbeefabaddad2"),
        ..Case::new(mode)
    };
    let plaintext = hex!(
        "aaaaaaaaaaaaaaaabbbbbbbbbbbbbbbbccccccccccccccccdddddddddddddddd"
        "eeeeeeeeeeeeeeeeffffffffffffffffeeeeeeeeeeeeeeeeaaaaaaaaaaaaaaaa"
    );
    let ciphertext = hex!(
        "17f399f08c67d5ee19d0dc9969c4bb7d5fd46fd3756489069157b282bb200735"
        "d82710ca5c22f0ccfa7cbf93d496ac15a56834cbcf98c397b4024a2691233b8d"
    );
    let tag = hex!("83de3541e4c2b58177e065a9bf7b62ec");
    check(case(Mode::Gcm), &plaintext, &ciphertext, tag);
    check(case(Mode::GcmIncremental), &plaintext, &ciphertext, tag);
    let ciphertext = hex!(
        "48af93501fa62adbcd414cce6034d895dda1bf8f132f042098661572e7483094"
        "fd12e518ce062c98acee28d95df4416bed31a2f04476c18bb40c84a74b97dc5b"
    );
    let tag = hex!("16842d4fa186f56ab33256971fa110f4");
    check(case(Mode::Ccm), &plaintext, &ciphertext, tag);
}

/// GB/T 17964-2021, and OpenSSL's output for the same input under the IEEE tweak.
#[test]
fn xts() {
    let key = hex!("2b7e151628aed2a6abf7158809cf4f3c");
    let tweak_key = hex!("000102030405060708090a0b0c0d0e0f");
    let iv = hex!("f0f1f2f3f4f5f6f7f8f9fafbfcfdfeff");
    let plaintext = hex!(
        "6bc1bee22e409f96e93d7e117393172aae2d8a571e03ac9c9eb76fac45af8e51"
        "30c81c46a35ce411e5fbc1191a0a52eff69f2445df4f9b17"
    );
    let gb = hex!(
        "e9538251c71d7b80bbe4483fef497bd12c5c581bd6242fc51e08964fb4f60fdb"
        "0ba42f63499279213d318d2c11f6886e903be7f93a1b3479"
    );
    let ieee = hex!(
        "e9538251c71d7b80bbe4483fef497bd1b3db1a3e60408c575d63ff7db39f8326"
        "0869f9e2585fec9f0b863bf8fd784b8627d16c0db6d2cfc7"
    );
    let case = |mode| Case {
        key,
        tweak_key,
        iv,
        ..Case::new(mode)
    };
    check(case(Mode::XtsGb), &plaintext, &gb, [0; 16]);
    check(case(Mode::XtsIeee), &plaintext, &ieee, [0; 16]);

    // A 32-byte key is the data key, then the tweak key.
    let both = [key, tweak_key].concat();
    let xts = Sm4XtsGb::new_from_slice(&both).unwrap();
    assert_eq!(
        changed(&plaintext, |data| xts.encrypt(&iv.into(), data).unwrap()),
        gb
    );
    let xts = Sm4XtsIeee::new_from_slice(&both).unwrap();
    assert_eq!(
        changed(&plaintext, |data| xts.encrypt(&iv.into(), data).unwrap()),
        ieee
    );
}

fn long_plaintext() -> Vec<u8> {
    (0..1125).map(|i| (7 * i) as u8).collect()
}

/// Computed, and checked against libgcrypt: the counter's low word starts 1, 7 and 66 short of 2^32.
#[test]
fn gcm_counter_wraps_within_32_bits() {
    let plaintext = long_plaintext();
    for (nonce, tag) in [
        (
            hex!("3d214600686d375dbfa08a44d5abae84"),
            hex!("c2ab376c64472ed612a698ed2cda0e29"),
        ),
        (
            hex!("693d1ee27ac6ec792c9abe2c059678a0"),
            hex!("f0c5ade26c9990b2676eeb951b1cc730"),
        ),
        (
            hex!("905da9eea388b05da5e9f8a10f37b40f"),
            hex!("a6a431213819dbefe86a8fdbcd4a9861"),
        ),
    ] {
        for backend in backends() {
            let (gcm, nonce) = (Gcm::<U16>::from(keyed(backend)), &nonce.into());
            let mut data = plaintext.clone();
            let got = gcm.encrypt_inout_detached(nonce, b"hdr", data[..].as_mut().into());
            assert_eq!(got, Ok(tag.into()), "{backend:?}");
            gcm.decrypt_inout_detached(nonce, b"hdr", data[..].as_mut().into(), &tag.into())
                .unwrap();
            assert!(data == plaintext, "{backend:?}");
        }
    }
}

/// Computed, and checked against libgcrypt: the last 16 bytes, well past the carry.
#[test]
fn ctr_counter_carries() {
    let plaintext = long_plaintext();
    for (bits, ending) in [
        (32, hex!("bdaf1ebf724d51e23e42488780ecb72c")),
        (64, hex!("d871b38ca37e6e7ce652f02e92719a97")),
        (128, hex!("8ba7cac2357415df272150a13e3e97ac")),
    ] {
        let iv = ((u128::MAX >> (128 - bits)) - 36).to_be_bytes();
        for mode in [Mode::Ctr, Mode::CtrCrate] {
            let case = Case {
                key: KEY,
                iv,
                ..Case::new(mode)
            };
            let answer = reference::answer(&case, &plaintext);
            assert!(answer.ciphertext.ends_with(&ending));
            answer.check(&case);
        }
    }
}
