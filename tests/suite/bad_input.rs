//! Bad input is an error, returned before anything is written. XTS lengths are in `sectors`.

use arrayvec::ArrayVec;
use sm4_simd::cipher::block_padding::Pkcs7;
use sm4_simd::cipher::consts::{U12, U13};
use sm4_simd::cipher::{
    BlockCipherDecrypt, BlockCipherEncrypt, BlockModeDecrypt, BlockModeEncrypt, InnerIvInit,
    KeyInit, KeyIvInit, StreamCipher,
};
use sm4_simd::{
    AeadInOut, Ccm, Error, Sm4, Sm4CbcDec, Sm4CbcEnc, Sm4Ccm, Sm4Ctr, Sm4Gcm, Sm4XtsGb, Sm4XtsIeee,
    XtsError,
};

use crate::authenticated::AnyAead;
use crate::common::{Block, Case, Mode, backends, noise};
use crate::{KEY, keyed, reference};

#[test]
fn keys_and_ivs_of_the_wrong_length() {
    fn takes<M: KeyIvInit>(bytes: &[u8]) -> [bool; 2] {
        [
            M::new_from_slices(bytes, &KEY).is_ok(),
            M::new_from_slices(&KEY, bytes).is_ok(),
        ]
    }
    for len in 0..=65 {
        let bytes = &noise(32, len);
        assert_eq!(Sm4::new_from_slice(bytes).is_ok(), len == 16);
        assert_eq!(Sm4Gcm::new_from_slice(bytes).is_ok(), len == 16);
        assert_eq!(Sm4Ccm::new_from_slice(bytes).is_ok(), len == 16);
        assert_eq!(Sm4XtsGb::new_from_slice(bytes).is_ok(), len == 32);
        assert_eq!(Sm4XtsIeee::new_from_slice(bytes).is_ok(), len == 32);
        assert_eq!(takes::<Sm4Ctr>(bytes), [len == 16; 2]);
        assert_eq!(takes::<Sm4CbcEnc>(bytes), [len == 16; 2]);
        assert_eq!(takes::<Sm4CbcDec>(bytes), [len == 16; 2]);
    }
}

#[test]
fn buffers_of_unequal_length() {
    for backend in backends() {
        let (sm4, iv) = (keyed(backend), &Block::default());
        for input in [&[*iv; 2][..], &[*iv; 4]] {
            let mut out = [*iv; 3];
            assert!(sm4.encrypt_blocks_b2b(input, &mut out).is_err());
            assert!(sm4.decrypt_blocks_b2b(input, &mut out).is_err());
            assert!(
                Sm4CbcEnc::inner_iv_init(sm4.clone(), iv)
                    .encrypt_blocks_b2b(input, &mut out)
                    .is_err()
            );
            assert!(
                Sm4CbcDec::inner_iv_init(sm4.clone(), iv)
                    .decrypt_blocks_b2b(input, &mut out)
                    .is_err()
            );
            let mut ctr = Sm4Ctr::inner_iv_init(sm4.clone(), iv);
            assert!(
                ctr.try_apply_keystream_b2b(&[0; 47], Block::slice_as_flattened_mut(&mut out))
                    .is_err()
            );
            assert_eq!(out, [*iv; 3]);
        }
    }
}

#[test]
fn bad_cbc_padding() {
    let case = Case {
        key: KEY,
        ..Case::new(Mode::Cbc)
    };
    let ending_in = |end: &[u8]| {
        let plaintext = [&[17; 32][end.len()..], end].concat();
        reference::answer(&case, &plaintext).ciphertext
    };
    let good = ending_in(&[2, 2]);
    let bad = [
        ending_in(&[0]),
        ending_in(&[17]),
        ending_in(&[2, 3, 3]),
        good[..31].to_vec(),
        Vec::new(),
    ];
    for backend in backends() {
        let decryptor = Sm4CbcDec::inner_iv_init(keyed(backend), &case.iv.into());
        let unpadded_len = |mut data: Vec<u8>| {
            decryptor
                .clone()
                .decrypt_padded::<Pkcs7>(&mut data)
                .map(<[u8]>::len)
                .ok()
        };
        assert_eq!(unpadded_len(good.clone()), Some(30));
        assert_eq!(bad.clone().map(unpadded_len), [None; 5]);

        let mut no_room = [0; 32];
        let encryptor = Sm4CbcEnc::inner_iv_init(keyed(backend), &case.iv.into());
        assert!(encryptor.encrypt_padded::<Pkcs7>(&mut no_room, 32).is_err());
        assert_eq!(no_room, [0; 32]);
    }
}

#[test]
fn a_ciphertext_shorter_than_its_tag() {
    for backend in backends() {
        let (gcm, ccm) = (Sm4Gcm::from(keyed(backend)), Sm4Ccm::from(keyed(backend)));
        for aead in [&gcm as &dyn AnyAead, &ccm] {
            let mut tag = Vec::new();
            aead.seal(&[0; 12], b"", &mut tag).unwrap();
            for len in 0..16 {
                let mut data = tag[..len].to_vec();
                assert_eq!(aead.open(&[0; 12], b"", &mut data), Err(Error));
                assert_eq!(data, tag[..len]);
            }
        }
    }
}

#[test]
fn no_room_for_the_tag_leaves_the_plaintext() {
    fn check(aead: impl AeadInOut<NonceSize = U12>) {
        let (nonce, text) = (&[3; 12].into(), &noise(40, 20)[..]);
        let mut full = ArrayVec::<u8, 30>::try_from(text).unwrap();
        assert_eq!(aead.encrypt_in_place(nonce, b"", &mut full), Err(Error));
        assert_eq!(full, *text);

        let mut larger = ArrayVec::<u8, 36>::try_from(&full[..]).unwrap();
        aead.encrypt_in_place(nonce, b"", &mut larger).unwrap();
        assert_ne!(larger[..20], *text);
        aead.decrypt_in_place(nonce, b"", &mut larger).unwrap();
        assert_eq!(larger, *text);
    }
    for backend in backends() {
        check(Sm4Gcm::from(keyed(backend)));
        check(Sm4Ccm::from(keyed(backend)));
    }
}

#[test]
fn gcm_with_an_empty_nonce() {
    for backend in backends() {
        let gcm = Sm4Gcm::from(keyed(backend));
        assert!(gcm.encryptor(&[]).is_err());
        #[cfg(feature = "hazmat")]
        assert!(gcm.decryptor(&[]).is_err());
    }
}

#[test]
fn gcm_associated_data_after_the_message_has_begun() {
    let case = Case {
        key: KEY,
        aad: b"ab",
        ..Case::new(Mode::Gcm)
    };
    let answer = reference::answer(&case, b"x");
    for backend in backends() {
        let (gcm, mut data) = (Sm4Gcm::from(keyed(backend)), *b"x");
        let mut encryptor = gcm.encryptor(case.nonce()).unwrap();
        encryptor.update_aad(b"a").unwrap();
        encryptor.update(&mut []).unwrap();
        encryptor.update_aad(b"b").unwrap();
        encryptor.update(&mut data).unwrap();
        assert_eq!(encryptor.update_aad(b"c"), Err(Error));
        assert_eq!(encryptor.finish(), answer.tag);
        #[cfg(feature = "hazmat")]
        {
            let mut decryptor = gcm.decryptor(case.nonce()).unwrap();
            decryptor.update_aad(b"ab").unwrap();
            decryptor.update_unverified(&mut data).unwrap();
            assert_eq!(decryptor.update_aad(b"c"), Err(Error));
            assert_eq!(decryptor.finish(&answer.tag), Ok(()));
        }
    }
}

fn assert_refuses<A: AeadInOut>(aead: A, data: &mut [u8]) {
    let (nonce, tag) = (&Default::default(), &Default::default());
    assert!(
        aead.encrypt_inout_detached(nonce, b"", (&mut *data).into())
            .is_err()
    );
    assert!(
        aead.decrypt_inout_detached(nonce, b"", data.into(), tag)
            .is_err()
    );
}

#[test]
fn a_ccm_message_too_long_for_its_nonce() {
    let mut data = vec![1; 1 << 24];
    for backend in backends() {
        assert_refuses(Ccm::<U13>::from(keyed(backend)), &mut data[..1 << 16]);
        assert_refuses(Ccm::<U12>::from(keyed(backend)), &mut data);
    }
    assert!(data == vec![1; 1 << 24]);
}

/// The message is in inaccessible memory, so touching it before the check ends the process.
#[cfg(all(unix, target_pointer_width = "64"))]
#[test]
fn huge_messages_past_the_gcm_and_ccm_limits() {
    const GCM_LIMIT: usize = (1 << 36) - 32;
    let data = crate::guarded::inaccessible(GCM_LIMIT + 1);
    for backend in backends() {
        assert_refuses(
            Ccm::<sm4_simd::cipher::consts::U11>::from(keyed(backend)),
            &mut data[..1 << 32],
        );
        let gcm = Sm4Gcm::from(keyed(backend));
        assert_refuses(gcm.clone(), data);

        // The limit is on the sum of the updates.
        let [mut encryptor, undisturbed] = [(); 2].map(|()| {
            let mut encryptor = gcm.encryptor(&[0; 12]).unwrap();
            encryptor.update(&mut [0; 5]).unwrap();
            encryptor
        });
        assert_eq!(encryptor.update(&mut data[5..]), Err(Error));
        assert_eq!(encryptor.finish(), undisturbed.finish());
        #[cfg(feature = "hazmat")]
        {
            let mut decryptor = gcm.decryptor(&[0; 12]).unwrap();
            decryptor.update_unverified(&mut [0; 5]).unwrap();
            assert_eq!(decryptor.update_unverified(&mut data[5..]), Err(Error));
        }
    }
}

#[test]
fn each_xts_error_has_its_own_message() {
    let errors: [&dyn std::error::Error; 6] = [
        &XtsError::ZeroTweakStep,
        &XtsError::EqualKeys,
        &XtsError::TooShort,
        &XtsError::TooLong,
        &XtsError::PartialSector,
        &XtsError::SectorOverflow,
    ];
    let messages = std::collections::BTreeSet::from(errors.map(|error| error.to_string()));
    assert_eq!(messages.len(), 6);
}
