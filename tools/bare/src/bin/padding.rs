//! Decrypts a padded block. `run` counts the multiplications in `decrypt_padded`.
#![no_std]
#![no_main]

use core::hint::black_box;
use sm4_simd::cipher::block_padding::Pkcs7;
use sm4_simd::cipher::common::InnerInit;
use sm4_simd::cipher::{BlockModeDecrypt, BlockModeEncrypt};
use sm4_simd::{EcbDec, EcbEnc, KeyInit, Sm4};

bare::entry!(run);

fn run() {
    let (sm4, mut buffer) = (Sm4::new(black_box(&[1; 16].into())), [2; 16]);
    assert!(
        EcbEnc::inner_init(&sm4)
            .encrypt_padded::<Pkcs7>(&mut buffer, 5)
            .is_ok()
    );
    assert!(decrypt_padded(&sm4, black_box(&mut buffer)) == Some(5));
}

#[inline(never)]
#[unsafe(no_mangle)]
fn decrypt_padded(sm4: &Sm4, buffer: &mut [u8]) -> Option<usize> {
    let plaintext = EcbDec::inner_init(sm4).decrypt_padded::<Pkcs7>(buffer);
    plaintext.ok().map(<[u8]>::len)
}
