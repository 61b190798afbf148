//! One leak for each place that is scanned and each rule that is applied. Each touches nothing else.

use super::Rule;
use crate::cases::Case;
use crate::catalogue::Operation;
use crate::state::State;
use alloc::{vec, vec::Vec};
use sm4_simd::cipher::BlockCipherEncrypt;

pub fn all(rule: Rule) -> Vec<Case> {
    let mut plants = vec![
        Case::custom("planted-key-on-stack", |s| {
            spill(&s.inputs.secrets.keys[0][0])
        }),
        Case::custom("planted-tweak-key-on-stack", |s| {
            spill(&s.inputs.secrets.keys[1][0])
        }),
        #[cfg(target_pointer_width = "64")]
        Case::custom("planted-key-in-register", |s| {
            load_last_lane(&s.inputs.secrets.keys[0])
        }),
        Case {
            operation: Operation::named("gcm-split-seal"),
            set_up: keep_final_hash,
            ..Case::custom("planted-hash", spill_kept)
        },
    ];
    if rule == Rule::Everything {
        plants.push(Case {
            set_up: |s| {
                _ = s
                    .object
                    .put(s.inputs.secrets.keys[0][0] ^ s.inputs.secrets.iv[0])
            },
            ..Case::custom("planted-state", spill_kept)
        });
    }
    plants
}

/// By way of the crate's own tag, so this also checks the values that are searched for.
fn keep_final_hash(s: &mut State) {
    let mut sealed = s.inputs.clone();
    sealed.operation.run(sealed.message()).unwrap();
    let mut mask = s.inputs.secrets.iv;
    mask[12..].copy_from_slice(&[0, 0, 0, 1]);
    s.inputs.keys().cipher().encrypt_block((&mut mask).into());
    s.object.put(sealed.tag[0] ^ mask[0]);
}

fn spill_kept(s: &mut State) {
    // SAFETY: the case's `set_up` has put a byte there.
    spill(unsafe { s.object.get() });
}

#[inline(never)]
fn spill(byte: &u8) {
    let mut local = 0;
    // SAFETY: it is a local variable.
    unsafe { (&raw mut local).write_volatile(*byte) }
}

/// Into the top of the last register.
#[cfg(target_pointer_width = "64")]
fn load_last_lane(block: &[u8; 16]) {
    use core::arch::asm;
    let block = block.as_ptr();
    // SAFETY: each reads the block, and the CPU has registers of that width.
    unsafe {
        match super::capture::register_width() {
            #[cfg(target_arch = "x86_64")]
            64 => asm!("vinserti32x4 zmm31, zmm31, [{}], 3", in(reg) block, out("zmm31") _),
            #[cfg(target_arch = "x86_64")]
            32 => asm!("vinsertf128 ymm15, ymm15, [{}], 1", in(reg) block, out("xmm15") _),
            #[cfg(target_arch = "x86_64")]
            16 => asm!("movdqu xmm15, [{}]", in(reg) block, out("xmm15") _),
            #[cfg(target_arch = "aarch64")]
            16 => asm!("ld1 {{v31.d}}[1], [{}]", in(reg) block, out("v31") _),
            _ => unreachable!(),
        }
    }
}
