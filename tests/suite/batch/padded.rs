//! Padded CBC, against the `cbc` crate over the `sm4` crate.

use sm4_simd::batch::{self, BatchError, PaddedCbcMessage};
use sm4_simd::cipher::array::{Array, ArraySize};
use sm4_simd::cipher::block_padding::{
    self, AnsiX923, Iso7816, Iso10126, NoPadding, PaddedData, Padding, Pkcs7, ZeroPadding,
};
use sm4_simd::cipher::{BlockModeDecrypt, BlockModeEncrypt, KeyIvInit};
use sm4_simd::{Backend, Sm4};

use super::key_bytes;
use crate::common::{Block, backends, noise};
use crate::first_backend;
use crate::guarded::{Edge, Guarded};
use crate::resources::without_heap;

/// A buffer, and the length of the message in it.
type Field = (Vec<u8>, usize);
type Call = fn(&mut [PaddedCbcMessage]) -> Result<(), BatchError>;
type Outputs = Vec<Option<Vec<u8>>>;

const KEYS: usize = 3;

fn iv(index: usize) -> Block {
    [index as u8; 16].into()
}

fn theirs<M: KeyIvInit>(index: usize) -> M {
    M::new_from_slices(&key_bytes(index % KEYS), &iv(index)).unwrap()
}

fn ciphertext<P: Padding>(index: usize, text: &[u8]) -> Vec<u8> {
    let mut room = vec![0; text.len() + 16];
    let cbc = theirs::<cbc::Encryptor<sm4::Sm4>>(index);
    cbc.encrypt_padded_b2b::<P>(text, &mut room)
        .unwrap()
        .to_vec()
}

fn plaintext<P: Padding>(index: usize, (buffer, len): &Field) -> Option<Vec<u8>> {
    let mut text = buffer.get(..*len)?.to_vec();
    let cbc = theirs::<cbc::Decryptor<sm4::Sm4>>(index);
    cbc.decrypt_padded::<P>(&mut text).ok().map(<[u8]>::to_vec)
}

/// Makes the calls in turn on one list, and returns what each gave.
fn run<const N: usize>(
    backend: Backend,
    fields: &mut [Field],
    calls: [Call; N],
) -> [(Result<(), BatchError>, Outputs); N] {
    let keys: [_; KEYS] = std::array::from_fn(|n| Sm4::with_backend(&key_bytes(n).into(), backend));
    let mut list =
        Vec::from_iter(fields.iter_mut().enumerate().map(|(i, (buffer, len))| {
            PaddedCbcMessage::new(&keys[i % KEYS], &iv(i), buffer, *len)
        }));
    assert!(list.iter().all(|message| message.output().is_none()));
    calls.map(|call| {
        let result = without_heap(|| call(&mut list));
        (
            result,
            list.iter()
                .map(|message| message.output().map(<[u8]>::to_vec))
                .collect(),
        )
    })
}

/// No byte is zero, since `ZeroPadding` would take it.
fn text(len: usize) -> Vec<u8> {
    noise(len as u64, len).iter().map(|byte| byte | 1).collect()
}

fn round_trips<P: Padding>(step: usize) {
    let texts = Vec::from_iter(
        (0..=50)
            .chain([160, 1503])
            .filter(|len| len % step == 0)
            .map(text),
    );
    let sealed = Vec::from_iter(
        texts
            .iter()
            .enumerate()
            .map(|(i, text)| ciphertext::<P>(i, text)),
    );
    let some = |all: &[Vec<u8>]| Outputs::from_iter(all.iter().cloned().map(Some));
    for backend in backends() {
        for (count, spare) in [(0, 0), (1, 0), (texts.len(), 0), (texts.len(), 21)] {
            let mut fields =
                Vec::from_iter(texts.iter().zip(&sealed).take(count).map(|(text, sealed)| {
                    let room = vec![0x5a; sealed.len() - text.len() + spare];
                    ([&text[..], &room].concat(), text.len())
                }));
            let calls = [
                batch::cbc_encrypt_padded::<P>,
                batch::cbc_decrypt_padded::<P>,
            ];
            let want = [&sealed, &texts].map(|all| (Ok(()), some(&all[..count])));
            assert_eq!(run(backend, &mut fields, calls), want, "{backend:?}");
            for ((buffer, _), sealed) in fields.iter().zip(&sealed) {
                assert_eq!(buffer[sealed.len()..], vec![0x5a; spare], "{backend:?}");
            }
        }
    }
}

/// Good messages among arbitrary blocks, nothing at all, partial blocks and lengths past the buffer.
fn bad_ones_spoil_only_themselves<P: Padding>() {
    let field = |index: usize| {
        let good = ciphertext::<P>(index, &text(index / 7 * 16));
        let (buffer, len) = match index % 7 {
            1 => (noise(index as u64, 32), 32),
            2 => (Vec::new(), 0),
            4 => (noise(index as u64, 48), 17 + index % 15),
            5 => (good.clone(), good.len() + 16),
            6 if index > 20 => (good.clone(), usize::MAX),
            _ => (good.clone(), good.len()),
        };
        (buffer, len)
    };
    let before = Vec::from_iter((0..30).map(field));
    let want = Outputs::from_iter(
        before
            .iter()
            .enumerate()
            .map(|(i, field)| plaintext::<P>(i, field)),
    );
    let index = want.iter().position(Option::is_none).unwrap();
    assert!(want.iter().flatten().count() >= 10);
    for backend in backends() {
        let mut fields = before.clone();
        let [got] = run(backend, &mut fields, [batch::cbc_decrypt_padded::<P>]);
        assert_eq!(
            got,
            (Err(BatchError::BadPadding { index }), want.clone()),
            "{backend:?}"
        );
        for ((after, before), output) in fields.iter().zip(&before).zip(&want) {
            assert!(
                output.is_some() || after == before,
                "{backend:?} changed a rejected message"
            );
        }
    }
}

/// Puts `bad` at each place in a list of messages that could be padded.
fn check_cannot_pad<P: Padding>(bad: Field) {
    for backend in backends() {
        for index in 0..3 {
            let mut before = vec![(text(32), 16); 3];
            before[index] = bad.clone();
            let mut fields = before.clone();
            let [got] = run(backend, &mut fields, [batch::cbc_encrypt_padded::<P>]);
            assert_eq!(
                got,
                (Err(BatchError::CannotPad { index }), vec![None; 3]),
                "{backend:?}"
            );
            assert_eq!(fields, before, "{backend:?}");
        }
    }
}

fn no_room_fails_the_call_before_any_write<P: Padding>() {
    for (size, len) in [
        (5, 5),
        (15, 1),
        (31, 17),
        (32, 33),
        (32, 48),
        (32, usize::MAX),
    ] {
        check_cannot_pad::<P>((text(size), len));
    }
}

macro_rules! paddings {
    ($($name:ident: $padding:ident, $step:literal;)*) => {$(
        mod $name {
            #[test]
            fn round_trips() {
                super::round_trips::<super::$padding>($step);
            }

            #[test]
            fn bad_ones_spoil_only_themselves() {
                super::bad_ones_spoil_only_themselves::<super::$padding>();
            }

            #[test]
            fn no_room_fails_the_call_before_any_write() {
                super::no_room_fails_the_call_before_any_write::<super::$padding>();
            }
        }
    )*};
}

paddings! {
    pkcs7: Pkcs7, 1;
    ansi_x923: AnsiX923, 1;
    iso_7816: Iso7816, 1;
    iso_10126: Iso10126, 1;
    zeros: ZeroPadding, 1;
    none: NoPadding, 16;
}

#[test]
fn a_whole_block_of_padding_needs_room_too() {
    for (size, len) in [(0, 0), (16, 16), (47, 32)] {
        check_cannot_pad::<Pkcs7>((text(size), len));
    }
}

#[test]
fn no_padding_refuses_a_partial_block() {
    check_cannot_pad::<NoPadding>((text(48), 17));
}

/// Pads nothing. With `SKIP` it also leaves out the first block, which the single call refuses.
struct DropsTail<const SKIP: usize>;

impl<const SKIP: usize> Padding for DropsTail<SKIP> {
    fn raw_pad(_: &mut [u8], _: usize) {}

    fn raw_unpad(block: &[u8]) -> Result<&[u8], block_padding::Error> {
        Ok(block)
    }

    fn pad_detached<N: ArraySize>(data: &[u8]) -> PaddedData<'_, N> {
        let blocks = Array::slice_as_chunks(data).0;
        let blocks = &blocks[SKIP * usize::from(blocks.len() > 1)..];
        PaddedData::NoPad { blocks }
    }
}

#[test]
fn a_padding_that_drops_the_tail_gives_what_the_single_call_gives() {
    let want = [5, 40].map(text).into_iter().enumerate();
    let want = Outputs::from_iter(want.map(|(i, text)| Some(ciphertext::<DropsTail<0>>(i, &text))));
    for backend in backends() {
        let mut fields = [(text(5), 5), (text(40), 40)];
        let [got] = run(
            backend,
            &mut fields,
            [batch::cbc_encrypt_padded::<DropsTail<0>>],
        );
        assert_eq!(got, (Ok(()), want.clone()));
    }
    check_cannot_pad::<DropsTail<1>>((text(48), 40));
}

#[test]
fn a_call_that_fails_forgets_earlier_outputs() {
    for backend in backends() {
        let mut fields = [(text(48), 5), (text(16), 5)];
        let [first, second] = run(
            backend,
            &mut fields,
            [batch::cbc_encrypt_padded::<Pkcs7>; 2],
        );
        assert!(first.0.is_ok() && first.1.iter().all(Option::is_some));
        assert_eq!(
            second,
            (Err(BatchError::CannotPad { index: 1 }), vec![None; 2])
        );
    }
}

#[test]
fn whole_takes_all_of_a_buffer_beside_a_guard_page() {
    let (texts, mut rooms) = ([text(7), text(40)], [Guarded::new(), Guarded::new()]);
    for backend in backends() {
        let keys = [0, 1].map(|n| Sm4::with_backend(&key_bytes(n).into(), backend));
        for edge in [Edge::Start, Edge::End] {
            let mut list = Vec::from_iter(rooms.iter_mut().enumerate().map(|(i, room)| {
                let buffer = room.holding(edge, &ciphertext::<Pkcs7>(i, &texts[i]));
                PaddedCbcMessage::whole(&keys[i], &iv(i), buffer)
            }));
            batch::cbc_decrypt_padded::<Pkcs7>(&mut list).unwrap();
            assert_eq!(
                [0, 1].map(|i| list[i].output().unwrap()),
                texts,
                "{backend:?}"
            );
            batch::cbc_encrypt_padded::<Pkcs7>(&mut list).unwrap();
            for (i, message) in list.iter().enumerate() {
                assert_eq!(message.output().unwrap(), ciphertext::<Pkcs7>(i, &texts[i]));
            }
        }
    }
}

#[test]
fn an_output_outlives_its_list() {
    let (sm4, mut buffer) = (
        Sm4::with_backend(&key_bytes(0).into(), first_backend()),
        [5; 20],
    );
    let output = {
        let mut list = vec![PaddedCbcMessage::new(&sm4, &iv(0), &mut buffer, 3)];
        batch::cbc_encrypt_padded::<Pkcs7>(&mut list).unwrap();
        list.pop().unwrap().into_output()
    };
    assert_eq!(output.unwrap(), ciphertext::<Pkcs7>(0, &[5; 3]));
}
