//! Sends a column from Arrow through each form to BouncyCastle, and back.

use crate::common::noise;
use arrow_array::BinaryArray;
use arrow_buffer::{BooleanBuffer, NullBuffer, OffsetBuffer};
use base16ct::lower::{decode_vec, encode_string};
use sm4_simd::column::{Column, Form};
use sm4_simd::{KeyInit, Sm4, Sm4Gcm};
use std::process::{Command, Stdio};

pub fn compare() {
    let key = b"0123456789abcdef".into();
    let (sm4, gcm) = (Sm4::new(key), Sm4Gcm::new(key));
    let texts =
        BinaryArray::from_iter((0..600).map(|i| (i % 7 != 3).then(|| noise(i as u64, i % 67))));
    for (layout, form) in [
        ("gcm", Form::gcm(&gcm, b"customers.name")),
        ("cbc", Form::cbc(&sm4)),
        (
            "cbc-with-iv",
            Form::cbc_with_iv(&sm4, b"fedcba9876543210".into()),
        ),
        ("ecb", Form::ecb(&sm4)),
    ] {
        let (mut stored, mut opened) = (Column::new(), Column::new());
        form.encrypt(&texts, &mut stored).unwrap();
        let stored = into_arrow(stored);
        let java = Command::new("java")
            .args(["-cp", "/usr/share/java/bcprov.jar", "Columns.java", layout])
            .args(stored.iter().flatten().map(encode_string))
            .stderr(Stdio::inherit())
            .output()
            .unwrap();
        assert!(java.status.success(), "{layout}");

        let printed = String::from_utf8(java.stdout).unwrap();
        let mut lines = printed.lines().map(|line| decode_vec(line).unwrap());
        let theirs = BinaryArray::from_iter(texts.iter().map(|text| {
            assert_eq!(text?, lines.next().unwrap(), "{layout}");
            lines.next()
        }));
        form.decrypt(&theirs, &mut opened).unwrap();
        assert_eq!(into_arrow(opened), texts, "{layout}");
    }
    println!("column: all four forms match BouncyCastle both ways, through Arrow");
}

/// As the module's page shows it.
fn into_arrow(column: Column) -> BinaryArray {
    let len = column.len();
    let (offsets, values, validity) = column.into_buffers();
    let address = values.as_ptr();
    let nulls = NullBuffer::new(BooleanBuffer::new(validity.into(), 0, len));
    let array = BinaryArray::new(
        OffsetBuffer::new(offsets.into()),
        values.into(),
        Some(nulls),
    );
    assert_eq!(array.values().as_ptr(), address, "the values were copied");
    array
}
