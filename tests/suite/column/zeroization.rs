//! No freed block holds plaintext.

use std::hint::black_box;

use sm4_simd::cipher::zeroize::ZeroizeOnDrop;
use sm4_simd::column::{Column, ColumnError, Form};

use super::{Rows, each_form, encrypted, view};
use crate::first_backend;
use crate::resources::{SECRET, count_leaked_blocks, fail_allocations};

const _: () = {
    const fn require_marker<T: ZeroizeOnDrop>() {}
    require_marker::<Column>();
};

/// Asserts that `job` leaks nothing in any form. It gets plaintext rows and their stored values.
#[track_caller]
fn assert_no_leak(row_count: usize, job: impl Fn(Form, &Rows, &Rows)) {
    let create_row = |index| (index % 9 != 4).then(|| vec![SECRET[0]; SECRET.len() + index % 50]);
    let plaintext = Vec::from_iter((0..row_count).map(create_row));
    each_form(first_backend(), |layout, form| {
        let stored = encrypted(form, &plaintext);
        let leak_count = count_leaked_blocks(|| job(form, &plaintext, &stored));
        assert_eq!(leak_count, 0, "{layout:?}");
    });
}

fn decrypt_rows(form: Form, stored: &[Option<Vec<u8>>]) -> Column {
    let mut column = Column::new();
    form.decrypt(view(stored), &mut column).unwrap();
    column
}

/// This is also the positive control for `count_leaked_blocks`.
#[test]
fn into_buffers_leaves_zeroizing_to_the_caller() {
    each_form(first_backend(), |layout, form| {
        let stored = encrypted(form, &vec![Some(SECRET.to_vec())]);
        let job = || drop(black_box(decrypt_rows(form, &stored).into_buffers()));
        assert_eq!(count_leaked_blocks(job), 1, "{layout:?}");
    });
}

#[test]
fn growth_and_drop_leak_nothing() {
    assert_no_leak(5000, |form, plaintext, stored| {
        // Encrypting grows a buffer that already holds plaintext.
        let mut column = decrypt_rows(form, stored);
        form.encrypt(view(plaintext), &mut column).unwrap();
    });
}

#[test]
fn clear_zeroizes_the_values() {
    assert_no_leak(300, |form, _, stored| {
        let mut column = decrypt_rows(form, stored);
        column.clear();
        black_box(column.into_buffers());
    });
}

#[test]
fn clone_and_clone_from_leak_nothing() {
    assert_no_leak(300, |form, _, stored| {
        let (short, long) = (decrypt_rows(form, &stored[..9]), decrypt_rows(form, stored));
        let mut column = short.clone();
        for source in [&long, &short, &Column::new()] {
            column.clone_from(source);
            assert_eq!(column, *source);
        }
        black_box(column.into_buffers());
    });
}

#[test]
fn bad_rows_leave_no_plaintext_in_spare_capacity() {
    assert_no_leak(300, |form, _, stored| {
        // Without its last block, every other row has a wrong length, padding or tag.
        let rows = view(stored).enumerate();
        let rows = rows.map(|(index, row)| row.map(|row| &row[..row.len() - index % 2 * 16]));
        let mut column = Column::new();
        let result = form.decrypt(rows, &mut column);
        assert!(matches!(result, Err(ColumnError::BadRows(_))));
        let (_, mut values, _) = column.into_buffers();
        values.fill(0);
        black_box(values);
    });
}

#[test]
fn rollback_leaves_no_plaintext_in_spare_capacity() {
    assert_no_leak(600, |form, plaintext, stored| {
        for is_encrypting in [true, false] {
            for index in 0.. {
                let mut column = Column::new();
                let (result, _) = fail_allocations(index..usize::MAX, || match is_encrypting {
                    true => form.encrypt(view(plaintext), &mut column),
                    false => form.decrypt(view(stored), &mut column),
                });
                if result.is_ok() {
                    break;
                }
                black_box(column.into_buffers());
            }
        }
    });
}
