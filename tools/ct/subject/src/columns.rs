//! `column`, which is not in the catalogue because it needs the heap. A case's length is its row count.

use crate::{cases::Case, state::State};
use alloc::vec::Vec;
use core::mem::take;
use sm4_simd::cipher::{Block, BlockCipherEncrypt};
use sm4_simd::column::{Column, Form};
use sm4_simd::{Sm4, Sm4Gcm};

/// The rows take these lengths in turn. `None` is a null.
const ROW_LENGTHS: [Option<usize>; 8] = [
    Some(11),
    Some(0),
    Some(3),
    None,
    Some(16),
    Some(18),
    Some(40),
    Some(90),
];
/// No row, one, a few, and more than one group of them.
const ROW_COUNTS: &[&[usize]] = &[&[0, 1, 8, 260]];

const ECB: u8 = 0;
const CBC_WITH_IV: u8 = 1;
const CBC: u8 = 2;
const GCM: u8 = 3;

/// The keys, and the rows to be given to a form.
struct Input {
    sm4: Sm4,
    gcm: Sm4Gcm,
    rows: Vec<Option<Vec<u8>>>,
    /// The column that the call appends to.
    output: Column,
}

macro_rules! cases {
    ($suffix:literal, $set_up:ident, $encrypts:literal) => {
        [
            (
                "column-ecb",
                $set_up::<ECB> as _,
                run::<ECB, $encrypts> as _,
            ),
            (
                "column-cbc-with-iv",
                $set_up::<CBC_WITH_IV> as _,
                run::<CBC_WITH_IV, $encrypts> as _,
            ),
            (
                "column-cbc",
                $set_up::<CBC> as _,
                run::<CBC, $encrypts> as _,
            ),
            (
                "column-gcm",
                $set_up::<GCM> as _,
                run::<GCM, $encrypts> as _,
            ),
        ]
        .map(
            |(name, set_up, run): (_, fn(&mut State), fn(&mut State))| Case {
                name: [name, $suffix, ""],
                lengths: ROW_COUNTS,
                set_up,
                ..Case::custom(name, run)
            },
        )
    };
}

pub fn encryptions() -> impl Iterator<Item = Case> {
    cases!("-encrypt", set_up_plaintexts, true).into_iter()
}

/// A plaintext's length is public once its row is accepted, which memcheck cannot be told.
pub fn decryptions() -> impl Iterator<Item = Case> {
    let rejected = cases!("-rejected", set_up_bad_rows, false).map(|case| Case {
        lengths: &[&[8]],
        forged: true,
        ..case
    });
    let nearly_full = cases!("-nearly-full", set_up_nearly_full, false).map(|case| Case {
        lengths: &[&[8]],
        forged: true,
        ..case
    });
    cases!("-decrypt", set_up_stored_values, false)
        .into_iter()
        .chain(rejected)
        .chain(nearly_full)
}

/// These move plaintext outside the guard, so the residue check does not take them.
pub fn copies() -> Case {
    Case {
        lengths: &[&[8]],
        set_up: set_up_stored_values::<ECB>,
        ..Case::custom("column-clone-compare-clear", |state| {
            // SAFETY: `set_up_plaintexts` has put an `Input`.
            let Input { sm4, rows, .. } = unsafe { state.object.get() };
            let mut column = Column::with_capacity(rows.len(), 200);
            (Form::ecb(sm4).decrypt(rows.iter().map(Option::as_deref), &mut column)).unwrap();
            state.accepted = column.clone() == column;
            column.clear();
        })
    }
}

/// Secret bytes of the current sample, from which nonces and IVs are drawn.
static mut RANDOM_BYTES: [u8; 4096] = [0; _];

/// Replaces the system's generator under `--cfg getrandom_backend="custom"`, so that a trace has no
/// system call, and nonces are secrets like any other.
#[unsafe(no_mangle)]
unsafe extern "Rust" fn __getrandom_v03_custom(
    destination: *mut u8,
    len: usize,
) -> Result<(), getrandom::Error> {
    assert!(len <= 4096);
    // SAFETY: the subject has one thread, and `getrandom` passes a buffer of `len` bytes.
    unsafe { destination.copy_from_nonoverlapping((&raw const RANDOM_BYTES).cast(), len) };
    Ok(())
}

fn make_form<'a, const FORM: u8>(sm4: &'a Sm4, gcm: &'a Sm4Gcm, iv: &'a [u8; 16]) -> Form<'a> {
    match FORM {
        ECB => Form::ecb(sm4),
        CBC_WITH_IV => Form::cbc_with_iv(sm4, iv.into()),
        CBC => Form::cbc(sm4),
        _ => Form::gcm(gcm, &iv[..5]),
    }
}

fn set_up_plaintexts<const FORM: u8>(state: &mut State) {
    let (sm4, data) = (state.inputs.keys().cipher(), &state.inputs.secrets.data);
    // SAFETY: the subject has one thread.
    unsafe { RANDOM_BYTES = *data.last_chunk().unwrap() };
    let lengths = ROW_LENGTHS.iter().cycle().take(state.inputs.len);
    let rows = (data.windows(90).step_by(30).zip(lengths))
        .map(|(bytes, &len)| Some(bytes[..len?].to_vec()));
    state.object.put(Input {
        gcm: sm4.clone().into(),
        sm4,
        rows: rows.collect(),
        output: Column::new(),
    });
}

fn set_up_stored_values<const FORM: u8>(state: &mut State) {
    set_up_plaintexts::<FORM>(state);
    // SAFETY: `set_up_plaintexts` has put an `Input`.
    let Input { sm4, gcm, rows, .. } = unsafe { state.object.get() };
    let (form, mut column) = (
        make_form::<FORM>(sm4, gcm, &state.inputs.secrets.iv),
        Column::new(),
    );
    (form.encrypt(rows.iter().map(Option::as_deref), &mut column)).unwrap();
    *rows = Vec::from_iter(column.iter().map(|row| row.map(<[u8]>::to_vec)));
}

/// Truncates the second row, and gives the first a bad tag or bad padding. Which byte is wrong, and
/// whether the padding length is in range, are secret.
fn set_up_bad_rows<const FORM: u8>(state: &mut State) {
    set_up_stored_values::<FORM>(state);
    // SAFETY: `set_up_plaintexts` has put an `Input`.
    let Input { sm4, rows, .. } = unsafe { state.object.get() };
    let [Some(first), Some(second), ..] = &mut rows[..] else {
        unreachable!("the first two of ROW_LENGTHS are not null")
    };
    second.pop();
    let secrets = &state.inputs.secrets;
    let (before, last_block) = first.split_last_chunk_mut::<16>().unwrap();
    let chaining_value = match FORM {
        GCM => return last_block[secrets.wrong_byte] ^= 1,
        ECB => [0; 16],
        _ => *before.last_chunk().unwrap_or(&secrets.iv),
    };
    let plaintext = secrets.make_badly_padded_block();
    let mut block = Block::<Sm4>::from_fn(|index| plaintext[index] ^ chaining_value[index]);
    sm4.encrypt_block(&mut block);
    *last_block = block.into();
}

/// The same rows, for a column that can hold their plaintext but not the scratch space for them all.
fn set_up_nearly_full<const FORM: u8>(state: &mut State) {
    /// The limit of a column under `--cfg sm4_test_column_limit`.
    const MAX_COLUMN_LEN: usize = 1 << 15;
    set_up_bad_rows::<FORM>(state);
    // SAFETY: `set_up_plaintexts` has put an `Input`.
    let Input { sm4, output, .. } = unsafe { state.object.get() };
    let filler = alloc::vec![0; MAX_COLUMN_LEN - 192 - 1];
    Form::ecb(sm4).encrypt([Some(&filler[..])], output).unwrap();
}

fn run<const FORM: u8, const ENCRYPTS: bool>(state: &mut State) {
    // SAFETY: `set_up_plaintexts` has put an `Input`.
    let Input {
        sm4,
        gcm,
        rows,
        output,
    } = unsafe { state.object.get() };
    let form = make_form::<FORM>(sm4, gcm, &state.inputs.secrets.iv);
    let (rows, mut column) = (rows.iter().map(Option::as_deref), take(output));
    state.accepted = match ENCRYPTS {
        true => form.encrypt(rows, &mut column).is_ok(),
        false => form.decrypt(rows, &mut column).is_ok(),
    };
}
