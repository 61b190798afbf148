//! Cases that the public API cannot reach quickly. `Values::MAX_LEN` is 32 KiB in unit tests.

use super::values::Values;
use super::{Column, ColumnError, Form};
use crate::{KeyInit, Sm4, Sm4Gcm};
use alloc::{vec, vec::Vec};
use core::iter::repeat_n;

fn for_each_form(check: impl Fn(&str, Form)) {
    let (sm4, gcm) = (Sm4::new(&[1; 16].into()), Sm4Gcm::new(&[1; 16].into()));
    check("gcm", Form::gcm(&gcm, b"name"));
    check("cbc", Form::cbc(&sm4));
    check("cbc_with_iv", Form::cbc_with_iv(&sm4, &[7; 16].into()));
    check("ecb", Form::ecb(&sm4));
}

fn generate_bytes(len: usize) -> Vec<u8> {
    Vec::from_iter((0..len).map(|index| (100 + index % 151) as u8))
}

fn encrypt_row(form: Form, plaintext: &[u8]) -> Vec<u8> {
    let mut column = Column::new();
    form.encrypt([Some(plaintext)], &mut column).unwrap();
    column.into_buffers().1
}

/// Returns a column that is `remaining_bytes` short of the limit.
fn fill_column(form: Form, remaining_bytes: usize) -> Column {
    let mut column = Column::new();
    for chunk in vec![9; Values::MAX_LEN - remaining_bytes].chunks(Values::MAX_LEN / 2) {
        let stored = encrypt_row(form, chunk);
        form.decrypt([Some(&stored[..])], &mut column).unwrap();
    }
    column
}

#[test]
fn the_largest_column_that_encrypts_also_decrypts() {
    let bytes = generate_bytes(Values::MAX_LEN + 1);
    for_each_form(|name, form| {
        for row_count in [1, 2, 255, 256, 257, 1000] {
            let (mut stored, mut decrypted) = (Column::new(), Column::new());
            let mut rows = (0..=Values::MAX_LEN / row_count + 1)
                .rev()
                .map(|len| repeat_n(Some(&bytes[..len]), row_count));
            let rows = rows.find(|rows| form.encrypt(rows.clone(), &mut stored).is_ok());
            let result = form.decrypt(&stored, &mut decrypted);
            assert_eq!(result, Ok(()), "{name} {row_count}");
            assert!(decrypted.iter().eq(rows.unwrap()), "{name} {row_count}");
        }
    });
}

#[test]
fn decrypt_appends_exactly_up_to_the_limit() {
    let bytes = generate_bytes(50);
    for_each_form(|name, form| {
        for row_count in [1, 3, 300] {
            for len in [0, 1, 15, 16, 17, 32, 50] {
                let (plaintext, stored) = (&bytes[..len], encrypt_row(form, &bytes[..len]));
                let rows = repeat_n(Some(&stored[..]), row_count);
                let original = fill_column(form, len * row_count);
                let mut column = original.clone();
                let result = form.decrypt(rows.clone(), &mut column);
                assert_eq!(result, Ok(()), "{name} {row_count} {len}");
                let expected = original.iter().chain(repeat_n(Some(plaintext), row_count));
                assert!(column.iter().eq(expected), "{name} {row_count} {len}");
                assert!(column.into_buffers().1.capacity() <= Values::MAX_LEN);

                let (mut column, excess) = (original.clone(), encrypt_row(form, &[0]));
                let result = form.decrypt(rows.chain([Some(&excess[..])]), &mut column);
                assert_eq!(result, Err(ColumnError::Full), "{name} {row_count} {len}");
                assert_eq!(column, original, "{name} {row_count} {len}");
            }
        }
    });
}

#[test]
fn nulls_and_bad_rows_are_reported_near_the_limit() {
    let plaintext = generate_bytes(20);
    for_each_form(|name, form| {
        let stored = encrypt_row(form, &plaintext);
        // Without its last block, the row has wrong padding or a wrong tag.
        let truncated = &stored[..stored.len() - 16];
        let rows = [
            None,
            Some(truncated),
            Some(&stored),
            Some(&[0; 9]),
            Some(&[]),
            Some(&stored),
        ];
        let mut column = fill_column(form, 44);
        let first_row = column.len();
        let Err(ColumnError::BadRows(bad_rows)) = form.decrypt(rows, &mut column) else {
            panic!("{name}: expected `BadRows`")
        };
        assert!(bad_rows.iter().eq([1, 3, 4]), "{name}");
        let valid = Some(&plaintext[..]);
        let expected = [None, None, valid, None, None, valid];
        assert!(column.iter().skip(first_row).eq(expected), "{name}");
    });
}

#[test]
fn only_a_randomness_error_has_a_source() {
    use core::error::Error;

    let cause = getrandom::Error::UNSUPPORTED;
    let error = ColumnError::NoRandomness(cause);
    assert_eq!(error.source().unwrap().downcast_ref(), Some(&cause));
    assert!(ColumnError::Full.source().is_none());
}
