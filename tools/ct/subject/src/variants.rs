//! Single calls that the catalogue has no entry for: other constructors, short tags, many sectors.

use crate::cases::{self, Case, Step};
use crate::catalogue::{Block, Message, Object, Operation};
use crate::{counter, state::State};
use core::hint::black_box;
use sm4_simd::aead::arrayvec::ArrayVec;
use sm4_simd::cipher::consts::{U4, U12};
use sm4_simd::cipher::{BlockCipherDecrypt, BlockCipherEncrypt, StreamCipher};
use sm4_simd::{AeadInOut, Backend, Ccm, Gcm, KeyInit, Sm4, Sm4Ccm, Sm4Ctr, Sm4Gcm, Sm4XtsIeee};

/// Each of these moves a key, so the residue check does not take them.
pub fn constructors() -> impl Iterator<Item = Case> {
    fn from_slice<T: KeyInit>(state: &mut State) {
        let key = &state.inputs.secrets.keys.as_flattened()[..T::key_size()];
        black_box(&T::new_from_slice(black_box(key)));
    }
    let steps: [(_, Step); 9] = [
        ("sm4-from-slice", from_slice::<Sm4>),
        ("gcm-from-slice", from_slice::<Sm4Gcm>),
        ("ccm-from-slice", from_slice::<Sm4Ccm>),
        ("xts-from-slice", from_slice::<Sm4XtsIeee>),
        ("gcm-into-encryptor", |state| {
            let Message { keys, iv, .. } = state.inputs.message();
            for nonce in [&iv[..12], iv] {
                black_box(&Sm4Gcm::on_backend(keys, iv).into_encryptor(black_box(nonce)));
            }
        }),
        ("gcm-into-decryptor", |state| {
            let Message { keys, iv, .. } = state.inputs.message();
            for nonce in [&iv[..12], iv] {
                black_box(&Sm4Gcm::on_backend(keys, iv).into_decryptor(black_box(nonce)));
            }
        }),
        ("unaligned-key-and-blocks", |state| {
            // One of the two offsets is odd, wherever the data lies.
            for offset in [0, 1] {
                let [key, blocks @ ..] =
                    Block::slice_as_chunks_mut(&mut state.inputs.secrets.data[offset..][..48]).0
                else {
                    unreachable!("48 bytes are three blocks")
                };
                let sm4 = Sm4::with_backend(key, state.inputs.backend);
                sm4.encrypt_blocks(blocks);
                sm4.decrypt_blocks(blocks);
            }
        }),
        // On RV32 the `ctr` crate's own branches would hide one here, so this is traced by itself.
        ("subtract-counters", |state| {
            let secrets = &state.inputs.secrets;
            let (to, from) = (secrets.iv, secrets.keys[0]);
            black_box(counter::subtract_counters(
                u128::from_be_bytes(to),
                u128::from_be_bytes(from),
            ));
        }),
        ("xts-from-two-backends", |state| {
            let keys = state.inputs.keys();
            let soft = Backend::available().last().unwrap();
            let tweak_cipher = Sm4::with_backend(&keys.both[1].into(), soft);
            black_box(&Sm4XtsIeee::from_ciphers(keys.cipher(), tweak_cipher));
        }),
    ];
    steps.into_iter().map(|(name, run)| Case::custom(name, run))
}

/// Each has a public result that it branches on.
pub fn calls() -> impl Iterator<Item = Case> {
    let many_sectors = |name, run| Case {
        lengths: &[&[8 * 16, 100 * 16, 300 * 16]],
        set_up: cases::make::<Sm4XtsIeee>,
        ..Case::custom(name, run)
    };
    [
        round_trip::<Gcm<U12, U12>>("gcm-12-12-round-trip", "gcm-open"),
        round_trip::<Gcm<U12, U4>>("gcm-12-4-round-trip", "gcm-open"),
        round_trip::<Ccm<U12, U4>>("ccm-12-4-round-trip", "ccm-open"),
        in_place::<Sm4Gcm>("gcm-in-place"),
        in_place::<Sm4Ccm>("ccm-in-place"),
        Case {
            operation: Operation::named("ctr"),
            lengths: &[&[33]],
            set_up: cases::make::<Sm4Ctr>,
            ..Case::custom("ctr-write-keystream", |state| {
                // SAFETY: `set_up` has put this type.
                unsafe { state.object.get::<Sm4Ctr>() }
                    .write_keystream(state.inputs.message().data.get_out());
            })
        },
        many_sectors("xts-16-byte-sectors", encrypt_sectors::<16>),
        many_sectors("xts-20-byte-sectors", encrypt_sectors::<20>),
    ]
    .into_iter()
}

/// Seals and opens, at the lengths of the operation that `like` names.
fn round_trip<A: AeadInOut<NonceSize = U12> + From<Sm4>>(name: &'static str, like: &str) -> Case {
    let seal_and_open: Step = |state| {
        // SAFETY: `set_up` has put this type.
        let aead = unsafe { state.object.get::<A>() };
        let Message {
            nonce,
            aad,
            mut data,
            tag: public_tag,
            ..
        } = state.inputs.message();
        let nonce = nonce.try_into().unwrap();
        let tag = aead
            .encrypt_inout_detached(nonce, aad, data.reborrow())
            .unwrap();
        // This tells the residue check that the tag is an output.
        public_tag[..tag.len()].copy_from_slice(&tag);
        state.accepted = aead.decrypt_inout_detached(nonce, aad, data, &tag).is_ok();
    };
    Case {
        operation: Operation::named("ctr"),
        lengths: Operation::named(like).lengths,
        set_up: |state| _ = state.object.put(A::from(state.inputs.keys().cipher())),
        ..Case::custom(name, seal_and_open)
    }
}

/// Seals into a buffer that has space for the tag and opens it, and then seals into a full one.
fn in_place<A: AeadInOut<NonceSize = U12> + Object>(name: &'static str) -> Case {
    type Buffer = ArrayVec<u8, 56>;
    Case {
        set_up: |state| {
            let Message { keys, iv, .. } = state.inputs.message();
            let aead = A::on_backend(keys, iv);
            let data = &state.inputs.secrets.data;
            let buffers = [&data[..40], &data[..41]].map(|bytes| Buffer::try_from(bytes).unwrap());
            state.object.put((aead, buffers));
        },
        ..Case::custom(name, |state| {
            // SAFETY: `set_up` has put this type.
            let (aead, [buffer, full_buffer]) = unsafe { state.object.get::<(A, [Buffer; 2])>() };
            let Message {
                nonce, aad, tag, ..
            } = state.inputs.message();
            let nonce = nonce.try_into().unwrap();
            aead.encrypt_in_place(nonce, aad, buffer).unwrap();
            tag.copy_from_slice(&buffer[40..]);
            aead.decrypt_in_place(nonce, aad, buffer).unwrap();
            state.accepted = aead.encrypt_in_place(nonce, aad, full_buffer).is_err();
        })
    }
}

fn encrypt_sectors<const SECTOR_SIZE: usize>(state: &mut State) {
    // SAFETY: `set_up` has put this type.
    let xts = unsafe { state.object.get::<Sm4XtsIeee>() };
    let data = &mut state.inputs.secrets.data[..state.inputs.len / SECTOR_SIZE * SECTOR_SIZE];
    xts.encrypt_sectors(254, SECTOR_SIZE, data).unwrap();
}
