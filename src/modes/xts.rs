//! XTS, with either standard's tweak: the public types, and the checks on their input.

mod masks;
mod sectors;

use crate::backend::Backend;
use crate::block::{Block, ZERO};
use crate::cpu::{Guard, guarded, guarded_call, holds_secrets, no_padding};
use crate::engine::Direction;
use crate::sm4::{Sm4, from_slice};
use cipher::consts::{U16, U32};
use cipher::{AlgorithmName, Array, InvalidLength, Key, KeyInit, KeySizeUser};
use core::fmt;
use ctutils::CtEq;
use masks::Standard;
use sectors::Sectors;

/// The most bytes under one tweak: 2^20 blocks.
const MAX_LEN: u64 = 1 << 24;

/// Why XTS refused its input. The data is untouched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum XtsError {
    /// The data unit or sector is shorter than 16 bytes.
    TooShort,
    /// The data unit or sector is longer than 2^20 blocks (16 MiB).
    TooLong,
    /// The data is not a whole number of sectors.
    PartialSector,
    /// The last sector's tweak exceeds `u128::MAX`.
    SectorOverflow,
    /// The data key and the tweak key are the same, which makes XTS insecure. Only encryption
    /// refuses this, so data that is already stored can be read, and then moved to a sound key.
    EqualKeys,
    /// `tweak_step` is 0, which would give every sector the same tweak.
    ZeroTweakStep,
}

impl fmt::Display for XtsError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::TooShort => "an XTS data unit needs at least 16 bytes",
            Self::TooLong => "an XTS data unit holds at most 16 MiB",
            Self::PartialSector => "the data is not a whole number of sectors",
            Self::SectorOverflow => "the last sector's tweak exceeds u128::MAX",
            Self::EqualKeys => "the two halves of an XTS key must differ",
            Self::ZeroTweakStep => "tweak_step is 0, but must be at least 1",
        })
    }
}

impl core::error::Error for XtsError {}

macro_rules! xts {
    ($(#[$doc:meta])* type: $name:ident, standard: $standard:expr) => {
        $(#[$doc])*
        ///
        /// It does not authenticate, and is meant for storage. The 32-byte key is the data key and
        /// then the tweak key, which must be independent. Encryption refuses equal halves.
        ///
        /// ```
        #[doc = concat!("use sm4_simd::{KeyInit, ", stringify!($name), "};")]
        ///
        /// let key: [u8; 32] = core::array::from_fn(|i| i as u8);
        #[doc = concat!("let xts = ", stringify!($name), "::new(&key.into());")]
        /// let mut disk = [7; 1024];
        /// xts.encrypt_sectors(40, 512, &mut disk)?;
        /// xts.decrypt(&41u128.to_le_bytes().into(), &mut disk[512..])?;
        /// assert_eq!(disk[512..], [7; 512]);
        /// # Ok::<(), sm4_simd::XtsError>(())
        /// ```
        pub struct $name(Xts);

        impl $name {
            /// Makes the mode from the cipher for the data and the cipher for the tweak.
            #[inline]
            pub fn from_ciphers(data: Sm4, tweak: Sm4) -> Self {
                guarded(|guard| Self(Xts::new(guard, data.copy(guard), tweak.copy(guard))))
            }

            /// Encrypts one data unit of 16 bytes to 16 MiB in place, with ciphertext stealing.
            pub fn encrypt(&self, tweak: &Array<u8, U16>, data: &mut [u8]) -> Result<(), XtsError> {
                self.0.crypt($standard, Direction::Encrypt, tweak, 1, data.len(), data)
            }

            /// Undoes [`encrypt`](Self::encrypt).
            pub fn decrypt(&self, tweak: &Array<u8, U16>, data: &mut [u8]) -> Result<(), XtsError> {
                self.0.crypt($standard, Direction::Decrypt, tweak, 1, data.len(), data)
            }

            /// Encrypts consecutive sectors in place. A sector's tweak is its number in 16
            /// little-endian bytes. Small sectors share passes, so this is quicker than one
            /// [`encrypt`](Self::encrypt) each.
            ///
            /// LUKS2 counts tweaks in units of 512 bytes. For its larger sectors, use
            /// [`encrypt_sectors_with_step`](Self::encrypt_sectors_with_step).
            pub fn encrypt_sectors(
                &self,
                first_sector: u128,
                sector_size: usize,
                data: &mut [u8],
            ) -> Result<(), XtsError> {
                self.encrypt_sectors_with_step(first_sector, 1, sector_size, data)
            }

            /// Undoes [`encrypt_sectors`](Self::encrypt_sectors). For LUKS2, use
            /// [`decrypt_sectors_with_step`](Self::decrypt_sectors_with_step).
            pub fn decrypt_sectors(
                &self,
                first_sector: u128,
                sector_size: usize,
                data: &mut [u8],
            ) -> Result<(), XtsError> {
                self.decrypt_sectors_with_step(first_sector, 1, sector_size, data)
            }

            /// Like [`encrypt_sectors`](Self::encrypt_sectors), but the tweak of the sector at
            /// `index` in `data` is `first_tweak + index * tweak_step`. Both values are public.
            ///
            /// It returns [`XtsError::ZeroTweakStep`] if `tweak_step` is 0, and
            /// [`XtsError::SectorOverflow`] if the last sector's tweak exceeds `u128::MAX`.
            ///
            /// LUKS2 uses [`Sm4XtsIeee`] with a `tweak_step` of `sector_size / 512`, so 8 for
            /// 4,096-byte sectors.
            ///
            /// ```
            #[doc = concat!("use sm4_simd::{KeyInit, ", stringify!($name), "};")]
            ///
            /// let key: [u8; 32] = core::array::from_fn(|i| i as u8);
            #[doc = concat!("let xts = ", stringify!($name), "::new(&key.into());")]
            /// let mut sectors = [7; 2 * 4096];
            /// xts.encrypt_sectors_with_step(40, 8, 4096, &mut sectors)?;
            /// xts.decrypt(&48u128.to_le_bytes().into(), &mut sectors[4096..])?;
            /// assert_eq!(sectors[4096..], [7; 4096]);
            /// # Ok::<(), sm4_simd::XtsError>(())
            /// ```
            pub fn encrypt_sectors_with_step(
                &self,
                first_tweak: u128,
                tweak_step: u32,
                sector_size: usize,
                data: &mut [u8],
            ) -> Result<(), XtsError> {
                let first_tweak = &first_tweak.to_le_bytes().into();
                self.0.crypt($standard, Direction::Encrypt, first_tweak, tweak_step, sector_size, data)
            }

            /// Undoes [`encrypt_sectors_with_step`](Self::encrypt_sectors_with_step).
            pub fn decrypt_sectors_with_step(
                &self,
                first_tweak: u128,
                tweak_step: u32,
                sector_size: usize,
                data: &mut [u8],
            ) -> Result<(), XtsError> {
                let first_tweak = &first_tweak.to_le_bytes().into();
                self.0.crypt($standard, Direction::Decrypt, first_tweak, tweak_step, sector_size, data)
            }
        }

        impl KeySizeUser for $name {
            type KeySize = U32;
        }

        impl KeyInit for $name {
            fn new(key: &Key<Self>) -> Self {
                let (data, tweak) = key.split_ref();
                guarded(|guard| {
                    let expand = |key| Sm4::expand(guard, key, Backend::fastest());
                    Self(Xts::new(guard, expand(data), expand(tweak)))
                })
            }

            fn new_from_slice(key: &[u8]) -> Result<Self, InvalidLength> {
                from_slice(key)
            }
        }

        impl Clone for $name {
            fn clone(&self) -> Self {
                let Xts { data, tweak, equal_keys } = &self.0;
                guarded(|guard| Self(Xts { data: data.copy(guard), tweak: tweak.copy(guard), equal_keys: *equal_keys }))
            }
        }

        impl AlgorithmName for $name {
            fn write_alg_name(f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(stringify!($name))
            }
        }

        holds_secrets!(impl[] $name, shown as stringify!($name));
    };
}

xts! {
    /// SM4-XTS as GB/T 17964-2021 defines it, which is OpenSSL's default. It agrees with
    /// [`Sm4XtsIeee`] on the first block only.
    type: Sm4XtsGb, standard: Standard::Gb
}

xts! {
    /// SM4-XTS as IEEE 1619 defines it, which Linux and libgcrypt use. It agrees with [`Sm4XtsGb`]
    /// on the first block only.
    type: Sm4XtsIeee, standard: Standard::Ieee
}

struct Xts {
    data: Sm4,
    tweak: Sm4,
    /// One or zero. A `bool` would bring padding.
    equal_keys: u64,
}

no_padding!(Xts: data, tweak, equal_keys);

impl Xts {
    #[inline(always)]
    fn new(guard: &Guard, data: Sm4, tweak: Sm4) -> Self {
        Self {
            equal_keys: are_equal(guard, &data, &tweak).into(),
            data,
            tweak,
        }
    }

    #[inline(never)]
    fn crypt(
        &self,
        standard: Standard,
        direction: Direction,
        first_tweak: &Block,
        tweak_step: u32,
        size: usize,
        data: &mut [u8],
    ) -> Result<(), XtsError> {
        match size as u64 {
            ..16 => return Err(XtsError::TooShort),
            16..=MAX_LEN => {}
            _ => return Err(XtsError::TooLong),
        }
        if tweak_step == 0 {
            return Err(XtsError::ZeroTweakStep);
        }
        // One unit's tweak is secret, so nothing may be added to it.
        if data.len() != size {
            if !data.len().is_multiple_of(size) {
                return Err(XtsError::PartialSector);
            }
            let last_index = (data.len() / size).saturating_sub(1);
            let last_offset = compute_tweak_offset(last_index as u64, tweak_step);
            let last_tweak = u128::from_le_bytes(first_tweak.0).checked_add(last_offset);
            last_tweak.ok_or(XtsError::SectorOverflow)?;
        }
        if direction == Direction::Encrypt && self.equal_keys != 0 {
            return Err(XtsError::EqualKeys);
        }
        guarded_call(|guard| {
            let sectors = Sectors {
                guard,
                data_cipher: &self.data,
                tweak_cipher: &self.tweak,
                standard,
                direction,
            };
            sectors.crypt(first_tweak, tweak_step, size, data);
        });
        Ok(())
    }
}

/// Returns `sector_index * tweak_step`. A `u128` product would link `__multi3` on some targets.
#[inline(always)]
fn compute_tweak_offset(sector_index: u64, tweak_step: u32) -> u128 {
    let multiply = |half: u32| u128::from(u64::from(half) * u64::from(tweak_step));
    (multiply((sector_index >> 32) as u32) << 32) + multiply(sector_index as u32)
}

/// Whether two ciphers have the same key, in constant time.
#[inline(never)]
fn are_equal(guard: &Guard, a: &Sm4, b: &Sm4) -> u8 {
    guard.cover_frame();
    let difference = if a.backend == b.backend {
        let pairs = a.keys.words.iter().zip(&b.keys.words);
        pairs.fold(0, |bits, (a, b)| bits | (a ^ b))
    } else {
        // Each backend keeps its keys in its own form, so compare what they do.
        let [mut from_a, mut from_b] = [ZERO; 2];
        a.one_block(guard, Direction::Encrypt, (&mut from_a).into());
        b.one_block(guard, Direction::Encrypt, (&mut from_b).into());
        (from_a.iter().zip(from_b)).fold(0, |bits, (a, b)| bits | u32::from(a ^ b))
    };
    difference.ct_eq(&0).to_u8()
}

#[cfg(test)]
mod tests {
    /// No buffer in a test holds 2^32 sectors.
    #[test]
    fn tweak_offset_is_the_full_product() {
        for sector_index in [0, 1, u32::MAX.into(), 1 << 32, (3 << 32) + 5, u64::MAX] {
            for tweak_step in [1, 8, u32::MAX] {
                let expected = u128::from(sector_index) * u128::from(tweak_step);
                assert_eq!(
                    super::compute_tweak_offset(sector_index, tweak_step),
                    expected
                );
            }
        }
    }
}
