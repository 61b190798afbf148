//! Batches that the catalogue's records cannot describe: more or longer messages than its buffer holds,
//! other nonce and tag sizes, and keys on different backends. A case's length is its message count.

use crate::{
    cases::{Case, Step},
    catalogue::Block,
    state::State,
};
use alloc::vec::Vec;
use sm4_simd::batch::{self, AeadMessage, BatchAead, CbcMessage, PaddedCbcMessage};
use sm4_simd::cipher::block_padding::Pkcs7;
use sm4_simd::cipher::consts::{U4, U7, U12, U16};
use sm4_simd::{Backend, Ccm, Gcm, Sm4, Sm4Ccm};

struct Shape {
    name: &'static str,
    message_counts: &'static [&'static [usize]],
    keys: KeyChoice,
    /// The text length of the message at an index.
    get_text_len: fn(usize) -> usize,
}

#[derive(Clone, Copy, PartialEq)]
enum KeyChoice {
    One,
    /// Two keys alternate.
    Alternating,
    /// The same, and the second key is on `soft`.
    TwoBackends,
}

/// The last length is too wide to share a pass.
const SHORT: Shape = Shape {
    name: "-short",
    message_counts: &[&[1, 3, 8, 18]],
    keys: KeyChoice::One,
    get_text_len: |index| {
        if index == 7 {
            2100
        } else {
            [20, 0, 33, 5, 150, 47, 64][index % 7]
        }
    },
};

const TWO_BACKENDS: Shape = Shape {
    name: "-two-backends",
    message_counts: &[&[2, 5, 18]],
    keys: KeyChoice::TwoBackends,
    get_text_len: |index| index % 3 * 21,
};

/// The last message outlasts the others, from within its associated data.
const LAST_ALONE: Shape = Shape {
    name: "-last-alone",
    message_counts: &[&[3]],
    keys: KeyChoice::One,
    get_text_len: |index| index / 2 * 40,
};

/// The chains are long enough for their keys to be transposed once, and end a few at a time.
const LONG: Shape = Shape {
    name: "-long",
    message_counts: &[&[6, 18]],
    keys: KeyChoice::Alternating,
    get_text_len: |index| 200 + 4 * index,
};

/// The same, through every number of groups.
const MANY_LONG: Shape = Shape {
    name: "-many-long",
    message_counts: &[&[66]],
    ..LONG
};

/// More than 16 chains of 128 blocks are visited a cache line at a time.
const PAGES: Shape = Shape {
    name: "-pages",
    message_counts: &[&[17]],
    keys: KeyChoice::One,
    get_text_len: |index| 2098 + index,
};

type ShortTagGcm = Gcm<U16, U12>;
type ShortTagCcm = Ccm<U7, U4>;

/// A case of the call `$run` for each shape. `$encrypt` runs first, unobserved.
macro_rules! cases {
    ($name:literal, $key:ty, $run:expr, input_from: $encrypt:expr, $($shape:ident)+) => {[$(Case {
        name: [$name, $shape.name, ""],
        lengths: $shape.message_counts,
        set_up: |state| {
            set_up::<$key>(state, &$shape);
            let encrypt: Step = $encrypt;
            encrypt(state);
        },
        get_output: |state| &get_input::<$key>(state).bytes,
        ..Case::custom($name, $run)
    }),+].into_iter()};
    ($name:literal, $key:ty, $run:expr, $($shape:ident)+) => {
        cases!($name, $key, $run, input_from: |_| (), $($shape)+)
    };
}

#[rustfmt::skip]
pub fn encryptions() -> impl Iterator<Item = Case> {
    cases!("batch-cbc-encrypt", Sm4, run_cbc::<true>, TWO_BACKENDS LONG MANY_LONG PAGES)
        .chain(cases!("batch-cbc-padded-encrypt", Sm4, run_padded::<true>, SHORT LONG))
        .chain(cases!("batch-gcm-16-12-seal", ShortTagGcm, run_aead::<ShortTagGcm, true>, SHORT TWO_BACKENDS))
        .chain(cases!("batch-ccm-7-4-seal", ShortTagCcm, run_aead::<ShortTagCcm, true>, SHORT TWO_BACKENDS))
        .chain(cases!("batch-ccm-seal", Sm4Ccm, run_aead::<Sm4Ccm, true>, LONG PAGES))
}

#[rustfmt::skip]
pub fn decryptions() -> impl Iterator<Item = Case> {
    cases!("batch-cbc-decrypt", Sm4, run_cbc::<false>, SHORT TWO_BACKENDS)
        .chain(cases!("batch-cbc-padded-decrypt", Sm4, run_padded::<false>,
            input_from: run_padded::<true>, SHORT TWO_BACKENDS LONG))
        .chain(cases!("batch-gcm-16-12-open", ShortTagGcm, run_aead::<ShortTagGcm, false>,
            input_from: run_aead::<ShortTagGcm, true>, SHORT TWO_BACKENDS))
        .chain(cases!("batch-ccm-7-4-open", ShortTagCcm, run_aead::<ShortTagCcm, false>,
            input_from: run_aead::<ShortTagCcm, true>, SHORT LAST_ALONE))
        .chain(cases!("batch-ccm-12-12-open", Ccm<U12, U12>, run_aead::<Ccm<U12, U12>, false>,
            input_from: run_aead::<Ccm<U12, U12>, true>, SHORT LAST_ALONE))
        .chain(cases!("batch-gcm-12-4-open", Gcm<U12, U4>, run_aead::<Gcm<U12, U4>, false>,
            input_from: run_aead::<Gcm<U12, U4>, true>, SHORT))
}

struct Input<K> {
    keys: [K; 2],
    shape: &'static Shape,
    message_count: usize,
    /// Each message's text, padded to whole blocks, and then a block for its tag.
    bytes: Vec<u8>,
}

/// One message of an `Input`.
struct Message<'a, K> {
    key: &'a K,
    text_len: usize,
    /// The text and its padding.
    buffer: &'a mut [u8],
    tag: &'a mut [u8],
}

fn get_stored_len(text_len: usize) -> usize {
    text_len / 16 * 16 + 32
}

fn set_up<K: From<Sm4>>(state: &mut State, shape: &'static Shape) {
    let (keys, message_count) = (state.inputs.keys(), state.inputs.len);
    let second_backend = match shape.keys {
        KeyChoice::TwoBackends => Backend::from_name("soft").unwrap(),
        _ => keys.backend,
    };
    let second = Sm4::with_backend(&keys.both[1].into(), second_backend);
    let byte_count: usize = (0..message_count)
        .map(shape.get_text_len)
        .map(get_stored_len)
        .sum();
    let data = &state.inputs.secrets.data;
    let mut bytes = data.repeat(byte_count.div_ceil(data.len()));
    bytes.truncate(byte_count);
    state.object.put(Input {
        keys: [K::from(keys.cipher()), K::from(second)],
        shape,
        message_count,
        bytes,
    });
}

fn get_input<K>(state: &mut State) -> &mut Input<K> {
    // SAFETY: `cases!` gives `set_up` the key type of the case's other steps.
    unsafe { state.object.get() }
}

fn list_messages<K>(input: &mut Input<K>) -> impl Iterator<Item = Message<'_, K>> {
    let (keys, shape, mut bytes) = (&input.keys, input.shape, &mut input.bytes[..]);
    (0..input.message_count).map(move |index| {
        let text_len = (shape.get_text_len)(index);
        let stored = bytes.split_off_mut(..get_stored_len(text_len)).unwrap();
        let (buffer, tag) = stored.split_last_chunk_mut::<16>().unwrap();
        Message {
            key: &keys[index % 2 * usize::from(shape.keys != KeyChoice::One)],
            text_len,
            buffer,
            tag,
        }
    })
}

fn run_cbc<const ENCRYPTS: bool>(state: &mut State) {
    let iv = state.inputs.secrets.iv.into();
    let mut messages = Vec::from_iter(list_messages::<Sm4>(get_input(state)).map(|message| {
        CbcMessage::new(
            message.key,
            &iv,
            Block::slice_as_chunks_mut(message.buffer).0,
        )
    }));
    match ENCRYPTS {
        true => batch::cbc_encrypt(&mut messages),
        false => batch::cbc_decrypt(&mut messages),
    }
}

fn run_padded<const ENCRYPTS: bool>(state: &mut State) {
    let iv = state.inputs.secrets.iv.into();
    let mut messages =
        Vec::from_iter(
            list_messages::<Sm4>(get_input(state)).map(|message| match ENCRYPTS {
                true => PaddedCbcMessage::new(message.key, &iv, message.buffer, message.text_len),
                false => PaddedCbcMessage::whole(message.key, &iv, message.buffer),
            }),
        );
    state.accepted = match ENCRYPTS {
        true => batch::cbc_encrypt_padded::<Pkcs7>(&mut messages).is_ok(),
        false => batch::cbc_decrypt_padded::<Pkcs7>(&mut messages).is_ok(),
    };
}

fn run_aead<A: BatchAead, const SEALS: bool>(state: &mut State) {
    let (iv, aad) = (state.inputs.secrets.iv, state.inputs.secrets.aad);
    let nonce = sm4_simd::aead::Nonce::<A>::from_fn(|index| iv[index]);
    let messages = list_messages::<A>(get_input(state)).enumerate();
    let mut messages = Vec::from_iter(messages.map(|(index, message)| {
        let tag = &mut message.tag[..size_of::<sm4_simd::aead::Tag<A>>()];
        let associated_data = &aad[..[13, 0, 100, 15, 17, 19, 23, 30, 47, 3][index % 10]];
        let text = &mut message.buffer[..message.text_len];
        AeadMessage::new(
            message.key,
            &nonce,
            associated_data,
            text,
            tag.try_into().unwrap(),
        )
    }));
    state.accepted = match SEALS {
        true => batch::seal(&mut messages).is_ok(),
        false => batch::open(&mut messages).is_ok(),
    };
}
