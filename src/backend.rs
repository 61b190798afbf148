//! The choice among backends.
//!
//! `lib.rs` has each architecture's table. The `arch` module gives `MOST_LANES`, the lanes in its
//! widest vector or zero if it has none; `with_wide_vectors`; and GHASH's multipliers.

pub(crate) mod macros;

use crate::cpu::Token;
use crate::engine::Engine;
use crate::table::Kind;
pub(crate) use crate::table::with_engine;
use core::{fmt, hash};

/// One implementation of SM4. A value exists only if this CPU can run it.
///
/// [`Sm4::new`](crate::KeyInit::new) takes the fastest. Name one with
/// [`Sm4::with_backend`](crate::Sm4::with_backend) to test or to measure it.
///
/// ```
/// use sm4_simd::{Backend, Sm4};
///
/// for backend in Backend::available() {
///     let sm4 = Sm4::with_backend(&[7; 16].into(), backend);
///     assert_eq!(sm4.backend(), backend);
/// }
/// assert_eq!(Backend::from_name("soft").unwrap().to_string(), "soft");
/// ```
///
/// # Debug builds
///
/// **At opt-level 0, only `soft` is compiled,** since each vector intrinsic would be a function
/// call. To have the other backends in a debug build, add this to the workspace's `Cargo.toml`:
///
/// ```toml
/// [profile.dev.package.sm4-simd]
/// opt-level = 3
/// debug = false
/// debug-assertions = false
/// ```
///
/// # Smaller code
///
/// `RUSTFLAGS='--cfg sm4_backend="aesni-avx2"'` compiles only that backend and `soft`, which runs
/// if the CPU lacks the backend's features. The flag takes any one of the target's names, and any
/// other value is a compile error that lists them. At opt-level 0 the name is checked, but `soft`
/// is still the only backend.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Backend(pub(crate) Kind);

/// `arch::with_wide_vectors`, for a backend whose vectors the compiler may use anyway.
#[inline(always)]
pub(crate) fn with_baseline_vectors<R>(_: Backend, f: impl FnOnce() -> R) -> R {
    Token::ANY_CPU.call(f)
}

/// The most blocks in any backend's pass. It is a whole number of passes on all of them.
pub(crate) const MAX_PASS: usize = find_common_multiple(Kind::PASSES);

/// The largest of `values`, which are powers of two, so that it is a multiple of each.
pub(crate) const fn find_common_multiple(mut values: &[usize]) -> usize {
    let mut max = 1;
    while let [value, remaining @ ..] = values {
        assert!(value.is_power_of_two());
        max = if *value > max { *value } else { max };
        values = remaining;
    }
    max
}

impl Backend {
    /// The names of the backends that are compiled in this build, fastest first, whether or not
    /// this CPU supports them.
    pub const NAMES: &'static [&'static str] = Kind::NAMES;

    /// The backends that this CPU supports, fastest first. The last is always `soft`.
    #[inline]
    pub fn available() -> impl Iterator<Item = Self> {
        (0..Self::NAMES.len()).filter_map(Kind::detect).map(Self)
    }

    /// The backend of that name, if this CPU supports it.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::available().find(|backend| backend.name() == name)
    }

    /// One of [`NAMES`](Self::NAMES), such as `gfni-avx512`, `neon-aes` or `soft`.
    pub fn name(&self) -> &'static str {
        self.0.name()
    }

    #[inline]
    pub(crate) fn fastest() -> Self {
        let soft = Self(Kind::Soft(Engine::new(Token::ANY_CPU)));
        Self::available().next().unwrap_or(soft)
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl hash::Hash for Backend {
    fn hash<H: hash::Hasher>(&self, state: &mut H) {
        self.name().hash(state);
    }
}
