//! The macros that turn an architecture's table of backends into code.

/// Declares the module `arch` from the file `path`, the backends' `modules`, and the module `table`.
///
/// The rows are the backends other than `soft`, fastest first. `hash_lanes` caps the width of
/// GHASH's multiplier, and zero means integers. `$d` is a dollar sign, for `with_engine!`.
macro_rules! architecture {
    ($d:tt path: $path:literal, modules: [$($module:ident),*]; $($name:literal => {$($row:tt)+})*) => {
        #[cfg(all(
            single_backend,
            not(any($(sm4_backend = $name,)* sm4_backend = "soft"))
        ))]
        compile_error!(concat!(
            "`--cfg sm4_backend` names no backend of this target; the valid names are: ",
            $($name, ", ",)*
            "soft"
        ));

        cfg_select! {
            any(miri, not(optimised), sm4_backend = "soft") => {
                #[path = "arch/portable/mod.rs"]
                mod arch;
                backend::macros::table! { $d }
            }
            _ => {
                #[path = $path]
                mod arch;
                $(mod $module;)*
                backend::macros::table! {
                    $d $(#[cfg(any(not(single_backend), sm4_backend = $name))] $name => {$($row)+})*
                }
            }
        }
    };
}
pub(crate) use architecture;

/// Appends `soft` to the rows, and defines the module `table`, with all that lists the backends.
macro_rules! table {
    ($d:tt $(#[$cfg:meta] $name:literal => $row:tt)*) => {
        backend::macros::table! {
            @define $d $(#[$cfg] $name => $row)*
            #[cfg(true)] "soft" => { Scalar<soft::Soft>, hash_lanes: 1 }
        }
    };
    (@define $d:tt $(
        #[$cfg:meta] $name:literal => { $engine:ident<$module:ident::$set:ident>, hash_lanes: $hash_lanes:literal }
    )+) => {
        mod table {
            use crate::cpu::Token;
            #[allow(unused_imports, reason = "each table uses a part")]
            use crate::engine::{Engine, native::Native, scalar::Scalar, sliced::Sliced};

            #[derive(Clone, Copy, PartialEq, Eq)]
            // As wide as the fields beside it, so as to bring no padding.
            #[cfg_attr(not(target_arch = "avr"), repr(u64))]
            pub(crate) enum Kind {
                $(#[$cfg] $set($engine<crate::$module::$set>),)+
            }

            impl Kind {
                pub const NAMES: &[&str] = &[$(#[$cfg] $name,)+];
                pub const PASSES: &[usize] = &[$(#[$cfg] <$engine<crate::$module::$set>>::PASS,)+];
                #[allow(dead_code, reason = "for architectures with several multipliers")]
                pub const HASH_LANES: &[usize] = &[$(#[$cfg] $hash_lanes,)+];

                /// Row `index` of the table, if this CPU supports it.
                #[inline(always)]
                pub fn detect(index: usize) -> Option<Self> {
                    let mut rows = 0..;
                    $(#[$cfg] if rows.next() == Some(index) {
                        return Some(Self::$set(Engine::new(Token::detect()?)));
                    })+
                    None
                }

                pub fn name(self) -> &'static str {
                    match self {
                        $(#[$cfg] Self::$set(_) => $name,)+
                    }
                }

                pub fn hash_lanes(self) -> usize {
                    match self {
                        $(#[$cfg] Self::$set(_) => $hash_lanes,)+
                    }
                }
            }

            /// Evaluates `body` with the backend's `Engine`. It is a closure that is generic.
            macro_rules! with_engine {
                ($d backend:expr, |$d bound:ident| $d body:expr) => {
                    match $d backend.0 {
                        $(#[$cfg] crate::table::Kind::$set($d bound) => $d body,)+
                    }
                };
            }
            pub(crate) use with_engine;
        }
    };
}
pub(crate) use table;
