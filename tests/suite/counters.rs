//! Counter carries in every lane, and moving about in a `Sm4Ctr` stream.

use aes_gcm::AesGcm;
use proptest::collection::vec;
use proptest::prelude::*;
use sm4_simd::batch::{self, AeadMessage};
use sm4_simd::cipher::consts::U16;
use sm4_simd::cipher::{
    InnerIvInit, IvState, KeyIvInit, SetIvState, StreamCipher, StreamCipherSeek,
};
use sm4_simd::{Gcm, Sm4Ctr, Tag, aead::Aead};
use std::{iter::zip, sync::LazyLock};

use crate::authenticated::check_against;
use crate::common::{Case, Mode, PASS, backends, noise};
use crate::reference::{self, encrypt_block, times_x};
use crate::{KEY, assert_same, changed, fuzz, keyed, oracle};

/// Starts messages of each block count so that the carry out of `bits` falls on each block.
fn check_carries(mode: Mode, bits: u32, block_counts: &[usize]) {
    let reach = *block_counts.iter().max().unwrap();
    let pattern = u128::from_be_bytes(KEY) << 1;
    let carried = (pattern | u128::MAX >> (128 - bits)).wrapping_add(1);
    let case = |lane: usize| Case {
        iv: carried.wrapping_sub(lane as u128).to_be_bytes(),
        ..Case::new(mode)
    };
    // All those messages are windows on one stream.
    let plaintext = noise(8, 32 * reach);
    let ciphertext = reference::answer(&case(reach), &plaintext).ciphertext;
    for backend in backends() {
        for &blocks in block_counts {
            for lane in 0..=blocks {
                let start = 16 * (reach - lane);
                let window = start..start + 16 * blocks - lane % 2;
                let got = changed(&plaintext[window.clone()], |data| {
                    case(lane).encrypt(backend, data.into());
                });
                assert_same(
                    &got,
                    &ciphertext[window],
                    (backend, ("bits", bits), ("lane", lane)),
                );
            }
        }
    }
}

#[test]
fn ctr_carries_in_every_lane() {
    // Counters are made 128 at a time, so the widest pass has a seam in the middle.
    let mut block_counts = vec![1, 2, 3, 4, 8, 16, 32, 48, 64, 96, 128, 129, 257];
    for bits in [8, 16, 96] {
        check_carries(Mode::Ctr, bits, &block_counts);
    }
    block_counts.extend([192, 256, 513].into_iter().filter(|_| PASS > 128));
    for bits in [32, 64, 128] {
        check_carries(Mode::Ctr, bits, &block_counts);
    }
}

#[test]
fn ctr_crate_carries_in_every_lane() {
    for bits in [32, 64, 128] {
        check_carries(Mode::CtrCrate, bits, &[PASS + 1]);
    }
}

/// Multiplication in GCM's field.
fn multiply(a: u128, b: u128) -> u128 {
    (0..128).fold(0, |sum, bit| times_x(sum) ^ ((a >> bit & 1) * b))
}

/// A 16-byte nonce's first counter is a hash, which this runs backwards.
fn nonce_for(counter: u128) -> [u8; 16] {
    static INVERSE: LazyLock<u128> = LazyLock::new(|| {
        let h = encrypt_block(&oracle(), 0);
        // h^(2^128 - 2)
        (1..128).fold(1 << 127, |power, _| {
            let odd = multiply(power, h);
            multiply(odd, odd)
        })
    });
    multiply(multiply(counter, *INVERSE) ^ 128, *INVERSE).to_be_bytes()
}

#[test]
fn gcm_wraps_within_32_bits_in_a_shared_pass() {
    let theirs = AesGcm::<_, U16>::from(oracle());
    let nonces = [0, 1, 2, 3, 4]
        .map(|lane| nonce_for((u128::from_be_bytes(KEY) | 0xffff_ffff) - lane).into());
    for backend in backends() {
        let (gcm, mut packets) = (
            Gcm::<U16>::from(keyed(backend)),
            [([0; 70], Tag::default()); 5],
        );
        let messages = zip(&nonces, &mut packets)
            .map(|(nonce, (text, tag))| AeadMessage::new(&gcm, nonce, b"", text, tag));
        batch::seal(&mut Vec::from_iter(messages)).unwrap();
        for (nonce, (text, tag)) in zip(&nonces, packets) {
            assert_same(
                &[&text[..], &tag].concat(),
                &theirs.encrypt(nonce, &[0; 70][..]).unwrap(),
                backend,
            );
        }
    }
}

#[test]
fn gcm_wraps_within_32_bits_in_every_lane() {
    let plaintext = noise(9, 16 * PASS + 21);
    let theirs = AesGcm::<_, U16>::from(oracle());
    let ours = |backend| Box::new(Gcm::<U16>::from(keyed(backend))) as _;
    for lane in 0..=PASS + 1 {
        let counter = (u128::from_be_bytes(KEY) | 0xffff_ffff) - lane as u128;
        let nonce = nonce_for(counter);
        // The wrap falls inside a full pass, and then on a message's last block.
        for len in [plaintext.len(), 16 * lane + 5] {
            let sealed = check_against(&theirs, &ours, &nonce, b"", &plaintext[..len]);
            let wrapped = encrypt_block(&oracle(), counter >> 32 << 32).to_be_bytes();
            let keystream = [0, 1, 2, 3].map(|i| sealed[16 * lane + i] ^ plaintext[16 * lane + i]);
            assert_eq!(keystream, wrapped[..4], "the nonce misses the wrap");
        }
    }
}

#[derive(Clone, Debug)]
enum Step {
    Apply(usize),
    WriteKeystream(usize),
    Seek(u128),
    SetIv([u8; 16]),
    Clone,
    Peek,
}

fn step() -> impl Strategy<Value = Step> {
    let far = any::<(u128, u8)>().prop_map(|(pos, shift)| pos >> (1 + shift % 127));
    prop_oneof![
        4 => fuzz::length().prop_map(|len| Step::Apply(len / 2)),
        1 => (0..300usize).prop_map(Step::WriteKeystream),
        2 => prop_oneof![0..100u128, far].prop_map(Step::Seek),
        1 => fuzz::iv().prop_map(Step::SetIv),
        1 => Just(Step::Clone),
        1 => Just(Step::Peek),
    ]
}

/// Takes a step, and returns its output and the position after it, in two integer types.
fn take(
    stream: &mut (impl StreamCipher + StreamCipherSeek),
    step: &Step,
) -> (Vec<u8>, u128, Option<u32>) {
    let mut data = match *step {
        Step::Apply(len) | Step::WriteKeystream(len) => noise(10, len),
        _ => Vec::new(),
    };
    match step {
        Step::Apply(_) => stream.apply_keystream(&mut data),
        Step::WriteKeystream(_) => stream.write_keystream(&mut data),
        Step::Seek(pos) => stream.seek(*pos),
        // The `ctr` crate has none of these, so the caller does them.
        Step::SetIv(_) | Step::Clone | Step::Peek => {}
    }
    (data, stream.current_pos(), stream.try_current_pos().ok())
}

proptest! {
    #![proptest_config(fuzz::seeded(48))]

    #[test]
    fn ctr_moves_like_the_ctr_crate(iv in fuzz::iv(), steps in vec(step(), 1..16)) {
        let mut theirs = ctr::Ctr128BE::<sm4::Sm4>::new(&KEY.into(), &iv.into());
        let mut ours: Vec<_> =
            backends().map(|b| (b, Sm4Ctr::inner_iv_init(keyed(b), &iv.into()))).collect();
        for step in &steps {
            if let Step::SetIv(iv) = step {
                theirs = KeyIvInit::new(&KEY.into(), iv.into());
            }
            let want = take(&mut theirs, step);
            for (backend, ours) in &mut ours {
                match step {
                    Step::SetIv(iv) => ours.set_iv(iv.into()),
                    Step::Clone => *ours = ours.clone(),
                    Step::Peek => ours.peek(|ours| ours.apply_keystream(&mut [0; 21])),
                    _ => {}
                }
                let got = take(ours, step);
                assert_same(&got.0, &want.0, (&backend, step));
                prop_assert_eq!((got.1, got.2), (want.1, want.2), "{:?} {:?}", backend, step);
                prop_assert_eq!(ours.iv_state(), theirs.get_core().iv_state(), "{:?}", step);
            }
        }
    }
}

#[test]
fn ctr_seeks_to_every_offset_and_across_4_gib() {
    let iv = &[0xfe; 16].into();
    let mut theirs = ctr::Ctr128BE::<sm4::Sm4>::new(&KEY.into(), iv);
    for base in [
        0,
        (1 << 32) - 24,
        (1 << 36) - 24,
        (1 << 64) - 24,
        (1u128 << 68) - 24,
    ] {
        theirs.seek(base);
        let keystream = changed(&[0; 100], |data| theirs.apply_keystream(data));
        for backend in backends() {
            let mut ours = Sm4Ctr::inner_iv_init(keyed(backend), iv);
            for offset in (0..50).rev() {
                ours.seek(base + offset as u128);
                assert_eq!(ours.current_pos::<u128>(), base + offset as u128);
                let got = changed(&[0; 50], |data| ours.apply_keystream(data));
                assert_same(&got, &keystream[offset..][..50], (backend, base, offset));
                assert_eq!(ours.current_pos::<u128>(), base + offset as u128 + 50);
            }
        }
    }
}

#[test]
fn ctr_reads_in_short_pieces_after_a_seek() {
    let (case, plaintext) = (Case::new(Mode::Ctr), noise(41, 90));
    let want = reference::answer(&case, &plaintext).ciphertext;
    for backend in backends() {
        let sm4 = sm4_simd::Sm4::with_backend(&case.key.into(), backend);
        let mut ctr = Sm4Ctr::inner_iv_init(sm4, &case.iv.into());
        for (start, first) in (16..33).flat_map(|start| (0..35).map(move |first| (start, first))) {
            ctr.seek(start);
            let got = changed(&plaintext[start..], |data| {
                ctr.apply_keystream(&mut data[..first]);
                ctr.apply_keystream(&mut data[first..]);
            });
            assert_same(&got, &want[start..], (backend, start, first));
        }
    }
}

#[test]
fn ctr_refuses_a_negative_position_and_stays_put() {
    let mut ctr = Sm4Ctr::new(&KEY.into(), &[0; 16].into());
    ctr.seek(5);
    for position in [-1, -16, i32::MIN] {
        assert!(ctr.try_seek(position).is_err());
        assert_eq!(ctr.current_pos::<u32>(), 5);
    }
}

#[test]
fn ctr_splits_anywhere() {
    let (case, plaintext) = (Case::new(Mode::Ctr), noise(11, 70));
    let answer = reference::answer(&case, &plaintext);
    for first in 0..=33 {
        for second in 0..=18 {
            answer.check(&Case {
                pieces: &[first, second],
                ..case
            });
        }
    }
}
