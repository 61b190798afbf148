//! RustCrypto's generic modes give the same bytes over `Sm4` as over the `sm4` crate.

use aes_gcm::AesGcm;
use cmac::{Cmac, Mac};
use sm4_simd::AeadInOut;
use sm4_simd::cipher::block_padding::Pkcs7;
use sm4_simd::cipher::common::InnerInit;
use sm4_simd::cipher::consts::{U12, U16};
use sm4_simd::cipher::{
    BlockModeDecrypt, BlockModeEncrypt, InnerIvInit, StreamCipher, StreamCipherCoreWrapper,
};

use crate::common::{PASS, backends, noise};
use crate::{assert_same, keyed, oracle};

/// Every counter flavour wraps within the message.
const IV: [u8; 16] = hex_literal::hex!("f0ffffff ffffffff ffffffff fffffff0");

/// Defines a test from code that turns the vector `$data` into its output, using `$cipher`.
macro_rules! same_output {
    ($($name:ident: |$cipher:ident, $data:ident| $body:expr;)*) => {$(
        #[test]
        fn $name() {
            for len in [0, 1, 16, 47, 16 * 33, 16 * (2 * PASS + 3) + 9] {
                let message = noise(7, len);
                let want = {
                    let ($cipher, mut $data) = (oracle(), message.clone());
                    $body;
                    $data
                };
                for backend in backends() {
                    let ($cipher, mut $data) = (keyed(backend), message.clone());
                    $body;
                    assert_same(&$data, &want, backend);
                }
            }
        }
    )*};
}

macro_rules! ctr_flavours {
    ($($name:ident: $flavour:ident),*) => {same_output! {$(
        $name: |cipher, data| {
            let core = ctr::CtrCore::<_, ctr::flavors::$flavour>::inner_iv_init(cipher, &IV.into());
            StreamCipherCoreWrapper::from_core(core).apply_keystream(&mut data)
        };
    )*}};
}

ctr_flavours!(
    ctr_32_be: Ctr32BE, ctr_32_le: Ctr32LE, ctr_64_be: Ctr64BE, ctr_64_le: Ctr64LE,
    ctr_128_be: Ctr128BE, ctr_128_le: Ctr128LE
);

/// Replaces `data` with its padded ciphertext, and checks the way back.
fn padded(encryptor: impl BlockModeEncrypt, decryptor: impl BlockModeDecrypt, data: &mut Vec<u8>) {
    let plaintext = data.clone();
    data.resize(plaintext.len() / 16 * 16 + 16, 0);
    encryptor
        .encrypt_padded::<Pkcs7>(data, plaintext.len())
        .unwrap();
    assert!(
        decryptor
            .decrypt_padded::<Pkcs7>(&mut data.clone())
            .unwrap()
            == plaintext
    );
}

/// Replaces `data` with its ciphertext and tag, and checks the way back.
fn sealed(aead: impl AeadInOut<NonceSize = U12>, data: &mut Vec<u8>) {
    let (plaintext, nonce) = (data.clone(), &[9; 12].into());
    aead.encrypt_in_place(nonce, b"header", data).unwrap();
    let mut opened = data.clone();
    aead.decrypt_in_place(nonce, b"header", &mut opened)
        .unwrap();
    assert!(opened == plaintext);
}

same_output! {
    ecb: |cipher, data| {
        padded(ecb::Encryptor::inner_init(&cipher), ecb::Decryptor::inner_init(&cipher), &mut data)
    };
    cbc: |cipher, data| padded(
        cbc::Encryptor::inner_iv_init(&cipher, &IV.into()),
        cbc::Decryptor::inner_iv_init(&cipher, &IV.into()),
        &mut data,
    );
    cfb_encrypt: |cipher, data| {
        cfb_mode::Encryptor::inner_iv_init(cipher, &IV.into()).encrypt(&mut data)
    };
    cfb_decrypt: |cipher, data| {
        cfb_mode::Decryptor::inner_iv_init(cipher, &IV.into()).decrypt(&mut data)
    };
    ofb: |cipher, data| {
        let core = ofb::OfbCore::inner_iv_init(cipher, &IV.into());
        ofb::Ofb::from_core(core).apply_keystream(&mut data)
    };
    cmac: |cipher, data| {
        data = Cmac::inner_init(cipher).chain_update(&data).finalize().into_bytes().to_vec()
    };
    aes_gcm: |cipher, data| sealed(AesGcm::<_, U12>::from(cipher), &mut data);
    ccm: |cipher, data| sealed(ccm::Ccm::<_, U16, U12>::from(cipher), &mut data);
    xts_mode: |cipher, data| {
        data.extend([0; 16]);
        let xts = xts_mode::Xts128::new(&cipher, &cipher);
        xts.encrypt_sector(&mut data, IV.into());
        xts.decrypt_sector(&mut data, [1; 16].into())
    };
}
