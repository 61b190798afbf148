//! Envelope encryption of a file: `vault MASTER_KEY FILE_KEY seal|open`.
//!
//! A sealed file is the file key wrapped by the master key, a sealed length, and then records that
//! each have their own nonce and tag. `open` takes the file key from the file.

use aes_gcm::aead::consts::U12;
use aes_gcm::aead::{Aead, AeadInOut, KeyInit, Payload};
use aes_gcm::{AesGcm, Key, Nonce, Tag};
use sm4::Sm4;
use sm4::cipher::{Block, BlockCipherDecrypt, BlockCipherEncrypt};

type Sm4Gcm = AesGcm<Sm4, U12>;

const RECORD: usize = 16 * 1024;
const TAG: usize = 16;
const SEALED_LENGTH: usize = 8 + TAG;

fn nonce(record: u64) -> Nonce<U12> {
    let mut nonce = Nonce::default();
    nonce[4..].copy_from_slice(&record.to_be_bytes());
    nonce
}

fn seal(master: &Sm4, file_key: &Key<Sm4Gcm>, plain: &[u8]) -> adopt::Result<Vec<u8>> {
    let mut wrapped = *file_key;
    master.encrypt_block(&mut wrapped);
    let gcm = Sm4Gcm::new(file_key);
    let length = Payload {
        msg: &(plain.len() as u64).to_be_bytes(),
        aad: &wrapped,
    };
    let mut sealed = [wrapped.to_vec(), gcm.encrypt(&nonce(0), length)?].concat();
    sealed.reserve(plain.len() + plain.len().div_ceil(RECORD) * TAG);
    for (number, record) in (1..).zip(plain.chunks(RECORD)) {
        let start = sealed.len();
        sealed.extend_from_slice(record);
        let tag =
            gcm.encrypt_inout_detached(&nonce(number), &wrapped, (&mut sealed[start..]).into())?;
        sealed.extend_from_slice(&tag);
    }
    Ok(sealed)
}

fn open(master: &Sm4, sealed: &[u8]) -> adopt::Result<Vec<u8>> {
    let (wrapped, rest) = sealed.split_at_checked(16).ok_or("no key")?;
    let (length, records) = rest.split_at_checked(SEALED_LENGTH).ok_or("no length")?;
    let mut file_key = Block::<Sm4>::try_from(wrapped)?;
    master.decrypt_block(&mut file_key);
    let gcm = Sm4Gcm::from(Sm4::new(&file_key));
    let length = gcm.decrypt(
        &nonce(0),
        Payload {
            msg: length,
            aad: wrapped,
        },
    )?;
    let mut plain = Vec::with_capacity(records.len());
    for (number, record) in (1..).zip(records.chunks(RECORD + TAG)) {
        let (record, tag) = record.split_last_chunk::<TAG>().ok_or("no tag")?;
        let start = plain.len();
        plain.extend_from_slice(record);
        let record = (&mut plain[start..]).into();
        gcm.decrypt_inout_detached(&nonce(number), wrapped, record, &Tag::from(*tag))?;
    }
    if length != (plain.len() as u64).to_be_bytes() {
        return Err("records are missing".into());
    }
    Ok(plain)
}

fn main() -> adopt::Result {
    adopt::filter(|master_key, file_key, data| {
        let master = Sm4::new_from_slice(&master_key)?;
        *data = match std::env::args().nth(3).as_deref() {
            Some("seal") => seal(&master, &file_key.into(), data)?,
            Some("open") => open(&master, data)?,
            _ => return Err("expected seal or open".into()),
        };
        Ok(())
    })
}
