//! `Sm4` itself, through each way into it.

use proptest::prelude::*;
use sm4_simd::Sm4;
use sm4_simd::cipher::common::InnerInit;
use sm4_simd::cipher::{
    AlgorithmName, BlockCipherDecrypt, BlockCipherEncrypt, BlockModeDecrypt, BlockModeEncrypt,
    KeyInit,
};

use crate::common::{Block, PASS, backends, noise};
use crate::{assert_same, changed, fuzz, keyed, oracle, reference};

fn blocks(data: &mut [u8]) -> &mut [Block] {
    Block::slice_as_chunks_mut(data).0
}

proptest! {
    #![proptest_config(fuzz::seeded(256))]

    #[test]
    fn one_block_matches_both_references(key: [u8; 16], plaintext: [u8; 16]) {
        let ciphertext = reference::plain_sm4(key, plaintext);
        let mut block = plaintext.into();
        sm4::Sm4::new(&key.into()).encrypt_block(&mut block);
        prop_assert_eq!(block.0, ciphertext);
        for backend in backends() {
            let sm4 = Sm4::with_backend(&key.into(), backend);
            let (mut block, mut other) = (plaintext.into(), Block::default());
            sm4.encrypt_block_b2b(&block, &mut other);
            sm4.encrypt_block(&mut block);
            prop_assert_eq!([block.0, other.0], [ciphertext; 2], "{:?}", backend);
            sm4.decrypt_block_b2b(&block, &mut other);
            sm4.decrypt_block(&mut block);
            prop_assert_eq!([block.0, other.0], [plaintext; 2], "{:?}", backend);
        }
    }
}

/// `Sm4` may override the slice methods, while `&Sm4` and the mode crates go through `ParBlocks`.
#[test]
fn every_block_count_by_every_route() {
    type Route = fn(&Sm4, &mut [Block]);
    let routes: [(&str, Route, Route); 4] = [
        ("in place", Sm4::encrypt_blocks, Sm4::decrypt_blocks),
        (
            "buffer to buffer",
            |sm4, data| sm4.encrypt_blocks_b2b(&moved_out(data), data).unwrap(),
            |sm4, data| sm4.decrypt_blocks_b2b(&moved_out(data), data).unwrap(),
        ),
        (
            "by reference",
            |sm4, data| <&Sm4>::encrypt_blocks(&sm4, data),
            |sm4, data| <&Sm4>::decrypt_blocks(&sm4, data),
        ),
        (
            "the ecb crate",
            |sm4, data| ecb::Encryptor::inner_init(sm4).encrypt_blocks(data),
            |sm4, data| ecb::Decryptor::inner_init(sm4).decrypt_blocks(data),
        ),
    ];
    let plaintext = noise(6, 16 * (2 * PASS + 2));
    let ciphertext = changed(&plaintext, |data| oracle().encrypt_blocks(blocks(data)));
    for backend in backends() {
        let sm4 = keyed(backend);
        for (route, encrypt, decrypt) in routes {
            for len in (0..=plaintext.len()).step_by(16) {
                let mut data = plaintext[..len].to_vec();
                encrypt(&sm4, blocks(&mut data));
                assert_same(&data, &ciphertext[..len], (backend, route, "encrypt"));
                decrypt(&sm4, blocks(&mut data));
                assert_same(&data, &plaintext[..len], (backend, route, "decrypt"));
            }
        }
    }
}

fn moved_out(data: &mut [Block]) -> Vec<Block> {
    let copy = data.to_vec();
    Block::slice_as_flattened_mut(data).fill(0x5a);
    copy
}

#[test]
fn has_the_name_that_the_sm4_crate_gives() {
    struct Name<T>(T);
    impl<T: AlgorithmName> std::fmt::Display for Name<T> {
        fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            T::write_alg_name(f)
        }
    }
    assert_eq!(
        Name(Sm4::new(&[0; 16].into())).to_string(),
        Name(oracle()).to_string()
    );
}
