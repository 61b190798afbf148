//! Reports the peak stack of making a GCM key, and sealing and opening 1 KiB under it.
#![no_std]
#![no_main]

use core::hint::black_box;
use sm4_simd::{AeadInOut, KeyInit, Sm4Gcm};

bare::entry!(run);

fn run() {
    let mut data = [0; 1024];
    bare::stack::report(|| work(&mut data));
}

#[inline(never)]
fn work(data: &mut [u8]) {
    let (gcm, nonce) = (Sm4Gcm::new(black_box(&[1; 16].into())), &[2; 12].into());
    let tag = gcm.encrypt_inout_detached(nonce, b"header", data.into());
    (gcm.decrypt_inout_detached(nonce, b"header", data.into(), &tag.unwrap())).unwrap();
}
