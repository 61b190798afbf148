//! The values that a leftover byte is compared with: the message's text, and the known secrets.

use crate::catalogue::{Batch, Form, Keys, Message, Mode, Operation};
use crate::field::multiply;
use crate::state::Inputs;
use alloc::{vec, vec::Vec};
use sm4_simd::cipher::{BlockCipherEncrypt, KeyInit, KeyIvInit, StreamCipher};
use sm4_simd::{Sm4, Sm4Gcm};

/// Says nothing about the key, and so may be left.
pub const TEXT: &str = "text";

/// Labelled bytes. The layout depends only on the case and its length. The text comes first.
pub type Values = Vec<(&'static str, Vec<u8>)>;

pub fn of(before: &mut Inputs, after: &Inputs) -> Values {
    let operation = before.operation;
    let mut values = vec![(TEXT, text(before, after))];
    values.extend(key_material(before.keys()));
    let mut sealed = before.clone();
    let message = sealed.message();
    if !operation.is_batch() {
        of_message(operation, message, &mut values);
        return values;
    }
    let [a, b] = before.secrets.keys;
    let orders = [[a, b], [b, a]];
    let keys = |first: usize| Keys {
        both: &orders[first],
        ..message.keys
    };
    if operation.form == Form::Batch(Batch::KeyEach) {
        values.extend(key_material(keys(1)));
    }
    let (single, data) = (
        Operation::first(operation.mode, operation.encrypts),
        message.data.into_out(),
    );
    for record in before.records().filter(|_| operation.mode.has_tag()) {
        let (iv, aad) = (record.iv(message.iv), record.aad(message.aad));
        let (text, tag) = data[record.span].split_last_chunk_mut::<16>().unwrap();
        let one = Message::new(keys(record.key), &iv, text.into(), tag.into());
        of_message(single, Message { aad, ..one }, &mut values);
    }
    values
}

/// Adds the secrets on the way to one message's tag, if it has one.
fn of_message(operation: &Operation, mut message: Message, values: &mut Values) {
    let (input, tag) = (message.data.get_in().to_vec(), *message.tag);
    let cipher = message.keys.cipher();
    let counter_0 = match operation.mode {
        Mode::Gcm | Mode::GcmIncremental => first_gcm_counter(&cipher, message.nonce, values),
        Mode::Ccm => padded(&[&[14 - message.nonce.len() as u8], message.nonce].concat()),
        _ => return,
    };
    let mask = encrypt(&cipher, counter_0);
    values.push(("mask", mask.to_be_bytes().into()));

    // The tag that is expected is the one that sealing the same text gives.
    message.data = message.data.into_out_with_copied_in().into();
    if !operation.encrypts {
        let key = message.keys.key();
        let counter_1 = (counter_0 & !0xffff_ffff | u128::from((counter_0 as u32).wrapping_add(1)))
            .to_be_bytes();
        ctr::Ctr32BE::<Sm4>::new(key, &counter_1.into()).apply_keystream(message.data.get_out());
    }
    let aad = message.aad.to_vec();
    let (data, mut expected) = (message.data.into_out(), tag);
    let resealed = Message {
        data: (&mut *data).into(),
        tag: &mut expected,
        ..message
    };
    operation.encryption().run(resealed).unwrap();
    assert!(
        operation.encrypts || *data == input,
        "the keystream is wrong"
    );
    let expected = u128::from_be_bytes(expected.0);
    values.push(("expected-tag", expected.to_be_bytes().into()));
    if operation.mode == Mode::Ccm {
        values.push(("mac", (expected ^ mask).to_be_bytes().into()));
    } else {
        let hash = ghash(&cipher, &aad, data, values);
        assert_eq!(
            hash ^ mask,
            expected,
            "the values are not those of this message"
        );
    }
}

fn text(before: &Inputs, after: &Inputs) -> Vec<u8> {
    let len = before.data_len();
    let input = &before.secrets.data[..len];
    let output = match before.buffer_to_buffer {
        true => &after.output[..len],
        false => &after.secrets.data[..len],
    };
    let xor = |a: &[u8], b: &[u8]| Vec::from_iter(a.iter().zip(b).map(|(a, b)| a ^ b));
    let iv = before.secrets.iv;
    let keystream = match before.operation.mode {
        // To the end of the last block.
        Mode::Ctr | Mode::CtrCrate => {
            let mut keystream = vec![0; len.next_multiple_of(16)];
            sm4_simd::Sm4Ctr::new(before.keys().key(), &iv.into()).apply_keystream(&mut keystream);
            keystream
        }
        // What the `cbc` crate and the cipher hand each other.
        Mode::CbcCrate if before.operation.encrypts => xor(input, &[&iv, output].concat()),
        Mode::CbcCrate => xor(output, &[&iv, input].concat()),
        Mode::Gcm | Mode::GcmIncremental | Mode::Ccm => xor(input, output),
        _ => Vec::new(),
    };
    [input, output, &keystream, &after.tag].concat()
}

/// As the standards have it, and as this backend keeps it.
fn key_material(keys: Keys) -> Values {
    fn bytes_of<T>(object: &T) -> Vec<u8> {
        let start = core::hint::black_box(&raw const *object).cast::<u8>();
        // SAFETY: the reads stay within the object. Behind `black_box` and a volatile read, the
        // compiler cannot know which bytes are padding.
        Vec::from_iter((0..size_of::<T>()).map(|i| unsafe { start.add(i).read_volatile() }))
    }
    let h = encrypt(&keys.cipher(), 0);
    let powers = core::iter::successors(Some(h), |&power| Some(multiply(power, h)));
    let standard = keys.both.map(|key| sm4::Sm4::new(&key.into()));
    vec![
        ("key", keys.both.concat()),
        ("round-key", bytes_of(&standard)),
        ("round-key", bytes_of(&[keys.cipher(), keys.tweak_cipher()])),
        ("H", powers.take(32).flat_map(u128::to_be_bytes).collect()),
        ("H", bytes_of(&Sm4Gcm::from(keys.cipher()))),
    ]
}

fn first_gcm_counter(cipher: &Sm4, nonce: &[u8], values: &mut Values) -> u128 {
    if nonce.len() == 12 {
        return padded(nonce) | 1;
    }
    let mut steps = Values::new();
    let counter = ghash(cipher, &[], nonce, &mut steps);
    values.extend(steps.into_iter().map(|(_, bytes)| ("J0", bytes)));
    counter
}

/// Adds the state before and after each multiplication to `values`.
fn ghash(cipher: &Sm4, aad: &[u8], data: &[u8], values: &mut Values) -> u128 {
    let (h, mut steps) = (encrypt(cipher, 0), Vec::new());
    let lengths = (8 * aad.len() as u128) << 64 | (8 * data.len() as u128);
    let blocks = aad
        .chunks(16)
        .chain(data.chunks(16))
        .map(padded)
        .chain([lengths]);
    let hash = blocks.fold(0, |hash, block| {
        let next = multiply(hash ^ block, h);
        steps.extend([hash ^ block, next].map(u128::to_be_bytes).as_flattened());
        next
    });
    values.push(("hash", steps));
    hash
}

fn padded(bytes: &[u8]) -> u128 {
    u128::from_be_bytes(core::array::from_fn(|i| bytes.get(i).copied().unwrap_or(0)))
}

fn encrypt(cipher: &Sm4, value: u128) -> u128 {
    let mut block = value.to_be_bytes().into();
    cipher.encrypt_block(&mut block);
    u128::from_be_bytes(block.0)
}
