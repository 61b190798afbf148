//! `EcbEnc` and `EcbDec` with padding, against the `ecb` crate over the `sm4` crate.

use sm4_simd::cipher::block_padding::{NoPadding, Padding, Pkcs7, ZeroPadding};
use sm4_simd::cipher::common::InnerInit;
use sm4_simd::cipher::{BlockModeDecrypt, BlockModeEncrypt};
use sm4_simd::{EcbDec, EcbEnc};

use crate::common::{PASS, backends, noise};
use crate::guarded::{Edge, Guarded};
use crate::{assert_same, keyed, oracle};

fn check<P: Padding>(step: usize) {
    let (mut room, full) = (Guarded::new(), 16 * PASS);
    let long = [
        full - 17,
        full - 16,
        full - 1,
        full,
        full + 1,
        2 * full + 16,
    ];
    for len in (0..=70).chain(long).filter(|len| len % step == 0) {
        let text = Vec::from_iter(noise(39, len).iter().map(|byte| byte | 1));
        let want = ecb::Encryptor::inner_init(oracle()).encrypt_padded_vec::<P>(&text);
        for backend in backends() {
            let (sm4, context) = (keyed(backend), (backend, len));
            let (encryptor, decryptor) = (EcbEnc::inner_init(&sm4), EcbDec::inner_init(&sm4));
            let got = EcbEnc::inner_init(sm4.clone()).encrypt_padded_vec::<P>(&text);
            assert_same(&got, &want, context);
            let got = EcbDec::inner_init(sm4.clone()).decrypt_padded_vec::<P>(&want);
            assert_same(&got.unwrap(), &text, context);

            let buffer = room.at(Edge::End, want.len());
            if let Some((_, short)) = buffer.split_first_mut() {
                short.fill(0x5a);
                assert!(
                    encryptor
                        .clone()
                        .encrypt_padded_b2b::<P>(&text, short)
                        .is_err()
                );
                assert!(decryptor.clone().decrypt_padded::<P>(short).is_err());
                assert!(short.iter().all(|&byte| byte == 0x5a));
            }
            buffer[..len].copy_from_slice(&text);
            assert_same(
                encryptor.encrypt_padded::<P>(buffer, len).unwrap(),
                &want,
                context,
            );
            assert_same(
                decryptor.decrypt_padded::<P>(buffer).unwrap(),
                &text,
                context,
            );
        }
    }
}

#[test]
fn with_pkcs7() {
    check::<Pkcs7>(1);
}

#[test]
fn with_zeros() {
    check::<ZeroPadding>(1);
}

#[test]
fn with_no_padding() {
    check::<NoPadding>(16);
    let (sm4, mut data) = (keyed(backends().next().unwrap()), [7; 32]);
    let refused = EcbEnc::inner_init(&sm4).encrypt_padded::<NoPadding>(&mut data, 17);
    assert!(refused.is_err());
    assert_eq!(data, [7; 32]);
}
