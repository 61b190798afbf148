//! After an error, an in-place buffer holds what it held before, and a separate output holds no
//! plaintext. `authenticated` and `batch` check the same rule for tags and for lists.

use sm4_simd::cipher::block_padding::{AnsiX923, Iso7816, Padding, Pkcs7};
use sm4_simd::cipher::common::InnerInit;
use sm4_simd::cipher::{
    BlockCipherEncrypt, BlockModeDecrypt, BlockModeEncrypt, InOutBuf, InnerIvInit,
};
use sm4_simd::{AeadInOut, CbcDec, CbcEnc, EcbDec, EcbEnc, Sm4, Sm4Ccm};

use crate::common::{Block, PASS, backends, noise};
use crate::{assert_same, changed, first_backend, keyed};

const IV: [u8; 16] = *b"an IV of sixteen";

/// `ciphertext` decrypts to text that ends in 0x55, which no padding here accepts.
fn check_bad_padding<P: Padding, D: BlockModeDecrypt + Clone>(decryptor: D, ciphertext: &[u8]) {
    let context = (std::any::type_name::<(P, D)>(), ciphertext.len());
    let buffer = changed(ciphertext, |buffer| {
        assert!(decryptor.clone().decrypt_padded::<P>(buffer).is_err());
    });
    assert_same(&buffer, ciphertext, context);

    let mut expected = vec![0; ciphertext.len()];
    let output = changed(&vec![7; ciphertext.len()], |output| {
        let buffers = InOutBuf::new(ciphertext, output).unwrap();
        assert!(
            decryptor
                .clone()
                .decrypt_padded_inout::<P>(buffers)
                .is_err()
        );
    });
    assert_same(&output, &expected, context);

    expected.extend([7; 5]);
    let output = changed(&vec![7; expected.len()], |output| {
        assert!(
            decryptor
                .decrypt_padded_b2b::<P>(ciphertext, output)
                .is_err()
        );
    });
    assert_same(&output, &expected, context);
}

#[test]
fn bad_padding_keeps_the_ciphertext_and_releases_no_plaintext() {
    fn check<P: Padding>(sm4: &Sm4, plaintext: &[u8]) {
        let mut blocks = Block::slice_as_chunks(plaintext).0.to_vec();
        CbcEnc::inner_iv_init(sm4, &IV.into()).encrypt_blocks(&mut blocks);
        check_bad_padding::<P, _>(CbcDec::inner_iv_init(sm4, &IV.into()), &blocks.concat());

        let mut blocks = Block::slice_as_chunks(plaintext).0.to_vec();
        sm4.encrypt_blocks(&mut blocks);
        check_bad_padding::<P, _>(EcbDec::inner_init(sm4), &blocks.concat());
    }
    for sm4 in backends().map(keyed) {
        for block_count in [1, 2, 19, PASS + 1] {
            let mut plaintext = noise(50, 16 * block_count);
            plaintext[16 * block_count - 1] = 0x55;
            check::<Pkcs7>(&sm4, &plaintext);
            check::<AnsiX923>(&sm4, &plaintext);
            check::<Iso7816>(&sm4, &plaintext);
        }
    }
}

#[test]
fn a_failed_call_can_be_retried_under_another_key() {
    let (old_key, new_key) = (
        keyed(first_backend()),
        Sm4::with_backend(&[9; 16].into(), first_backend()),
    );
    let (plaintext, iv, nonce) = (
        b"encrypted before the rotation",
        &IV.into(),
        &[3; 12].into(),
    );

    let mut buffer = CbcEnc::inner_iv_init(&old_key, iv).encrypt_padded_vec::<Pkcs7>(plaintext);
    assert!(
        CbcDec::inner_iv_init(&new_key, iv)
            .decrypt_padded::<Pkcs7>(&mut buffer)
            .is_err()
    );
    let actual = CbcDec::inner_iv_init(&old_key, iv).decrypt_padded::<Pkcs7>(&mut buffer);
    assert_eq!(actual.unwrap(), plaintext);

    let (old_ccm, new_ccm) = (Sm4Ccm::from(old_key), Sm4Ccm::from(new_key));
    let mut buffer = plaintext.to_vec();
    old_ccm
        .encrypt_in_place(nonce, b"header", &mut buffer)
        .unwrap();
    assert!(
        new_ccm
            .decrypt_in_place(nonce, b"header", &mut buffer)
            .is_err()
    );
    old_ccm
        .decrypt_in_place(nonce, b"header", &mut buffer)
        .unwrap();
    assert_eq!(buffer, plaintext);
}

/// For every last byte: a block of that byte, and that block with one bit changed in each other byte.
#[test]
fn the_constant_time_pkcs7_check_agrees_with_the_cipher_crate() {
    let sm4 = keyed(first_backend());
    for (last_byte, index) in (0..=255).flat_map(|byte| (0..16).map(move |index| (byte, index))) {
        let mut plaintext = Block::from([last_byte; 16]);
        if index < 15 {
            plaintext[index] ^= 1 << ((index + usize::from(last_byte)) % 8);
        }
        let mut block = plaintext;
        EcbEnc::inner_init(&sm4).encrypt_block(&mut block);
        let actual = EcbDec::inner_init(&sm4).decrypt_padded::<Pkcs7>(&mut block);
        assert_eq!(
            actual.ok(),
            <Pkcs7 as Padding>::unpad(&plaintext).ok(),
            "{plaintext:?}"
        );
    }
}
