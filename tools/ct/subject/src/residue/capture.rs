//! Runs a step on a clean stack with clean registers, and copies out what it leaves.
//!
//! It is all in assembly, since compiled code would leave values of its own and overwrite the step's.

use crate::{cases::Step, state::State};
use core::arch::naked_asm;

/// Bytes of stack that are scanned.
const DEPTH: usize = 32 * 1024;
/// Each register gets 64 bytes, whatever its width.
const REGISTERS: usize = (32 + 8) * 64;
/// The stack from its deepest byte, then the vector registers, then AVX-512's masks.
pub type Image = [u8; DEPTH + REGISTERS];

pub enum Place {
    /// Bytes below the stack pointer at the call.
    Stack(usize),
    Register(usize),
    Mask(usize),
}

impl Place {
    pub fn of(index: usize) -> Self {
        match index.checked_sub(DEPTH) {
            None => Self::Stack(DEPTH - index),
            Some(offset) if offset / 64 < 32 => Self::Register(offset / 64),
            Some(offset) => Self::Mask(offset / 64 - 32),
        }
    }
}

pub fn capture(step: Step, state: &mut State, image: &mut Image) {
    extern "C" fn enter(state: &mut State, step: &Step) {
        step(state);
    }
    // SAFETY: the main thread's stack reaches `DEPTH` further, and the CPU has registers that wide.
    unsafe { run_clean(state, &step, enter, image, register_width()) };
    assert_eq!(
        image[..1024],
        [0; 1024],
        "the step went deeper than the scan"
    );
}

pub fn register_width() -> usize {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx512bw") {
        return 64;
    } else if is_x86_feature_detected!("avx") {
        return 32;
    }
    16
}

pub fn register_prefix() -> &'static str {
    match register_width() {
        64 => "zmm",
        32 => "ymm",
        _ if cfg!(target_arch = "x86_64") => "xmm",
        _ => "v",
    }
}

/// General registers are cleared too, since a callee may save the caller's on the stack.
#[cfg(target_arch = "x86_64")]
#[unsafe(naked)]
unsafe extern "C" fn run_clean(
    state: &mut State,
    step: &Step,
    enter: extern "C" fn(&mut State, &Step),
    image: &mut Image,
    register_width: usize,
) {
    naked_asm!(
        ".irp r, rbx,rbp,r12,r13,r14,r15,rcx,r8,r8", "push \\r", ".endr",
        "xor eax, eax",
        "mov rcx, rsp",
        "lea r9, [rsp - {DEPTH}]",
        "2:", "sub rcx, 64",
        ".irp n, 0,1,2,3,4,5,6,7", "mov [rcx + 8 * \\n], rax", ".endr",
        "cmp rcx, r9", "ja 2b",

        ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15", "pxor xmm\\n, xmm\\n", ".endr",
        "cmp r8, 32", "jb 3f", "vzeroall", "je 3f",
        ".irp n, 16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31", "vpxord zmm\\n, zmm\\n, zmm\\n", ".endr",
        ".irp n, 0,1,2,3,4,5,6,7", "kxorq k\\n, k\\n, k\\n", ".endr",
        "3:",
        ".irp r, rbx,rbp,rcx,r8,r9,r10,r11,r12,r13,r14,r15", "xor \\r, \\r", ".endr",
        "call rdx",

        "mov rdi, [rsp + 16]",
        "cmp qword ptr [rsp], 32", "jb 4f", "je 5f",
        ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31",
        "vmovdqu64 [rdi + {DEPTH} + 64 * \\n], zmm\\n", ".endr",
                ".irp n, 0,1,2,3,4,5,6,7", "kmovq [rdi + {DEPTH} + 64 * (32 + \\n)], k\\n", ".endr",
        "jmp 6f",
        "4:",
        ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15", "movdqu [rdi + {DEPTH} + 64 * \\n], xmm\\n", ".endr",
        "jmp 6f",
        "5:",
        ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15", "vmovdqu [rdi + {DEPTH} + 64 * \\n], ymm\\n", ".endr",
        "6:",
        "lea rsi, [rsp - {DEPTH}]",
        "mov ecx, {DEPTH} / 8",
        "rep movsq",
        ".irp r, r8,r8,rcx,r15,r14,r13,r12,rbp,rbx", "pop \\r", ".endr",
        "ret",
        DEPTH = const DEPTH,
    )
}

/// General registers are cleared too, since a callee may save the caller's on the stack.
#[cfg(target_arch = "aarch64")]
#[unsafe(naked)]
unsafe extern "C" fn run_clean(
    state: &mut State,
    step: &Step,
    enter: extern "C" fn(&mut State, &Step),
    image: &mut Image,
    register_width: usize,
) {
    naked_asm!(
        "sub sp, sp, 176",
        "str x3, [sp, 160]",
        ".irp n, 19,20,21,22,23,24,25,26,27,28,29,30", "str x\\n, [sp, 8 * (\\n - 19)]", ".endr",
        ".irp n, 8,9,10,11,12,13,14,15", "str d\\n, [sp, 8 * (\\n + 4)]", ".endr",
        "mov x4, sp",
        "sub x5, x4, {DEPTH}",
        "2:",
        ".rept 8", "stp xzr, xzr, [x4, -16]!", ".endr",
        "cmp x4, x5", "b.hi 2b",

        ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31",
        "movi v\\n\\().2d, 0", ".endr",
        ".irp n, 3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29", "mov x\\n, 0", ".endr",
        "blr x2",

        "ldr x3, [sp, 160]",
        "add x6, x3, {DEPTH}",
        ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31",
        "str q\\n, [x6, 64 * \\n]", ".endr",
        "sub x5, sp, {DEPTH}",
        "3:",
        ".rept 8", "ldp x7, x8, [x5], 16", "stp x7, x8, [x3], 16", ".endr",
        "cmp x3, x6", "b.lo 3b",
        ".irp n, 19,20,21,22,23,24,25,26,27,28,29,30", "ldr x\\n, [sp, 8 * (\\n - 19)]", ".endr",
        ".irp n, 8,9,10,11,12,13,14,15", "ldr d\\n, [sp, 8 * (\\n + 4)]", ".endr",
        "add sp, sp, 176",
        "ret",
        DEPTH = const DEPTH,
    )
}

/// This target has no vector registers.
#[cfg(target_arch = "arm")]
#[unsafe(naked)]
unsafe extern "C" fn run_clean(
    state: &mut State,
    step: &Step,
    enter: extern "C" fn(&mut State, &Step),
    image: &mut Image,
    register_width: usize,
) {
    naked_asm!(
        "push {{r3-r11, lr}}",
        "mov r4, sp",
        "sub r5, r4, {DEPTH}",
        "movs r3, 0",
        "2:", "str r3, [r4, #-4]!", "cmp r4, r5", "bhi 2b",
        ".irp n, 4,5,6,7,8,9,10,11,12", "mov r\\n, r3", ".endr",
        "blx r2",

        "ldr r3, [sp]",
        "mov r4, sp",
        "sub r5, r4, {DEPTH}",
        "3:", "ldr r0, [r5], #4", "str r0, [r3], #4", "cmp r5, r4", "blo 3b",
        "pop {{r3-r11, pc}}",
        DEPTH = const DEPTH,
    )
}
