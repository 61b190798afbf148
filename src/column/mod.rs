//! A column of a database, encrypted or decrypted in one call.
//!
//! A [`Form`] says how each value is stored, in the layouts that Java and SQL systems exchange. It
//! takes any iterator of nullable byte strings, and appends the results to a [`Column`].
//!
//! ```
//! # #[cfg(feature = "getrandom")] {
//! use sm4_simd::column::{Column, Form};
//! use sm4_simd::{Key, KeyInit, Sm4Gcm, aead::Generate};
//!
//! let gcm = Sm4Gcm::new(&Key::<Sm4Gcm>::generate());
//! let form = Form::gcm(&gcm, b"customers.name");
//! let names = [Some("Li Na"), None, Some("Ouyang Xiu")].map(|name| name.map(str::as_bytes));
//!
//! let (mut stored, mut opened) = (Column::new(), Column::new());
//! form.encrypt(names, &mut stored)?;
//! form.decrypt(&stored, &mut opened)?;
//! assert!(opened.iter().eq(names));
//! # }
//! # Ok::<(), sm4_simd::column::ColumnError>(())
//! ```
//!
//! Choose [`Form::gcm`] unless the data exists already: it alone notices a changed value. Its nonces
//! are random, so **encrypt at most 2^32 rows under one key**, about 4 billion, counting every
//! update and every column. No form hides a value's length or whether it is null, nor notices that
//! two rows were swapped.
//!
//! A call takes under 24 KiB of stack. With the `zeroize` feature, a [`Column`] leaves no plaintext in
//! freed memory. [`Column::with_capacity`] avoids the copying and zeroizing that growth takes.
//!
//! # Bad rows
//!
//! A row that is cut, forged or badly padded becomes null. It leaves none of its bytes in the column
//! and spoils no other row.
//!
//! ```
//! use sm4_simd::column::{Column, ColumnError, Form};
//! use sm4_simd::{KeyInit, Sm4};
//!
//! let sm4 = Sm4::new(&[1; 16].into());
//! let (rows, mut opened) = ([None, Some(b"too short".as_slice())], Column::new());
//! let Err(ColumnError::BadRows(bad)) = Form::ecb(&sm4).decrypt(rows, &mut opened) else { panic!() };
//! assert_eq!((bad.first(), bad.iter().count(), opened.len()), (1, 1, 2));
//! ```
//!
//! Without GCM a forged row can pass, and whoever learns which rows were refused can decrypt them.
//!
//! # Arrow
//!
//! [`Column::into_buffers`] gives what a `BinaryArray` is made of, with no copy. Arrow does not
//! zeroize them.
//!
//! ```ignore
//! let len = column.len();
//! let (offsets, values, validity) = column.into_buffers();
//! let nulls = NullBuffer::new(BooleanBuffer::new(validity.into(), 0, len));
//! let array = BinaryArray::new(OffsetBuffer::new(offsets.into()), values.into(), Some(nulls));
//! ```
#![forbid(unsafe_code)]

mod bytes;
mod error;
mod form;
mod gcm;
mod group;
mod padded;
mod storage;
#[cfg(all(test, feature = "getrandom"))]
mod tests;
mod values;

pub use error::{BadRows, ColumnError};
pub use form::Form;
pub use storage::{Column, Rows};
