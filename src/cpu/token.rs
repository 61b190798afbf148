//! Proofs that the CPU has a set of features.
#![allow(unsafe_code, reason = "calls with target features on")]

use super::Guard;
use core::marker::PhantomData;

/// A set of target features. Only `features!` implements this.
///
/// # Safety
/// `detected` may be true only if the CPU has all of `NAMES`, and `call` may turn on no others.
pub(crate) unsafe trait Features: Copy + 'static {
    const NAMES: &[&str];

    fn detected() -> bool;

    /// # Safety
    /// The CPU must have the features.
    unsafe fn call<R>(f: impl FnOnce() -> R) -> R;
}

/// Proof that the CPU has `F`. Every other proof in the crate is a struct that holds one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Token<F>(PhantomData<F>);

impl<F: Features> Token<F> {
    #[inline]
    pub fn detect() -> Option<Self> {
        F::detected().then_some(Self(PhantomData))
    }

    /// Whether `F` names all of `Part`.
    pub const fn covers<Part: Features>() -> bool {
        let mut wanted = Part::NAMES;
        while let [name, rest @ ..] = wanted {
            let mut i = 0;
            while i < F::NAMES.len()
                && !F::NAMES[i].as_bytes().eq_ignore_ascii_case(name.as_bytes())
            {
                i += 1;
            }
            if i == F::NAMES.len() {
                return false;
            }
            wanted = rest;
        }
        true
    }

    /// A proof of some of the same features. Asking for any other does not compile.
    #[inline(always)]
    pub fn implies<Part: Features>(self) -> Token<Part> {
        const { assert!(Self::covers::<Part>(), "the token lacks a feature") };
        Token(PhantomData)
    }

    /// `implies`, or `None` if `F` lacks a feature of `Part`.
    #[inline(always)]
    pub fn try_implies<Part: Features>(self) -> Option<Token<Part>> {
        match const { Self::covers::<Part>() } {
            true => Some(Token(PhantomData)),
            false => None,
        }
    }

    /// Calls `f` out of line with the features on. `f` must be `#[inline(always)]`, and any closure
    /// within it is compiled without them. What `f` captures is no longer a constant.
    #[inline(always)]
    pub fn call<R>(self, f: impl FnOnce() -> R) -> R {
        // SAFETY: `self` proves the features.
        unsafe { F::call(f) }
    }

    /// `call` for code that handles secrets: the guard learns how far down its frame reaches.
    #[inline(always)]
    pub fn enter<R>(self, guard: &Guard, f: impl FnOnce() -> R) -> R {
        self.call(
            #[inline(always)]
            move || {
                guard.cover_frame();
                f()
            },
        )
    }
}

/// Defines a set of `Features`. They are listed once, for both detection and code generation.
/// List implied features too: `Token::implies` compares names.
macro_rules! features {
    ($(#[$doc:meta])* $name:ident: $($feature:tt),*) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub(crate) enum $name {}

        // SAFETY: all three items are made from the one list.
        unsafe impl crate::cpu::Features for $name {
            const NAMES: &[&str] = &[$($feature),*];

            #[inline]
            fn detected() -> bool {
                $crate::cpu::features!(@detect $($feature),*)
            }

            #[inline(never)]
            $(#[target_feature(enable = $feature)])*
            unsafe fn call<R>(f: impl FnOnce() -> R) -> R {
                f()
            }
        }
    };
    (@detect) => { true };
    (@detect $($feature:tt),+) => {{
        cfg_select! {
            any(target_arch = "x86", target_arch = "x86_64", target_arch = "aarch64") => {{
                cpufeatures::new!(cached, $($feature),+);
                cached::get()
            }}
            // An engine validates the whole module, so code that runs has all the module's features.
            target_arch = "wasm32" => true,
            // Elsewhere a program cannot ask, so the target decides.
            _ => cfg!(all($(target_feature = $feature),+)),
        }
    }};
}
pub(crate) use features;

features! {
    /// What every CPU has.
    Baseline:
}

impl Token<Baseline> {
    pub const ANY_CPU: Self = Self(PhantomData);
}

/// Defines methods whose bodies are intrinsics on registers alone, for a type that holds a `Token`
/// of the features that they need.
#[allow(unused_macros, reason = "for architectures with intrinsics")]
macro_rules! intrinsics {
    ($(fn $name:ident($this:ident $(, $arg:ident: $type:ty)*) -> $result:ty = $body:expr;)+) => {$(
        #[inline(always)]
        fn $name($this $(, $arg: $type)*) -> $result {
            // SAFETY: `self` proves the features, and no pointer is involved.
            unsafe { $body }
        }
    )+};
}
pub(crate) use intrinsics;
