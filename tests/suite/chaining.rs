//! CBC across calls, and with padding.

use sm4_simd::cipher::block_padding::Pkcs7;
use sm4_simd::cipher::{BlockModeDecrypt, BlockModeEncrypt, InnerIvInit, IvState, SetIvState};
use sm4_simd::{Sm4CbcDec, Sm4CbcEnc};

use crate::common::{Block, Case, Mode, PASS, backends, noise};
use crate::{KEY, assert_same, keyed, reference};

fn case() -> Case<'static> {
    Case {
        key: KEY,
        ..Case::new(Mode::Cbc)
    }
}

#[test]
fn splits_at_every_block() {
    let plaintext = noise(12, 16 * (PASS + 5));
    let answer = reference::answer(&case(), &plaintext);
    for first in (0..=plaintext.len()).step_by(16) {
        answer.check(&Case {
            pieces: &[first, 0, 16],
            ..case()
        });
    }
}

#[test]
fn iv_state_is_the_last_ciphertext_block_and_set_iv_resumes() {
    let (plaintext, iv) = (noise(13, 16 * 20), Block::from(case().iv));
    let ciphertext = reference::answer(&case(), &plaintext).ciphertext;
    let (plain, cipher) = (
        Block::slice_as_chunks(&plaintext).0,
        Block::slice_as_chunks(&ciphertext).0,
    );
    for backend in backends() {
        let mut encryptor = Sm4CbcEnc::inner_iv_init(keyed(backend), &iv);
        let mut decryptor = Sm4CbcDec::inner_iv_init(keyed(backend), &iv);
        assert_eq!([encryptor.iv_state(), decryptor.iv_state()], [iv; 2]);
        for i in 0..20 {
            let mut block = plain[i];
            encryptor.encrypt_block(&mut block);
            assert_eq!(block, cipher[i], "{backend:?}");
            decryptor.decrypt_block(&mut block);
            assert_eq!(block, plain[i], "{backend:?}");
            assert_eq!([encryptor.iv_state(), decryptor.iv_state()], [cipher[i]; 2]);
        }
        encryptor.set_iv(&cipher[2]);
        decryptor.set_iv(&cipher[2]);
        let mut blocks = plain[3..12].to_vec();
        encryptor.encrypt_blocks(&mut blocks);
        assert_eq!(blocks, cipher[3..12], "{backend:?}");
        decryptor.decrypt_blocks(&mut blocks);
        assert_eq!(blocks, plain[3..12], "{backend:?}");
        assert_eq!(
            [encryptor.iv_state(), decryptor.iv_state()],
            [cipher[11]; 2]
        );
    }
}

#[test]
fn pkcs7_padding() {
    for len in (0..=49).chain([16 * PASS - 1, 16 * PASS, 32 * PASS + 7]) {
        let (plaintext, pad) = (noise(14, len), 16 - len % 16);
        let padded = [plaintext.clone(), vec![pad as u8; pad]].concat();
        let want = reference::answer(&case(), &padded).ciphertext;
        for backend in backends() {
            let encryptor = Sm4CbcEnc::inner_iv_init(keyed(backend), &case().iv.into());
            let decryptor = Sm4CbcDec::inner_iv_init(keyed(backend), &case().iv.into());
            let mut buf = vec![0; want.len()];
            assert_same(
                encryptor
                    .clone()
                    .encrypt_padded_b2b::<Pkcs7>(&plaintext, &mut buf)
                    .unwrap(),
                &want,
                backend,
            );
            assert_same(
                decryptor
                    .clone()
                    .decrypt_padded_b2b::<Pkcs7>(&want, &mut buf)
                    .unwrap(),
                &plaintext,
                backend,
            );
            assert_same(
                encryptor.encrypt_padded::<Pkcs7>(&mut buf, len).unwrap(),
                &want,
                backend,
            );
            assert_same(
                decryptor.decrypt_padded::<Pkcs7>(&mut buf).unwrap(),
                &plaintext,
                backend,
            );
        }
    }
}
