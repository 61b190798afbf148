//! Whole lives of objects: made, used and dropped in one function, as a user writes them.

use crate::cases::{self, Case, Step};
use crate::catalogue::{Adapter, Call, Message, Object};
use crate::state::State;
use alloc::collections::BTreeSet;
use alloc::{vec, vec::Vec};
use core::hint::black_box;

/// A life for each call and each way to make its object, and one with no call for each type.
pub fn all(is_default_backend: bool) -> Vec<Case> {
    let (mut lives, mut seen) = (Vec::new(), BTreeSet::new());
    for case in cases::calls().filter(|case| !case.buffer_to_buffer) {
        let Some((type_name, ways)) = case.operation.adapt::<AsLives>() else {
            continue;
        };
        // The calls have been checked at every length.
        let all = Vec::from_iter(case.lengths());
        let mut few = vec![16, all[all.len() / 2], all[all.len() - 1]];
        few.sort();
        few.dedup();
        let lengths = vec![&*few.leak()].leak();
        let is_new_type = seen.insert(type_name);
        for way in ways {
            if way.name == "/new" && !is_default_backend {
                continue;
            }
            let name = [case.name[0], case.name[1], way.name];
            lives.push(Case {
                name,
                lengths,
                run: way.used,
                ..case
            });
            if is_new_type {
                lives.push(Case {
                    name: [type_name, "", way.name],
                    operation: case.operation,
                    set_up: case.set_up,
                    ..Case::custom(type_name, way.unused)
                });
            }
        }
    }
    lives
}

struct Way {
    name: &'static str,
    used: Step,
    unused: Step,
}

/// `$make` stands in each life as it would in a user's function, with no wrapper to move the object.
macro_rules! way {
    ($name:literal, |$state:ident, $message:ident| $make:expr) => {{
        #[inline(never)]
        fn used<C: Call<Object = O>, O: Object>($state: &mut State) {
            let $message = Message {
                restart: false,
                ..$state.inputs.message()
            };
            let mut object = $make;
            $state.accepted = C::call(&mut object, $message).is_ok();
        }
        #[inline(never)]
        fn unused<O: Object>($state: &mut State) {
            #[allow(unused_variables)]
            let $message = $state.inputs.message();
            let object = $make;
            black_box(&object);
        }
        Way {
            name: $name,
            used: used::<C, _>,
            unused: unused::<C::Object>,
        }
    }};
}

struct AsLives;

impl Adapter for AsLives {
    type Output = Option<(&'static str, [Way; 3])>;

    fn adapt<C: Call>() -> Self::Output {
        let type_name = C::Object::OURS?;
        let ways = [
            way!("/new", |s, m| O::by_new(m.keys, m.iv)),
            way!("/on-backend", |s, m| O::on_backend(m.keys, m.iv)),
            way!("/clone", |s, m| {
                // SAFETY: the case's `set_up` has made an `O`.
                let original = unsafe { s.object.get::<O>() };
                original.by_clone()
            }),
        ];
        Some((type_name, ways))
    }
}
