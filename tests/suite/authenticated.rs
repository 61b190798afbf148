//! GCM and CCM: nonce and tag sizes, split updates, long associated data, and altered messages.

use aes_gcm::AesGcm;
use sm4_simd::aead::AeadInOut;
use sm4_simd::cipher::InOutBuf;
use sm4_simd::cipher::consts::*;
use sm4_simd::{Backend, Ccm, Error, Gcm, Sm4Gcm};

use crate::common::{Case, Mode, PASS, backends, noise};
use crate::{assert_same, changed, keyed, oracle, reference};

/// An AEAD of any nonce and tag size, so that the checks are compiled once.
pub trait AnyAead {
    fn seal(&self, nonce: &[u8], aad: &[u8], data: &mut Vec<u8>) -> Result<(), Error>;
    fn open(&self, nonce: &[u8], aad: &[u8], data: &mut Vec<u8>) -> Result<(), Error>;
}

impl<A: AeadInOut> AnyAead for A {
    fn seal(&self, nonce: &[u8], aad: &[u8], data: &mut Vec<u8>) -> Result<(), Error> {
        self.encrypt_in_place(nonce.try_into().unwrap(), aad, data)
    }

    fn open(&self, nonce: &[u8], aad: &[u8], data: &mut Vec<u8>) -> Result<(), Error> {
        self.decrypt_in_place(nonce.try_into().unwrap(), aad, data)
    }
}

/// Checks `ours` on each backend against `theirs`, and returns the ciphertext and tag.
#[track_caller]
pub fn check_against(
    theirs: &dyn AnyAead,
    ours: &dyn Fn(Backend) -> Box<dyn AnyAead>,
    nonce: &[u8],
    aad: &[u8],
    plaintext: &[u8],
) -> Vec<u8> {
    let mut want = plaintext.to_vec();
    theirs.seal(nonce, aad, &mut want).unwrap();
    for backend in backends() {
        let (ours, context) = (ours(backend), (backend, nonce, ("aad", aad.len())));
        let mut data = plaintext.to_vec();
        ours.seal(nonce, aad, &mut data).unwrap();
        assert_same(&data, &want, context);
        assert_eq!(ours.open(nonce, aad, &mut data), Ok(()), "{context:?}");
        assert_same(&data, plaintext, context);
    }
    want
}

fn check_sizes(theirs: &dyn AnyAead, ours: &dyn Fn(Backend) -> Box<dyn AnyAead>, nonce_len: usize) {
    let nonce = noise(15, nonce_len);
    for (aad_len, len) in [(0, 0), (5, 0), (0, 33), (20, 300)] {
        let aad = noise(16, aad_len);
        let mut sealed = check_against(theirs, ours, &nonce, &aad, &noise(17, len));
        *sealed.last_mut().unwrap() ^= 1;
        for backend in backends() {
            assert_eq!(
                ours(backend).open(&nonce, &aad, &mut sealed.clone()),
                Err(Error)
            );
        }
    }
}

#[test]
fn gcm_nonce_and_tag_sizes() {
    macro_rules! check {
        ($($nonce:ident $tag:ident),*) => {$(check_sizes(
            &AesGcm::<_, $nonce, $tag>::from(oracle()),
            &|backend| Box::new(Gcm::<$nonce, $tag>::from(keyed(backend))),
            <$nonce as sm4_simd::cipher::typenum::Unsigned>::USIZE,
        );)*};
    }
    check!(U1 U16, U8 U15, U11 U14, U12 U12, U13 U13, U16 U16, U17 U16, U300 U16);
}

#[cfg(feature = "hazmat")]
#[test]
fn gcm_short_tags_are_prefixes() {
    let (nonce, plaintext) = ([1; 12], noise(18, 40));
    let mut full = plaintext.clone();
    AesGcm::<_, U12>::from(oracle())
        .seal(&nonce, b"", &mut full)
        .unwrap();
    for backend in backends() {
        let (four, eight) = (
            Gcm::<U12, U4>::from(keyed(backend)),
            Gcm::<U12, U8>::from(keyed(backend)),
        );
        for (gcm, tag_len) in [(&four as &dyn AnyAead, 4), (&eight, 8)] {
            let mut data = plaintext.clone();
            gcm.seal(&nonce, b"", &mut data).unwrap();
            assert_eq!(data, full[..40 + tag_len]);
            assert_eq!(gcm.open(&nonce, b"", &mut data.clone()), Ok(()));
            data[39 + tag_len] ^= 1;
            assert_eq!(gcm.open(&nonce, b"", &mut data), Err(Error));
        }
    }
}

#[test]
fn ccm_nonce_and_tag_sizes() {
    macro_rules! check {
        ($($nonce:ident $tag:ident),*) => {$(check_sizes(
            &ccm::Ccm::<_, $tag, $nonce>::from(oracle()),
            &|backend| Box::new(Ccm::<$nonce, $tag>::from(keyed(backend))),
            <$nonce as sm4_simd::cipher::typenum::Unsigned>::USIZE,
        );)*};
    }
    check!(U7 U4, U8 U6, U9 U8, U10 U10, U11 U12, U12 U14, U13 U16);
}

/// The length prefix grows from 2 bytes to 6 at 65,280; 65,278 and 65,290 fill a block exactly.
#[test]
fn ccm_associated_data_across_65280_bytes() {
    let (aad, plaintext) = (noise(19, 65_536), noise(20, 19));
    for len in [65_278, 65_279, 65_280, 65_290, 65_536] {
        let case = Case {
            aad: &aad[..len],
            ..Case::new(Mode::Ccm)
        };
        reference::answer(&case, &plaintext).check_in(&case, None, &mut [0; 19]);
    }
}

#[test]
fn ccm_takes_the_longest_message_of_a_13_byte_nonce() {
    let theirs = ccm::Ccm::<_, U16, U13>::from(oracle());
    check_against(
        &theirs,
        &|backend| Box::new(Ccm::<U13>::from(keyed(backend))),
        &[0xff; 13],
        b"",
        &noise(21, 65_535),
    );
}

#[test]
fn gcm_updates_split_anywhere() {
    let aad = noise(22, 53);
    let case = Case {
        aad: &aad,
        ..Case::new(Mode::GcmIncremental)
    };
    let plaintext = noise(23, 70);
    let answer = reference::answer(&case, &plaintext);
    for first in 0..=33 {
        for second in 0..=18 {
            answer.check_in(
                &Case {
                    pieces: &[first, second],
                    ..case
                },
                None,
                &mut [0; 70],
            );
        }
    }
    let plaintext = noise(24, 32 * PASS + 40);
    let answer = reference::answer(&case, &plaintext);
    for piece in [1, 15, 17, 255, 16 * PASS - 1, 16 * PASS + 1] {
        answer.check(&Case {
            pieces: &[piece; 40],
            ..case
        });
    }
}

#[test]
fn gcm_incremental_takes_any_nonce_length() {
    fn check<N: sm4_simd::cipher::array::ArraySize>() {
        let (nonce, plaintext) = (noise(25, N::USIZE), noise(26, 45));
        let mut want = plaintext.clone();
        AesGcm::<_, N, U13>::from(oracle())
            .seal(&nonce, b"header", &mut want)
            .unwrap();
        for backend in backends() {
            let gcm = Gcm::<U12, U13>::from(keyed(backend));
            let mut data = plaintext.clone();
            let mut encryptor = gcm.encryptor(&nonce).unwrap();
            encryptor.update_aad(b"header").unwrap();
            encryptor.update(&mut data[..21]).unwrap();
            encryptor.update(&mut data[21..]).unwrap();
            let tag = encryptor.finish();
            assert_same(&[&data[..], &tag].concat(), &want, (backend, N::USIZE));
            #[cfg(feature = "hazmat")]
            {
                let mut decryptor = gcm.decryptor(&nonce).unwrap();
                decryptor.update_aad(b"header").unwrap();
                decryptor.update_unverified(&mut data).unwrap();
                assert_eq!((decryptor.finish(&tag), &data), (Ok(()), &plaintext));
            }
        }
    }
    check::<U1>();
    check::<U12>();
    check::<U16>();
    check::<U300>();
}

/// Zeros leave GHASH at zero, so the reference need not read them.
#[test]
#[ignore = "slow: hashes 4 GiB, to show that lengths do not wrap on 32-bit targets"]
fn gcm_huge_associated_data() {
    let case = Case {
        key: crate::KEY,
        ..Case::new(Mode::Gcm)
    };
    let gcm = Sm4Gcm::from(keyed(backends().next().unwrap()));
    let mut encryptor = gcm.encryptor(case.nonce()).unwrap();
    let zeros = vec![0; 1 << 16];
    for _ in 0..=1 << 16 {
        encryptor.update_aad(&zeros).unwrap();
    }
    let want = reference::gcm_tag(&case, reference::gcm_hash(&case), (1 << 32) + (1 << 16), 0);
    assert_eq!(encryptor.finish(), want);
}

#[test]
fn any_altered_bit_is_refused() {
    for mode in [Mode::Gcm, Mode::GcmIncremental, Mode::Ccm] {
        let (case, plaintext) = (Case::new(mode), noise(27, 19));
        let answer = reference::answer(&case, &plaintext);
        let message = [&answer.tag[..], case.nonce(), case.aad, &answer.ciphertext].concat();
        for backend in backends() {
            let open = |mut message: Vec<u8>| {
                let (tag, rest) = message.split_first_chunk_mut::<16>().unwrap();
                let (nonce, rest) = rest.split_at_mut(12);
                let (aad, data) = rest.split_at_mut(case.aad.len());
                let mut case = Case { aad, ..case };
                case.iv[..12].copy_from_slice(nonce);
                case.decrypt(backend, data.into(), &(*tag).into())
            };
            assert_eq!(open(message.clone()), Ok(()));
            for bit in 0..8 * message.len() {
                let altered = changed(&message, |message| message[bit / 8] ^= 1 << (bit % 8));
                assert_eq!(open(altered), Err(Error), "{mode:?} {backend:?} bit {bit}");
            }
        }
    }
}

#[test]
fn a_bad_tag_keeps_the_ciphertext_and_releases_no_plaintext() {
    for mode in [Mode::Gcm, Mode::Ccm] {
        for len in [1, 16, 33, 250, 16 * PASS - 16, 32 * PASS + 9] {
            let (case, plaintext) = (Case::new(mode), noise(28, len));
            let mut answer = reference::answer(&case, &plaintext);
            answer.tag[15] ^= 0x80;
            let (input, other) = (&answer.ciphertext, noise(29, len));
            for backend in backends() {
                let (mut same, mut separate) = (input.clone(), other.clone());
                for buf in [
                    same[..].as_mut().into(),
                    InOutBuf::new(input, &mut separate).unwrap(),
                ] {
                    assert_eq!(case.decrypt(backend, buf, &answer.tag), Err(Error));
                }
                assert_same(&same, input, (mode, backend));
                // GCM has written nothing, and CCM zeroes what it wrote.
                let expected = if mode == Mode::Gcm {
                    &other
                } else {
                    &vec![0; len]
                };
                assert_same(&separate, expected, (mode, backend));
            }
        }
    }
}
