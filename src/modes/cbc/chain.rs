//! CBC on an engine. Each function moves `iv` on to the last block of ciphertext.

use crate::backend::with_engine;
use crate::block::Block;
use crate::cpu::Guard;
use crate::engine::{Direction, Engine, Feed, Sideline, piece};
use crate::sm4::Sm4;
use crate::vector::{Group, Lanes, four};
use cipher::InOutBuf;

#[inline(never)]
pub(crate) fn encrypt(
    guard: &Guard,
    sm4: &Sm4,
    iv: &mut Block,
    blocks: &mut InOutBuf<'_, '_, Block>,
) {
    with_engine!(sm4.backend, |engine| engine.token().enter(
        guard,
        #[inline(always)]
        move || {
            let (simd, keys) = (engine.narrow(), &sm4.keys);
            let mut chain = engine.start_chain(keys);
            let mut first = simd.splat(&iv.0);
            for mut block in blocks.reborrow() {
                let input = simd.xor(simd.splat(&block.get_in().0), first);
                let [output, _] = engine.link(guard, keys, &mut chain, input, None);
                *iv = simd.first_block(output);
                *block.get_out() = *iv;
                first = simd.zero();
            }
        }
    ));
}

#[inline(never)]
pub(crate) fn decrypt(
    guard: &Guard,
    sm4: &Sm4,
    iv: &mut Block,
    blocks: &mut InOutBuf<'_, '_, Block>,
) {
    if let Some(&last) = blocks.get_in().last() {
        let (count, previous) = (blocks.len(), &mut core::mem::replace(iv, last));
        let blocks = blocks.reborrow();
        sm4.run(
            guard,
            Direction::Decrypt,
            &mut Unchain { blocks, previous },
            count,
        );
    }
}

struct Unchain<'a> {
    blocks: InOutBuf<'a, 'a, Block>,
    /// The ciphertext before the next group, which decryption in place has overwritten.
    previous: &'a mut Block,
}

impl Feed for Unchain<'_> {
    #[inline(always)]
    fn sideline(&mut self, at: usize, end: usize) -> Sideline<'_> {
        self.blocks.sideline(at, end)
    }

    #[inline(always)]
    fn lend(&mut self, at: usize, len: usize) -> Option<impl Feed> {
        let (blocks, previous) = (piece(self.blocks.reborrow(), at, len)?, &mut *self.previous);
        Some(Unchain { blocks, previous })
    }

    #[inline(always)]
    fn read<S: Lanes>(&mut self, simd: S, at: usize) -> Group<S> {
        self.blocks.read(simd, at)
    }

    #[inline(always)]
    fn write<S: Lanes>(&mut self, simd: S, at: usize, output: Group<S>) {
        let ciphertext @ [a, b, c, _] = self.read(simd, at);
        let before = [simd.splat(&self.previous.0), a, b, c];
        if let Some(last) = self.blocks.get_in().get(at + 4 * S::BLOCKS - 1) {
            *self.previous = *last;
        }
        let plaintext = four!(i => simd.xor(output[i], simd.shift_in(before[i], ciphertext[i])));
        self.blocks.write(simd, at, plaintext);
    }
}
