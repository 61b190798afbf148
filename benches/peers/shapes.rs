//! Targets that have no peer: odd sector sizes, padding, pages, columns, and a total over many lengths.

use crate::bursts::Way;
use crate::bursts::columns::{self, LAYOUTS};
use crate::contenders::{Peer, Sm4Crate};
use crate::operations::{self, IV, KEY, TWEAK_KEY, Work};
use crate::options::Options;
use crate::table::{SLICE, SM4_CRATE};
use crate::targets::{self, Tally};
use crate::timing::fastest_slices;
use sm4_simd::batch::{self, CbcMessage};
use sm4_simd::cipher::block_padding::Pkcs7;
use sm4_simd::cipher::common::InnerInit;
use sm4_simd::cipher::{
    BlockCipherDecrypt, BlockCipherEncrypt, BlockModeDecrypt, BlockModeEncrypt,
};
use sm4_simd::{EcbDec, EcbEnc, Sm4, Sm4XtsIeee};
use std::hint::black_box;

pub fn print(options: &Options, tally: &mut Tally) {
    println!("\n| Work | Its speed | Compared with | Its speed | Ratio | Target |");
    println!("|---|--:|---|--:|--:|---|");
    let mut row = |work: &str, other: &str, [ours, theirs]: [f64; 2], least| {
        let ratio = ours / theirs;
        let target = match targets::is_default(options.backend()) {
            true => tally.judge((least, None), Some(ratio)),
            false => String::new(),
        };
        println!(
            "| {work} | {ours:.3} GB/s | {other} | {theirs:.3} GB/s | {ratio:.2}x | {target} |"
        );
    };
    for (name, encrypt) in [("encrypt", true), ("decrypt", false)] {
        for count in [8, 32, 256] {
            let work = format!("XTS {name}, {count} sectors of 520 B");
            row(
                &work,
                "512 B",
                sectors(encrypt, count, options),
                targets::ODD_SECTORS,
            );
        }
    }
    for (encrypt, name) in [(true, "EcbEnc"), (false, "EcbDec")] {
        for len in [15, 100, 1000, 1420, 4096, 16384] {
            let work = format!("`{name}` with PKCS#7, {len} B");
            row(
                &work,
                "The blocks alone",
                padded_ecb(encrypt, len, options),
                targets::PADDED_ECB,
            );
        }
    }
    for stride in [4096, 8192, 16384] {
        let work = format!("`batch::cbc_encrypt`, 128 pages {stride} B apart");
        row(
            &work,
            "64 B further apart",
            pages(stride, options),
            targets::PAGES,
        );
    }
    for ((name, layout), floors) in LAYOUTS.into_iter().zip(targets::COLUMNS) {
        for (encrypt, verb, least) in [(true, "encrypt", floors[0]), (false, "decrypt", floors[1])]
        {
            const ROWS: usize = 50_000;
            let mut both = [Way::Batch, Way::Loop]
                .map(|way| columns::operation(layout, encrypt, way, ROWS, options.backend()));
            let times = fastest_slices(2, SLICE, options.budget, |i| assert_eq!(both[i](), ROWS));
            let work = format!(
                "`column`, {name}, {verb}: {:.1} ns a value",
                times[0] / ROWS as f64
            );
            row(
                &work,
                "A loop",
                [0, 1].map(|i| 12.0 * ROWS as f64 / times[i]),
                least,
            );
        }
    }
    for (name, lengths, least) in [
        (
            "256 to 1,500 B in total",
            256..=1500,
            targets::CBC_CRATE_PACKETS,
        ),
        ("16 KiB", 16384..=16384, targets::CBC_CRATE_BULK),
    ] {
        let work = format!("`cbc::Decryptor<Sm4>`, {name}");
        row(&work, SM4_CRATE, cbc_crate(lengths, options), least);
    }
}

/// GB/s with padding, and for the same blocks straight through the cipher.
fn padded_ecb(encrypt: bool, len: usize, options: &Options) -> [f64; 2] {
    let sm4 = Sm4::with_backend(KEY.into(), options.backend());
    let (mut input, mut output) = [(); 2]
        .map(|()| operations::Message::new(len / 16 * 16 + 16))
        .into();
    EcbEnc::inner_init(&sm4)
        .encrypt_padded::<Pkcs7>(input.data(), len)
        .unwrap();
    let times = fastest_slices(2, SLICE, options.budget, |i| match (i, encrypt) {
        (0, true) => {
            _ = EcbEnc::inner_init(&sm4)
                .encrypt_padded::<Pkcs7>(output.data(), black_box(len))
                .unwrap()
        }
        (0, false) => {
            _ = EcbDec::inner_init(&sm4)
                .decrypt_padded_b2b::<Pkcs7>(input.data(), output.data())
                .unwrap()
        }
        (_, true) => sm4.encrypt_blocks(output.blocks()),
        (_, false) => sm4
            .decrypt_blocks_b2b(input.blocks(), output.blocks())
            .unwrap(),
    });
    [0, 1].map(|i| len as f64 / times[i])
}

/// GB/s on pages that lie `stride` apart, and on the same a cache line further apart.
fn pages(stride: usize, options: &Options) -> [f64; 2] {
    const COUNT: usize = 128;
    let sm4 = Sm4::with_backend(KEY.into(), options.backend());
    let mut memory = operations::Message::new(COUNT * (stride + 64));
    let times = fastest_slices(2, SLICE, options.budget, |i| {
        let pages = memory.blocks().chunks_mut(stride / 16 + 4 * i).take(COUNT);
        let list = pages.map(|page| CbcMessage::new(&sm4, IV.into(), &mut page[..stride / 16]));
        batch::cbc_encrypt(&mut Vec::from_iter(list));
    });
    [0, 1].map(|i| (COUNT * stride) as f64 / times[i])
}

/// GB/s on 520-byte sectors, and on 512-byte ones.
fn sectors(encrypt: bool, count: usize, options: &Options) -> [f64; 2] {
    const SIZES: [usize; 2] = [520, 512];
    let cipher = |key: &[u8; 16]| Sm4::with_backend(key.into(), options.backend());
    let xts = Sm4XtsIeee::from_ciphers(cipher(KEY), cipher(TWEAK_KEY));
    let mut disk = operations::Message::new(SIZES[0] * count);
    let times = fastest_slices(2, SLICE, options.budget, |i| {
        let (size, data) = (black_box(SIZES[i]), &mut disk.data()[..SIZES[i] * count]);
        match encrypt {
            true => xts.encrypt_sectors(0, size, data).unwrap(),
            false => xts.decrypt_sectors(0, size, data).unwrap(),
        }
    });
    [0, 1].map(|i| (SIZES[i] * count) as f64 / times[i])
}

/// GB/s of ours and of the `sm4` crate, over one message of each length.
fn cbc_crate(lengths: impl Iterator<Item = usize>, options: &Options) -> [f64; 2] {
    let case = operations::cases().find(|case| case.work == Work::CbcCrate && !case.encrypt);
    let case = case.expect("it is benchmarked");
    let lengths = case.lengths(lengths);
    let mut messages = Vec::from_iter(lengths.iter().map(|&len| case.message(len)));
    let theirs = Sm4Crate.operation(case).expect("it has CBC");
    let mut both = [case.ours(options.backend()), theirs];
    let times = fastest_slices(2, SLICE, options.budget, |i| {
        messages.iter_mut().for_each(&mut both[i])
    });
    [0, 1].map(|i| lengths.iter().sum::<usize>() as f64 / times[i])
}
