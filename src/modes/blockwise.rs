//! What CBC and ECB share: the block mode traits.

use crate::backend::MAX_PASS;
use crate::sm4::Sm4;
use cipher::consts::U16;
use cipher::typenum::Unsigned;
use cipher::{BlockSizeUser, ParBlocksSizeUser};

/// A mode over a borrowed key and its state `S`, as `cipher`'s closures and provided methods see it.
///
/// The padded methods take `self`, and the provided ones move it on. Moving this copies no key.
pub(super) struct Borrowed<'a, S>(pub &'a Sm4, pub &'a mut S);

impl<S> BlockSizeUser for Borrowed<'_, S> {
    type BlockSize = U16;
}

impl<S> ParBlocksSizeUser for Borrowed<'_, S> {
    type ParBlocksSize = Stretch;
}

/// Blocks in a call: many whole passes, since only later ones find their data prefetched. What is
/// left over arrives in one call too.
type Stretch = cfg_select! {
    target_pointer_width = "16" => cipher::consts::U256,
    _ => cipher::consts::U4096,
};

const _: () = assert!(Stretch::USIZE.is_multiple_of(MAX_PASS));

/// Gives a pair of types, with the fields `cipher` and `state`, the block mode traits. They rest on
/// the methods `encrypt` and `decrypt` of `Borrowed<$state>`, and any `$special` ones for encryption.
macro_rules! block_modes {
    ($encryptor:ident, $decryptor:ident, state: $state:ty $(, $special:item)?) => {
        block_modes! {
            @direction $encryptor, $state, BlockModeEncrypt, BlockModeEncClosure, BlockModeEncBackend,
            encrypt, encrypt_with_backend, encrypt_block, encrypt_par_blocks, encrypt_tail_blocks, {$($special)?},
            fn encrypt_padded_inout['o](data: cipher::inout::InOutBufReserved<'_, 'o, u8>)
                -> Result<&'o [u8], cipher::inout::PadError>;
            fn encrypt_padded[](buffer: &mut [u8], len: usize) -> Result<&[u8], cipher::inout::PadError>;
            fn encrypt_padded_b2b['o](input: &[u8], output: &'o mut [u8]) -> Result<&'o [u8], cipher::inout::PadError>;
            #[cfg(feature = "alloc")]
            fn encrypt_padded_vec[](input: &[u8]) -> alloc::vec::Vec<u8>;
        }
        block_modes! {
            @direction $decryptor, $state, BlockModeDecrypt, BlockModeDecClosure, BlockModeDecBackend,
            decrypt, decrypt_with_backend, decrypt_block, decrypt_par_blocks, decrypt_tail_blocks,
            {
                #[inline]
                fn decrypt_padded_inout<'o, P: cipher::block_padding::Padding>(
                    mut self,
                    data: InOutBuf<'_, 'o, u8>,
                ) -> Result<&'o [u8], cipher::block_padding::Error> {
                    let (cipher, mut initial_state) = (self.0, self.1.clone());
                    super::padding::decrypt_and_unpad::<P>(
                        data,
                        |blocks| self.decrypt(blocks),
                        |blocks| Borrowed(cipher, &mut initial_state).encrypt(blocks),
                    )
                }
            },
            fn decrypt_padded_inout['o](data: cipher::InOutBuf<'_, 'o, u8>)
                -> Result<&'o [u8], cipher::block_padding::Error>;
            fn decrypt_padded[](buffer: &mut [u8]) -> Result<&[u8], cipher::block_padding::Error>;
            fn decrypt_padded_b2b['o](input: &[u8], output: &'o mut [u8])
                -> Result<&'o [u8], cipher::block_padding::Error>;
            #[cfg(feature = "alloc")]
            fn decrypt_padded_vec[](input: &[u8]) -> Result<alloc::vec::Vec<u8>, cipher::block_padding::Error>;
        }
    };
    (
        @direction $name:ident, $state:ty, $mode:ident, $closure:ident, $backend:ident,
        $run:ident, $with_backend:ident, $block:ident, $par_blocks:ident, $tail_blocks:ident, {$($special:item)?},
        $($(#[$cfg:meta])? fn $padded:ident[$($life:lifetime)?]($($argument:ident: $type:ty),+) -> $result:ty;)+
    ) => {
        crate::cpu::holds_secrets!(impl[C] $name<C>, shown as concat!("Sm4", stringify!($name)), wiped if C);
        crate::cpu::no_padding!($name<Sm4>: cipher, state);

        impl<C> cipher::AlgorithmName for $name<C> {
            fn write_alg_name(f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                f.write_str(concat!("Sm4", stringify!($name)))
            }
        }

        impl<C> cipher::BlockSizeUser for $name<C> {
            type BlockSize = cipher::consts::U16;
        }

        impl<C> cipher::common::InnerUser for $name<C> {
            type Inner = C;
        }

        impl<C: Clone> Clone for $name<C> {
            fn clone(&self) -> Self {
                crate::cpu::guarded(|_| Self { cipher: self.cipher.clone(), state: self.state.clone() })
            }
        }

        impl<C: Borrow<Sm4>> cipher::$mode for $name<C> {
            #[inline]
            fn $with_backend(&mut self, f: impl cipher::$closure<BlockSize = cipher::consts::U16>) {
                f.call(&mut Borrowed(self.cipher.borrow(), &mut self.state));
            }

            $(
                $(#[$cfg])?
                #[inline]
                fn $padded<$($life,)? P: cipher::block_padding::Padding>(mut self, $($argument: $type),+) -> $result {
                    Borrowed(self.cipher.borrow(), &mut self.state).$padded::<P>($($argument),+)
                }
            )+
        }

        impl cipher::$mode for Borrowed<'_, $state> {
            #[inline]
            fn $with_backend(&mut self, f: impl cipher::$closure<BlockSize = cipher::consts::U16>) {
                f.call(self);
            }

            $($special)?
        }

        impl cipher::$backend for Borrowed<'_, $state> {
            #[inline]
            fn $block(&mut self, mut block: cipher::InOut<'_, '_, Block>) {
                let input = *block.get_in();
                self.$run(&mut InOutBuf::from_ref_mut(&input, block.get_out()));
            }

            #[inline]
            fn $par_blocks(&mut self, blocks: cipher::InOut<'_, '_, cipher::ParBlocks<Self>>) {
                self.$run(&mut blocks.into_buf());
            }

            #[inline]
            fn $tail_blocks(&mut self, mut blocks: InOutBuf<'_, '_, Block>) {
                if !blocks.is_empty() {
                    self.$run(&mut blocks);
                }
            }
        }
    };
}
pub(super) use block_modes;
