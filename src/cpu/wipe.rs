//! Erasing an object's secrets, under the `zeroize` feature.

/// Overwrites `secrets` with `blank`, in wide stores that the compiler may not drop.
#[inline(always)]
pub(crate) fn wipe<T: Copy>(secrets: &mut [T], blank: T) {
    if cfg!(feature = "zeroize") {
        // Not `fill`, which clones `blank` a byte at a time at opt-levels 0 and `z`.
        for secret in &mut *secrets {
            *secret = blank;
        }
    }
    #[cfg(feature = "zeroize")]
    zeroize::optimization_barrier(secrets);
}

/// Gives a type that wipes its secrets the marker that says so, and a `Debug` that hides them.
macro_rules! holds_secrets {
    (impl[$($generics:tt)*] $type:ty, shown as $name:expr $(, wiped if $($bound:tt)+)?) => {
        impl<$($generics)*> core::fmt::Debug for $type {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                write!(f, "{} {{ ... }}", $name)
            }
        }

        #[cfg(feature = "zeroize")]
        impl<$($generics)*> zeroize::ZeroizeOnDrop for $type
        $(where $($bound)+: zeroize::ZeroizeOnDrop)? {}
    };
}
pub(crate) use holds_secrets;

/// Asserts that a type which holds secrets is no more than these fields. A move could fill padding
/// with old secrets from the stack, and nothing would wipe those.
macro_rules! no_padding {
    ($type:ty: $($field:tt),+) => {
        const _: () = {
            const fn size<F>(_: fn(&$type) -> *const F) -> usize {
                size_of::<F>()
            }
            assert!(size_of::<$type>() == 0 $(+ size(|object| &raw const object.$field))+);
        };
    };
}
pub(crate) use no_padding;
