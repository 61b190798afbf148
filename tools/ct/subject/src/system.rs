//! Raw Linux calls, which qemu also serves to programs built for bare targets, and `wasm.js` to wasm.

use core::fmt;

/// The numbers of `read`, `write` and `exit`. `wasm.js` uses the generic ones.
const CALL_NUMBERS: [usize; 3] = cfg_select! {
    target_arch = "x86_64" => [0, 1, 60],
    target_arch = "arm" => [3, 4, 1],
    _ => [63, 64, 93],
};
const WRITE: usize = CALL_NUMBERS[1];

/// It is inlined so that a trace holds nothing but the operation.
///
/// # Safety
/// `address` and `len` must be valid for the call that has `number`.
#[inline(always)]
unsafe fn call_system(number: usize, first: i32, address: *const u8, len: usize) -> isize {
    #[cfg(target_arch = "wasm32")]
    #[link(wasm_import_module = "host")]
    unsafe extern "C" {
        fn call_host(number: usize, first: isize, address: *const u8, len: usize) -> isize;
    }
    #[cfg(not(target_arch = "wasm32"))]
    use core::arch::asm;

    let mut value = first as isize;
    // SAFETY: the caller's promise, and the registers that change are declared.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!("syscall", inout("rax") number => value, in("rdi") value, in("rsi") address, in("rdx") len, out("rcx") _, out("r11") _);
        #[cfg(target_arch = "aarch64")]
        asm!("svc 0", in("x8") number, inout("x0") value, in("x1") address, in("x2") len);
        #[cfg(any(target_arch = "riscv32", target_arch = "riscv64"))]
        asm!("ecall", in("a7") number, inout("a0") value, in("a1") address, in("a2") len);
        // Thumb reserves r7, which takes the call's number.
        #[cfg(target_arch = "arm")]
        asm!("push {{r7}}", "mov r7, r3", "svc 0", "pop {{r7}}", inout("r0") value, in("r1") address, in("r2") len, in("r3") number);
        #[cfg(target_arch = "wasm32")]
        (value = call_host(number, value, address, len));
    }
    value
}

#[inline(always)]
pub fn write(descriptor: i32, bytes: &[u8]) {
    // SAFETY: `write` only reads `bytes`.
    unsafe { call_system(WRITE, descriptor, bytes.as_ptr(), bytes.len()) };
}

/// Standard output on every target.
pub struct Stdout;

impl fmt::Write for Stdout {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        write(1, text.as_bytes());
        Ok(())
    }

    /// One system call for each line, since they are slow in Bochs.
    fn write_fmt(&mut self, arguments: fmt::Arguments<'_>) -> fmt::Result {
        self.write_str(&alloc::fmt::format(arguments))
    }
}

/// Adds the DIT bit, which qemu 7.2 has but does not report. With `SM4_OLD_CPU` set, it removes AES
/// and PMULL, which every Arm CPU of qemu has, and the barrier SB.
#[cfg(all(target_arch = "aarch64", target_os = "linux"))]
#[unsafe(no_mangle)]
extern "C" fn getauxval(key: u64) -> u64 {
    const AT_HWCAP: u64 = 16;
    const AES_PMULL_AND_SB: u64 = 1 << 3 | 1 << 4 | 1 << 29;
    const DIT: u64 = 1 << 24;
    unsafe extern "C" {
        safe fn __getauxval(key: u64) -> u64;
    }
    match (key, __getauxval(key)) {
        (AT_HWCAP, features) if std::env::var_os("SM4_OLD_CPU").is_some() => {
            features & !AES_PMULL_AND_SB | DIT
        }
        (AT_HWCAP, features) => features | DIT,
        (_, value) => value,
    }
}

#[cfg(not(target_os = "linux"))]
mod bare {
    use super::*;
    use alloc::vec::Vec;

    const READ: usize = CALL_NUMBERS[0];
    const EXIT: usize = CALL_NUMBERS[2];

    fn exit(status: i32) -> ! {
        loop {
            // SAFETY: `exit` takes no pointer.
            unsafe { call_system(EXIT, status, core::ptr::null(), 0) };
        }
    }

    #[unsafe(no_mangle)]
    extern "C" fn _start() -> ! {
        let mut line = [0; 100];
        // SAFETY: `read` writes within `line`.
        let len = unsafe { call_system(READ, 0, line.as_mut_ptr(), line.len()) };
        let line = str::from_utf8(&line[..len as usize]).unwrap();
        crate::run(&Vec::from_iter(line.split_whitespace()));
        exit(0)
    }

    #[panic_handler]
    fn panic(info: &core::panic::PanicInfo) -> ! {
        // The heap may be the cause, so this does not allocate.
        let _ = fmt::write(&mut Stdout, format_args!("{info}\n"));
        exit(1)
    }
}
