//! What can go wrong with a column.

use alloc::vec::Vec;
use core::fmt;

/// Why a call failed. Rows are counted from the first that the call was given.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ColumnError {
    /// Some rows were cut, forged or badly padded. They became null, and all others were decrypted.
    BadRows(BadRows),
    /// The column would reach 2 GiB, or an allocation failed. The column is as it was before the call.
    Full,
    /// The system gave no random bytes. The column is as it was before the call.
    #[cfg(feature = "getrandom")]
    NoRandomness(getrandom::Error),
}

impl fmt::Display for ColumnError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BadRows(rows) => {
                let (first, count) = (rows.first(), rows.iter().count());
                write!(
                    f,
                    "row {first} is cut, forged, badly padded or under another key ({count} such in all)"
                )
            }
            Self::Full => f.write_str(
                "the column would reach 2 GiB, or not fit in memory; give it fewer rows",
            ),
            #[cfg(feature = "getrandom")]
            Self::NoRandomness(error) => write!(f, "the system gave no random bytes: {error}"),
        }
    }
}

impl core::error::Error for ColumnError {
    fn source(&self) -> Option<&(dyn core::error::Error + 'static)> {
        match self {
            Self::BadRows(_) | Self::Full => None,
            #[cfg(feature = "getrandom")]
            Self::NoRandomness(error) => Some(error),
        }
    }
}

/// Ensures that `vector` has capacity for `additional` more elements, or returns `Full`.
#[inline]
pub(super) fn try_reserve<T>(vector: &mut Vec<T>, additional: usize) -> Result<(), ColumnError> {
    // In a 32-bit address space, doubling can fail where the exact size does not.
    vector
        .try_reserve(additional)
        .or_else(|_| vector.try_reserve_exact(additional))
        .map_err(|_| ColumnError::Full)
}

/// The rows that a call refused: one or more. It takes a bit for each row.
#[derive(Clone, PartialEq, Eq)]
pub struct BadRows(Vec<u8>);

impl BadRows {
    /// The first of them.
    pub fn first(&self) -> usize {
        self.iter().next().expect("there is one or more")
    }

    /// All of them, in order.
    pub fn iter(&self) -> impl Iterator<Item = usize> {
        (0..8 * self.0.len()).filter(|row| self.0[row / 8] >> (row % 8) & 1 == 1)
    }

    /// Adds `row` to `list`. It must be greater than every row in `list`.
    pub(super) fn add(list: &mut Option<Self>, row: usize) -> Result<(), ColumnError> {
        let Self(bits) = list.get_or_insert(Self(Vec::new()));
        let byte_count = row / 8 + 1;
        try_reserve(bits, byte_count - bits.len())?;
        bits.resize(byte_count, 0);
        bits[row / 8] |= 1 << (row % 8);
        Ok(())
    }
}

/// Shows the count, and the first eight indices.
impl fmt::Debug for BadRows {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MAX_INDICES: usize = 8;
        let count = self.iter().count();
        let indices = fmt::from_fn(|f| {
            let mut list = f.debug_list();
            list.entries(self.iter().take(MAX_INDICES));
            match count {
                ..=MAX_INDICES => list.finish(),
                _ => list.finish_non_exhaustive(),
            }
        });
        f.debug_struct("BadRows")
            .field("count", &count)
            .field("indices", &indices)
            .finish()
    }
}
