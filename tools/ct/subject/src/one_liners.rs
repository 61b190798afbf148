//! Calls that the catalogue has no shape for: those that take `self`, and those on a `Ctr` that encrypt no block.

use crate::cases::{self, Case, Step};
use crate::catalogue::{Message, Object, Operation};
use core::hint::black_box;
use sm4_simd::cipher::block_padding::{NoPadding, Pkcs7};
use sm4_simd::cipher::inout::InOutBufReserved;
use sm4_simd::cipher::{
    BlockModeDecrypt, BlockModeEncrypt, IvState, StreamCipher, StreamCipherSeek,
};
use sm4_simd::{EcbDec, EcbEnc, Sm4, Sm4CbcDec, Sm4CbcEnc, Sm4Ctr};

/// Each step makes the object and calls a method on it, in one expression.
macro_rules! steps {
    ($type:ty, |$data:ident, $out:ident| $($method:ident::<$padding:ty> $arguments:tt,)+) => {[$(
        (stringify!($method), (|s| {
            let Message { keys, iv, data, .. } = s.inputs.message();
            #[allow(unused_variables)]
            let ($data, $out) = (data.into_out(), s.object.put([0; 320]));
            black_box(&<$type>::on_backend(keys, iv).$method::<$padding>$arguments);
        }) as Step),
    )+]};
}

fn padded<E: BlockModeEncrypt + Object, D: BlockModeDecrypt + Object>(
    prefix: &'static str,
) -> impl Iterator<Item = Case> {
    let encrypting = steps! { E, |data, out|
        encrypt_padded::<Pkcs7>(data, 5),
        encrypt_padded_inout::<Pkcs7>(InOutBufReserved::from_mut_slice(data, 5).unwrap()),
        encrypt_padded_b2b::<Pkcs7>(data, black_box(out)),
        encrypt_padded_vec::<Pkcs7>(data),
    };
    let decrypting = steps! { D, |data, out|
        decrypt_padded::<NoPadding>(data),
        decrypt_padded_inout::<NoPadding>(data.into()),
        decrypt_padded_b2b::<NoPadding>(data, black_box(out)),
        decrypt_padded_vec::<NoPadding>(data),
    };
    let steps = encrypting.into_iter().chain(decrypting);
    steps.map(move |(method, run)| Case {
        name: [prefix, method, ""],
        lengths: &[&[16, 288]],
        ..Case::custom(method, run)
    })
}

pub fn all() -> impl Iterator<Item = Case> {
    let seek = Case {
        operation: Operation::named("ctr"),
        lengths: &[&[0]],
        set_up: cases::make::<Sm4Ctr>,
        ..Case::custom("ctr-seek-alone", |s| {
            // SAFETY: `set_up` has run.
            unsafe { s.object.get::<Sm4Ctr>() }.seek(15)
        })
    };
    // The second call needs no new block of keystream.
    let buffered = Case {
        lengths: &[&[16]],
        set_up: cases::make::<Sm4Ctr>,
        ..Case::custom("ctr-buffered-keystream", |state| {
            // SAFETY: `set_up` has run.
            let ctr = unsafe { state.object.get::<Sm4Ctr>() };
            let (first, rest) = state.inputs.secrets.data[..16].split_at_mut(1);
            ctr.apply_keystream(first);
            ctr.apply_keystream(rest);
            state.inputs.tag = ctr.iv_state();
        })
    };
    padded::<Sm4CbcEnc, Sm4CbcDec>("cbc-")
        .chain(padded::<EcbEnc<Sm4>, EcbDec<Sm4>>("ecb-"))
        .chain([seek, buffered])
}
