//! Zeroing dead stack, and the registers that a call may change. No intrinsic can name a register.
//!
//! This goes by the CPU and not by the backend, since `memcpy` uses the widest registers there are.
#![allow(unsafe_code, reason = "instructions with no intrinsic")]

use core::mem::MaybeUninit;

type Stack = [MaybeUninit<u8>];

/// Not `wipe`, which stores a byte at a time at opt-level `z`.
#[inline(always)]
fn zero(stack: &mut Stack) {
    // SAFETY: the pointer and the length are the slice's own.
    unsafe { stack.as_mut_ptr().write_bytes(0, stack.len()) };
    #[cfg(feature = "zeroize")]
    zeroize::optimization_barrier(stack);
}

#[cfg(all(target_feature = "sse2", not(miri)))]
pub(super) use x86::stack_and_registers;

#[cfg(not(all(target_feature = "sse2", not(miri))))]
#[inline(never)]
pub(super) fn stack_and_registers(stack: &mut Stack) {
    zero(stack);
    #[cfg(all(target_arch = "aarch64", target_feature = "neon", not(miri)))]
    // SAFETY: the target has NEON, and the ABI declares all of these registers as clobbered.
    unsafe {
        core::arch::asm!(
            ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15",
            r"movi v\n\().2d, 0",
            r"mov x\n, 0",
            ".endr",
            ".irp n, 16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31",
            r"movi v\n\().2d, 0",
            ".endr",
            "mov x16, 0",
            "mov x17, 0",
            #[cfg(target_feature = "sve")]
            concat!(
                ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n",
                r"pfalse p\n\().b",
                "\n.endr"
            ),
            clobber_abi("C"),
            options(nomem, nostack, preserves_flags),
        );
    }
}

#[cfg(all(target_feature = "sse2", not(miri)))]
mod x86 {
    use super::{Stack, zero};
    use crate::cpu::{Token, features};
    use core::arch::asm;

    // Older CPUs with AVX-512, which lack GFNI, lower their clock for 512-bit stores.
    features!(QuickAvx512: "avx", "avx512f", "avx512vl", "gfni");
    features!(Avx512: "avx512f", "avx512vl");
    features!(Avx: "avx");

    const LOW_REGISTERS: usize = if cfg!(target_arch = "x86") { 8 } else { 16 };

    #[inline(never)]
    pub(in crate::cpu) fn stack_and_registers(stack: &mut Stack) {
        if let Some(token) = Token::<QuickAvx512>::detect() {
            token.call(
                #[inline(always)]
                move || {
                    fill(stack);
                    high_registers(token.implies());
                    low_registers(Some(token.implies()));
                },
            );
        } else if let Some(token) = Token::<Avx>::detect() {
            if let Some(token) = Token::detect() {
                high_registers(token);
            }
            token.call(
                #[inline(always)]
                move || {
                    fill(stack);
                    low_registers(Some(token));
                },
            );
        } else {
            fill(stack);
            low_registers(None);
        }
    }

    /// Whole cache lines in a plain loop. `memset` takes 30 ns to start on more than 2 KiB, but
    /// is far faster than an unoptimised loop.
    #[inline(always)]
    fn fill(stack: &mut Stack) {
        const STEP: usize = 128;
        if cfg!(not(optimised)) {
            return zero(stack);
        }
        let len = stack.len();
        let unaligned = stack.as_ptr().align_offset(64) % 64;
        zero(&mut stack[..64]);
        for lines in stack[unaligned..].as_chunks_mut::<STEP>().0 {
            zero(lines);
        }
        zero(&mut stack[len - STEP..]);
    }

    /// The mask registers, and the vector registers past the sixteenth.
    #[inline(always)]
    fn high_registers(_: Token<Avx512>) {
        // SAFETY: the token proves the instruction, and the ABI declares the registers as clobbered.
        unsafe {
            asm!(
                ".irp n, 0,1,2,3,4,5,6,7",
                r"kxorw k\n, k\n, k\n",
                ".endr",
                #[cfg(target_arch = "x86_64")]
                ".irp n, 16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31",
                #[cfg(target_arch = "x86_64")]
                r"vpxord xmm\n, xmm\n, xmm\n",
                #[cfg(target_arch = "x86_64")]
                ".endr",
                clobber_abi("C"),
                options(nomem, nostack)
            );
        }
    }

    /// Only the VEX form clears the upper lanes, and it needs AVX.
    #[inline(always)]
    fn low_registers(avx: Option<Token<Avx>>) {
        // SAFETY: the target has SSE2, the token proves AVX, and each ABI declares the registers as
        // clobbered.
        unsafe {
            match avx {
                Some(_) => asm!(
                    ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15",
                    r".if \n < {}", r"vpxor xmm\n, xmm\n, xmm\n", ".endif",
                    ".endr",
                    const LOW_REGISTERS, clobber_abi("C"), options(nomem, nostack),
                ),
                None => asm!(
                    ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15",
                    r".if \n < {}", r"pxor xmm\n, xmm\n", ".endif",
                    ".endr",
                    const LOW_REGISTERS, clobber_abi("C"), options(nomem, nostack),
                ),
            }
            #[cfg(target_arch = "x86_64")]
            asm!(
                ".irp r, eax,ecx,edx,esi,edi,r8d,r9d,r10d,r11d",
                r"xor \r, \r",
                ".endr",
                clobber_abi("sysv64"),
                options(nomem, nostack),
            );
        }
    }
}
