//! The least that a program needs on each bare target: an entry point, output and an exit.
#![no_std]
#![cfg_attr(target_arch = "avr", feature(asm_experimental_arch))]

pub mod answers;
#[cfg(not(target_arch = "wasm32"))]
pub mod stack;

pub use platform::exit;

/// Makes `$run` the program. It prints "done" if that returns.
#[macro_export]
macro_rules! entry {
    ($run:ident) => {
        // avr-libc's start-up code sets the stack and copies the statics, then calls `main`.
        #[cfg_attr(target_arch = "avr", unsafe(export_name = "main"))]
        #[cfg_attr(not(target_arch = "avr"), unsafe(export_name = "_start"))]
        extern "C" fn start() -> ! {
            $run();
            $crate::print("done\n");
            $crate::exit()
        }
    };
}

#[inline(never)]
pub fn print(text: &str) {
    for byte in text.bytes() {
        platform::put(byte);
    }
}

/// Prints a line such as `stack 0x01a0`.
#[inline(never)]
pub fn report(name: &str, value: u16) {
    print(name);
    print(" 0x");
    for shift in [12, 8, 4, 0] {
        platform::put(b"0123456789abcdef"[usize::from(value >> shift & 15)]);
    }
    print("\n");
}

/// AVR's 16-bit Timer1.
pub mod timer {
    const LOW: *mut u8 = 0x84 as _;
    const HIGH: *mut u8 = 0x85 as _;
    const CONTROL: *mut u8 = 0x81 as _;
    const FLAGS: *mut u8 = 0x36 as _;

    pub const EVERY_CYCLE: u8 = 1;
    pub const EVERY_EIGHTH_CYCLE: u8 = 2;

    pub fn restart(rate: u8) {
        // SAFETY: these are the timer's registers, in the order that its 16-bit latch needs.
        unsafe {
            CONTROL.write_volatile(rate);
            HIGH.write_volatile(0);
            LOW.write_volatile(0);
        }
    }

    pub fn ticks() -> u16 {
        // SAFETY: as above.
        unsafe { u16::from_le_bytes([LOW.read_volatile(), HIGH.read_volatile()]) }
    }

    pub fn has_overflowed() -> bool {
        // SAFETY: as above.
        unsafe { FLAGS.read_volatile() & 1 == 1 }
    }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    print("FAILED\n");
    exit()
}

/// qemu-user, through Linux's system calls.
#[cfg(any(target_arch = "riscv32", target_arch = "arm"))]
mod platform {
    use core::arch::asm;

    const ARM: bool = cfg!(target_arch = "arm");

    /// # Safety
    /// The arguments must be valid for the call, which must write to no memory.
    unsafe fn syscall(number: usize, [a, b, c]: [usize; 3]) {
        // SAFETY: the caller's promise. `r7` is the frame pointer, so it is put back.
        unsafe {
            #[cfg(target_arch = "arm")]
            asm!("mov r12, r7", "mov r7, r3", "svc 0", "mov r7, r12",
                inout("r0") a => _, in("r1") b, in("r2") c, in("r3") number, out("r12") _);
            #[cfg(target_arch = "riscv32")]
            asm!("ecall", inout("a0") a => _, in("a1") b, in("a2") c, in("a7") number);
        }
    }

    pub fn put(byte: u8) {
        // SAFETY: `write` reads the one byte.
        unsafe { syscall(if ARM { 4 } else { 64 }, [1, &raw const byte as usize, 1]) }
    }

    pub fn exit() -> ! {
        loop {
            // SAFETY: `exit` takes no pointer.
            unsafe { syscall(if ARM { 1 } else { 93 }, [0; 3]) }
        }
    }
}

/// An ATmega1284P in simavr, through its first UART.
#[cfg(target_arch = "avr")]
mod platform {
    const UCSR0B: *mut u8 = 0xc1 as _;
    const UCSR0A: *mut u8 = 0xc0 as _;
    const UDR0: *mut u8 = 0xc6 as _;
    const TRANSMIT: u8 = 1 << 3;
    const READY: u8 = 1 << 5;

    pub fn put(byte: u8) {
        // SAFETY: these are the UART's registers.
        unsafe {
            UCSR0B.write_volatile(TRANSMIT);
            while UCSR0A.read_volatile() & READY == 0 {}
            UDR0.write_volatile(byte);
        }
    }

    pub fn exit() -> ! {
        loop {
            // SAFETY: touches no memory. simavr quits on a sleep that nothing can end.
            unsafe { core::arch::asm!("cli", "sleep") }
        }
    }
}

/// Node, through the imports that `wasm.js` gives.
#[cfg(target_arch = "wasm32")]
mod platform {
    #[link(wasm_import_module = "host")]
    unsafe extern "C" {
        pub safe fn put(byte: u8);
        pub safe fn exit() -> !;
    }
}
