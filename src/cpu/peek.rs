//! Looks into a value whose fields are private. What it finds may steer speed, and nothing else.
#![allow(unsafe_code, reason = "an optimisation barrier")]

/// The least of the words that make up `value`: of pointers and a length, nearly always the length.
/// It is zero on other targets than x86 and aarch64.
#[inline(always)]
pub(crate) fn least_word<T>(value: &mut T) -> usize {
    cfg_select! {
        all(any(target_arch = "x86", target_arch = "x86_64", target_arch = "aarch64"), not(miri)) => {
            let words = core::ptr::from_mut(value).cast::<core::mem::MaybeUninit<usize>>();
            let word = |index| {
                // SAFETY: the word lies within `value`, and `MaybeUninit` admits any bytes.
                let bytes = unsafe { words.add(index).read_unaligned() };
                let word: usize;
                // SAFETY: no instruction runs. `asm!` takes `MaybeUninit`, and its output is whatever the
                // register holds. Without `pure` it runs once, so even padding gives one number.
                unsafe {
                    core::arch::asm!("/* {} */", inout(reg) bytes => word, options(nomem, nostack, preserves_flags));
                }
                word
            };
            (0..size_of::<T>() / size_of::<usize>()).map(word).min().unwrap_or(0)
        }
        _ => {
            _ = value;
            0
        }
    }
}
