//! x86 and x86-64.

pub(crate) mod ghash;
pub(crate) mod vector;

use crate::backend::{Backend, with_baseline_vectors, with_engine};
use crate::engine::Engine;
use vector::{Avx2, Avx512};

pub(crate) const MOST_LANES: usize = 4;

/// `Token::call`, so that the compiler's own loops get vectors as wide as the backend's. There is
/// a copy of `f` for each width, and not for each backend.
#[inline(always)]
pub(crate) fn with_wide_vectors<R>(backend: Backend, f: impl FnOnce() -> R) -> R {
    let tokens = with_engine!(backend, |engine| (
        engine.token().try_implies::<Avx512>(),
        engine.token().try_implies::<Avx2>(),
    ));
    match tokens {
        (Some(avx512), _) => avx512.call(f),
        (_, Some(avx2)) => avx2.call(f),
        _ => with_baseline_vectors(backend, f),
    }
}
