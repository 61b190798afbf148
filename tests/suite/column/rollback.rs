//! A call that runs out of memory or unwinds leaves the column unchanged.

use sm4_simd::column::{Column, ColumnError, Form};

use super::{Rows, each_form, encrypted, texts, view};
use crate::first_backend;
use crate::resources::fail_allocations;

type Iter<'a, 'r> = &'a mut dyn Iterator<Item = Option<&'r [u8]>>;
type Call<'a> = &'a dyn Fn(Iter, &mut Column) -> Result<(), ColumnError>;

/// Passes `check` both directions of each form, with 800 input rows and a column that has 5 rows.
/// Each group of the stored rows includes bad ones.
fn for_each_call(check: impl Fn(&str, Call, &Rows, &Column)) {
    each_form(first_backend(), |layout, form: Form| {
        let plaintext = texts(800);
        let mut stored = encrypted(form, &plaintext);
        for row in stored.iter_mut().step_by(50) {
            *row = Some(vec![0; 9]);
        }
        let mut column = Column::new();
        form.encrypt(view(&plaintext[..5]), &mut column).unwrap();
        let encrypt: Call = &|rows, column| form.encrypt(rows, column);
        let decrypt: Call = &|rows, column| form.decrypt(rows, column);
        check(&format!("{layout:?} encrypt"), encrypt, &plaintext, &column);
        check(&format!("{layout:?} decrypt"), decrypt, &stored, &column);
    });
}

#[test]
fn each_failed_allocation_returns_full() {
    for_each_call(|name, call, rows, original| {
        for index in 0.. {
            let mut column = original.clone();
            let (result, has_failed) =
                fail_allocations(index..usize::MAX, || call(&mut view(rows), &mut column));
            if !has_failed {
                assert!(index >= 3, "{name}: the three buffers did not all grow");
                assert_eq!(column.len(), original.len() + rows.len(), "{name}");
                break;
            }
            assert_eq!(result, Err(ColumnError::Full), "{name} {index}");
            assert_eq!(column, *original, "{name} {index}");
        }
    });
}

/// After one failure the call may succeed with a smaller allocation, but may not lose a row.
#[test]
fn a_transient_allocation_failure_returns_full_or_the_complete_result() {
    for_each_call(|name, call, rows, original| {
        let list_lengths =
            |column: &Column| Vec::from_iter(column.iter().map(|row| row.map(<[u8]>::len)));
        let mut expected_column = original.clone();
        let expected = call(&mut view(rows), &mut expected_column);
        for index in 0.. {
            let mut column = original.clone();
            let (actual, has_failed) =
                fail_allocations(index..index + 1, || call(&mut view(rows), &mut column));
            if has_failed && actual == Err(ColumnError::Full) {
                assert_eq!(column, *original, "{name} {index}");
            } else {
                assert_eq!(actual, expected, "{name} {index}");
                assert_eq!(list_lengths(&column), list_lengths(&expected_column));
            }
            if !has_failed {
                break;
            }
        }
    });
}

#[cfg(panic = "unwind")]
mod unwinding {
    use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

    use super::*;

    #[test]
    fn a_panic_in_next_appends_nothing() {
        for_each_call(|name, call, rows, original| {
            for panic_index in [0, 255, 256, 700] {
                let mut column = original.clone();
                let mut rows = view(&rows[..panic_index])
                    .chain(std::iter::from_fn(|| resume_unwind(Box::new(()))));
                let result = catch_unwind(AssertUnwindSafe(|| call(&mut rows, &mut column)));
                assert!(result.is_err(), "{name} {panic_index}");
                assert_eq!(column, *original, "{name} {panic_index}");
            }
        });
    }

    /// The caller gets no result, so any bad rows would be unreported nulls.
    #[test]
    fn a_panic_in_the_iterators_destructor_appends_nothing() {
        struct PanicOnDrop;

        impl Drop for PanicOnDrop {
            fn drop(&mut self) {
                resume_unwind(Box::new(()));
            }
        }

        each_form(first_backend(), |layout, form| {
            for is_encrypting in [true, false] {
                let (mut column, captured) = (Column::new(), PanicOnDrop);
                let rows = [Some(&b"Li Na"[..])].into_iter().inspect(move |_| {
                    let _captured = &captured;
                });
                let result = catch_unwind(AssertUnwindSafe(|| match is_encrypting {
                    true => form.encrypt(rows, &mut column),
                    false => form.decrypt(rows, &mut column),
                }));
                assert!(result.is_err(), "{layout:?} {is_encrypting}");
                assert_eq!(column, Column::new(), "{layout:?} {is_encrypting}");
            }
        });
    }
}
