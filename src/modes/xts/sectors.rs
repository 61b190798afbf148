//! XTS on an engine: many sectors to a pass, and ciphertext stealing.

use super::masks::{SPARE_MASKS, Standard};
use crate::backend::MAX_PASS;
use crate::block::{Block, padded};
use crate::cpu::Guard;
use crate::engine::{Direction, Feed, Sideline};
use crate::modes::{with_blocks, xor};
use crate::sm4::Sm4;
use crate::vector::{Group, Lanes};
use cipher::Array;

/// One call's keys and direction.
pub(super) struct Sectors<'a> {
    pub guard: &'a Guard,
    pub data_cipher: &'a Sm4,
    pub tweak_cipher: &'a Sm4,
    pub standard: Standard,
    pub direction: Direction,
}

impl Sectors<'_> {
    /// Processes sectors of `size` bytes, whose little-endian tweaks start at `first` and increase
    /// by `tweak_step`.
    #[inline(never)]
    pub fn crypt(&self, first: &Block, tweak_step: u32, size: usize, data: &mut [u8]) {
        if data.len() == size {
            return self.crypt_with(&mut [*first], size, data);
        }
        let mut first = u128::from_le_bytes(first.0);
        // Stealing needs a second buffer, and goes over the data three times, so it takes fewer.
        let most = MAX_PASS.min(if size.is_multiple_of(16) { 128 } else { 64 });
        with_blocks(self.guard, most.min(data.len() / size), &mut |tweaks| {
            for data in data.chunks_mut(size.saturating_mul(most)) {
                let tweaks = &mut tweaks[..data.len() / size];
                for tweak in &mut *tweaks {
                    *tweak = first.to_le_bytes().into();
                    first = first.wrapping_add(tweak_step.into());
                }
                self.crypt_with(tweaks, size, data);
            }
        });
    }

    /// Processes one sector for each of `tweaks`, which it uses up.
    fn crypt_with(&self, tweaks: &mut [Block], size: usize, data: &mut [u8]) {
        self.tweak_cipher
            .ecb(self.guard, Direction::Encrypt, &mut tweaks.into());
        if size.is_multiple_of(16) {
            self.crypt_blocks(tweaks, false, data);
        } else {
            with_blocks(self.guard, tweaks.len(), &mut |ends| {
                self.steal(tweaks, ends, size, data)
            });
        }
    }

    /// Processes sectors that end in a partial block. Their whole blocks are moved together to
    /// share passes, and then their last blocks share one more.
    ///
    /// ```text
    /// sector in:   | ... | last whole block | partial |
    /// first pass:  | ... | short  | stolen  |             the last whole block's output
    /// second pass:       | partial | stolen |  ->  end
    /// sector out:  | ... |       end        |  short  |
    /// ```
    fn steal(&self, seeds: &mut [Block], ends: &mut [Block], size: usize, data: &mut [u8]) {
        let (whole, partial) = (size / 16 * 16, size % 16);
        // A partial block is the top of its sector's last 16 bytes, read as a little-endian number.
        let (last_16, below) = (|sector: usize| (sector + 1) * size - 16, 8 * (16 - partial));
        let read = |data: &[u8], at: usize| u128::from_le_bytes(padded(&data[at..][..16]).0);
        for (i, end) in ends.iter_mut().enumerate() {
            *end = (read(data, last_16(i)) >> below).to_le_bytes().into();
            data.copy_within(i * size..i * size + whole, i * whole);
        }
        // Decryption meets the last two blocks' masks in the other order.
        let swap_last = self.direction == Direction::Decrypt;
        self.crypt_blocks(seeds, swap_last, &mut data[..ends.len() * whole]);
        for (i, end) in ends.iter_mut().enumerate().rev() {
            let last = read(data, (i + 1) * whole - 16);
            data.copy_within(i * whole..(i + 1) * whole - 16, i * size);
            data[last_16(i)..][..16].copy_from_slice(&(last << below).to_le_bytes());
            let stolen = last & u128::MAX << (8 * partial);
            *end = xor(&xor(end, &stolen.to_le_bytes().into()), &seeds[i]);
        }
        self.data_cipher
            .ecb(self.guard, self.direction, &mut ends.into());
        for ((sector, end), mask) in data.chunks_exact_mut(size).zip(ends).zip(seeds) {
            sector[whole - 16..whole].copy_from_slice(&xor(end, mask));
        }
    }

    /// Processes sectors of whole blocks. Each of `seeds` is a sector's first mask on entry, and
    /// the first that it did not use on return.
    #[inline(never)]
    fn crypt_blocks(&self, seeds: &mut [Block], swap_last: bool, data: &mut [u8]) {
        let blocks = Array::slice_as_chunks_mut(data).0;
        let (count, sector_blocks) = (blocks.len(), blocks.len() / seeds.len());
        with_blocks(
            self.guard,
            count.min(MAX_PASS) + SPARE_MASKS,
            &mut |masks| {
                let mut feed = Masked {
                    standard: self.standard,
                    blocks,
                    sector_blocks,
                    left_in_sector: sector_blocks,
                    seeds,
                    swap_last,
                    pass: 0,
                    masks,
                };
                self.data_cipher
                    .run(self.guard, self.direction, &mut feed, count);
            },
        );
    }
}

/// Makes each pass's masks.
struct Masked<'a> {
    standard: Standard,
    blocks: &'a mut [Block],
    sector_blocks: usize,
    left_in_sector: usize,
    /// The next mask of each unfinished sector.
    seeds: &'a mut [Block],
    swap_last: bool,
    /// The block that `masks[0]` is for.
    pass: usize,
    masks: &'a mut [Block],
}

impl Feed for Masked<'_> {
    #[inline(always)]
    fn sideline(&mut self, _: usize, end: usize) -> Sideline<'_> {
        Sideline::fetching(self.blocks, end)
    }

    #[inline(always)]
    fn begin_pass<S: Lanes>(&mut self, simd: S, at: usize, count: usize) {
        self.pass = at;
        let mut filled = 0;
        while filled < count {
            let more = self.left_in_sector.min(count - filled);
            let (seed, masks) = (&mut self.seeds[0], &mut self.masks[filled..]);
            // Each arm is compiled for its own standard.
            match self.standard {
                Standard::Gb => Standard::Gb.fill(simd, seed, masks, more),
                Standard::Ieee => Standard::Ieee.fill(simd, seed, masks, more),
            }
            filled += more;
            self.left_in_sector -= more;
            if self.left_in_sector == 0 {
                if self.swap_last {
                    core::mem::swap(&mut self.seeds[0], &mut self.masks[filled - 1]);
                }
                self.seeds.split_off_first_mut();
                self.left_in_sector = self.sector_blocks;
            }
        }
    }

    #[inline(always)]
    fn lend(&mut self, at: usize, len: usize) -> Option<impl Feed> {
        let blocks = self.blocks.get_mut(at..)?.get_mut(..len)?;
        let masks = self.masks.get(at - self.pass..)?.get(..len)?;
        Some(Paired { blocks, masks })
    }

    #[inline(always)]
    fn read<S: Lanes>(&mut self, simd: S, at: usize) -> Group<S> {
        let at = at - self.pass;
        self.pass().read(simd, at)
    }

    #[inline(always)]
    fn write<S: Lanes>(&mut self, simd: S, at: usize, output: Group<S>) {
        let at = at - self.pass;
        self.pass().write(simd, at, output);
    }
}

impl Masked<'_> {
    #[inline(always)]
    fn pass(&mut self) -> Paired<'_> {
        let blocks = self.blocks.get_mut(self.pass..).unwrap_or_default();
        Paired {
            blocks,
            masks: self.masks,
        }
    }
}

/// XORs each block with its mask before the cipher and after it.
struct Paired<'a> {
    blocks: &'a mut [Block],
    masks: &'a [Block],
}

impl Feed for Paired<'_> {
    #[inline(always)]
    fn read<S: Lanes>(&mut self, simd: S, at: usize) -> Group<S> {
        simd.xor_groups(
            simd.load_group(self.blocks, at),
            simd.load_group(self.masks, at),
        )
    }

    #[inline(always)]
    fn write<S: Lanes>(&mut self, simd: S, at: usize, output: Group<S>) {
        let masks = simd.load_group(self.masks, at);
        simd.store_group(self.blocks, at, simd.xor_groups(output, masks));
    }
}
