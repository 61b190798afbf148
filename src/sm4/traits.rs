//! `Sm4` behind the block cipher traits.
//!
//! The provided methods are overridden, so that a direct caller is not held to `ParBlocks`. Arm's
//! DIT bit is set once around a mode crate's closure, and not for each block.

use super::Sm4;
use super::ahead::{self, Request};
use crate::backend::MAX_PASS;
use crate::block::Block;
use crate::cpu::with_steady_timing;
use crate::engine::Direction;
use cipher::array::AssocArraySize;
use cipher::inout::NotEqualError;
use cipher::{
    BlockCipherDecBackend, BlockCipherDecClosure, BlockCipherDecrypt, BlockCipherEncBackend,
    BlockCipherEncClosure, BlockCipherEncrypt, BlockSizeUser, InOut, InOutBuf, ParBlocksSizeUser,
    consts::U16,
};

impl BlockSizeUser for Sm4 {
    type BlockSize = U16;
}

impl Sm4 {
    #[inline(always)]
    fn run_encrypting<F: BlockCipherEncClosure<BlockSize = U16>>(&self, f: F) {
        match Request::of::<F>() {
            Some(_) if cfg!(vectorises_loops) => {
                ahead::serve(self, || Request::of::<F>().unwrap_or_default(), f)
            }
            Some(request) => ahead::serve(self, || request, f),
            None => with_steady_timing(|| f.call(&Plain(self))),
        }
    }
}

impl BlockCipherEncrypt for Sm4 {
    #[inline]
    fn encrypt_with_backend(&self, f: impl BlockCipherEncClosure<BlockSize = U16>) {
        self.run_encrypting(f);
    }

    #[inline]
    fn encrypt_block_inout(&self, block: InOut<'_, '_, Block>) {
        self.crypt_block(Direction::Encrypt, block);
    }

    #[inline]
    fn encrypt_block(&self, block: &mut Block) {
        self.encrypt_block_inout(block.into());
    }

    #[inline]
    fn encrypt_block_b2b(&self, input: &Block, output: &mut Block) {
        self.encrypt_block_inout((input, output).into());
    }

    #[inline]
    fn encrypt_blocks_inout(&self, mut blocks: InOutBuf<'_, '_, Block>) {
        self.crypt_blocks(Direction::Encrypt, &mut blocks);
    }

    #[inline]
    fn encrypt_blocks(&self, blocks: &mut [Block]) {
        self.encrypt_blocks_inout(blocks.into());
    }

    #[inline]
    fn encrypt_blocks_b2b(
        &self,
        input: &[Block],
        output: &mut [Block],
    ) -> Result<(), NotEqualError> {
        InOutBuf::new(input, output).map(|blocks| self.encrypt_blocks_inout(blocks))
    }
}

/// How many blocks a mode crate hands over at once. It sends what is left one block at a time, so
/// a larger size would be quicker in bulk and far slower on packets.
type ParSize = <[Block; if MAX_PASS < 16 { MAX_PASS } else { 16 }] as AssocArraySize>::Size;

/// The cipher as a mode crate sees it.
struct Plain<'a>(&'a Sm4);

impl BlockSizeUser for Plain<'_> {
    type BlockSize = U16;
}

impl ParBlocksSizeUser for Plain<'_> {
    type ParBlocksSize = ParSize;
}

impl BlockCipherEncBackend for Plain<'_> {
    #[inline(always)]
    fn encrypt_block(&self, block: InOut<'_, '_, Block>) {
        self.0.encrypt_block_inout(block);
    }

    #[inline(always)]
    fn encrypt_par_blocks(&self, blocks: InOut<'_, '_, cipher::ParBlocks<Self>>) {
        self.0.encrypt_blocks_inout(blocks.into_buf());
    }

    #[inline(always)]
    fn encrypt_tail_blocks(&self, blocks: InOutBuf<'_, '_, Block>) {
        self.0.encrypt_blocks_inout(blocks);
    }
}

impl BlockCipherDecrypt for Sm4 {
    #[inline]
    fn decrypt_with_backend(&self, f: impl BlockCipherDecClosure<BlockSize = U16>) {
        with_steady_timing(|| f.call(&Plain(self)));
    }

    #[inline]
    fn decrypt_block_inout(&self, block: InOut<'_, '_, Block>) {
        self.crypt_block(Direction::Decrypt, block);
    }

    #[inline]
    fn decrypt_block(&self, block: &mut Block) {
        self.decrypt_block_inout(block.into());
    }

    #[inline]
    fn decrypt_block_b2b(&self, input: &Block, output: &mut Block) {
        self.decrypt_block_inout((input, output).into());
    }

    #[inline]
    fn decrypt_blocks_inout(&self, mut blocks: InOutBuf<'_, '_, Block>) {
        self.crypt_blocks(Direction::Decrypt, &mut blocks);
    }

    #[inline]
    fn decrypt_blocks(&self, blocks: &mut [Block]) {
        self.decrypt_blocks_inout(blocks.into());
    }

    #[inline]
    fn decrypt_blocks_b2b(
        &self,
        input: &[Block],
        output: &mut [Block],
    ) -> Result<(), NotEqualError> {
        InOutBuf::new(input, output).map(|blocks| self.decrypt_blocks_inout(blocks))
    }
}

impl BlockCipherDecBackend for Plain<'_> {
    #[inline(always)]
    fn decrypt_block(&self, block: InOut<'_, '_, Block>) {
        self.0.decrypt_block_inout(block);
    }

    #[inline(always)]
    fn decrypt_par_blocks(&self, blocks: InOut<'_, '_, cipher::ParBlocks<Self>>) {
        self.0.decrypt_blocks_inout(blocks.into_buf());
    }

    #[inline(always)]
    fn decrypt_tail_blocks(&self, blocks: InOutBuf<'_, '_, Block>) {
        self.0.decrypt_blocks_inout(blocks);
    }
}
