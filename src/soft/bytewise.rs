//! Rounds for AVR. It has no cache and every load takes the same time, so a table is safe there.
//!
//! With `q(s) = s ^ s >> 6` and `p(s) = s ^ s << 2` on bytes, let `d[m] = q(s[m]) ^ p(s[m - 1])`.
//! Byte `m` of `L(s)` is then the XOR of the other three `d`.

use super::BARE_SBOX;
use crate::block::Block;
use crate::cpu::Guard;
use cipher::{Array, InOutBuf};
use core::hint::black_box;
use core::sync::atomic::{Ordering, compiler_fence};

/// `q` and `p` of each S-box output.
static TABLE: [[u8; 2]; 256] = {
    let mut table = [[0; 2]; 256];
    let mut x = 0;
    while x < 256 {
        let s = BARE_SBOX[x];
        table[x] = [s ^ s >> 6, s ^ s << 2];
        x += 1;
    }
    table
};

#[inline]
pub(super) fn crypt(_: &Guard, keys: &[u32; 32], reversed: bool, blocks: InOutBuf<'_, '_, Block>) {
    let blocks = Array::cast_slice_to_core_mut(blocks.into_out_with_copied_in());
    if reversed {
        crypt_in_place::<true>(keys, blocks);
    } else {
        crypt_in_place::<false>(keys, blocks);
    }
}

#[inline(always)]
pub(super) fn substitute(word: u32) -> u32 {
    let q = word.to_ne_bytes().map(|x| TABLE[usize::from(x)][0]);
    // `q` is its own inverse.
    u32::from_ne_bytes(q.map(|q| q ^ q >> 6))
}

/// LLVM's AVR code is very sensitive to the shape of this function: measure with `tools/bare/run`.
#[inline(never)]
fn crypt_in_place<const REVERSED: bool>(keys: &[u32; 32], blocks: &mut [[u8; 16]]) {
    // Opaque, so that both bytes of an entry are loaded through one address.
    let table = black_box(&TABLE);
    // Column `m` holds byte `m` of the four words. Registers have room for one column, so the
    // others are pinned to the stack.
    let mut stacked = [[0; 4]; 3];
    black_box(&mut stacked);
    let [a, b, c] = &mut stacked;
    let columns = [&mut [0; 4], a, b, c];
    for block in blocks {
        four(|m| four(|w| columns[m][w] = block[4 * w + m]));
        // The round's X0, and its X1 ^ X2 ^ X3: with these, a stacked byte is loaded just once.
        let mut oldest = four(|m| columns[m][0]);
        let mut others = four(|m| columns[m][1] ^ columns[m][2] ^ columns[m][3]);
        // An opaque start stops LLVM from biasing the key pointer, since AVR has no negative offsets.
        let mut group: u8 = if REVERSED { 7 } else { black_box(0) };
        loop {
            let keys = &keys.as_chunks::<4>().0[usize::from(group & 7)];
            four(
                #[inline(always)]
                |w| {
                    let key = keys[if REVERSED { 3 - w } else { w }].to_le_bytes();
                    let qp = four(|m| {
                        // Finishing one look-up before the next spares the pointer registers.
                        compiler_fence(Ordering::SeqCst);
                        let x = |i: usize| columns[m][(w + i) % 4];
                        let input = if m == 0 {
                            x(1) ^ x(2) ^ x(3)
                        } else {
                            others[m]
                        };
                        let entry = &table[usize::from(key[3 - m] ^ input)];
                        (entry[0], entry[1])
                    });
                    let d = four(|m| qp[m].0 ^ qp[(m + 3) % 4].1);
                    let sum = d[3] ^ d[2] ^ d[1] ^ d[0];
                    four(|m| {
                        let new = oldest[m] ^ d[m] ^ sum;
                        columns[m][w] = new;
                        oldest[m] = columns[m][(w + 1) % 4];
                        others[m] ^= new ^ oldest[m];
                    });
                },
            );
            group = group.wrapping_add_signed(if REVERSED { -1 } else { 1 });
            if group >= 8 {
                break;
            }
        }
        four(|w| four(|m| block[4 * w + m] = columns[m][3 - w]));
    }
}

/// `array::from_fn`, but unrolled at every optimisation level.
#[inline(always)]
fn four<T>(mut f: impl FnMut(usize) -> T) -> [T; 4] {
    [f(0), f(1), f(2), f(3)]
}
