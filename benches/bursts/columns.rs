//! A column of short values, as both benchmarks time it: by one call of a `Form`, or by a loop of
//! single calls with a kept key. Either way the results end up in one buffer with offsets.

use super::{Burst, Way};
use crate::operations::{AAD, IV, KEY};
use sm4_simd::aead::{Aead, Generate, Payload};
use sm4_simd::cipher::block_padding::Pkcs7;
use sm4_simd::cipher::common::InnerInit;
use sm4_simd::cipher::{BlockModeDecrypt, BlockModeEncrypt, InnerIvInit};
use sm4_simd::column::{Column, Form};
use sm4_simd::{Backend, CbcDec, CbcEnc, EcbDec, EcbEnc, Nonce, Sm4, Sm4Gcm};

#[derive(Clone, Copy)]
pub enum Layout {
    Ecb,
    CbcWithIv,
    Gcm,
}

pub const LAYOUTS: [(&str, Layout); 3] = [
    ("ECB", Layout::Ecb),
    ("CBC with one IV", Layout::CbcWithIv),
    ("GCM", Layout::Gcm),
];

/// Runs over `count` values of 6 to 18 bytes, and returns how many rows came out.
pub fn operation(
    layout: Layout,
    encrypt: bool,
    way: Way,
    count: usize,
    backend: Backend,
) -> Box<dyn FnMut() -> usize> {
    let sm4 = &*Box::leak(Box::new(Sm4::with_backend(KEY.into(), backend)));
    let (gcm, iv) = (&*Box::leak(Box::new(Sm4Gcm::from(sm4.clone()))), IV.into());
    let form = match layout {
        Layout::Ecb => Form::ecb(sm4),
        Layout::CbcWithIv => Form::cbc_with_iv(sm4, iv),
        Layout::Gcm => Form::gcm(gcm, AAD),
    };
    let texts = Burst::ragged(count, 6..=18, false)
        .lengths
        .into_iter()
        .map(|len| Some(&b"+86 138 0013 8000."[..len]));
    let (mut stored, mut input, mut output) = (Column::new(), Column::new(), Column::new());
    form.encrypt(texts, &mut stored).unwrap();
    match encrypt {
        true => form.decrypt(&stored, &mut input).unwrap(),
        false => input = stored,
    }
    if let Way::Batch = way {
        return Box::new(move || {
            output.clear();
            match encrypt {
                true => form.encrypt(&input, &mut output).unwrap(),
                false => form.decrypt(&input, &mut output).unwrap(),
            }
            output.len()
        });
    }
    let single = move |msg: &[u8]| match (layout, encrypt) {
        (Layout::Ecb, true) => EcbEnc::inner_init(sm4).encrypt_padded_vec::<Pkcs7>(msg),
        (Layout::Ecb, false) => EcbDec::inner_init(sm4)
            .decrypt_padded_vec::<Pkcs7>(msg)
            .unwrap(),
        (Layout::CbcWithIv, true) => {
            CbcEnc::inner_iv_init(sm4, iv).encrypt_padded_vec::<Pkcs7>(msg)
        }
        (Layout::CbcWithIv, false) => CbcDec::inner_iv_init(sm4, iv)
            .decrypt_padded_vec::<Pkcs7>(msg)
            .unwrap(),
        (Layout::Gcm, true) => {
            let nonce = Nonce::generate();
            [
                &nonce[..],
                &gcm.encrypt(&nonce, Payload { msg, aad: AAD }).unwrap(),
            ]
            .concat()
        }
        (Layout::Gcm, false) => {
            let (nonce, msg) = msg.split_first_chunk().unwrap();
            gcm.decrypt(nonce.into(), Payload { msg, aad: AAD })
                .unwrap()
        }
    };
    let (mut values, mut offsets) = (Vec::new(), Vec::new());
    Box::new(move || {
        values.clear();
        offsets.clear();
        for row in input.iter().flatten() {
            values.extend(single(row));
            offsets.push(values.len() as i32);
        }
        offsets.len()
    })
}
