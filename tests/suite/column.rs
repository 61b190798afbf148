//! `column`, against RustCrypto's modes over the `sm4` crate.

mod rollback;
#[cfg(feature = "zeroize")]
mod zeroization;

use aes_gcm::AesGcm;
use hex_literal::hex;
use sm4_simd::aead::{Aead, Payload};
use sm4_simd::cipher::block_padding::{NoPadding, Pkcs7};
use sm4_simd::cipher::common::InnerInit;
use sm4_simd::cipher::consts::U12;
use sm4_simd::cipher::{BlockModeDecrypt, BlockModeEncrypt, InnerIvInit};
use sm4_simd::column::{Column, ColumnError, Form};
use sm4_simd::{Backend, Sm4Gcm};
use std::collections::HashSet;
use std::iter::{repeat_n, zip};

use crate::common::{backends, noise};
use crate::resources::{peak_heap, without_heap};
use crate::{changed, first_backend, keyed, oracle};

type Rows = Vec<Option<Vec<u8>>>;

const IV: [u8; 16] = [7; 16];
const AAD: &[u8] = b"customers.name";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Layout {
    Gcm,
    Cbc,
    CbcWithIv,
    Ecb,
}

impl Layout {
    /// The other crates' reading of a stored value.
    fn open(self, stored: &[u8]) -> Option<Vec<u8>> {
        let cbc = |iv: &[u8; 16], text| {
            cbc::Decryptor::inner_iv_init(oracle(), iv.into())
                .decrypt_padded_vec::<Pkcs7>(text)
                .ok()
        };
        match self {
            Self::Gcm => {
                let (nonce, msg) = stored.split_first_chunk()?;
                AesGcm::<_, U12>::from(oracle())
                    .decrypt(nonce.into(), Payload { msg, aad: AAD })
                    .ok()
            }
            Self::Cbc => stored
                .split_first_chunk()
                .and_then(|(iv, text)| cbc(iv, text)),
            Self::CbcWithIv => cbc(&IV, stored),
            Self::Ecb => ecb::Decryptor::inner_init(oracle())
                .decrypt_padded_vec::<Pkcs7>(stored)
                .ok(),
        }
    }
}

fn each_form(backend: Backend, mut check: impl FnMut(Layout, Form)) {
    let (sm4, gcm) = (keyed(backend), Sm4Gcm::from(keyed(backend)));
    check(Layout::Gcm, Form::gcm(&gcm, AAD));
    check(Layout::Cbc, Form::cbc(&sm4));
    check(Layout::CbcWithIv, Form::cbc_with_iv(&sm4, &IV.into()));
    check(Layout::Ecb, Form::ecb(&sm4));
}

/// Every length to 70 and a few long ones, with nulls among them.
fn texts(count: usize) -> Rows {
    let len = |i: usize| if i % 100 == 99 { 7 * i } else { i * 5 % 71 };
    Vec::from_iter((0..count).map(|i| (i % 9 != 4).then(|| noise(i as u64, len(i)))))
}

fn view(rows: &[Option<Vec<u8>>]) -> impl Iterator<Item = Option<&[u8]>> {
    rows.iter().map(Option::as_deref)
}

fn encrypted(form: Form, rows: &Rows) -> Rows {
    let mut column = Column::new();
    form.encrypt(view(rows), &mut column).unwrap();
    Vec::from_iter(column.iter().map(|row| row.map(<[u8]>::to_vec)))
}

#[test]
fn others_read_each_layout_and_so_do_we() {
    for backend in backends() {
        each_form(backend, |layout, form| {
            for count in [0, 1, 2, 256, 300] {
                let (rows, mut opened) = (texts(count), Column::new());
                let stored = encrypted(form, &rows);
                let theirs = view(&stored).map(|row| row.map(|row| layout.open(row).unwrap()));
                assert!(theirs.eq(rows.clone()), "{backend} {layout:?} {count}");
                form.decrypt(view(&stored), &mut opened).unwrap();
                assert!(
                    opened.iter().eq(view(&rows)),
                    "{backend} {layout:?} {count}"
                );
            }
        });
    }
}

/// The layouts are frozen: every release must decrypt these values.
#[test]
fn stored_samples_decrypt() {
    const PLAINTEXT: &[u8] = b"Ouyang Xiu, of Luling";
    each_form(first_backend(), |layout, form| {
        let stored: &[u8] = match layout {
            Layout::Gcm => {
                &hex!("77a45f48e755fabaf6abff40a906bd1bf7c9856137e6f63f64ca0db1b22e2b3b" "4501214ed4faa2d5bdb63403198c4ddfd1")
            }
            Layout::Cbc => {
                &hex!("36fcef99e59dc666166517cd3c2cc83e57acdde71760780dc5cbff5eaf92382c" "cba033950791c6c933c1e4ad6acb762f")
            }
            Layout::CbcWithIv => {
                &hex!("ec0c7a0fc6621ff3dce2a4d19870ce5aee395296d911aa8dbb6bef7bfb856d39")
            }
            Layout::Ecb => {
                &hex!("c81e64f2ab3e5a59a82a03fa13ee3d24b201789ec495461011cfe5a2d7e4678a")
            }
        };
        assert_eq!(layout.open(stored).unwrap(), PLAINTEXT, "{layout:?}");
        let mut decrypted = Column::new();
        form.decrypt([Some(stored)], &mut decrypted).unwrap();
        assert!(decrypted.iter().eq([Some(PLAINTEXT)]), "{layout:?}");
    });
}

#[test]
fn only_the_forms_that_say_so_repeat() {
    each_form(first_backend(), |layout, form| {
        let rows = vec![Some(b"same".to_vec()); 600];
        let distinct =
            HashSet::<_>::from_iter([encrypted(form, &rows), encrypted(form, &rows)].concat());
        let is_random = matches!(layout, Layout::Gcm | Layout::Cbc);
        assert_eq!(
            distinct.len(),
            if is_random { 1200 } else { 1 },
            "{layout:?}"
        );
    });
}

#[test]
fn calls_append_at_any_row() {
    each_form(first_backend(), |layout, form| {
        let (rows, mut stored, mut whole) = (texts(40), Column::new(), Column::new());
        rows.chunks(3)
            .for_each(|rows| form.encrypt(view(rows), &mut stored).unwrap());
        form.decrypt(&stored, &mut whole).unwrap();
        assert!(whole.iter().eq(view(&rows)), "{layout:?}");

        let mut pieces = stored.clone();
        pieces.clear();
        assert!(pieces.is_empty());
        for first in (0..rows.len()).step_by(5) {
            form.decrypt(stored.iter().skip(first).take(5), &mut pieces)
                .unwrap();
        }
        assert_eq!(pieces, whole, "{layout:?}");
    });
}

#[test]
fn a_wrong_size_hint_loses_no_row() {
    struct WithHint<I>(I, Option<usize>);

    impl<I: Iterator> Iterator for WithHint<I> {
        type Item = I::Item;

        fn next(&mut self) -> Option<I::Item> {
            self.0.next()
        }

        fn size_hint(&self) -> (usize, Option<usize>) {
            (0, self.1)
        }
    }

    each_form(first_backend(), |layout, form| {
        let rows = texts(300);
        for hint in [None, Some(0), Some(5), Some(usize::MAX)] {
            let (mut stored, mut decrypted) = (Column::new(), Column::new());
            form.encrypt(WithHint(view(&rows), hint), &mut stored)
                .unwrap();
            form.decrypt(WithHint(stored.iter(), hint), &mut decrypted)
                .unwrap();
            assert!(decrypted.iter().eq(view(&rows)), "{layout:?} {hint:?}");
        }
    });
}

#[test]
fn a_bad_row_becomes_null_and_leaves_no_bytes() {
    each_form(first_backend(), |layout, form| {
        let mut rows = texts(300);
        let mut stored = encrypted(form, &rows);
        let bad = [0, 1, 7, 8, 99, 255, 257, 299];
        for (turn, index) in bad.into_iter().enumerate() {
            rows[index] = None;
            stored[index] = Some(match turn % 3 {
                0 => Vec::new(),
                1 => stored[index].take().unwrap()[1..].to_vec(),
                // Whole blocks of plaintext with no padding after them, or a changed tag.
                _ => {
                    let mut value = encrypted(form, &vec![Some(vec![0xee; 64])])[0]
                        .take()
                        .unwrap();
                    value.truncate(value.len() - 16);
                    value
                }
            });
        }
        let mut opened = Column::new();
        let error = form.decrypt(view(&stored), &mut opened).unwrap_err();
        assert!(error.to_string().starts_with("row 0 is cut"), "{error}");
        let ColumnError::BadRows(list) = error else {
            panic!("{error}")
        };
        assert_eq!(
            (list.first(), Vec::from_iter(list.iter())),
            (0, bad.to_vec()),
            "{layout:?}"
        );
        assert!(opened.iter().eq(view(&rows)), "{layout:?}");

        let (_, mut values, _) = opened.into_buffers();
        assert_eq!(values, Vec::from_iter(rows.into_iter().flatten().flatten()));
        // SAFETY: the last row was laid out here, so these bytes were written.
        let after = unsafe { values.spare_capacity_mut()[..32].assume_init_ref() };
        assert_eq!(after, [0; 32], "{layout:?}");
    });
}

/// Every last byte, with each other byte wrong in turn.
#[test]
fn padding_is_judged_as_pkcs7_does() {
    let blocks = (0..=255).flat_map(|count| {
        (0..16).map(move |wrong| {
            let mut block = [count; 16];
            block[wrong] ^= u8::from(wrong < 15) << (wrong % 8);
            Some(ecb::Encryptor::inner_init(oracle()).encrypt_padded_vec::<NoPadding>(&block))
        })
    });
    let (stored, mut opened) = (Vec::from_iter(blocks), Column::new());
    let sm4 = keyed(first_backend());
    assert!(Form::ecb(&sm4).decrypt(view(&stored), &mut opened).is_err());
    assert_eq!(opened.iter().flatten().count(), (1..=16).sum());
    for (ours, stored) in zip(&opened, stored.iter().flatten()) {
        assert_eq!(ours, Layout::Ecb.open(stored).as_deref());
    }
}

#[test]
fn gcm_needs_the_same_associated_data() {
    let (gcm, mut opened) = (Sm4Gcm::from(keyed(first_backend())), Column::new());
    let stored = encrypted(Form::gcm(&gcm, AAD), &texts(3));
    assert!(
        Form::gcm(&gcm, b"other")
            .decrypt(view(&stored), &mut opened)
            .is_err()
    );
    assert!(opened.iter().eq([None; 3]));
}

#[test]
fn a_column_that_would_overflow_is_left_as_it_was() {
    let long = vec![0; 9 << 20];
    each_form(first_backend(), |layout, form| {
        let mut column = Column::new();
        form.encrypt(view(&texts(5)), &mut column).unwrap();
        let before = column.clone();
        // The first group fits.
        let rows = || repeat_n(None, 256).chain(repeat_n(Some(&long[..]), 256));
        assert_eq!(form.encrypt(rows(), &mut column), Err(ColumnError::Full));
        assert_eq!(form.decrypt(rows(), &mut column), Err(ColumnError::Full));
        assert_eq!(column, before, "{layout:?}");
    });
}

/// The longest 256 equal rows that encrypt, and then a row that ends exactly at the limit.
/// `src/column/tests.rs` covers more cases under a smaller limit.
#[cfg(target_pointer_width = "64")]
#[test]
#[ignore = "slow: takes over 4 GiB of memory"]
fn huge_columns_decrypt_up_to_the_limit() {
    const MAX_BYTES: usize = i32::MAX as usize;
    let bytes = noise(1, 8 << 20);
    each_form(first_backend(), |layout, form| {
        let row_len = match layout {
            Layout::Gcm => 8_388_579,
            Layout::Cbc => 8_388_575,
            Layout::CbcWithIv | Layout::Ecb => 8_388_591,
        };
        let rows = repeat_n(Some(&bytes[..row_len]), 256);
        let (mut stored, mut decrypted) = (Column::new(), Column::new());
        form.encrypt(rows.clone(), &mut stored).unwrap();
        form.decrypt(&stored, &mut decrypted).unwrap();
        drop(stored);

        let remaining_bytes = MAX_BYTES - 256 * row_len;
        for (len, expected) in [
            (remaining_bytes + 1, Err(ColumnError::Full)),
            (remaining_bytes, Ok(())),
        ] {
            let stored = encrypted(form, &vec![Some(bytes[..len].to_vec())]);
            let actual = form.decrypt(view(&stored), &mut decrypted);
            assert_eq!(actual, expected, "{layout:?}");
        }
        let expected = rows.chain([Some(&bytes[..remaining_bytes])]);
        assert!(decrypted.iter().eq(expected), "{layout:?}");
    });
}

#[test]
fn debug_of_bad_rows_shows_the_count_and_the_first_indices() {
    let sm4 = keyed(first_backend());
    let format_error = |bad_row_count| {
        let rows = repeat_n(None, 2).chain(repeat_n(Some(&[0][..]), bad_row_count));
        let result = Form::ecb(&sm4).decrypt(rows, &mut Column::new());
        format!("{:?}", result.unwrap_err())
    };
    assert_eq!(
        format_error(8),
        "BadRows(BadRows { count: 8, indices: [2, 3, 4, 5, 6, 7, 8, 9] })"
    );
    assert_eq!(
        format_error(1000),
        "BadRows(BadRows { count: 1000, indices: [2, 3, 4, 5, 6, 7, 8, 9, ..] })"
    );
}

#[test]
fn with_capacity_prevents_reallocation() {
    each_form(first_backend(), |layout, form| {
        // Empty rows need the most scratch space.
        for plaintext in [texts(1), texts(600), vec![Some(Vec::new()); 300]] {
            let stored = encrypted(form, &plaintext);
            for (is_encrypting, output) in [(true, &stored), (false, &plaintext)] {
                let byte_count = output.iter().flatten().map(Vec::len).sum();
                let create_column = || Column::with_capacity(output.len(), byte_count);
                let list_capacities = |column: Column| {
                    let (offsets, values, validity) = column.into_buffers();
                    [offsets.capacity(), values.capacity(), validity.capacity()]
                };
                let mut column = create_column();
                assert_eq!(column, Column::new());
                match is_encrypting {
                    true => form.encrypt(view(&plaintext), &mut column).unwrap(),
                    false => form.decrypt(view(&stored), &mut column).unwrap(),
                }
                let expected = list_capacities(create_column());
                assert_eq!(
                    list_capacities(column),
                    expected,
                    "{layout:?} {is_encrypting}"
                );
            }
        }
    });
}

#[test]
fn equality_compares_every_byte_and_the_lengths() {
    let sm4 = keyed(first_backend());
    let create_column = |row: &[u8]| {
        let (form, mut column) = (Form::ecb(&sm4), Column::new());
        let stored = encrypted(form, &vec![Some(row.to_vec())]);
        form.decrypt(view(&stored), &mut column).unwrap();
        column
    };
    let row = noise(1, 21);
    assert_eq!(create_column(&row), create_column(&row));
    for index in 0..row.len() {
        let other_row = changed(&row, |row| row[index] ^= 1);
        assert_ne!(create_column(&row), create_column(&other_row), "{index}");
        assert_ne!(create_column(&row), create_column(&row[..index]), "{index}");
    }
}

#[test]
fn extra_memory_is_flat() {
    check_extra_memory(5000);
}

#[test]
#[ignore = "slow: takes half a gigabyte, and minutes if unoptimised"]
fn extra_memory_is_flat_to_ten_million_rows() {
    check_extra_memory(10_000_000);
}

fn check_extra_memory(rows: usize) {
    each_form(first_backend(), |layout, form| {
        let (mut stored, mut opened) = (Column::new(), Column::new());
        let mut round_trip = |count| {
            stored.clear();
            opened.clear();
            form.encrypt(repeat_n(Some(&b"Li Na"[..]), count), &mut stored)
                .unwrap();
            form.decrypt(&stored, &mut opened).unwrap();
        };
        // After this, the columns themselves have room.
        round_trip(rows);
        match layout {
            Layout::Gcm => assert_eq!(
                peak_heap(|| round_trip(rows)),
                peak_heap(|| round_trip(500))
            ),
            _ => without_heap(|| round_trip(rows)),
        }
    });
}
