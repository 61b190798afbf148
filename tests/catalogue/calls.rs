//! The calls that take more than a line, or that several entries share.

use super::{Message, Verdict};
use core::hint::black_box;
use sm4_simd::cipher::block_padding::NoPadding;
use sm4_simd::cipher::common::InnerInit;
use sm4_simd::cipher::consts::U16;
use sm4_simd::cipher::{
    BlockCipherEncrypt, BlockModeDecrypt, BlockModeEncrypt, InOutBuf, InnerIvInit, SetIvState,
    StreamCipher, StreamCipherCoreWrapper, StreamCipherSeek,
};
use sm4_simd::{AeadInOut, EcbEnc, Sm4, Sm4Gcm};

#[inline(always)]
pub fn each_block(sm4: &Sm4, m: Message<'_>) {
    // The key must be set up even if there is no block.
    let sm4 = black_box(sm4);
    for block in m.blocks() {
        sm4.encrypt_block_inout(block);
    }
}

#[inline(always)]
pub fn padded_ecb(sm4: &Sm4, m: Message<'_>) {
    let data = m.in_place();
    (EcbEnc::inner_init(sm4).encrypt_padded::<NoPadding>(data, data.len())).unwrap();
}

#[inline(always)]
pub fn ctr_crate<F: ctr::CtrFlavor<U16>>(sm4: &Sm4, m: Message<'_>) {
    let core = ctr::CtrCore::<_, F>::inner_iv_init(sm4, m.iv);
    let mut ctr = StreamCipherCoreWrapper::from_core(core);
    split(m.data, m.pieces, 1, |piece| {
        ctr.apply_keystream_inout(piece)
    });
}

#[inline(always)]
pub fn stream(ctr: &mut (impl StreamCipher + SetIvState<IvSize = U16>), m: Message<'_>) {
    restart(ctr, &m);
    split(m.data, m.pieces, 1, |piece| {
        ctr.apply_keystream_inout(piece)
    });
}

/// Does the first third last.
#[inline(always)]
pub fn stream_out_of_order(ctr: &mut (impl StreamCipher + StreamCipherSeek), m: Message<'_>) {
    let third = m.data.len() / 3;
    let (start, rest) = m.data.split_at(third);
    ctr.seek(third);
    split(rest, &[3], 1, |piece| ctr.apply_keystream_inout(piece));
    ctr.seek(0);
    ctr.apply_keystream_inout(start);
}

#[inline(always)]
pub fn chain(cbc: &mut (impl BlockModeEncrypt + SetIvState<IvSize = U16>), m: Message<'_>) {
    restart(cbc, &m);
    split(m.data, m.pieces, 16, |piece| {
        cbc.encrypt_blocks_inout(piece.into_chunks().0)
    });
}

#[inline(always)]
pub fn unchain(cbc: &mut (impl BlockModeDecrypt + SetIvState<IvSize = U16>), m: Message<'_>) {
    restart(cbc, &m);
    split(m.data, m.pieces, 16, |piece| {
        cbc.decrypt_blocks_inout(piece.into_chunks().0)
    });
}

#[inline(always)]
pub fn seal(aead: &impl AeadInOut<TagSize = U16>, m: Message<'_>) {
    let nonce = m.nonce.try_into().unwrap();
    *m.tag = aead.encrypt_inout_detached(nonce, m.aad, m.data).unwrap();
}

#[inline(always)]
pub fn open(aead: &impl AeadInOut<TagSize = U16>, m: Message<'_>) -> Verdict {
    aead.decrypt_inout_detached(m.nonce.try_into().unwrap(), m.aad, m.data, m.tag)
}

#[inline(always)]
pub fn seal_with_nonce(gcm: &Sm4Gcm, m: Message<'_>) {
    let data = m.data.into_out_with_copied_in();
    *m.tag = gcm.encrypt_with_nonce(m.nonce, m.aad, data).unwrap();
}

#[inline(always)]
pub fn open_with_nonce(gcm: &Sm4Gcm, m: Message<'_>) -> Verdict {
    gcm.decrypt_with_nonce(m.nonce, m.aad, m.data.into_out_with_copied_in(), m.tag)
}

#[inline(always)]
pub fn seal_in_pieces(gcm: &Sm4Gcm, m: Message<'_>) {
    let mut encryptor = gcm.encryptor(m.nonce).unwrap();
    split_aad(&m, |piece| encryptor.update_aad(piece).unwrap());
    split(m.data, m.pieces, 1, |piece| {
        encryptor.update(piece.into_out_with_copied_in()).unwrap()
    });
    *m.tag = encryptor.finish();
}

#[cfg(feature = "hazmat")]
#[inline(always)]
pub fn open_in_pieces(gcm: &Sm4Gcm, m: Message<'_>) -> Verdict {
    let mut decryptor = gcm.decryptor(m.nonce).unwrap();
    split_aad(&m, |piece| decryptor.update_aad(piece).unwrap());
    split(m.data, m.pieces, 1, |piece| {
        let piece = piece.into_out_with_copied_in();
        decryptor.update_unverified(piece).unwrap();
    });
    decryptor.finish(m.tag)
}

#[inline(always)]
fn restart(mode: &mut impl SetIvState<IvSize = U16>, m: &Message<'_>) {
    if m.restart {
        mode.set_iv(m.iv);
    }
}

/// Pieces are rounded down to a multiple of `unit`.
#[inline(always)]
fn split(
    mut rest: InOutBuf<'_, '_, u8>,
    pieces: &[usize],
    unit: usize,
    mut call: impl FnMut(InOutBuf<'_, '_, u8>),
) {
    for &len in pieces {
        let len = (len / unit * unit).min(rest.len());
        let piece;
        (piece, rest) = rest.split_at(len);
        call(piece);
    }
    call(rest);
}

#[inline(always)]
fn split_aad(m: &Message<'_>, mut call: impl FnMut(&[u8])) {
    let mut rest = m.aad;
    for &len in m.pieces {
        call(rest.split_off(..len.min(rest.len())).unwrap());
    }
    call(rest);
}
