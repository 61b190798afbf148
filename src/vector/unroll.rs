//! Loops that are unrolled at every optimisation level.

/// Builds an array by evaluating `element` for each listed value of the constant `index`.
///
/// A closure stays a call at opt-levels 0 and `z`. At 0, arithmetic on a `let` index also runs, with
/// overflow checks, whereas `const { .. }` on this index is evaluated by the compiler.
macro_rules! unroll {
    ($index:ident in ..4 => $element:expr) => {
        crate::vector::unroll!($index in [0, 1, 2, 3] => $element)
    };
    ($index:ident in ..8 => $element:expr) => {
        crate::vector::unroll!($index in [0, 1, 2, 3, 4, 5, 6, 7] => $element)
    };
    ($index:ident in [$($value:literal),+] => $element:expr) => {
        [$({
            const $index: usize = $value;
            $element
        }),+]
    };
}
pub(crate) use unroll;
