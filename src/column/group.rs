//! Splits a call's rows into groups, and lays a group out for encryption.

use super::error::try_reserve;
use super::{Column, ColumnError};
use alloc::vec::Vec;
use arrayvec::ArrayVec;

/// The maximum rows in a group. It keeps extra memory flat, and the working set in the cache.
pub(super) const GROUP_SIZE: usize = 256;

pub(super) type Row<'a> = Option<&'a [u8]>;
/// Records a bad row, given its index in the group.
pub(super) type Reject<'a> = &'a mut dyn FnMut(usize);

/// Calls `append_group` with each group of `rows`. It must append one row for each row in the group.
/// After an error or a panic, `column` is unchanged.
#[inline]
pub(super) fn append_groups<I: IntoIterator>(
    rows: I,
    column: &mut Column,
    mut append_group: impl FnMut(Group<I::IntoIter>, &mut Column) -> Result<(), ColumnError>,
) -> Result<(), ColumnError> {
    column.append_atomically(|column| {
        // The iterator is dropped within this closure, since its destructor can panic too.
        let rows = &mut rows.into_iter();
        loop {
            // Only a group with fewer than `max_len` rows ends the loop, so the hint may be wrong.
            let max_remaining_rows = rows.size_hint().1.unwrap_or(usize::MAX);
            let max_len = max_remaining_rows.min(GROUP_SIZE - 1) + 1;
            let first_row = column.len();
            append_group(Group { rows, max_len }, column)?;
            if column.len() - first_row < max_len {
                return Ok(());
            }
        }
    })
}

/// The next `max_len` of `rows`, or all that remain if there are fewer.
pub(super) struct Group<'a, I> {
    rows: &'a mut I,
    max_len: usize,
}

impl<'r, I: Iterator<Item = Row<'r>>> Group<'_, I> {
    /// Collects the rows on the stack, and calls `process` with them. `process` must not call `batch`,
    /// which leaves too little of the stack limit for this frame.
    #[inline(never)]
    pub fn collect_on_stack(
        self,
        process: impl FnOnce(&[Row]) -> Result<(), ColumnError>,
    ) -> Result<(), ColumnError> {
        let mut rows = ArrayVec::<_, GROUP_SIZE>::new();
        self.for_each(|row| rows.push(row));
        process(&rows)
    }

    #[inline]
    pub fn collect_on_heap(self) -> Result<Vec<Row<'r>>, ColumnError> {
        let mut rows = Vec::new();
        try_reserve(&mut rows, self.max_len)?;
        self.for_each(|row| {
            // This removes the reallocation path of `push`, which would slow the loop.
            assert!(rows.len() < rows.capacity());
            rows.push(row);
        });
        Ok(rows)
    }

    /// With `Iterator::take` instead of this loop, `next` would not be inlined.
    #[inline(always)]
    fn for_each(self, mut push: impl FnMut(Row<'r>)) {
        for _ in 0..self.max_len {
            let Some(row) = self.rows.next() else { break };
            push(row);
        }
    }
}

/// Appends each row as `RANDOM_LEN` random bytes and a body. `get_body_len` maps the row's length to
/// the body's, and `write_body` fills the body from the row.
#[inline(always)]
pub(super) fn lay_out_rows<const RANDOM_LEN: usize>(
    rows: &[Row],
    column: &mut Column,
    get_body_len: impl Fn(usize) -> usize,
    write_body: impl Fn(&[u8], &mut [u8]),
) -> Result<(), ColumnError> {
    let prefixes = &mut [[0; RANDOM_LEN]; GROUP_SIZE][..rows.len()];
    #[cfg(feature = "getrandom")]
    getrandom::fill(prefixes.as_flattened_mut()).map_err(ColumnError::NoRandomness)?;
    let get_stored_len = |row: &[u8]| RANDOM_LEN + get_body_len(row.len());
    column.append_buffer(sum_lengths(
        rows.iter().flatten().map(|row| get_stored_len(row)),
    ))?;
    column.add_rows(
        rows.iter().zip(&*prefixes),
        #[inline(always)]
        |(&row, prefix), buffer, offset| {
            let stored = &mut buffer[offset..][..get_stored_len(row?)];
            stored[..RANDOM_LEN].copy_from_slice(prefix);
            write_body(row?, &mut stored[RANDOM_LEN..]);
            Some(stored.len())
        },
    )
}

/// Returns the sum of `lengths`, saturated: rows may alias, so it can exceed the address space.
#[inline(always)]
pub(super) fn sum_lengths(lengths: impl Iterator<Item = usize>) -> usize {
    lengths.fold(0, usize::saturating_add)
}
