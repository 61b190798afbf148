//! Finds how much stack some work takes, by painting it first.

/// Twice the stack that the crate may need.
const PAINTED: usize = if cfg!(target_arch = "avr") {
    1024
} else {
    8192
};

/// Runs `work` twice, and prints its peak.
#[inline(always)]
pub fn report(mut work: impl FnMut()) {
    // Two colours, since the deepest byte written may happen to equal one.
    let peak = stack_used(0x55, &mut work).max(stack_used(0xaa, &mut work));
    crate::report("stack", peak as u16);
}

#[inline(never)]
fn stack_used(colour: u8, work: &mut impl FnMut()) -> usize {
    let bottom = stack_pointer().wrapping_sub(PAINTED);
    for i in 0..PAINTED {
        // SAFETY: this is free stack, and there are no interrupts or signals to use it.
        unsafe { bottom.add(i).write_volatile(colour) };
    }
    work();
    let mut untouched = 0;
    // SAFETY: as above.
    while untouched < PAINTED && unsafe { bottom.add(untouched).read_volatile() } == colour {
        untouched += 1;
    }
    PAINTED - untouched
}

/// The address of the last byte pushed.
#[inline(always)]
fn stack_pointer() -> *mut u8 {
    let sp: usize;
    // SAFETY: only reads the stack pointer, which AVR maps to 0x5d and keeps one byte lower.
    unsafe {
        #[cfg(target_arch = "arm")]
        core::arch::asm!("mov {}, sp", out(reg) sp);
        #[cfg(target_arch = "riscv32")]
        core::arch::asm!("mv {}, sp", out(reg) sp);
        #[cfg(target_arch = "avr")]
        (sp = (0x5d as *const usize).read_volatile() + 1);
    }
    sp as *mut u8
}
