//! The public calls, which pass each group of rows to the form's layout.

use super::gcm::GcmForm;
use super::group::{Row, append_groups};
use super::padded::{Mode, PaddedForm};
use super::{BadRows, Column, ColumnError};
use crate::Sm4;
#[cfg(feature = "getrandom")]
use crate::Sm4Gcm;
use crate::cpu::guarded_call;

/// How each value is stored, and under which key. [The module's page](super) has an example.
#[derive(Clone, Copy)]
pub struct Form<'a>(Kind<'a>);

#[derive(Clone, Copy)]
enum Kind<'a> {
    #[cfg_attr(
        not(feature = "getrandom"),
        expect(dead_code, reason = "its constructor needs random bytes")
    )]
    Gcm(GcmForm<'a>),
    Padded(PaddedForm<'a>),
}

impl<'a> Form<'a> {
    /// A random 12-byte nonce, the ciphertext and a 16-byte tag. A value opens only with the same
    /// `associated_data`, so the column's name keeps it from being moved to another.
    #[cfg(feature = "getrandom")]
    pub fn gcm(key: &'a Sm4Gcm, associated_data: &'a [u8]) -> Self {
        Self(Kind::Gcm(GcmForm {
            key,
            associated_data,
        }))
    }

    /// A random IV, and then CBC with PKCS#7. It does not authenticate.
    #[cfg(feature = "getrandom")]
    pub fn cbc(key: &'a Sm4) -> Self {
        Self(Kind::Padded(PaddedForm {
            key,
            mode: Mode::Cbc,
        }))
    }

    /// CBC with PKCS#7, under one IV for all rows. It does not authenticate, and **equal values
    /// look equal**, as do equal starts. It is for existing data, and for equality search.
    pub fn cbc_with_iv(key: &'a Sm4, iv: &cipher::Block<Sm4>) -> Self {
        Self(Kind::Padded(PaddedForm {
            key,
            mode: Mode::CbcWithIv(*iv),
        }))
    }

    /// ECB with PKCS#7, which is Java's plain `SM4`. It does not authenticate, and **equal blocks
    /// look equal**. It is for existing data, and for equality search.
    pub fn ecb(key: &'a Sm4) -> Self {
        Self(Kind::Padded(PaddedForm {
            key,
            mode: Mode::Ecb,
        }))
    }

    /// Appends each row's stored value to `column`. A null stays null.
    ///
    /// # Errors
    /// If the column would reach 2 GiB, an allocation fails, or the system gives no random bytes.
    /// Nothing is appended then, nor if `rows` panics.
    pub fn encrypt<'r>(
        &self,
        rows: impl IntoIterator<Item = Row<'r>>,
        column: &mut Column,
    ) -> Result<(), ColumnError> {
        append_groups(rows, column, |group, column| {
            let first_row = column.len();
            group.collect_on_stack(|rows| {
                guarded_call(|guard| match &self.0 {
                    Kind::Gcm(_) => GcmForm::lay_out(guard, rows, column),
                    Kind::Padded(form) => form.lay_out(guard, rows, column),
                })
            })?;
            // These only pass pointers to `batch` or the cipher, which have their own guards.
            match &self.0 {
                Kind::Gcm(form) => form.encrypt_rows(column, first_row)?,
                Kind::Padded(form) => form.encrypt_rows(column, first_row),
            }
            Ok(())
        })
    }

    /// Appends each stored value's plaintext to `column`. A null stays null.
    ///
    /// # Errors
    /// [`ColumnError::BadRows`], after all rows are appended, if any had to become null.
    ///
    /// [`ColumnError::Full`] if the plaintext would make the column reach 2 GiB, or an allocation fails.
    /// Nothing is appended then, nor if `rows` panics.
    pub fn decrypt<'r>(
        &self,
        rows: impl IntoIterator<Item = Row<'r>>,
        column: &mut Column,
    ) -> Result<(), ColumnError> {
        let (mut bad_rows, first_row) = (None, column.len());
        append_groups(rows, column, |group, column| {
            // Not a `Result`: the unused bytes of `Ok(())` could copy plaintext out of the guard's stack.
            let (group_start, mut is_full) = (column.len() - first_row, false);
            let reject = &mut |index| {
                is_full = is_full || BadRows::add(&mut bad_rows, group_start + index).is_err();
            };
            match &self.0 {
                Kind::Gcm(form) => {
                    let rows = group.collect_on_heap()?;
                    guarded_call(|guard| form.decrypt_group(guard, &rows, column, reject))
                }
                Kind::Padded(form) => group.collect_on_stack(|rows| {
                    guarded_call(|guard| form.decrypt_group(guard, rows, column, reject))
                }),
            }?;
            // Zeroes the scratch space after the last row.
            column.truncate(column.len());
            if is_full {
                Err(ColumnError::Full)
            } else {
                Ok(())
            }
        })?;
        bad_rows.map_or(Ok(()), |rows| Err(ColumnError::BadRows(rows)))
    }
}

impl core::fmt::Debug for Form<'_> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.write_str("Form { ... }")
    }
}
