//! The `ctr` crate over `Sm4`, which serves it from keystream that is made ahead.

use ctr::{CtrCore, CtrFlavor, flavors};
use sm4_simd::cipher::consts::U16;
use sm4_simd::cipher::{
    BlockCipherEncBackend, BlockCipherEncClosure, BlockCipherEncrypt, BlockSizeUser, InnerIvInit,
    ParBlocks, StreamCipher, StreamCipherCore, StreamCipherCoreWrapper, StreamCipherSeek,
};

use crate::common::{Block, backends, noise};
use crate::{KEY, assert_same, changed, keyed, oracle};

/// In blocks: either side of where each run of keystream ends.
const ENDS: [usize; 17] = [
    0, 1, 3, 4, 15, 17, 31, 32, 33, 64, 95, 96, 128, 129, 256, 257, 289,
];

/// The output of each way to call `ctr`, on `data`.
fn each_call<F: CtrFlavor<U16>>(
    cipher: &impl BlockCipherEncrypt<BlockSize = U16>,
    iv: u128,
    data: &[u8],
) -> Vec<u8> {
    let core = || CtrCore::<_, F>::inner_iv_init(cipher, &iv.to_be_bytes().into());
    let stream = || StreamCipherCoreWrapper::from_core(core());
    let third = data.len() / 3;
    [
        changed(data, |out| stream().apply_keystream(out)),
        changed(data, |out| stream().apply_keystream_b2b(data, out)),
        changed(data, |out| stream().write_keystream(out)),
        changed(data, |out| core().apply_keystream_partial(out.into())),
        changed(data, |out| {
            let mut stream = stream();
            stream.seek(third);
            (out[third..].chunks_mut(third + 5)).for_each(|piece| stream.apply_keystream(piece));
            stream.seek(0);
            stream.apply_keystream(&mut out[..third]);
        }),
    ]
    .concat()
}

/// The carry out of each width falls at each of `ENDS`, in the last block and in a long message.
fn check<F: CtrFlavor<U16>>() {
    let data = noise(38, 16 * 300);
    for bits in [32, 64, 128] {
        for end in ENDS {
            let iv = (u128::from_be_bytes(KEY) | u128::MAX >> (128 - bits)) - end as u128;
            let long = (end % 16 == 1).then_some(data.len());
            for len in [16 * end + 16, 16 * end + 23].into_iter().chain(long) {
                let want = each_call::<F>(&oracle(), iv, &data[..len]);
                for backend in backends() {
                    let got = each_call::<F>(&keyed(backend), iv, &data[..len]);
                    assert_same(&got, &want, (backend, bits, end, len));
                }
            }
        }
    }
}

#[test]
fn counting_128_bits() {
    check::<flavors::Ctr128BE>();
}

#[test]
fn counting_64_bits() {
    check::<flavors::Ctr64BE>();
}

#[test]
fn counting_32_bits() {
    check::<flavors::Ctr32BE>();
}

/// Encrypts its blocks as `ctr` would: many at a time, and then singly.
struct LooksLikeCtr<'a>(&'a mut [Block]);

impl BlockSizeUser for LooksLikeCtr<'_> {
    type BlockSize = U16;
}

impl BlockCipherEncClosure for LooksLikeCtr<'_> {
    fn call<B: BlockCipherEncBackend<BlockSize = U16>>(self, backend: &B) {
        let (wide, rest) = ParBlocks::<B>::slice_as_chunks_mut(self.0);
        (wide.iter_mut()).for_each(|blocks| backend.encrypt_par_blocks_inplace(blocks));
        (rest.iter_mut()).for_each(|block| backend.encrypt_block_inplace(block));
    }
}

#[test]
fn a_closure_that_only_looks_like_ctr_gets_what_it_asks_for() {
    for odd_one in [1, 20, 69] {
        let counter = |i: u128| Block::from((if i == odd_one { !i } else { i }).to_be_bytes());
        let mut want = Vec::from_iter((0..70).map(counter));
        let blocks = want.clone();
        oracle().encrypt_blocks(&mut want);
        for backend in backends() {
            let mut got = blocks.clone();
            keyed(backend).encrypt_with_backend(LooksLikeCtr(&mut got));
            assert_eq!(got, want, "{backend}");
        }
    }
}
