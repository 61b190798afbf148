//! Each generic mode crate over any block cipher, with a kept key or a new one for each message.

use aes_gcm::AesGcm;
use cmac::{Cmac, Mac};
use sm4_simd::cipher::consts::{U12, U16};
use sm4_simd::cipher::{
    Array, BlockCipherDecrypt, BlockCipherEncrypt, BlockModeDecrypt, BlockModeEncrypt, InOutBuf,
    InnerIvInit, StreamCipher, common::InnerInit,
};
use sm4_simd::{AeadInOut, KeyInit, Sm4};
use std::hint::black_box;

type Block = Array<u8, U16>;

const KEY: Block = Array(*b"a key of sixteen");
const IV: Block = Array(*b"an IV of sixteen");
const NONCE: Array<u8, U12> = Array(*b"twelve bytes");
const ASSOCIATED_DATA: &[u8] = b"thirteen byte";

/// Processes one message. The last block of the buffer is for a tag, and the others are the data.
pub type Workload = Box<dyn FnMut(&mut [Block])>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    Ctr,
    EcbEncrypt,
    EcbDecrypt,
    CbcEncrypt,
    CbcDecrypt,
    CfbEncrypt,
    CfbDecrypt,
    Cmac,
    GcmSeal,
    GcmOpen,
    CcmSeal,
    CcmOpen,
}
use Mode::*;

impl Mode {
    pub const PARALLEL: [Self; 7] = [
        Ctr, EcbEncrypt, EcbDecrypt, CbcDecrypt, CfbDecrypt, GcmSeal, GcmOpen,
    ];
    pub const SERIAL: [Self; 5] = [CbcEncrypt, CfbEncrypt, Cmac, CcmSeal, CcmOpen];
}

#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub mode: Mode,
    pub has_new_key: bool,
    pub byte_count: usize,
}

/// Builds a workload that runs `process` on an object from `create`: one in all, or one a message.
fn bind_key<T: 'static>(
    case: Case,
    create: impl Fn(&Block) -> T + 'static,
    mut process: impl FnMut(&mut T, &mut [Block], &mut Block) + 'static,
) -> Workload {
    let mut kept = create(&KEY);
    Box::new(move |buffer| {
        let (tag, data) = buffer.split_last_mut().expect("the buffer has a tag");
        match case.has_new_key {
            true => process(&mut create(black_box(&KEY)), data, tag),
            false => process(&mut kept, data, tag),
        }
    })
}

pub fn create_generic<C>(case: Case) -> Workload
where
    C: BlockCipherEncrypt<BlockSize = U16> + BlockCipherDecrypt + KeyInit<KeySize = U16>,
    C: Clone + 'static,
{
    let iv = || black_box(&IV);
    match case.mode {
        Ctr => bind_key(case, C::new, move |cipher, data, _| {
            ctr::Ctr128BE::from_core(ctr::CtrCore::inner_iv_init(&*cipher, iv()))
                .apply_keystream(Array::slice_as_flattened_mut(data));
        }),
        EcbEncrypt => bind_key(case, C::new, |cipher, data, _| {
            ecb::Encryptor::inner_init(&*cipher).encrypt_blocks(data);
        }),
        EcbDecrypt => bind_key(case, C::new, |cipher, data, _| {
            ecb::Decryptor::inner_init(&*cipher).decrypt_blocks(data);
        }),
        CbcEncrypt => bind_key(case, C::new, move |cipher, data, _| {
            cbc::Encryptor::inner_iv_init(&*cipher, iv()).encrypt_blocks(data);
        }),
        CbcDecrypt => bind_key(case, C::new, move |cipher, data, _| {
            cbc::Decryptor::inner_iv_init(&*cipher, iv()).decrypt_blocks(data);
        }),
        CfbEncrypt => bind_key(case, C::new, move |cipher, data, _| {
            cfb_mode::Encryptor::inner_iv_init(&*cipher, iv()).encrypt_blocks(data);
        }),
        CfbDecrypt => bind_key(case, C::new, move |cipher, data, _| {
            cfb_mode::Decryptor::inner_iv_init(&*cipher, iv()).decrypt_blocks(data);
        }),
        Mode::Cmac => bind_key(case, Cmac::<C>::new, |mac, data, tag| {
            mac.update(Array::slice_as_flattened(data));
            *tag = mac.finalize_reset().into_bytes();
        }),
        GcmSeal => create_seal::<AesGcm<C, U12>>(case),
        GcmOpen => create_open::<AesGcm<C, U12>>(case),
        CcmSeal => create_seal::<ccm::Ccm<C, U16, U12>>(case),
        CcmOpen => create_open::<ccm::Ccm<C, U16, U12>>(case),
    }
}

/// `Mode::Ctr` through this crate's own type.
pub fn create_sm4_ctr(case: Case) -> Workload {
    bind_key(case, Sm4::new, |cipher, data, _| {
        sm4_simd::Ctr::inner_iv_init(&*cipher, black_box(&IV))
            .apply_keystream(Array::slice_as_flattened_mut(data));
    })
}

trait Aead: KeyInit<KeySize = U16> + AeadInOut<NonceSize = U12, TagSize = U16> + 'static {}
impl<A: KeyInit<KeySize = U16> + AeadInOut<NonceSize = U12, TagSize = U16> + 'static> Aead for A {}

fn seal(aead: &impl Aead, data: &mut [Block]) -> Block {
    let data = Array::slice_as_flattened_mut(data).into();
    aead.encrypt_inout_detached(black_box(&NONCE), ASSOCIATED_DATA, data)
        .expect("the message is short")
}

fn create_seal<A: Aead>(case: Case) -> Workload {
    bind_key(case, A::new, |aead, data, tag| *tag = seal(aead, data))
}

/// Every call opens the same ciphertext into the buffer.
fn create_open<A: Aead>(case: Case) -> Workload {
    let mut ciphertext = vec![IV; case.byte_count / 16];
    let tag = seal(&A::new(&KEY), &mut ciphertext);
    bind_key(case, A::new, move |aead, data, _| {
        let input = Array::slice_as_flattened(&ciphertext);
        let data = InOutBuf::new(input, Array::slice_as_flattened_mut(data));
        let data = data.expect("the lengths are equal");
        aead.decrypt_inout_detached(black_box(&NONCE), ASSOCIATED_DATA, data, &tag)
            .expect("the tag is valid");
    })
}
