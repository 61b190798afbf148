extern crate std;

use super::*;
use crate::KeyInit;
use cipher::{StreamCipher, typenum::Unsigned};
use std::{panic, vec::Vec};

type Verdict = Option<(u32, usize)>;

/// A cipher that lists the counter's bits and the guessed blocks of each closure.
#[derive(Default)]
struct Witness(RefCell<Vec<Verdict>>);

impl BlockSizeUser for Witness {
    type BlockSize = U16;
}

impl BlockCipherEncrypt for Witness {
    fn encrypt_with_backend(&self, f: impl BlockCipherEncClosure<BlockSize = U16>) {
        fn verdict<F>(mut f: F) -> Verdict {
            Request::of::<F>().map(|request| (request.bits, request.guess_blocks(&mut f)))
        }
        self.0.borrow_mut().push(verdict(f));
    }
}

fn recognised(bits: u32, blocks: usize) -> Verdict {
    let can_peek = cfg!(any(
        target_arch = "x86",
        target_arch = "x86_64",
        target_arch = "aarch64"
    )) && !cfg!(miri);
    Some((bits, if can_peek { blocks } else { 0 }))
}

fn verdicts<Flavour: CtrFlavor<U16>>() -> Vec<Verdict> {
    let witness = Witness::default();
    let core = || CtrCore::<_, Flavour>::inner_iv_init(&witness, &ZERO);
    let mut stream = cipher::StreamCipherCoreWrapper::from_core(core());
    stream.apply_keystream(&mut [0; 32]);
    stream.write_keystream(&mut [0; 80]);
    core().apply_keystream_partial([0; 33].as_mut_slice().into());
    witness.0.take()
}

#[test]
fn only_the_big_endian_flavours_are_recognised() {
    assert_eq!(
        verdicts::<flavors::Ctr128BE>(),
        [2, 5, 3].map(|blocks| recognised(128, blocks))
    );
    assert_eq!(
        verdicts::<flavors::Ctr64BE>(),
        [2, 5, 3].map(|blocks| recognised(64, blocks))
    );
    assert_eq!(
        verdicts::<flavors::Ctr32BE>(),
        [2, 5, 3].map(|blocks| recognised(32, blocks))
    );
    assert_eq!(verdicts::<flavors::Ctr128LE>(), [None; 3]);
    assert_eq!(verdicts::<flavors::Ctr64LE>(), [None; 3]);
    assert_eq!(verdicts::<flavors::Ctr32LE>(), [None; 3]);
}

#[test]
fn aes_gcm_uses_the_ctr_that_is_recognised() {
    use aead::AeadInOut;
    let witness = Witness::default();
    let gcm = aes_gcm::AesGcm::<_, cipher::consts::U12>::from(&witness);
    let data = &mut [0; 40][..];
    (gcm.encrypt_inout_detached(&[0; 12].into(), b"", data.into())).unwrap();
    assert_eq!(witness.0.take().last(), Some(&recognised(32, 3)));
}

/// Asks for seven counters, `ParBlocksSize` at once and the rest singly, with one bit of one block changed.
struct Miscounts(Option<(usize, u32)>);

impl BlockSizeUser for Miscounts {
    type BlockSize = U16;
}

impl BlockCipherEncClosure for Miscounts {
    fn call<B: BlockCipherEncBackend<BlockSize = U16>>(self, backend: &B) {
        let counter = |i: usize| {
            let flip = self
                .0
                .filter(|wrong| wrong.0 == i)
                .map_or(0, |wrong| 1 << wrong.1);
            Block::from((i as u128 ^ flip).to_be_bytes())
        };
        backend.encrypt_par_blocks_inplace(&mut ParBlocks::<B>::from_fn(counter));
        (B::ParBlocksSize::USIZE..7).for_each(|i| backend.encrypt_block_inplace(&mut counter(i)));
    }
}

#[test]
fn a_request_for_another_block_does_not_return() {
    let sm4 = Sm4::new(&ZERO);
    for bits in [32, 64, 128] {
        let request = || Request {
            bits,
            is_in_bytes: false,
        };
        let returns =
            |wrong| panic::catch_unwind(|| serve(&sm4, request, Miscounts(wrong))).is_ok();
        assert!(returns(None));
        for block in [0, 1, 3, 4, 5] {
            for bit in [0, 40, 127] {
                assert!(!returns(Some((block, bit))), "{bits} {block} {bit}");
            }
        }
    }
}

/// Asks for `BLOCKS` counters as `ctr` would, but holds the length that it is given.
struct Misleads<'a>(
    &'a mut [Block; BLOCKS],
    #[expect(dead_code, reason = "it is peeked at")] usize,
);

const BLOCKS: usize = 603;

impl BlockSizeUser for Misleads<'_> {
    type BlockSize = U16;
}

impl BlockCipherEncClosure for Misleads<'_> {
    fn call<B: BlockCipherEncBackend<BlockSize = U16>>(self, backend: &B) {
        let (groups, rest) = ParBlocks::<B>::slice_as_chunks_mut(self.0);
        groups
            .iter_mut()
            .for_each(|group| backend.encrypt_par_blocks_inplace(group));
        rest.iter_mut()
            .for_each(|block| backend.encrypt_block_inplace(block));
    }
}

#[test]
fn a_wrong_guess_changes_no_output() {
    let counters: [Block; BLOCKS] = core::array::from_fn(|i| (i as u128).to_be_bytes().into());
    let (sm4, mut expected) = (Sm4::new(&ZERO), counters);
    sm4.encrypt_blocks(&mut expected);
    for guess in [
        0,
        1,
        3,
        5,
        258,
        BLOCKS - 1,
        BLOCKS,
        BLOCKS + 1,
        60_000,
        usize::MAX,
    ] {
        let (mut blocks, request) = (counters, || Request {
            bits: 128,
            is_in_bytes: false,
        });
        serve(&sm4, request, Misleads(&mut blocks, guess));
        assert!(blocks == expected, "{guess}");
    }
}
