//! The layouts with PKCS#7 padding: CBC and ECB.

use super::bytes::pad;
use super::group::{Reject, Row, lay_out_rows, sum_lengths};
use super::{Column, ColumnError};
use crate::Sm4;
use crate::batch::{self, CbcParts};
use crate::block::{Block, ZERO, copy_blocks};
use crate::cpu::Guard;
use crate::engine::Direction;
use crate::modes::{cbc::chain, padding::check_pkcs7_padding};
use cipher::BlockCipherEncrypt;
use core::{iter, slice};

/// The most scratch space that decrypting a row takes beyond its plaintext: an IV and the padding.
pub(super) const MAX_SCRATCH_PER_ROW: usize = 32;
const HAS_BLOCK: &str = "a well-formed row has a block";

#[derive(Clone, Copy)]
pub(super) struct PaddedForm<'a> {
    pub key: &'a Sm4,
    pub mode: Mode,
}

#[derive(Clone, Copy)]
pub(super) enum Mode {
    /// Each stored value starts with its IV.
    #[cfg_attr(
        not(feature = "getrandom"),
        expect(dead_code, reason = "its constructor needs random bytes")
    )]
    Cbc,
    CbcWithIv(Block),
    Ecb,
}

impl PaddedForm<'_> {
    /// Appends each row as a random IV if the mode stores one, its plaintext and its padding.
    #[inline(never)]
    pub fn lay_out(
        &self,
        guard: &Guard,
        rows: &[Row],
        column: &mut Column,
    ) -> Result<(), ColumnError> {
        guard.cover_frame();
        let get_padded_len = |len| len / 16 * 16 + 16;
        match self.mode {
            Mode::Cbc => lay_out_rows::<16>(rows, column, get_padded_len, pad),
            Mode::CbcWithIv(_) | Mode::Ecb => lay_out_rows::<0>(rows, column, get_padded_len, pad),
        }
    }

    /// Encrypts in place the rows from `first_row` on, which `lay_out` appended.
    #[inline(never)]
    pub fn encrypt_rows(&self, column: &mut Column, first_row: usize) {
        let (cipher, row_count) = (self.key, column.len() - first_row);
        match &self.mode {
            Mode::Cbc => {
                let messages = column.values_from(first_row).map(|stored| {
                    let (iv, blocks) = as_blocks_mut(stored)
                        .split_first_mut()
                        .expect("`lay_out` wrote an IV");
                    CbcParts { cipher, iv, blocks }
                });
                batch::chain_each(row_count, messages);
            }
            Mode::CbcWithIv(iv) => {
                let values = column.values_from(first_row).map(as_blocks_mut);
                let messages = values.map(|blocks| CbcParts { cipher, iv, blocks });
                batch::chain_each(row_count, messages);
            }
            Mode::Ecb => cipher.encrypt_blocks(as_blocks_mut(column.bytes_from(first_row))),
        }
    }

    /// Appends each row's plaintext to `column`.
    #[inline(never)]
    pub fn decrypt_group(
        &self,
        guard: &Guard,
        rows: &[Row],
        column: &mut Column,
        reject: Reject,
    ) -> Result<(), ColumnError> {
        guard.cover_frame();
        match &self.mode {
            Mode::Cbc => self.decrypt_together::<16>(guard, &[], rows, column, reject),
            Mode::CbcWithIv(iv) => self.decrypt_together::<16>(guard, iv, rows, column, reject),
            Mode::Ecb => self.decrypt_together::<0>(guard, &[], rows, column, reject),
        }
    }

    /// Copies each row into `column` after `prefix`, decrypts them all as one message, and compacts the
    /// plaintext. The first `IV_LEN` bytes of a prefixed row are its IV, and their output is discarded.
    #[inline(always)]
    fn decrypt_together<const IV_LEN: usize>(
        &self,
        guard: &Guard,
        prefix: &[u8],
        rows: &[Row],
        column: &mut Column,
        reject: Reject,
    ) -> Result<(), ColumnError> {
        let is_well_formed =
            |row: &[u8]| row.len().is_multiple_of(16) && prefix.len() + row.len() > IV_LEN;
        let well_formed_rows = || rows.iter().flatten().filter(|row| is_well_formed(row));
        let byte_count = sum_lengths(well_formed_rows().map(|row| prefix.len() + row.len()));
        if byte_count > column.get_remaining_bytes() {
            return self.decrypt_separately(guard, rows, column, reject);
        }
        let buffer = column.append_buffer(byte_count)?;
        let mut remaining = &mut *buffer;
        well_formed_rows().for_each(|row| {
            let (row_prefix, row_blocks) = remaining
                .split_off_mut(..prefix.len() + row.len())
                .expect("`byte_count` includes this row")
                .split_at_mut(prefix.len());
            row_prefix.copy_from_slice(prefix);
            copy_blocks(Block::slice_as_chunks(row).0, as_blocks_mut(row_blocks));
        });
        self.decrypt_blocks(guard, ZERO, as_blocks_mut(buffer));

        let mut end = 0;
        column.add_rows(
            rows.iter().enumerate(),
            #[inline(always)]
            move |(index, &row), buffer, offset| {
                if is_well_formed(row?) {
                    let start = end + IV_LEN;
                    end += prefix.len() + row?.len();
                    let first: [u8; 16] = *buffer[start..].first_chunk().expect(HAS_BLOCK);
                    let last = *buffer[..end].last_chunk().expect(HAS_BLOCK);
                    if let Some(padding) = check_pkcs7_padding(&last) {
                        // The padding is copied too. The next row overwrites it, or it is zeroed.
                        if end - start <= 32 {
                            buffer[offset..][..16].copy_from_slice(&first);
                            buffer[offset + end - start - 16..][..16].copy_from_slice(&last);
                        } else {
                            buffer.copy_within(start..end, offset);
                        }
                        return Some(end - start - padding);
                    }
                }
                reject(index);
                None
            },
        )
    }

    /// Decrypts one row at a time, for a group whose scratch space would exceed the column's limit.
    /// Each row's last block is decrypted on the stack, so only plaintext enters `column`.
    #[cold]
    #[inline(never)]
    fn decrypt_separately(
        &self,
        guard: &Guard,
        rows: &[Row],
        column: &mut Column,
        reject: Reject,
    ) -> Result<(), ColumnError> {
        guard.cover_frame();
        let well_formed_rows = rows.iter().filter_map(|&row| self.split_row(row?));
        let min_byte_count = sum_lengths(well_formed_rows.map(|(_, body, _)| 16 * body.len()));
        // This fails if `min_byte_count` exceeds the limit. Otherwise no row needs a reallocation.
        column.reserve_bytes(min_byte_count.max(column.get_remaining_bytes()))?;
        for (index, row) in rows.iter().enumerate() {
            let mut plaintext_len = None;
            if let Some(row) = row {
                plaintext_len = self.decrypt_row(guard, row, column)?;
                if plaintext_len.is_none() {
                    reject(index);
                }
            }
            column.add_rows(iter::once(plaintext_len), |len, _, _| len)?;
        }
        Ok(())
    }

    /// Writes the plaintext of `row` after the last row of `column`. Returns its length, or `None` if
    /// `row` is bad.
    #[inline(never)]
    fn decrypt_row(
        &self,
        guard: &Guard,
        row: &[u8],
        column: &mut Column,
    ) -> Result<Option<usize>, ColumnError> {
        guard.cover_frame();
        let Some((iv, body, mut last)) = self.split_row(row) else {
            return Ok(None);
        };
        self.decrypt_blocks(
            guard,
            *body.last().unwrap_or(iv),
            slice::from_mut(&mut last),
        );
        let Some(padding) = check_pkcs7_padding(&last.0) else {
            return Ok(None);
        };
        let len = 16 * body.len() + 16 - padding;
        let (blocks, tail) = Block::slice_as_chunks_mut(column.append_buffer(len)?);
        blocks.copy_from_slice(body);
        self.decrypt_blocks(guard, *iv, blocks);
        tail.copy_from_slice(&last[..tail.len()]);
        Ok(Some(len))
    }

    /// Returns the IV of `row`, its ciphertext blocks before the last, and its last block, or `None`
    /// if its length is invalid.
    fn split_row<'r>(&'r self, row: &'r [u8]) -> Option<(&'r Block, &'r [Block], Block)> {
        let blocks = Block::slice_as_chunks(row).0;
        let (iv, blocks) = match &self.mode {
            Mode::Cbc => blocks.split_first()?,
            Mode::CbcWithIv(iv) => (iv, blocks),
            Mode::Ecb => (&ZERO, blocks),
        };
        let (last, body) = blocks.split_last()?;
        row.len().is_multiple_of(16).then_some((iv, body, *last))
    }

    /// Decrypts `blocks` in place. ECB ignores `iv`.
    #[inline(always)]
    fn decrypt_blocks(&self, guard: &Guard, mut iv: Block, blocks: &mut [Block]) {
        match self.mode {
            Mode::Ecb => self.key.ecb(guard, Direction::Decrypt, &mut blocks.into()),
            _ => chain::decrypt(guard, self.key, &mut iv, &mut blocks.into()),
        }
    }
}

fn as_blocks_mut(bytes: &mut [u8]) -> &mut [Block] {
    Block::slice_as_chunks_mut(bytes).0
}
