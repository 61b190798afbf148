//! XTS over consecutive sectors. Each test is written once and run under both tweaks.

macro_rules! sector_tests {
    ($module:ident, $xts:ident, $mode:ident) => {
        mod $module {
            use sm4_simd::{Backend, KeyInit, Sm4, XtsError};

            use crate::common::{Case, Mode, backends, noise};
            use crate::guarded::{Edge, Guarded};
            use crate::{assert_same, changed};

            fn xts(backend: Backend) -> sm4_simd::$xts {
                let case = Case::new(Mode::$mode);
                let sm4 = |key: [u8; 16]| Sm4::with_backend(&key.into(), backend);
                sm4_simd::$xts::from_ciphers(sm4(case.key), sm4(case.tweak_key))
            }

            #[test]
            fn any_sector_size_and_count() {
                let mut room = Guarded::new();
                for (first, size, counts) in super::SHAPES {
                    let plaintext = noise(30, size * counts.last().unwrap());
                    let ciphertext = super::sector_by_sector(Mode::$mode, first, size, &plaintext);
                    for backend in backends() {
                        let xts = xts(backend);
                        for edge in [Edge::Start, Edge::End] {
                            for count in counts {
                                let (len, context) = (size * count, (backend, size, count));
                                let data = room.at(edge, len);
                                data.copy_from_slice(&plaintext[..len]);
                                xts.encrypt_sectors(first, size, data).unwrap();
                                assert_same(data, &ciphertext[..len], context);
                                xts.decrypt_sectors(first, size, data).unwrap();
                                assert_same(data, &plaintext[..len], context);
                            }
                        }
                    }
                }
            }

            #[test]
            fn tweak_step_matches_one_call_for_each_sector() {
                for (first_tweak, tweak_step, sector_size, sector_count) in super::STEP_CASES {
                    let plaintext = noise(43, sector_size * sector_count);
                    for backend in backends() {
                        let (xts, context) = (xts(backend), (backend, tweak_step, sector_size));
                        let mut expected = plaintext.clone();
                        for (sector, index) in expected.chunks_mut(sector_size).zip(0..) {
                            let tweak = first_tweak + index * u128::from(tweak_step);
                            xts.encrypt(&tweak.to_le_bytes().into(), sector).unwrap();
                        }
                        let data = &mut plaintext.clone();
                        xts.encrypt_sectors_with_step(first_tweak, tweak_step, sector_size, data)
                            .unwrap();
                        assert_same(data, &expected, context);
                        xts.decrypt_sectors_with_step(first_tweak, tweak_step, sector_size, data)
                            .unwrap();
                        assert_same(data, &plaintext, context);
                    }
                }
            }

            #[test]
            fn invalid_step_arguments_are_errors_and_leave_the_data_unchanged() {
                const MAX_STEP: u128 = u32::MAX as u128;
                let xts = xts(backends().next().unwrap());
                for (first, step, size, len, expected) in [
                    (0, 0, 16, 0, XtsError::ZeroTweakStep),
                    (0, 0, 16, 16, XtsError::ZeroTweakStep),
                    (0, 0, 16, 32, XtsError::ZeroTweakStep),
                    (0, 8, 0, 32, XtsError::TooShort),
                    (0, 8, (16 << 20) + 1, 32, XtsError::TooLong),
                    (0, 8, 4096, 4096 + 512, XtsError::PartialSector),
                    (u128::MAX - 7, 8, 16, 32, XtsError::SectorOverflow),
                    (
                        u128::MAX - 200 * MAX_STEP + 1,
                        u32::MAX,
                        17,
                        17 * 201,
                        XtsError::SectorOverflow,
                    ),
                ] {
                    let plaintext = noise(44, len);
                    let data = &mut plaintext.clone();
                    let actual = xts.encrypt_sectors_with_step(first, step, size, data);
                    assert_eq!(actual, Err(expected));
                    assert_same(data, &plaintext, expected);
                    let actual = xts.decrypt_sectors_with_step(first, step, size, data);
                    assert_eq!(actual, Err(expected));
                    assert_same(data, &plaintext, expected);
                }
            }

            #[test]
            fn the_two_ciphers_may_have_different_backends() {
                let (case, plaintext) = (Case::new(Mode::$mode), noise(31, 5 * 100));
                let want = super::sector_by_sector(case.mode, 7, 100, &plaintext);
                for data_backend in backends() {
                    for tweak_backend in backends() {
                        let xts = sm4_simd::$xts::from_ciphers(
                            Sm4::with_backend(&case.key.into(), data_backend),
                            Sm4::with_backend(&case.tweak_key.into(), tweak_backend),
                        );
                        let mut data = plaintext.clone();
                        xts.encrypt_sectors(7, 100, &mut data).unwrap();
                        assert_same(&data, &want, (data_backend, tweak_backend));
                        xts.decrypt(&7u128.to_le_bytes().into(), &mut data[..100])
                            .unwrap();
                        assert_eq!(data[..100], plaintext[..100]);
                    }
                }
            }

            #[test]
            fn bad_lengths_are_errors_and_nothing_is_written() {
                const OVER: usize = (16 << 20) + 1;
                let mut zeros = vec![0; OVER + 15];
                for backend in backends() {
                    let (xts, tweak) = (xts(backend), &[1; 16].into());
                    let short = (0..16).map(|len| (len, XtsError::TooShort));
                    let long = [OVER, OVER + 15].map(|len| (len, XtsError::TooLong));
                    for (len, error) in short.chain(long) {
                        let data = &mut zeros[..len];
                        assert_eq!(xts.encrypt(tweak, data).as_ref(), Err(&error));
                        assert_eq!(xts.decrypt(tweak, data), Err(error));
                    }
                    for (first, size, len, error) in [
                        (0, 0, 32, XtsError::TooShort),
                        (0, 15, 30, XtsError::TooShort),
                        (0, OVER, OVER, XtsError::TooLong),
                        (0, 32, 16, XtsError::PartialSector),
                        (0, 512, 1040, XtsError::PartialSector),
                        (u128::MAX, 16, 32, XtsError::SectorOverflow),
                        (u128::MAX - 199, 17, 17 * 201, XtsError::SectorOverflow),
                    ] {
                        let data = &mut zeros[..len];
                        assert_eq!(xts.encrypt_sectors(first, size, data).as_ref(), Err(&error));
                        assert_eq!(xts.decrypt_sectors(first, size, data), Err(error));
                    }
                }
                assert!(zeros == vec![0; OVER + 15]);
            }

            #[test]
            fn equal_keys_only_decrypt() {
                let mut case = Case::new(Mode::$mode);
                (case.tweak_key, case.iv) = (case.key, 7u128.to_le_bytes());
                let (plaintext, tweak) = (noise(41, 100), &case.iv.into());
                let stored = crate::reference::answer(&case, &plaintext).ciphertext;
                let sm4 = |backend| Sm4::with_backend(&case.key.into(), backend);
                let doubled = [case.key; 2].concat();
                let mut all = vec![
                    sm4_simd::$xts::new(doubled[..].try_into().unwrap()),
                    sm4_simd::$xts::new_from_slice(&doubled).unwrap(),
                ];
                for a in backends() {
                    all.extend(backends().map(|b| sm4_simd::$xts::from_ciphers(sm4(a), sm4(b))));
                }
                for (index, xts) in all.iter().chain(&all.clone()).enumerate() {
                    let (mut data, refusal) = (plaintext.clone(), Err(XtsError::EqualKeys));
                    assert_eq!(xts.encrypt(tweak, &mut data), refusal, "{index}");
                    for size in [20, 100] {
                        assert_eq!(xts.encrypt_sectors(7, size, &mut data), refusal, "{index}");
                        let actual = xts.encrypt_sectors_with_step(7, 8, size, &mut data);
                        assert_eq!(actual, refusal, "{index}");
                    }
                    assert_same(&data, &plaintext, index);
                    let got = changed(&stored, |data| xts.decrypt(tweak, data).unwrap());
                    assert_same(&got, &plaintext, index);
                    let got = changed(&stored, |data| xts.decrypt_sectors(7, 100, data).unwrap());
                    assert_same(&got, &plaintext, index);
                }
            }

            #[test]
            fn keys_that_differ_in_one_bit_encrypt() {
                let (mut case, plaintext) = (Case::new(Mode::$mode), noise(42, 16));
                let all = Vec::from_iter(backends());
                let sm4 = |key: [u8; 16], turn: usize| {
                    Sm4::with_backend(&key.into(), all[turn % all.len()])
                };
                for bit in 0..128 {
                    case.tweak_key = (u128::from_le_bytes(case.key) ^ 1 << bit).to_le_bytes();
                    let want = crate::reference::answer(&case, &plaintext).ciphertext;
                    for offset in 0..2 {
                        let xts = sm4_simd::$xts::from_ciphers(
                            sm4(case.key, bit),
                            sm4(case.tweak_key, bit + offset),
                        );
                        let mut got = plaintext.clone();
                        xts.encrypt(&case.iv.into(), &mut got).unwrap();
                        assert_same(&got, &want, (bit, offset));
                    }
                }
            }

            /// The last block of 2^20, whose tweak has been doubled that often.
            #[test]
            fn huge_sector_at_the_limit() {
                let (case, zeros) = (Case::new(Mode::$mode), vec![0; 16 << 20]);
                let xts = xts(backends().next().unwrap());
                let data = changed(&zeros, |data| xts.encrypt(&case.iv.into(), data).unwrap());
                let mut last = [0; 16];
                crate::reference::PlainXts::new(&case, zeros.len())
                    .encrypt_block((1 << 20) - 1, &mut last);
                assert!(data.ends_with(&last));
                assert!(
                    changed(&data, |data| xts.decrypt(&case.iv.into(), data).unwrap()) == zeros
                );
            }
        }
    };
}

sector_tests!(gb, Sm4XtsGb, XtsGb);
sector_tests!(ieee, Sm4XtsIeee, XtsIeee);

use crate::common::{Case, Mode};

/// The first sector's number, the sector size, and sector counts in rising order.
const SHAPES: [(u128, usize, &[usize]); 15] = [
    (
        0,
        16,
        &[0, 1, 2, 15, 16, 17, 127, 128, 129, 255, 256, 257, 259],
    ),
    (250, 17, &[1, 2, 3, 63, 64, 65, 128, 129, 131]),
    (1, 31, &[1, 5, 67, 130]),
    ((1 << 32) - 3, 32, &[1, 7, 64, 65, 128, 129]),
    (9, 48, &[1, 42, 43, 85, 86, 87, 129]),
    ((1 << 64) - 2, 100, &[1, 3, 21, 22, 42, 43, 45, 65]),
    (
        u128::MAX - 18,
        512,
        &[0, 1, 2, 3, 4, 5, 7, 8, 9, 16, 17, 19],
    ),
    (3, 520, &[1, 3, 4, 5, 8, 9, 65]),
    (4, 528, &[1, 3, 4, 5, 7, 8, 9]),
    (5, 1040, &[1, 2, 3]),
    (6, 2047, &[1, 2, 3]),
    (u128::MAX, 2049, &[0, 1]),
    (1 << 100, 4096, &[1, 2, 3]),
    (7, 4095, &[1, 2]),
    (8, 4111, &[1, 3]),
];

/// The first tweak, the tweak step, the sector size and the sector count.
const STEP_CASES: [(u128, u32, usize, usize); 9] = [
    (32, 8, 4096, 3),
    (5, 1, 512, 3),
    // These span several batches of tweaks, and carry out of 32 and 64 bits.
    ((1 << 32) - 300, 2, 16, 259),
    ((1 << 64) - 500, 7, 17, 131),
    (0, 4096, 100, 65),
    // The last tweak is `u128::MAX`.
    (u128::MAX - 8, 8, 32, 2),
    (u128::MAX - 200 * u32::MAX as u128, u32::MAX, 17, 201),
    (u128::MAX, u32::MAX, 33, 1),
    (u128::MAX, 8, 16, 0),
];

#[test]
fn tweak_step_matches_xts_mode() {
    use sm4_simd::{KeyInit, Sm4XtsIeee};

    let key = crate::common::noise(45, 32);
    let create_cipher = |half| sm4::Sm4::new_from_slice(half).unwrap();
    let reference = xts_mode::Xts128::new(create_cipher(&key[..16]), create_cipher(&key[16..]));
    let xts = Sm4XtsIeee::new_from_slice(&key).unwrap();
    for (first_tweak, tweak_step, sector_size, sector_count) in STEP_CASES {
        let mut expected = crate::common::noise(46, sector_size * sector_count);
        let mut actual = expected.clone();
        reference.encrypt_area(&mut expected, sector_size, 0, |index| {
            xts_mode::get_tweak_default(first_tweak + index * u128::from(tweak_step))
        });
        xts.encrypt_sectors_with_step(first_tweak, tweak_step, sector_size, &mut actual)
            .unwrap();
        crate::assert_same(&actual, &expected, (tweak_step, sector_size));
    }
}

fn sector_by_sector(mode: Mode, first: u128, size: usize, plaintext: &[u8]) -> Vec<u8> {
    let sectors = plaintext.chunks(size).zip(first..=u128::MAX);
    let encrypt = |(sector, number): (_, u128)| {
        let case = Case {
            iv: number.to_le_bytes(),
            ..Case::new(mode)
        };
        crate::reference::answer(&case, sector).ciphertext
    };
    sectors.flat_map(encrypt).collect()
}
