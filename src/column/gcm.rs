//! The GCM layout: a nonce, the ciphertext and a tag.

use super::bytes::copy;
use super::error::try_reserve;
use super::group::{GROUP_SIZE, Reject, Row, lay_out_rows, sum_lengths};
use super::{Column, ColumnError};
use crate::Sm4Gcm;
use crate::batch::{self, AeadMessage};
use crate::cpu::Guard;
use alloc::vec::Vec;

const NONCE_LEN: usize = 12;
const TAG_LEN: usize = 16;

#[derive(Clone, Copy)]
pub(super) struct GcmForm<'a> {
    pub key: &'a Sm4Gcm,
    pub associated_data: &'a [u8],
}

impl GcmForm<'_> {
    /// Appends each row as a random nonce, its plaintext and space for its tag.
    #[inline(never)]
    pub fn lay_out(guard: &Guard, rows: &[Row], column: &mut Column) -> Result<(), ColumnError> {
        guard.cover_frame();
        lay_out_rows::<NONCE_LEN>(rows, column, |len| len + TAG_LEN, copy)
    }

    /// Encrypts in place the rows from `first_row` on, which `lay_out` appended.
    #[inline(never)]
    pub fn encrypt_rows(&self, column: &mut Column, first_row: usize) -> Result<(), ColumnError> {
        let mut messages = Vec::new();
        try_reserve(&mut messages, column.len() - first_row)?;
        column.values_from(first_row).for_each(|stored| {
            let (nonce, rest) = stored
                .split_first_chunk_mut::<NONCE_LEN>()
                .expect("`lay_out` wrote a nonce");
            let (buffer, tag) = rest
                .split_last_chunk_mut::<TAG_LEN>()
                .expect("`lay_out` left space for a tag");
            messages.push(AeadMessage::new(
                self.key,
                (&*nonce).into(),
                self.associated_data,
                buffer,
                tag.into(),
            ));
        });
        batch::seal(&mut messages).expect("a column is shorter than GCM's limit");
        Ok(())
    }

    /// Decrypts the rows contiguously in `column`, and then removes the bytes of rejected ones.
    #[inline(never)]
    pub fn decrypt_group(
        &self,
        guard: &Guard,
        rows: &[Row],
        column: &mut Column,
        reject: Reject,
    ) -> Result<(), ColumnError> {
        guard.cover_frame();
        let well_formed_rows = || rows.iter().filter_map(|&row| split_row(row?));
        let byte_count = sum_lengths(well_formed_rows().map(|(_, text, _)| text.len()));
        let mut remaining = column.append_buffer(byte_count)?;
        let mut messages = Vec::new();
        try_reserve(&mut messages, rows.len())?;
        well_formed_rows().for_each(|(nonce, ciphertext, tag)| {
            let buffer = remaining
                .split_off_mut(..ciphertext.len())
                .expect("`byte_count` includes this row");
            copy(ciphertext, buffer);
            messages.push(AeadMessage::sealed(
                self.key,
                nonce.into(),
                self.associated_data,
                buffer,
                tag.into(),
            ));
        });
        // The error names only the first bad message, so each one's result is read instead.
        _ = batch::open(&mut messages);
        let mut results = [false; GROUP_SIZE];
        for (result, message) in results.iter_mut().zip(&messages) {
            *result = message.is_authentic();
        }

        let (mut results, mut end) = (results.iter(), 0);
        column.add_rows(
            rows.iter().enumerate(),
            move |(index, &row), buffer, offset| {
                if let Some((_, ciphertext, _)) = split_row(row?) {
                    let start = end;
                    end += ciphertext.len();
                    if results.next() == Some(&true) {
                        if start != offset {
                            buffer.copy_within(start..end, offset);
                        }
                        return Some(ciphertext.len());
                    }
                }
                reject(index);
                None
            },
        )
    }
}

/// Returns the nonce, ciphertext and tag of `row`, or `None` if it is too short.
#[inline(always)]
fn split_row(row: &[u8]) -> Option<(&[u8; NONCE_LEN], &[u8], &[u8; TAG_LEN])> {
    let (nonce, rest) = row.split_first_chunk()?;
    let (ciphertext, tag) = rest.split_last_chunk()?;
    Some((nonce, ciphertext, tag))
}
