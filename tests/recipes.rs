//! The recipes of `docs/interop.md` give the bytes that BouncyCastle, OpenSSL and other crates give.

use aes_kw::{AesKw, AesKwp};
use cbc_mac::{CbcMac, Mac};
use cmac::Cmac;
use fpe::ff1::{FF1, FlexibleNumeralString};
use hex_literal::hex;
use pbkdf2::pbkdf2_hmac_array;
use sm3::{Digest, Sm3};
use sm4_simd::aead::{Aead, Payload};
use sm4_simd::batch::{self, CbcMessage};
use sm4_simd::cipher::block_padding::{
    AnsiX923, Error, Iso7816, Iso10126, NoPadding, Padding, Pkcs7, ZeroPadding,
};
use sm4_simd::cipher::common::InnerInit;
use sm4_simd::cipher::{
    Array, Block, BlockCipherDecrypt, BlockCipherEncrypt, BlockModeDecrypt, BlockModeEncrypt,
    InnerIvInit, KeyIvInit, StreamCipher,
};
use sm4_simd::{CbcDec, CbcEnc, KeyInit, Sm4, Sm4CbcDec, Sm4CbcEnc, Sm4Ctr, Sm4Gcm, Sm4XtsIeee};
use std::iter::zip;
use std::mem::swap;

const KEY: [u8; 16] = hex!("0123456789abcdeffedcba9876543210");
const IV: [u8; 16] = hex!("000102030405060708090a0b0c0d0e0f");
const HELLO: &[u8] = b"hello, world";

// These two avoid the `_vec` methods, so that the tests need no feature.
fn encrypt<P: Padding>(mode: impl BlockModeEncrypt, message: &[u8]) -> Vec<u8> {
    let mut room = [0; 64];
    let ciphertext = mode.encrypt_padded_b2b::<P>(message, &mut room);
    ciphertext.unwrap().to_vec()
}

fn decrypt<P: Padding>(mode: impl BlockModeDecrypt, ciphertext: &[u8]) -> Result<Vec<u8>, Error> {
    Ok(mode.decrypt_padded::<P>(&mut ciphertext.to_vec())?.to_vec())
}

fn cbc_encryptor() -> Sm4CbcEnc {
    Sm4CbcEnc::new(&KEY.into(), &IV.into())
}

fn cbc_decryptor() -> Sm4CbcDec {
    Sm4CbcDec::new(&KEY.into(), &IV.into())
}

fn ctr_with_short_iv(short_iv: &[u8], data: &[u8]) -> Vec<u8> {
    let (mut iv, mut data) = ([0; 16], data.to_vec());
    iv[..short_iv.len()].copy_from_slice(short_iv);
    Sm4Ctr::new(&KEY.into(), &iv.into()).apply_keystream(&mut data);
    data
}

#[test]
fn ctr_with_an_8_byte_iv_and_pkcs7() {
    let ciphertext = hex!("a5c6459512ac10de4858e819dfe8723c");
    let padded = [HELLO, &[4; 4]].concat();
    assert_eq!(ctr_with_short_iv(b"aaaabbbb", &padded), ciphertext);

    let padded = ctr_with_short_iv(b"aaaabbbb", &ciphertext);
    let blocks = Block::<Sm4>::slice_as_chunks(&padded).0;
    assert_eq!(Pkcs7::unpad_blocks(blocks).unwrap(), HELLO);
}

#[test]
fn ctr_with_a_12_byte_iv() {
    let ciphertext = hex!("c687038629fb8c7d6cb698e1");
    assert_eq!(ctr_with_short_iv(&IV[..12], HELLO), ciphertext);
}

#[test]
fn javas_zero_byte_padding_adds_a_block_to_whole_blocks() {
    let message = hex!("0102030405060708090a0b0c0d0e0f41");
    let java = hex!("06f5371e9fc3ca5050f3f016a9b75f13 3ba2c603ec7d4d8033fa9bbe4960b357");
    let zero_padded = |message: &[u8]| encrypt::<ZeroPadding>(cbc_encryptor(), message);
    assert_eq!(zero_padded(&message), java[..16]);
    assert_eq!(zero_padded(&[&message[..], &[0]].concat()), java);
    let opened = decrypt::<ZeroPadding>(cbc_decryptor(), &java);
    assert_eq!(opened.unwrap(), message);
}

#[test]
fn zero_padding_loses_trailing_zeros() {
    let ciphertext = hex!("d6ec683559949cacaf6daed9ddc6c4c1");
    for message in [HELLO, b"hello, world\0"] {
        assert_eq!(encrypt::<ZeroPadding>(cbc_encryptor(), message), ciphertext);
    }
    let opened = decrypt::<ZeroPadding>(cbc_decryptor(), &ciphertext);
    assert_eq!(opened.unwrap(), HELLO);
}

#[test]
fn javas_x923_padding_is_read_as_iso10126() {
    let java = hex!("6d811393fc5f43bc4e334c4877ecdf97");
    assert!(decrypt::<AnsiX923>(cbc_decryptor(), &java).is_err());
    assert_eq!(decrypt::<Iso10126>(cbc_decryptor(), &java).unwrap(), HELLO);
}

#[test]
fn ecb_with_iso7816_padding() {
    let ciphertext = hex!("681edf34d206965e86b3e94f536e4246 8c338e5a27e349beae39214feda97099");
    let encryptor = ecb::Encryptor::<Sm4>::new(&KEY.into());
    assert_eq!(encrypt::<Iso7816>(encryptor, &KEY), ciphertext);
    let decryptor = ecb::Decryptor::<Sm4>::new(&KEY.into());
    assert_eq!(decrypt::<Iso7816>(decryptor, &ciphertext).unwrap(), KEY);
}

#[test]
fn no_padding_refuses_a_partial_block() {
    let mut data = HELLO.to_vec();
    let result = cbc_encryptor().encrypt_padded::<NoPadding>(&mut data, HELLO.len());
    assert!(result.is_err());
    assert!(decrypt::<NoPadding>(cbc_decryptor(), HELLO).is_err());
}

#[test]
fn gcm_with_a_key_hashed_from_a_secret() {
    let key = &Sm3::digest(b"0123456789abcdefghijklmnopqrstuv")[..16];
    assert_eq!(key, hex!("0bcedd301f1e68e787aff29231cbeaab"));

    let gcm = Sm4Gcm::new_from_slice(key).unwrap();
    let (nonce, aad) = (b"nonce1234567".into(), b"transaction");
    let payload = |msg| Payload { msg, aad };
    let sealed = hex!("4242a5bdd00d4532c368681b 9753354a95af46397d0543776851366a");
    assert_eq!(gcm.encrypt(nonce, payload(HELLO)).unwrap(), sealed);
    assert_eq!(gcm.decrypt(nonce, payload(&sealed)).unwrap(), HELLO);
}

#[test]
fn key_wrap() {
    let sm4 = Sm4::new(&KEY.into());
    let (kw, mut room) = (AesKw::inner_init(&sm4), [0; 24]);
    let inner_key = hex!("000102030405060708090a0b0c0d0e0f");
    let wrapped = hex!("be0cbd1b0cdad5dd279d32c44ca5d5fb3bf5fb6caa04c283");
    assert_eq!(kw.wrap_key(&inner_key, &mut room).unwrap(), wrapped);
    assert_eq!(kw.unwrap_key(&wrapped, &mut room).unwrap(), inner_key);
}

#[test]
fn key_wrap_with_padding() {
    let sm4 = Sm4::new(&KEY.into());
    let (kwp, mut room) = (AesKwp::inner_init(&sm4), [0; 24]);
    let wrapped = hex!("583ffada38919ced6321e2c22e028462e1663df3d20a4e55");
    assert_eq!(kwp.wrap_key(HELLO, &mut room).unwrap(), wrapped);
    assert_eq!(kwp.unwrap_key(&wrapped, &mut room).unwrap(), HELLO);
}

#[test]
fn cbc_mac_pads_with_zeros() {
    let message =
        hex!("00070e151c232a31383f464d545b626970777e858c939aa1a8afb6bdc4cbd2d9e0e7eef501");
    let sm4 = Sm4::new(&KEY.into());
    let mac = CbcMac::inner_init(&sm4).chain_update(message);
    let tag = hex!("3158cc6d731a8fd6af28a4b0d003cd27");
    assert_eq!(mac.finalize().into_bytes(), tag);
}

#[test]
fn pboc_mac_is_the_start_of_the_last_cbc_block() {
    let message = hex!("00070e151c232a31383f464d545b626970777e858c");
    let sm4 = Sm4::new(&KEY.into());
    let chain = encrypt::<Iso7816>(CbcEnc::inner_iv_init(&sm4, &IV.into()), &message);
    assert_eq!(chain[chain.len() - 16..][..4], hex!("af67a4a8"));
}

#[test]
fn gmac_is_gcm_with_an_empty_message() {
    let gcm = Sm4Gcm::new(&KEY.into());
    let nonce = hex!("000102030405060708090a0b").into();
    let tag = hex!("f2a91ac1424d4146e5500f7e81d39221");
    let payload = |msg| Payload { msg, aad: HELLO };
    assert_eq!(gcm.encrypt(&nonce, payload(b"")).unwrap(), tag);
    assert_eq!(gcm.decrypt(&nonce, payload(&tag)).unwrap(), b"");
}

#[test]
fn ff1_in_radix_10() {
    let ff1 = FF1::<Sm4>::new(&KEY, 10).unwrap();
    let digits = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 0];
    let numerals = FlexibleNumeralString::from(digits.to_vec());
    let encrypted = ff1.encrypt(b"tweak", &numerals).unwrap();
    let decrypted = ff1.decrypt(b"tweak", &encrypted).unwrap();
    assert_eq!(Vec::from(encrypted), [0, 5, 9, 3, 8, 3, 4, 3, 0, 5, 1]);
    assert_eq!(Vec::from(decrypted), digits);
}

#[test]
fn a_short_last_sector_is_a_call_of_its_own() {
    let (mut ours, mut theirs) = ([7; 2 * 512 + 100], [7; 2 * 512 + 100]);
    let [data_key, tweak_key] = [KEY, IV].map(|key| move || Sm4::new(&key.into()));
    let generic = xts_mode::Xts128::new(data_key(), tweak_key());
    generic.encrypt_area(&mut theirs, 512, 40, xts_mode::get_tweak_default);

    let xts = Sm4XtsIeee::from_ciphers(data_key(), tweak_key());
    assert!(xts.encrypt_sectors(40, 512, &mut ours).is_err());
    let (whole, last) = ours.split_at_mut(2 * 512);
    xts.encrypt_sectors(40, 512, whole).unwrap();
    xts.encrypt(&42u128.to_le_bytes().into(), last).unwrap();
    assert_eq!(ours, theirs);
}

fn counting(len: usize) -> Vec<u8> {
    (0..len).map(|i| (i % 251) as u8).collect()
}

#[test]
fn ecb_with_an_xor_folded_key() {
    let mut key = [0; 16];
    for (i, byte) in b"00112233445566778899AABBCCDDEEF0".iter().enumerate() {
        key[i % 16] ^= byte;
    }
    assert_eq!(key, hex!("08080808737371717777717173737107"));

    let (text, ciphertext) = (b"order 1001", hex!("4bebcac311d0e7e886d4c92f575c11e8"));
    let encryptor = ecb::Encryptor::<Sm4>::new(&key.into());
    assert_eq!(encrypt::<Pkcs7>(encryptor, text), ciphertext);
    let decryptor = ecb::Decryptor::<Sm4>::new(&key.into());
    assert_eq!(decrypt::<Pkcs7>(decryptor, &ciphertext).unwrap(), text);
}

#[test]
fn doris_writes_a_short_iv_over_its_default_iv() {
    let sm4 = Sm4::new(&hex!("08080808737371717777717173737107").into());
    let plaintext = b"invoice 2027-0001 paid";
    for (short_iv, iv, ciphertext_hex) in [
        (
            &b"9876543210"[..],
            b"9876543210DORIS_",
            "3f4a031a2c2b0a6c49a1089096ea5e257932b28adfa2f3046e9bac75569ee38b",
        ),
        (
            b"",
            b"DORISDORISDORIS_",
            "64b12c2f1a4ef6f5ae8ed5c2c2499631b4baef31e964bcb23b0b97bc70cf302e",
        ),
    ] {
        let mut ciphertext = [0; 32];
        base16ct::lower::decode(ciphertext_hex, &mut ciphertext).unwrap();
        let encryptor = CbcEnc::inner_iv_init(&sm4, iv.into());
        assert_eq!(encrypt::<Pkcs7>(encryptor, plaintext), ciphertext);

        // A zero-extended IV, which is also the XOR-folded one, corrupts one block without an error.
        let mut wrong_iv = Array([0; 16]);
        wrong_iv[..short_iv.len()].copy_from_slice(short_iv);
        let actual = decrypt::<Pkcs7>(CbcDec::inner_iv_init(&sm4, &wrong_iv), &ciphertext).unwrap();
        assert_ne!(actual[..16], plaintext[..16]);
        assert_eq!(actual[16..], plaintext[16..]);

        let has_doctest = include_str!("../docs/interop.md").contains(ciphertext_hex);
        assert!(has_doctest, "docs/interop.md lacks the case with IV {iv:?}");
    }
}

/// The exceptions are `fpe`, which has no borrowing constructor, and the drop-in forms in the
/// tables of `docs/migration.md`, which name types and make no call.
#[test]
fn the_manual_and_the_examples_borrow_keys() {
    const OWNING_FORMS: [&str; 10] = [
        "<Sm4>::",
        "<Sm4Gcm>::new",
        "Sm4CbcEnc::",
        "Sm4CbcDec::",
        "Sm4EcbEnc::",
        "Sm4EcbDec::",
        ": Sm4Cbc",
        "new_from_slice",
        "| Sm4::new",
        "(Sm4::new",
    ];
    let sources = [
        include_str!("../docs/files.md"),
        include_str!("../docs/interop.md"),
        include_str!("../docs/migration.md"),
        include_str!("../examples/ctr.rs"),
        include_str!("../examples/file.rs"),
    ];
    let owning_lines = Vec::from_iter(sources.into_iter().flat_map(str::lines).filter(|line| {
        let line = ["FF1::<Sm4>::", "Block::<Sm4>::", "Key::<Sm4>::"]
            .iter()
            .fold(line.to_string(), |line, allowed| line.replace(allowed, ""));
        OWNING_FORMS.iter().any(|form| line.contains(form))
    }));
    assert!(owning_lines.is_empty(), "{owning_lines:#?}");
}

#[test]
fn generic_modes_accept_a_borrowed_key() {
    use sm4_simd::aead::consts::U12;

    let sm4 = Sm4::new(&KEY.into());
    let tweak_sm4 = Sm4::new(&IV.into());

    let actual = encrypt::<Pkcs7>(ecb::Encryptor::inner_init(&sm4), HELLO);
    assert_eq!(actual, hex!("6bae4321bf936dcd6ef40ca44bf10219"));
    let actual = decrypt::<Pkcs7>(ecb::Decryptor::inner_init(&sm4), &actual);
    assert_eq!(actual.unwrap(), HELLO);

    let mut data = HELLO.to_vec();
    cfb_mode::Encryptor::inner_iv_init(&sm4, &IV.into()).encrypt(&mut data);
    assert_eq!(data, hex!("6efdf00d528a48da45ff9be6"));
    cfb_mode::Decryptor::inner_iv_init(&sm4, &IV.into()).decrypt(&mut data);
    assert_eq!(data, HELLO);

    let nonce = [3; 12].into();
    let actual = aes_gcm::AesGcm::<_, U12>::from(&sm4).encrypt(&nonce, HELLO);
    assert_eq!(
        actual.unwrap(),
        Sm4Gcm::new(&KEY.into()).encrypt(&nonce, HELLO).unwrap()
    );

    let (mut actual, mut expected) = ([7; 40], [7; 40]);
    xts_mode::Xts128::new(&sm4, &tweak_sm4).encrypt_sector(&mut actual, IV.into());
    let xts = Sm4XtsIeee::from_ciphers(sm4.clone(), tweak_sm4.clone());
    xts.encrypt(&IV.into(), &mut expected).unwrap();
    assert_eq!(actual, expected);
}

#[test]
fn ctr_with_a_key_extended_with_zeros() {
    let mut key = [0; 16];
    key[..8].copy_from_slice(b"Demo5678");
    let mut stored = hex!("081232bb1c70cf6d3fd637c3f2fed7b8 97e29db8bd");
    let (iv, data) = stored.split_at_mut(16);
    Sm4Ctr::new_from_slices(&key, iv)
        .unwrap()
        .apply_keystream(data);
    assert_eq!(data, b"row 7");
}

#[test]
fn a_tlcp_record_is_read_without_padding() {
    let key = hex!("73c396970b9dd6ed586d5eabe5205eac").into();
    let iv = hex!("f33b355b3c2f29c0741e0ebe6a4987d5").into();
    let padded = hex!(
        "474554202f20485454502f312e310a6d8c009b4efec2e42f0039d759b5eaf23e"
        "6a2e6695b233f7f1a0b80ac6e9b57f00"
    );
    let record = hex!(
        "05b7805b15fa01037f6fd880d22bcddafb3a5f431a9fc1805c83c24b74f8d24e"
        "82b6ae536dc9ae740e5ddb5b2f316115"
    );
    assert_eq!(
        encrypt::<NoPadding>(Sm4CbcEnc::new(&key, &iv), &padded),
        record
    );
    assert!(decrypt::<Pkcs7>(Sm4CbcDec::new(&key, &iv), &record).is_err());

    let opened = decrypt::<NoPadding>(Sm4CbcDec::new(&key, &iv), &record).unwrap();
    let n = usize::from(opened[opened.len() - 1]);
    assert_eq!(opened[..opened.len() - (n + 1)], padded[..47]);
}

#[test]
fn pkcs7_leaves_a_byte_of_tls_padding_or_refuses_it() {
    for n in 0..32 {
        let text = counting(47 - usize::from(n));
        let mut padded = text.clone();
        padded.resize(48, n);
        let record = encrypt::<NoPadding>(cbc_encryptor(), &padded);
        let stray = (1..=16).contains(&n).then(|| [&text[..], &[n]].concat());
        assert_eq!(
            decrypt::<Pkcs7>(cbc_decryptor(), &record).ok(),
            stray,
            "{n}"
        );
    }
}

#[test]
fn an_esp_packet_is_read_without_padding() {
    let key = hex!("e900151fb8a9c824d298b5648d7ed2d4").into();
    let iv = hex!("4b85bf8265d95caa32b44533014e0c59").into();
    let packet = hex!("4500001c000100004001f6dcc0000201c00002020800f7ff00000000");
    let ciphertext = hex!("cfaa893941303be50bbd2c7d8df1a07dfa95a5b0d28e8b82baf11666323c5d99");
    let padded = [&packet[..], &hex!("0102 02 04")].concat();
    assert_eq!(
        encrypt::<NoPadding>(Sm4CbcEnc::new(&key, &iv), &padded),
        ciphertext
    );

    let opened = decrypt::<NoPadding>(Sm4CbcDec::new(&key, &iv), &ciphertext).unwrap();
    let n = usize::from(opened[opened.len() - 2]);
    assert_eq!(opened[..opened.len() - (n + 2)], packet);
}

#[test]
fn luks2_counts_tweaks_in_512_byte_units() {
    let key = hex!("405c843ebaba70a7fa61ccadc3e01d68e1f9b8692ef67cc54b7db060cf7d6447");
    let text = hex!("505152535455565758595a5b5c5d5e5f606162636465666768696a6b6c6d6e6f");
    let start = hex!("4199cb7297040e166d14df4aeb9ea4085ab63d52a5567bbb574c5ab598ec69cb");
    let xts = Sm4XtsIeee::new(&key.into());
    let plain = text.repeat(2 * 4096 / text.len());
    let mut disk = plain.clone();
    for (index, sector) in zip(4u128.., disk.chunks_mut(4096)) {
        xts.encrypt(&(8 * index).to_le_bytes().into(), sector)
            .unwrap();
    }
    assert_eq!(disk[..32], start);

    let mut at_once = disk.clone();
    xts.decrypt_sectors(8 * 4, 4096, &mut at_once).unwrap();
    assert_eq!(at_once[..4096], plain[..4096]);
    assert_ne!(at_once[4096..][..16], plain[4096..][..16]);

    let mut actual = plain.clone();
    xts.encrypt_sectors_with_step(8 * 4, 8, 4096, &mut actual)
        .unwrap();
    assert_eq!(actual, disk);
    xts.decrypt_sectors_with_step(8 * 4, 8, 4096, &mut actual)
        .unwrap();
    assert_eq!(actual, plain);

    for (index, sector) in zip(4u128.., disk.chunks_mut(4096)) {
        xts.decrypt(&(8 * index).to_le_bytes().into(), sector)
            .unwrap();
    }
    assert_eq!(disk, plain);
}

// A throwaway SM2 key, through `openssl pkcs8 -topk8 -v2 sm4-cbc -v2prf hmacWithSM3 -iter 16`.
#[test]
fn pkcs8_under_pbes2_with_sm3_and_sm4() {
    let salt = hex!("cc80af819b8a05ddcf15805efdf935b6");
    let iv = hex!("4397939d7d14aef813a9daf751828863").into();
    let ciphertext = hex!(
        "835f03cf356284143e44eaa8a898790727524b4fd9f838b85a78703b2899589a"
        "f6cdcc2e5bcf3683bb82fb068424fec32c739510b305f5fead6905d2dae2963c"
        "1d1507bd39f4320a2a8f6ce0383036d0746f7e14e891e7c8026c00eda20ad421"
        "d34fe12f232275cea0ee1796b7f55a31b7f4f8630cdc4f41b869e8d94ae77184"
        "cc7b6b815e06a2b13513f985dcef7210"
    );
    let der = hex!(
        "308187020100301306072a8648ce3d020106082a811ccf5501822d046d306b02"
        "01010420e32278c226f9fd7265252ebbca66a4c344a0ec231729bc371024db73"
        "5ab362d9a144034200049f4d32c9f4d979ef875e719702a9115dedc3e9a580b1"
        "02ba00c6a5569bcf4ce58910ae858a148f6fd53a1c0fdac5cc66cf4d4202c620"
        "c1dc1cebd02ac2c75025"
    );
    let open = |password: &[u8]| {
        let key = pbkdf2_hmac_array::<Sm3, 16>(password, &salt, 16);
        let sm4 = Sm4::new(&key.into());
        decrypt::<Pkcs7>(CbcDec::inner_iv_init(&sm4, &iv), &ciphertext)
    };
    assert_eq!(open(b"example").unwrap(), der);
    assert!(open(b"wrong").is_err());
}

fn cs3_encrypt(sm4: &Sm4, iv: &Block<Sm4>, text: &[u8]) -> Option<Vec<u8>> {
    let mut data = (text.len() >= 16).then(|| text.to_vec())?;
    data.resize(text.len().next_multiple_of(16), 0);
    let blocks = Array::slice_as_chunks_mut(&mut data).0;
    CbcEnc::inner_iv_init(sm4, iv).encrypt_blocks(blocks);
    if let [.., cut, whole] = blocks {
        swap(cut, whole);
    }
    data.truncate(text.len());
    Some(data)
}

fn cs3_decrypt(sm4: &Sm4, iv: &Block<Sm4>, ciphertext: &[u8]) -> Option<Vec<u8>> {
    let mut data = (ciphertext.len() >= 16).then(|| ciphertext.to_vec())?;
    data.resize(ciphertext.len().next_multiple_of(16), 0);
    let blocks = Array::slice_as_chunks_mut(&mut data).0;
    if let [.., whole, cut] = blocks {
        let (mut stolen, kept) = (*whole, (ciphertext.len() - 1) % 16 + 1);
        sm4.decrypt_block(&mut stolen);
        cut[kept..].copy_from_slice(&stolen[kept..]);
        swap(whole, cut);
    }
    CbcDec::inner_iv_init(sm4, iv).decrypt_blocks(blocks);
    data.truncate(ciphertext.len());
    Some(data)
}

fn check_fscrypt_name(name: &[u8], stored: &[u8]) {
    let sm4 = Sm4::new(&hex!("c113226e0ec0c5536442eb46f19d0f1b").into());
    let (iv, mut padded) = ([0; 16].into(), name.to_vec());
    padded.resize(stored.len(), 0);
    assert_eq!(cs3_encrypt(&sm4, &iv, &padded).unwrap(), stored);
    assert_eq!(cs3_decrypt(&sm4, &iv, stored).unwrap(), padded);
}

#[test]
fn cs3_on_one_block_is_plain_cbc() {
    let stored = hex!("e18b72087ad08fd9474f1478ec72226c");
    check_fscrypt_name(b"notes.txt", &stored);
}

#[test]
fn cs3_with_a_partial_block() {
    let stored = hex!("58dda9d221c809429477b2821c502c12291f83c7");
    check_fscrypt_name(b"meeting-minutes.md", &stored);
}

#[test]
fn cs3_swaps_two_whole_blocks() {
    let stored = hex!("bc02e7cad8c65383cff9e8cf3675f00fe18b72087ad08fd9474f1478ec72226c");
    check_fscrypt_name(b"notes.txt", &stored);
}

#[test]
fn cs3_takes_every_length_from_16() {
    let (sm4, iv) = (Sm4::new(&KEY.into()), IV.into());
    for text in (0..16).map(counting) {
        assert_eq!(cs3_encrypt(&sm4, &iv, &text), None);
        assert_eq!(cs3_decrypt(&sm4, &iv, &text), None);
    }
    for text in (16..=65).map(counting) {
        let ciphertext = cs3_encrypt(&sm4, &iv, &text).unwrap();
        assert_eq!(ciphertext.len(), text.len());
        assert_eq!(cs3_decrypt(&sm4, &iv, &ciphertext).unwrap(), text);
    }
}

fn cfb_decrypt(sm4: &Sm4, iv: &[u8; 16], data: &mut [u8]) {
    let mut stream = [iv, &*data].concat();
    sm4.encrypt_blocks(Array::slice_as_chunks_mut(&mut stream).0);
    zip(data, stream).for_each(|(byte, mask)| *byte ^= mask);
}

#[test]
fn cfb_decryption_undoes_cfb_mode() {
    let sm4 = Sm4::new(&KEY.into());
    for len in [0, 1, 15, 16, 17, 31, 32, 33, 255, 1008, 1023, 1025, 4099] {
        let mut data = counting(len);
        cfb_mode::Encryptor::<sm4::Sm4>::new(&KEY.into(), &IV.into()).encrypt(&mut data);

        let (mut pieces, mut iv) = (data.clone(), IV);
        for piece in pieces.chunks_mut(48) {
            let next = piece.last_chunk().copied().unwrap_or_default();
            cfb_decrypt(&sm4, &iv, piece);
            iv = next;
        }
        assert_eq!(pieces, counting(len));

        cfb_decrypt(&sm4, &IV, &mut data);
        assert_eq!(data, counting(len));
    }
}

fn encrypt_each(keys: &[Sm4], blocks: &mut [Block<Sm4>]) {
    assert_eq!(keys.len(), blocks.len());
    let mut messages: Vec<_> = zip(keys, blocks.chunks_mut(1))
        .map(|(key, block)| CbcMessage::new(key, &[0; 16].into(), block))
        .collect();
    batch::cbc_encrypt(&mut messages);
}

fn cmac_each(keys: &[Sm4], texts: &[&[u8]]) -> Vec<Block<Sm4>> {
    let double = |x: u128| (x << 1) ^ ((x >> 127).wrapping_neg() & 0x87);
    let mut seeds = vec![Array([0; 16]); texts.len()];
    encrypt_each(keys, &mut seeds);

    let (mut chains, mut messages) = (Vec::new(), Vec::new());
    for (text, seed) in zip(texts, seeds) {
        let (whole, rest) = Block::<Sm4>::slice_as_chunks(text);
        let (mut chain, mut subkey) = (whole.to_vec(), double(u128::from_be_bytes(seed.0)));
        if text.is_empty() || !rest.is_empty() {
            let mut padded = Array([0; 16]);
            padded[..rest.len()].copy_from_slice(rest);
            padded[rest.len()] = 0x80;
            chain.push(padded);
            subkey = double(subkey);
        }
        let last = chain.last_mut().unwrap();
        last.0 = (u128::from_be_bytes(last.0) ^ subkey).to_be_bytes();
        chains.push(chain);
    }
    for (key, chain) in zip(keys, &mut chains) {
        messages.push(CbcMessage::new(key, &[0; 16].into(), chain));
    }
    batch::cbc_encrypt(&mut messages);
    chains.iter().map(|chain| chain[chain.len() - 1]).collect()
}

#[test]
fn single_blocks_with_a_key_each() {
    let keys: Vec<_> = (0..70).map(|i| Sm4::new(&[i; 16].into())).collect();
    let mut blocks: Vec<_> = (0..70).map(|i: u8| Array([!i; 16])).collect();
    encrypt_each(&keys, &mut blocks);
    for (i, block) in zip(0u8.., blocks) {
        let mut expected = Array([!i; 16]);
        sm4::Sm4::new(&[i; 16].into()).encrypt_block(&mut expected);
        assert_eq!(block, expected, "{i}");
    }
}

#[test]
fn cmacs_with_a_key_each() {
    let keys: Vec<_> = (0..70).map(|i| Sm4::new(&[i; 16].into())).collect();
    let bytes = counting(keys.len());
    let texts: Vec<_> = (0..keys.len()).map(|len| &bytes[..len]).collect();
    let expected: Vec<_> = zip(0u8.., &texts)
        .map(|(i, text)| Cmac::<sm4::Sm4>::new(&[i; 16].into()).chain_update(text))
        .map(|mac| mac.finalize().into_bytes())
        .collect();
    assert_eq!(cmac_each(&keys, &texts), expected);
}
