//! The catalogue's operations as cases that every method can observe.

use crate::catalogue::{Adapter, Call, Form, Message, ONCE, OPERATIONS, Object, Operation, SHORT};
use crate::state::{MAX_OUTPUT_LEN, State};
use crate::{batches, columns, heap, one_liners, padded, updates, variants};
use core::{fmt, hint::black_box};

pub type Step = fn(&mut State);

#[derive(Clone, Copy)]
pub struct Case {
    /// Printed end to end.
    pub name: [&'static str; 3],
    pub operation: &'static Operation,
    pub lengths: &'static [&'static [usize]],
    pub buffer_to_buffer: bool,
    /// Whether the tag is wrong, and so must be refused. In a batch, only some are.
    pub forged: bool,
    /// Runs first, unobserved.
    pub set_up: Step,
    pub run: Step,
    /// The bytes that `run` has written.
    pub get_output: fn(&mut State) -> &[u8],
}

impl Case {
    /// Code that is not in the catalogue.
    pub fn custom(name: &'static str, run: Step) -> Self {
        Self {
            name: [name, "", ""],
            operation: Operation::named("encrypt-blocks"),
            lengths: &[ONCE],
            buffer_to_buffer: false,
            forged: false,
            set_up: |_| (),
            run,
            get_output: |state| &state.inputs.secrets.data[..state.inputs.data_len()],
        }
    }

    pub fn call(operation: &'static Operation) -> Self {
        let steps = operation.adapt::<AsSteps>();
        Self {
            operation,
            lengths: operation.lengths,
            set_up: steps.make,
            ..Self::custom(operation.name, steps.call)
        }
    }

    pub fn lengths(&self) -> impl Iterator<Item = usize> + use<> {
        self.lengths.iter().copied().flatten().copied()
    }

    /// Does all that comes before the observed step.
    pub fn prepare(&self, state: &mut State, len: usize) {
        let inputs = &mut state.inputs;
        (inputs.operation, inputs.len) = (self.operation, len);
        if self.operation.checks_tag() {
            self.operation.encryption().run(inputs.message()).unwrap();
            let wrong_byte = inputs.secrets.wrong_byte;
            let forge = |tag: &mut [u8]| {
                for (index, byte) in tag.iter_mut().enumerate() {
                    *byte ^= u8::from(self.forged & (index == wrong_byte));
                }
            };
            forge(&mut inputs.tag);
            for record in inputs.records_to_forge() {
                forge(&mut inputs.secrets.data[record.span][record.text_len..]);
            }
        }
        inputs.buffer_to_buffer = self.buffer_to_buffer;
        // SAFETY: only a case's object holds allocations in the arena, and `set_up` replaces it.
        unsafe { heap::clear_arena() };
        heap::use_arena(|| (self.set_up)(state));
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name.iter().try_for_each(|part| f.write_str(part))
    }
}

/// Every case that both memcheck and the tracers take.
pub fn all() -> impl Iterator<Item = Case> {
    set_ups_and_calls()
        .chain(one_liners::all())
        .chain(updates::all())
        .chain(variants::constructors())
        .chain(batches::encryptions())
        .chain(columns::encryptions())
}

/// Cases with public results that memcheck is not told of: tags, padding lengths and equal keys.
pub fn with_public_results() -> impl Iterator<Item = Case> {
    variants::calls()
        .chain(padded::all())
        .chain(batches::decryptions())
        .chain(columns::decryptions())
}

/// Each type's set-up, and every call in the catalogue.
pub fn set_ups_and_calls() -> impl Iterator<Item = Case> {
    let set_ups = types().map(|(name, steps)| Case {
        name: ["setup-", name, ""],
        ..Case::custom(name, steps.make_in_every_way)
    });
    set_ups.chain(calls())
}

/// Each operation on an existing object: in place, buffer to buffer, and with a wrong tag.
pub fn calls() -> impl Iterator<Item = Case> {
    OPERATIONS.iter().flat_map(|operation| {
        let case = Case::call(operation);
        let has_two_buffers = operation.form == Form::Message && !operation.mode.is_in_place_only();
        let buffer_to_buffer = has_two_buffers.then(|| Case {
            name: [operation.name, "-b2b", ""],
            lengths: match case.lengths().any(|len| len >= MAX_OUTPUT_LEN) {
                true => &[&[33, MAX_OUTPUT_LEN]],
                false => &[&[33]],
            },
            buffer_to_buffer: true,
            ..case
        });
        let forged = operation.checks_tag().then_some(Case {
            name: [operation.name, "-refused", ""],
            lengths: match operation.is_batch() {
                true => &[&[36, 96, 500]],
                false => &[SHORT],
            },
            forged: true,
            ..case
        });
        [Some(case), buffer_to_buffer, forged].into_iter().flatten()
    })
}

/// Each of the crate's types once, with the steps of some operation on it.
pub fn types() -> impl Iterator<Item = (&'static str, Steps)> {
    let all = || OPERATIONS.iter().map(Operation::adapt::<AsSteps>);
    all().enumerate().filter_map(move |(index, steps)| {
        let is_first = all().position(|other| other.ours == steps.ours) == Some(index);
        Some((steps.ours.filter(|_| is_first)?, steps))
    })
}

pub struct Steps {
    ours: Option<&'static str>,
    make: Step,
    /// Follows `make`.
    call: Step,
    make_in_every_way: Step,
}

struct AsSteps;

impl Adapter for AsSteps {
    type Output = Steps;

    fn adapt<C: Call>() -> Steps {
        Steps {
            ours: C::Object::OURS,
            make: make::<C::Object>,
            call: |s| {
                // SAFETY: `make` has run.
                let object = unsafe { s.object.get() };
                s.accepted = C::call(object, s.inputs.message()).is_ok();
            },
            make_in_every_way: make_in_every_way::<C::Object>,
        }
    }
}

pub fn make<O: Object>(s: &mut State) {
    let Message { keys, iv, .. } = s.inputs.message();
    s.object.put(O::on_backend(keys, iv));
}

fn make_in_every_way<O: Object>(s: &mut State) {
    let Message { keys, iv, .. } = s.inputs.message();
    black_box(&black_box(&O::on_backend(keys, iv)).by_clone());
    black_box(&O::by_new(keys, iv));
}
