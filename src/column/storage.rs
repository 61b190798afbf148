//! The column itself.

use super::ColumnError;
use super::error::try_reserve;
use super::group::GROUP_SIZE;
use super::padded::MAX_SCRATCH_PER_ROW;
use super::values::Values;
use alloc::vec::Vec;
use core::iter::repeat_n;
use core::ops::Range;

/// Nullable byte strings in one buffer, laid out as Arrow's `BinaryArray` is.
///
/// It holds under 2 GiB, since its offsets are 32 bits. With the `zeroize` feature, it zeroizes its
/// values when it is cleared or dropped, and its old buffer when it grows.
#[derive(Clone, PartialEq, Eq)]
pub struct Column {
    /// Where each row starts, and where the last ends.
    offsets: Vec<i32>,
    /// The rows' bytes. During a call, the buffer for new rows follows them.
    values: Values,
    /// A bit for each row, from the lowest of each byte. Only those of nulls are clear.
    validity: Vec<u8>,
}

impl Column {
    /// An empty column.
    pub fn new() -> Self {
        Self::with_capacity(0, 0)
    }

    /// An empty column that can take `row_count` rows, of `byte_count` bytes in total, without
    /// reallocating. It also reserves the scratch space that decryption needs, at most 8 KiB.
    ///
    /// # Panics
    /// Like [`Vec::with_capacity`], it panics or aborts if the memory cannot be allocated.
    pub fn with_capacity(row_count: usize, byte_count: usize) -> Self {
        let mut offsets = Vec::with_capacity(row_count.saturating_add(1));
        offsets.push(0);
        let scratch_len = row_count.min(GROUP_SIZE) * MAX_SCRATCH_PER_ROW;
        Self {
            offsets,
            values: Values::with_capacity(byte_count.saturating_add(scratch_len)),
            validity: Vec::with_capacity(row_count.div_ceil(8)),
        }
    }

    /// Removes every row, and keeps the memory for the next ones.
    pub fn clear(&mut self) {
        self.offsets.truncate(1);
        self.values.clear();
        self.validity.clear();
    }

    /// How many rows there are, nulls included.
    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Each row's bytes, or `None` for a null.
    pub fn iter(&self) -> Rows<'_> {
        Rows(self, 0..self.len())
    }

    /// The offsets, the values and the validity bitmap, as Arrow takes them.
    ///
    /// **Zeroizing the values becomes the caller's responsibility.** With the `zeroize` feature, their
    /// spare capacity holds no plaintext.
    #[must_use]
    pub fn into_buffers(self) -> (Vec<i32>, Vec<u8>, Vec<u8>) {
        (self.offsets, self.values.into_vec(), self.validity)
    }

    /// Calls `append`, and removes all that it appended if it returns an error or unwinds.
    #[inline]
    pub(super) fn append_atomically(
        &mut self,
        append: impl FnOnce(&mut Self) -> Result<(), ColumnError>,
    ) -> Result<(), ColumnError> {
        struct Rollback<'a> {
            row_count: usize,
            column: &'a mut Column,
        }

        impl Drop for Rollback<'_> {
            fn drop(&mut self) {
                self.column.truncate(self.row_count);
            }
        }

        let rollback = Rollback {
            row_count: self.len(),
            column: self,
        };
        append(rollback.column)?;
        core::mem::forget(rollback);
        Ok(())
    }

    /// Returns how many more bytes the offsets can address.
    pub(super) fn get_remaining_bytes(&self) -> usize {
        Values::MAX_LEN - self.values.len()
    }

    /// Ensures capacity for `byte_count` more bytes.
    pub(super) fn reserve_bytes(&mut self, byte_count: usize) -> Result<(), ColumnError> {
        self.values.reserve(byte_count)
    }

    /// Appends a zeroed buffer of `byte_count` bytes after the last row, for `add_rows` to consume.
    #[inline(always)]
    pub(super) fn append_buffer(&mut self, byte_count: usize) -> Result<&mut [u8], ColumnError> {
        self.values.append_zeros(byte_count)
    }

    /// Adds a row for each of `items`. `write_row` takes an item, the buffer from `append_buffer` and an
    /// offset in it. It writes the row at that offset and returns its length, or `None` for a null.
    #[inline(always)]
    pub(super) fn add_rows<T>(
        &mut self,
        items: impl ExactSizeIterator<Item = T>,
        mut write_row: impl FnMut(T, &mut [u8], usize) -> Option<usize>,
    ) -> Result<(), ColumnError> {
        let (first_row, start) = (self.len(), self.offsets[self.len()] as usize);
        let added_validity_bytes = (first_row + items.len()).div_ceil(8) - self.validity.len();
        try_reserve(&mut self.offsets, items.len())?;
        try_reserve(&mut self.validity, added_validity_bytes)?;
        self.validity.extend(repeat_n(!0, added_validity_bytes));
        let (buffer, validity) = (&mut self.values[start..], &mut self.validity[..]);
        let mut offset = 0;
        self.offsets
            .extend(items.enumerate().map(move |(index, item)| {
                let row = first_row + index;
                match write_row(item, buffer, offset) {
                    Some(len) => offset += len,
                    None => validity[row / 8] &= !(1 << (row % 8)),
                }
                (start + offset) as i32
            }));
        Ok(())
    }

    /// The bytes of the rows from `first` on, end to end.
    pub(super) fn bytes_from(&mut self, first: usize) -> &mut [u8] {
        &mut self.values[self.offsets[first] as usize..]
    }

    /// Each row from `first` on that has any bytes.
    #[inline(always)]
    pub(super) fn values_from(&mut self, first: usize) -> impl Iterator<Item = &mut [u8]> {
        let mut bytes = &mut self.values[self.offsets[first] as usize..];
        (self.offsets[first..].array_windows())
            .filter(|[start, end]| start != end)
            .map(move |[start, end]| {
                bytes
                    .split_off_mut(..(end - start) as usize)
                    .expect("it has its bytes")
            })
    }

    /// Keeps the first `rows`, and zeroes any bytes after them.
    pub(super) fn truncate(&mut self, rows: usize) {
        self.offsets.truncate(rows + 1);
        self.validity.truncate(rows.div_ceil(8));
        if let Some(last) = self.validity.get_mut(rows / 8) {
            *last |= 0xff << (rows % 8);
        }
        self.values.truncate(self.offsets[rows] as usize);
    }
}

#[cfg(feature = "zeroize")]
impl zeroize::ZeroizeOnDrop for Column {}

impl Default for Column {
    fn default() -> Self {
        Self::new()
    }
}

/// It shows no value, since they may be plaintext.
impl core::fmt::Debug for Column {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        write!(f, "Column {{ {} rows }}", self.len())
    }
}

impl<'a> IntoIterator for &'a Column {
    type Item = Option<&'a [u8]>;
    type IntoIter = Rows<'a>;

    fn into_iter(self) -> Rows<'a> {
        self.iter()
    }
}

/// The iterator of [`Column::iter`].
#[derive(Clone, Debug)]
pub struct Rows<'a>(&'a Column, Range<usize>);

impl<'a> Iterator for Rows<'a> {
    type Item = Option<&'a [u8]>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.nth(0)
    }

    #[inline]
    fn nth(&mut self, skip: usize) -> Option<Self::Item> {
        let (
            Column {
                offsets,
                values,
                validity,
            },
            row,
        ) = (self.0, self.1.nth(skip)?);
        let is_valid = validity[row / 8] >> (row % 8) & 1 == 1;
        Some(is_valid.then(|| &values[offsets[row] as usize..offsets[row + 1] as usize]))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.1.size_hint()
    }
}

impl ExactSizeIterator for Rows<'_> {}
