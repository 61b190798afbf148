//! The backend on RISC-V's Zksed instructions, each of which does one byte of a round. They take
//! words as loaded little-endian, and have no stable intrinsics.
#![allow(unsafe_code, reason = "instructions with no intrinsic")]

use crate::block::Block;
use crate::cpu::{Guard, Token, features};
use crate::engine::scalar::ScalarRounds;
use crate::engine::{CK, Directed, Direction, FK};
use crate::vector::four;
use cipher::InOutBuf;
use core::arch::asm;

features!(Zksed: "zksed");

/// `sum ^ L(S(input))`, with the cipher's L or the key schedule's.
#[inline(always)]
fn round<const SCHEDULE: bool>(mut sum: u32, input: u32) -> u32 {
    // SAFETY: the target has the instructions, and they touch only these registers.
    unsafe {
        match SCHEDULE {
            true => asm!(
                ".irp byte, 0,1,2,3", r"sm4ks {0}, {0}, {1}, \byte", ".endr",
                inout(reg) sum, in(reg) input, options(pure, nomem, nostack),
            ),
            false => asm!(
                ".irp byte, 0,1,2,3", r"sm4ed {0}, {0}, {1}, \byte", ".endr",
                inout(reg) sum, in(reg) input, options(pure, nomem, nostack),
            ),
        }
    }
    sum
}

/// The block as words, if it is aligned for them. A byte at a time costs a fifth more.
#[inline(always)]
fn load(block: &Block) -> [u32; 4] {
    let words = block.as_ptr().cast::<u32>();
    match words.is_aligned() {
        // SAFETY: the word is aligned and within the block. Volatile, or LLVM merges the two arms.
        true => four!(w => u32::from_le(unsafe { words.add(w).read_volatile() })),
        false => four!(w => u32::from_le_bytes(block.as_chunks().0[w])),
    }
}

#[inline(always)]
fn store(block: &mut Block, x: [u32; 4]) {
    let words = block.as_mut_ptr().cast::<u32>();
    match words.is_aligned() {
        // SAFETY: as in `load`.
        true => four!(w => unsafe { words.add(w).write_volatile(x[w].to_le()) }),
        false => four!(w => block.as_chunks_mut().0[w] = x[w].to_le_bytes()),
    };
}

#[inline(never)]
fn crypt<const REVERSED: bool>(guard: &Guard, keys: &[u32; 32], blocks: InOutBuf<'_, '_, Block>) {
    guard.cover_frame();
    for mut block in blocks {
        // Hidden, or LLVM loads the keys ahead of the loop and spills them.
        let keys = core::hint::black_box(keys);
        let key = |round: usize| keys[if REVERSED { 31 - round } else { round }];
        let mut x = load(block.get_in());
        // Unrolled, two rounds at a time, since they share `X2 ^ X3`.
        four!(eighth => four!(pair => {
            let (first, w) = (8 * eighth + 2 * pair, 2 * pair % 4);
            let shared = x[w ^ 2] ^ x[w ^ 3];
            x[w] = round::<false>(x[w], shared ^ key(first) ^ x[w + 1]);
            x[w + 1] = round::<false>(x[w + 1], shared ^ key(first + 1) ^ x[w]);
        }));
        store(block.get_out(), [x[3], x[2], x[1], x[0]]);
    }
}

impl ScalarRounds for Zksed {
    const IS_SLICED: bool = false;

    #[inline(never)]
    fn expand_key(_: Token<Self>, guard: &Guard, key: &Block, keys: &mut [u32; 32]) {
        guard.cover_frame();
        let (key, fk) = (load(key), load(&FK.into()));
        let [mut a, mut b, mut c, mut d] = four!(w => key[w] ^ fk[w]);
        for (key, ck) in keys.iter_mut().zip(CK.as_chunks().0) {
            *key = round::<true>(a, b ^ c ^ d ^ u32::from_le_bytes(*ck));
            (a, b, c, d) = (b, c, d, *key);
        }
    }

    #[inline(always)]
    fn crypt(_: Token<Self>, guard: &Guard, key: Directed, blocks: InOutBuf<'_, '_, Block>) {
        match key.direction {
            Direction::Encrypt => crypt::<false>(guard, &key.keys.words, blocks),
            Direction::Decrypt => crypt::<true>(guard, &key.keys.words, blocks),
        }
    }
}
