//! Arm's data-independent timing bit. Arm promises steady timing only while it is set.
//!
//! The `aarch64-dit` crate has no barrier after setting it, and its detection panics before iOS 15.
#![allow(unsafe_code, reason = "instructions with no intrinsic")]

/// Calls `work` with Arm's bit for data-independent timing set, where the CPU has one.
///
/// Every call of this crate does so by itself, and restores the bit. That is slow on some cores,
/// so put this around many short calls, which then leave the bit alone.
///
/// ```
/// use sm4_simd::{KeyInit, Sm4, cipher::BlockCipherEncrypt};
///
/// let (sm4, mut block) = (Sm4::new(&[1; 16].into()), [2; 16].into());
/// sm4_simd::with_steady_timing(|| (0..1000).for_each(|_| sm4.encrypt_block(&mut block)));
/// ```
#[inline(always)]
pub fn with_steady_timing<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(all(target_arch = "aarch64", not(miri)))]
    let _cleared_on_drop = super::Token::detect().and_then(aarch64::set);
    work()
}

#[cfg(all(target_arch = "aarch64", not(miri)))]
mod aarch64 {
    use crate::cpu::{Token, features};
    use core::arch::asm;

    features!(Dit: "dit");
    features!(Sb: "sb");

    const BIT: u64 = 1 << 24;

    pub struct WasClear(Token<Dit>);

    // The new instructions are given by number, which assemblers take without the feature. None
    // is `nomem`, so no work moves across them.

    #[inline(always)]
    pub fn set(token: Token<Dit>) -> Option<WasClear> {
        let register: u64;
        // SAFETY: the token proves that the register exists.
        unsafe {
            asm!("mrs {}, s3_3_c4_c2_5", out(reg) register, options(nostack, preserves_flags))
        };
        (register & BIT == 0).then(|| {
            write::<1>(token);
            stop_speculation();
            WasClear(token)
        })
    }

    #[inline(always)]
    fn write<const VALUE: u32>(_: Token<Dit>) {
        /// `msr dit, #0`
        const CLEAR: u32 = 0xd503_405f;
        // SAFETY: as above, and the bit changes only timing.
        unsafe { asm!(".inst {}", const CLEAR | VALUE << 8, options(nostack, preserves_flags)) };
    }

    /// Later instructions might otherwise start before the bit is set. Apple asks for this in
    /// "Writing ARM64 code for Apple platforms".
    #[inline(always)]
    fn stop_speculation() {
        const SB: u32 = 0xd503_30ff;
        // SAFETY: the token proves `sb`, and barriers change no state.
        unsafe {
            match Token::<Sb>::detect() {
                Some(_) => asm!(".inst {}", const SB, options(nostack, preserves_flags)),
                None => asm!("dsb nsh", "isb", options(nostack, preserves_flags)),
            }
        }
    }

    impl Drop for WasClear {
        #[inline(always)]
        fn drop(&mut self) {
            write::<0>(self.0);
        }
    }
}
