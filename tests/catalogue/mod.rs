//! Every operation of the crate, written once for the tests, the benchmarks and the tools.
//!
//! To add one, add an entry below. If it works on a new type, describe that in `objects.rs`.
//! Bare targets build this too, so it uses neither `std` nor the heap.
#![allow(dead_code, unused_imports, reason = "each program uses a part")]

mod batches;
mod calls;
mod message;
mod objects;
mod operation;
mod records;

pub use message::{Block, Keys, Message};
pub use objects::Object;
pub use operation::{Adapter, Call, Form, Mode, Operation, Verdict};
pub use records::{Batch, Record};

use Mode::*;
use core::slice::from_ref;
use ctr::{CtrCore, flavors};
use sm4_simd::cipher::consts::U16;
use sm4_simd::cipher::{
    BlockCipherDecrypt, BlockCipherEncrypt, BlockModeDecrypt, BlockModeEncrypt, InnerIvInit,
    StreamCipherCore,
};
use sm4_simd::{
    CbcDec, CbcEnc, EcbDec, EcbEnc, Sm4, Sm4CbcDec, Sm4CbcEnc, Sm4Ccm, Sm4Ctr, Sm4Gcm, Sm4XtsGb,
    Sm4XtsIeee,
};

/// Lengths in bytes. They reach one to four single blocks, one to four vectors of words at each
/// width, and one to four tiles, both full and padded, then two passes and a tail. Block modes round
/// down. `tools/ct/coverage` fails if an operation's lengths leave one of its paths unexecuted.
#[rustfmt::skip]
const WIDE: &[usize] = &[
    16, 17, 32, 47, 48, 64, 81, 128, 150, 192, 256, 275, 384, 500, 512, 700, 768, 1000, 1024,
    1300, 1536, 2000, 2048, 2100, 3072,
    3900, 4096, 8447,
];
pub const LONGEST: usize = 9000;
/// GCM seals these with its hash some passes behind, and they end in each layout of words.
const HASHED_BEHIND: &[usize] = &[8200, 8300, 8400, LONGEST];
/// For what is a serial chain, or a thin layer over an operation that has the lengths above.
pub const SHORT: &[usize] = &[16, 33, 64, 95, 300];
/// Shorter than a block, which the stream modes take too.
const PARTIAL: &[usize] = &[0, 1, 7, 15];
pub const ONCE: &[usize] = &[16];
/// These end in each of the runs of keystream that are made ahead for the `ctr` crate.
const RUNS: &[usize] = &[512, 1000, 2100, 8447];
const SECTOR_SIZES: &[usize] = &[16, 40, 512];
/// Bytes in all. They hold one message, a few, and enough to fill a pass with a key for each block.
const RECORDS: &[usize] = &[36, 96, 300, 1000, 2400];
const ONE_KEY: Form = Form::Batch(Batch::OneKey);
const KEY_EACH: Form = Form::Batch(Batch::KeyEach);

/// An entry is `description => |object: Type, message| call;`. A call may refuse a tag with `?`.
macro_rules! catalogue {
    ($(
        $(#[$cfg:meta])? $($describe:ident $arguments:tt).+
            => |$object:tt: $type:ty, $message:ident| $call:expr;
    )+) => {
        pub const OPERATIONS: &[Operation] = &[$($(#[$cfg])? $($describe $arguments).+,)+];

        /// Adapts the call of `OPERATIONS[index]`.
        fn adapt<A: Adapter>(index: usize) -> A::Output {
            let adapters: &[fn() -> A::Output] = &[$($(#[$cfg])? {
                struct Entry;
                impl Call for Entry {
                    const OPERATION: Operation = $($describe $arguments).+;
                    type Object = $type;

                    #[inline(always)]
                    fn call($object: &mut $type, $message: Message<'_>) -> Verdict {
                        $call;
                        Ok(())
                    }
                }
                A::adapt::<Entry>
            },)+];
            adapters[index]()
        }
    };
}

use operation::{decrypts, encrypts};

// Tests that name only a mode get its first entry in each direction.
catalogue! {
    encrypts("encrypt-blocks", Ecb, &[WIDE]).benchmarked()
        => |sm4: Sm4, m| sm4.encrypt_blocks_inout(m.blocks());
    decrypts("decrypt-blocks", Ecb, &[WIDE]).benchmarked()
        => |sm4: Sm4, m| sm4.decrypt_blocks_inout(m.blocks());
    encrypts("one-block", Ecb, &[ONCE]).form(Form::OneBlock).benchmarked()
        => |sm4: Sm4, m| sm4.encrypt_block_inout(m.blocks().get(0));
    decrypts("one-block-decrypt", Ecb, &[ONCE]).form(Form::OneBlock)
        => |sm4: Sm4, m| sm4.decrypt_block_inout(m.blocks().get(0));
    encrypts("key-setup", Ecb, &[&[0, 16]]).form(Form::WithKey).benchmarked()
        => |_: (), m| calls::each_block(&m.keys.cipher(), m);

    encrypts("ecb-encrypt", Ecb, &[&[16, 300]])
        => |ecb: EcbEnc<Sm4>, m| ecb.encrypt_blocks_inout(m.blocks());
    decrypts("ecb-decrypt", Ecb, &[&[16, 300]])
        => |ecb: EcbDec<Sm4>, m| ecb.decrypt_blocks_inout(m.blocks());
    encrypts("ecb-padded-encrypt", Ecb, &[&[16, 300, 4200]])
        => |sm4: Sm4, m| calls::padded_ecb(sm4, m);

    encrypts("ctr-crate", CtrCrate, &[SHORT, RUNS]).benchmarked()
        => |sm4: Sm4, m| calls::ctr_crate::<flavors::Ctr128BE>(sm4, m);
    encrypts("ctr-crate-64", CtrCrate, &[&[33, 1000]])
        => |sm4: Sm4, m| calls::ctr_crate::<flavors::Ctr64BE>(sm4, m);
    encrypts("ctr-crate-32", CtrCrate, &[&[33, 1000]])
        => |sm4: Sm4, m| calls::ctr_crate::<flavors::Ctr32BE>(sm4, m);
    encrypts("ctr-crate-32-once", CtrCrate, &[&[33, 1000]])
        => |sm4: Sm4, m| CtrCore::<_, flavors::Ctr32BE>::inner_iv_init(&*sm4, m.iv).apply_keystream_partial(m.data);
    encrypts("cbc-crate", CbcCrate, &[&[16, 300]]).benchmarked()
        => |cbc: cbc::Encryptor<Sm4>, m| calls::chain(cbc, m);
    decrypts("cbc-crate-decrypt", CbcCrate, &[&[16, 1300]]).benchmarked()
        => |cbc: cbc::Decryptor<Sm4>, m| calls::unchain(cbc, m);

    encrypts("ctr", Ctr, &[PARTIAL, WIDE]).benchmarked()
        => |ctr: Sm4Ctr, m| calls::stream(ctr, m);
    encrypts("ctr-seek", Ctr, &[SHORT, &[3150]])
        => |ctr: Sm4Ctr, m| calls::stream_out_of_order(ctr, m);
    encrypts("ctr-peek", Ctr, &[SHORT])
        => |ctr: Sm4Ctr, m| sm4_simd::cipher::SetIvState::peek(ctr, |ctr| calls::stream(ctr, m));
    encrypts("ctr-borrowed", Ctr, &[&[7, 33, 300]])
        => |sm4: Sm4, m| calls::stream(&mut sm4_simd::Ctr::inner_iv_init(&*sm4, m.iv), m);

    encrypts("cbc-encrypt", Cbc, &[SHORT]).benchmarked()
        => |cbc: Sm4CbcEnc, m| calls::chain(cbc, m);
    decrypts("cbc-decrypt", Cbc, &[WIDE]).benchmarked()
        => |cbc: Sm4CbcDec, m| calls::unchain(cbc, m);
    encrypts("cbc-borrowed-encrypt", Cbc, &[&[16, 95]])
        => |sm4: Sm4, m| calls::chain(&mut CbcEnc::inner_iv_init(&*sm4, m.iv), m);
    decrypts("cbc-borrowed-decrypt", Cbc, &[&[16, 95, 300]])
        => |sm4: Sm4, m| calls::unchain(&mut CbcDec::inner_iv_init(&*sm4, m.iv), m);

    encrypts("gcm-seal", Gcm, &[PARTIAL, WIDE, HASHED_BEHIND]).benchmarked()
        => |gcm: Sm4Gcm, m| calls::seal(gcm, m);
    decrypts("gcm-open", Gcm, &[PARTIAL, WIDE]).benchmarked()
        => |gcm: Sm4Gcm, m| calls::open(gcm, m)?;
    encrypts("gcm-long-nonce-seal", Gcm, &[WIDE]).nonce_len(16)
        => |gcm: sm4_simd::Gcm<U16>, m| calls::seal(gcm, m);
    decrypts("gcm-long-nonce-open", Gcm, &[SHORT, &[2100]]).nonce_len(16)
        => |gcm: sm4_simd::Gcm<U16>, m| calls::open(gcm, m)?;
    encrypts("gcm-any-nonce-seal", Gcm, &[&[0, 33, 300]]).nonce_len(13)
        => |gcm: Sm4Gcm, m| calls::seal_with_nonce(gcm, m);
    decrypts("gcm-any-nonce-open", Gcm, &[&[0, 33, 300]]).nonce_len(13)
        => |gcm: Sm4Gcm, m| calls::open_with_nonce(gcm, m)?;

    encrypts("gcm-split-seal", GcmIncremental, &[&[0, 16, 300]])
        => |gcm: Sm4Gcm, m| calls::seal_in_pieces(gcm, m);
    #[cfg(feature = "hazmat")]
    decrypts("gcm-split-open", GcmIncremental, &[&[0, 16, 300]])
        => |gcm: Sm4Gcm, m| calls::open_in_pieces(gcm, m)?;
    encrypts("gcm-split-long-nonce-seal", GcmIncremental, &[SHORT, &[3072]]).nonce_len(13)
        => |gcm: Sm4Gcm, m| calls::seal_in_pieces(gcm, m);
    #[cfg(feature = "hazmat")]
    decrypts("gcm-split-long-nonce-open", GcmIncremental, &[SHORT, &[3072]]).nonce_len(13)
        => |gcm: Sm4Gcm, m| calls::open_in_pieces(gcm, m)?;

    encrypts("ccm-seal", Ccm, &[PARTIAL, SHORT]).benchmarked()
        => |ccm: Sm4Ccm, m| calls::seal(ccm, m);
    decrypts("ccm-open", Ccm, &[PARTIAL, SHORT]).benchmarked()
        => |ccm: Sm4Ccm, m| calls::open(ccm, m)?;

    encrypts("xts-gb-encrypt", XtsGb, &[WIDE]).benchmarked()
        => |xts: Sm4XtsGb, m| xts.encrypt(m.iv, m.in_place()).unwrap();
    decrypts("xts-gb-decrypt", XtsGb, &[WIDE]).benchmarked()
        => |xts: Sm4XtsGb, m| xts.decrypt(m.iv, m.in_place()).unwrap();
    encrypts("xts-ieee-encrypt", XtsIeee, &[WIDE]).benchmarked()
        => |xts: Sm4XtsIeee, m| xts.encrypt(m.iv, m.in_place()).unwrap();
    decrypts("xts-ieee-decrypt", XtsIeee, &[WIDE]).benchmarked()
        => |xts: Sm4XtsIeee, m| xts.decrypt(m.iv, m.in_place()).unwrap();
    encrypts("xts-sectors-encrypt", XtsIeee, &[SECTOR_SIZES]).form(Form::Sectors).benchmarked()
        => |xts: Sm4XtsIeee, m| xts.encrypt_sectors(m.first_sector, m.sector_size, m.in_place()).unwrap();
    decrypts("xts-sectors-decrypt", XtsIeee, &[SECTOR_SIZES]).form(Form::Sectors).benchmarked()
        => |xts: Sm4XtsIeee, m| xts.decrypt_sectors(m.first_sector, m.sector_size, m.in_place()).unwrap();
    encrypts("xts-gb-sectors-encrypt", XtsGb, &[SECTOR_SIZES]).form(Form::Sectors)
        => |xts: Sm4XtsGb, m| xts.encrypt_sectors(m.first_sector, m.sector_size, m.in_place()).unwrap();
    decrypts("xts-gb-sectors-decrypt", XtsGb, &[SECTOR_SIZES]).form(Form::Sectors)
        => |xts: Sm4XtsGb, m| xts.decrypt_sectors(m.first_sector, m.sector_size, m.in_place()).unwrap();

    encrypts("batch-cbc-encrypt", Cbc, &[RECORDS]).form(ONE_KEY)
        => |key: Sm4, m| batches::cbc(&Self::OPERATION, from_ref(key), m);
    decrypts("batch-cbc-decrypt", Cbc, &[RECORDS]).form(ONE_KEY)
        => |key: Sm4, m| batches::cbc(&Self::OPERATION, from_ref(key), m);
    encrypts("batch-cbc-key-each-encrypt", Cbc, &[RECORDS, &[records::LONG_CHAINS]]).form(KEY_EACH)
        => |keys: [Sm4; 2], m| batches::cbc(&Self::OPERATION, keys, m);
    decrypts("batch-cbc-key-each-decrypt", Cbc, &[RECORDS]).form(KEY_EACH)
        => |keys: [Sm4; 2], m| batches::cbc(&Self::OPERATION, keys, m);
    // Padded decryption is left out: whether padding is valid is public, and is found by branching.
    encrypts("batch-cbc-padded-encrypt", Cbc, &[&[36, 300]]).form(Form::Batch(Batch::Padded))
        => |key: Sm4, m| batches::cbc_padded(&Self::OPERATION, key, m);

    encrypts("batch-gcm-seal", Gcm, &[RECORDS]).form(ONE_KEY)
        => |key: Sm4Gcm, m| batches::aead(&Self::OPERATION, from_ref(key), m)?;
    decrypts("batch-gcm-open", Gcm, &[RECORDS]).form(ONE_KEY)
        => |key: Sm4Gcm, m| batches::aead(&Self::OPERATION, from_ref(key), m)?;
    encrypts("batch-gcm-key-each-seal", Gcm, &[RECORDS]).form(KEY_EACH)
        => |keys: [Sm4Gcm; 2], m| batches::aead(&Self::OPERATION, keys, m)?;
    decrypts("batch-gcm-key-each-open", Gcm, &[RECORDS]).form(KEY_EACH)
        => |keys: [Sm4Gcm; 2], m| batches::aead(&Self::OPERATION, keys, m)?;

    encrypts("batch-ccm-seal", Ccm, &[RECORDS]).form(ONE_KEY)
        => |key: Sm4Ccm, m| batches::aead(&Self::OPERATION, from_ref(key), m)?;
    decrypts("batch-ccm-open", Ccm, &[RECORDS]).form(ONE_KEY)
        => |key: Sm4Ccm, m| batches::aead(&Self::OPERATION, from_ref(key), m)?;
    encrypts("batch-ccm-key-each-seal", Ccm, &[RECORDS]).form(KEY_EACH)
        => |keys: [Sm4Ccm; 2], m| batches::aead(&Self::OPERATION, keys, m)?;
    decrypts("batch-ccm-key-each-open", Ccm, &[RECORDS]).form(KEY_EACH)
        => |keys: [Sm4Ccm; 2], m| batches::aead(&Self::OPERATION, keys, m)?;

    encrypts("key-and-ctr", Ctr, &[ONCE]).form(Form::WithKey).benchmarked()
        => |_: (), m| calls::stream(&mut Sm4Ctr::on_backend(m.keys, m.iv), Message { restart: false, ..m });
    encrypts("key-and-gcm", Gcm, &[ONCE]).form(Form::WithKey).benchmarked()
        => |_: (), m| calls::seal(&Sm4Gcm::on_backend(m.keys, m.iv), m);
}
