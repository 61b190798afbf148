//! The buffer that holds a column's bytes, which may be plaintext.

use super::ColumnError;
use crate::cpu::wipe;
use alloc::{collections::TryReserveError, vec::Vec};
use core::mem::take;
use core::ops::{Deref, DerefMut};
use ctutils::CtEq;

/// A byte vector that, under the `zeroize` feature, zeroizes bytes when it removes or frees them.
/// Its spare capacity therefore holds no data, and needs no zeroizing.
#[derive(Clone, Default)]
pub(super) struct Values(Vec<u8>);

impl Values {
    /// The maximum length, which is the largest offset. Unit tests and the tracers use one that is cheap
    /// to reach.
    pub const MAX_LEN: usize = if cfg!(any(test, sm4_test_column_limit)) {
        1 << 15
    } else {
        i32::MAX as usize
    };

    pub fn with_capacity(capacity: usize) -> Self {
        Self(Vec::with_capacity(capacity.min(Self::MAX_LEN)))
    }

    /// Ensures capacity for `byte_count` more bytes.
    #[inline]
    pub fn reserve(&mut self, byte_count: usize) -> Result<(), ColumnError> {
        match self.len().saturating_add(byte_count) {
            len if len > Self::MAX_LEN => Err(ColumnError::Full),
            len if len > self.0.capacity() => self.grow(len),
            _ => Ok(()),
        }
    }

    /// Appends `byte_count` zero bytes, and returns them.
    #[inline]
    pub fn append_zeros(&mut self, byte_count: usize) -> Result<&mut [u8], ColumnError> {
        self.reserve(byte_count)?;
        let start = self.len();
        self.0.resize(start + byte_count, 0);
        Ok(&mut self.0[start..])
    }

    /// Doubles the capacity. While that allocation fails, as it can in a 32-bit address space, it
    /// halves the excess over `min_capacity`. Growing by the minimum would take quadratic time.
    #[cold]
    fn grow(&mut self, min_capacity: usize) -> Result<(), ColumnError> {
        let mut capacity = (2 * self.0.capacity()).clamp(min_capacity, Self::MAX_LEN);
        while self.reallocate(capacity).is_err() {
            if capacity == min_capacity {
                return Err(ColumnError::Full);
            }
            capacity = capacity.midpoint(min_capacity);
        }
        Ok(())
    }

    fn reallocate(&mut self, capacity: usize) -> Result<(), TryReserveError> {
        if !cfg!(feature = "zeroize") {
            return self.0.try_reserve_exact(capacity - self.len());
        }
        // `realloc` may free the old block without zeroizing it.
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(capacity)?;
        bytes.extend_from_slice(self);
        *self = Self(bytes);
        Ok(())
    }

    /// Keeps the first `len` bytes. It zeroes the rest even without the `zeroize` feature, since they
    /// may be the plaintext of rejected rows.
    pub fn truncate(&mut self, len: usize) {
        let removed = &mut self.0[len..];
        if cfg!(feature = "zeroize") {
            wipe(removed, 0);
        } else {
            removed.fill(0);
            core::hint::black_box(removed);
        }
        self.0.truncate(len);
    }

    pub fn clear(&mut self) {
        wipe(&mut self.0, 0);
        self.0.clear();
    }

    /// Returns the bytes without zeroizing them.
    pub fn into_vec(mut self) -> Vec<u8> {
        take(&mut self.0)
    }
}

impl Drop for Values {
    fn drop(&mut self) {
        self.clear();
    }
}

/// The time taken depends only on the lengths.
impl PartialEq for Values {
    fn eq(&self, other: &Self) -> bool {
        self.0[..].ct_eq(&other.0[..]).to_bool()
    }
}

impl Eq for Values {}

impl Deref for Values {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl DerefMut for Values {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.0
    }
}
