//! PKCS#7 decryption, whose result and plaintext length are public, and nothing else.

use crate::cases::{Case, Step};
use crate::catalogue::{Block, Message};
use crate::state::State;
use sm4_simd::batch::{self, PaddedCbcMessage};
use sm4_simd::cipher::block_padding::Pkcs7;
use sm4_simd::cipher::common::InnerInit;
use sm4_simd::cipher::{BlockModeDecrypt, BlockModeEncrypt, InnerIvInit};
use sm4_simd::{CbcDec, CbcEnc, EcbDec, EcbEnc, Sm4};

pub fn all() -> impl Iterator<Item = Case> {
    let steps: [(_, [Step; 2], Step); 5] = [
        ("ecb-pkcs7", ECB_SET_UPS, |state| {
            let (sm4, message) = get_inputs(state);
            let result = EcbDec::inner_init(sm4).decrypt_padded_inout::<Pkcs7>(message.data);
            state.accepted = result.is_ok();
        }),
        ("cbc-pkcs7", CBC_SET_UPS, |state| {
            let (sm4, message) = get_inputs(state);
            let result =
                CbcDec::inner_iv_init(sm4, message.iv).decrypt_padded_inout::<Pkcs7>(message.data);
            state.accepted = result.is_ok();
        }),
        ("ecb-pkcs7-vec", ECB_SET_UPS, |state| {
            let (sm4, message) = get_inputs(state);
            let result = EcbDec::inner_init(sm4).decrypt_padded_vec::<Pkcs7>(message.data.get_in());
            state.accepted = result.is_ok();
        }),
        ("cbc-pkcs7-vec", CBC_SET_UPS, |state| {
            let (sm4, message) = get_inputs(state);
            let result = CbcDec::inner_iv_init(sm4, message.iv)
                .decrypt_padded_vec::<Pkcs7>(message.data.get_in());
            state.accepted = result.is_ok();
        }),
        ("batch-cbc-pkcs7", CBC_SET_UPS, |state| {
            let (sm4, message) = get_inputs(state);
            let messages = &mut [PaddedCbcMessage::whole(
                sm4,
                message.iv,
                message.data.into_out(),
            )];
            state.accepted = batch::cbc_decrypt_padded::<Pkcs7>(messages).is_ok();
        }),
    ];
    steps.into_iter().flat_map(|(name, set_ups, run)| {
        [false, true].map(|forged| Case {
            name: [name, if forged { "-rejected" } else { "" }, ""],
            lengths: &[&[16, 96]],
            forged,
            set_up: set_ups[usize::from(forged)],
            ..Case::custom(name, run)
        })
    })
}

/// With valid padding, and with invalid padding.
const ECB_SET_UPS: [Step; 2] = [set_up::<false, true>, set_up::<false, false>];
const CBC_SET_UPS: [Step; 2] = [set_up::<true, true>, set_up::<true, false>];

/// Encrypts the data, with padding whose length differs among the samples.
fn set_up<const IS_CBC: bool, const IS_VALID: bool>(state: &mut State) {
    let secrets = &state.inputs.secrets;
    let last_block = match IS_VALID {
        true => [secrets.wrong_byte as u8 + 1; 16],
        false => secrets.make_badly_padded_block(),
    };
    let Message { keys, iv, data, .. } = state.inputs.message();
    let (sm4, blocks) = (
        &*state.object.put(keys.cipher()),
        Block::slice_as_chunks_mut(data.into_out()).0,
    );
    *blocks.last_mut().unwrap() = last_block.into();
    match IS_CBC {
        true => CbcEnc::inner_iv_init(sm4, iv).encrypt_blocks(blocks),
        false => EcbEnc::inner_init(sm4).encrypt_blocks(blocks),
    }
}

#[inline(always)]
fn get_inputs(state: &mut State) -> (&Sm4, Message<'_>) {
    // SAFETY: `set_up` has put an `Sm4`.
    (unsafe { state.object.get() }, state.inputs.message())
}
