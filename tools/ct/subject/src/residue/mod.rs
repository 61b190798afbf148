//! Finds what depends on a key in the dead stack and the vector registers, after a call or after an
//! object's whole life.
//!
//! Each case is rerun with other keys and other messages. A byte's values over those runs are its
//! history. That shows what the byte depends on. A byte with the same history as a byte of some
//! known value is a copy of it, however the value was split, reversed or transposed.

mod capture;
mod lives;
mod plants;
mod report;
mod values;

use crate::cases::{self, Case};
use crate::catalogue::Mode;
use crate::{
    batches, columns, heap, one_liners, secrets::Secrets, state::State, system::Stdout, updates,
};
use alloc::collections::BTreeMap;
use alloc::{boxed::Box, format, vec, vec::Vec};
use capture::{Image, capture};
use core::{fmt::Write, ops::Range};
use sm4_simd::Backend;

/// Which bytes fail, of those that depend on a key and are not the message's text.
#[derive(Clone, Copy, PartialEq)]
pub enum Rule {
    Everything,
    /// Those that depend on the keys alone, and copies of known secrets.
    KeyMaterial,
    /// Only the latter. `finish` moves an incremental object, so a copy of its encrypted state stays.
    KnownSecrets,
}

/// The runs after the first. A random byte that depends on a key is missed with probability 2^-40.
const OTHER_KEYS: Range<usize> = 1..6;
const OTHER_MESSAGES: Range<usize> = 6..9;
const RUNS: usize = OTHER_MESSAGES.end;
/// More messages, for bytes that seem to depend on the keys alone: some hold a single bit.
const MORE_MESSAGES: Range<usize> = RUNS..RUNS + 32;

const KEYS_ALONE: &str = "keys-alone";

type History = [u8; RUNS];

pub fn check(backend: Backend, rule: Rule) {
    let samples = Vec::from_iter((0..MORE_MESSAGES.end).map(|run| {
        let (first, other) = (Secrets::random(0), Secrets::random(run as u64));
        let (keys, rest) = match OTHER_KEYS.contains(&run) {
            true => (other.keys, first),
            false => (first.keys, other),
        };
        State::new(Secrets { keys, ..rest }, backend)
    }));
    let mut reruns = Reruns {
        state: Box::new(samples[0].clone()),
        images: vec![[0; _]; RUNS + 1],
        samples,
    };
    let is_default = Backend::available().next() == Some(backend);
    let cases = plants::all(rule).into_iter().chain(cases::calls());
    for case in cases
        .chain(updates::all())
        .chain(one_liners::all())
        .chain(columns::encryptions())
        .chain(batches::encryptions())
        .chain(cases::with_public_results())
        .chain(lives::all(is_default))
    {
        let rule = match case.operation.mode {
            Mode::GcmIncremental => Rule::KnownSecrets,
            _ if case.name[0] == updates::FINISH => Rule::Everything,
            _ => rule,
        };
        for len in case.lengths() {
            let leaks = reruns.leaks(&case, len, rule);
            let result = match leaks.is_empty() {
                true => "ok".into(),
                false => format!("LEAK {}", report::describe(&leaks)),
            };
            writeln!(Stdout, "{backend} {case} {len} {result}").unwrap();
        }
    }
}

struct Reruns {
    samples: Vec<State>,
    state: Box<State>,
    /// One for each run, and a spare.
    images: Vec<Image>,
}

impl Reruns {
    /// Indices into an image, each with what the byte is.
    fn leaks(&mut self, case: &Case, len: usize, rule: Rule) -> Vec<(usize, &'static str)> {
        // The first call may detect the CPU, so the first sample goes again.
        for run in (0..RUNS).chain([0]) {
            self.run(case, len, run, run);
        }
        let (first, others) = (&self.images[0], &self.images[OTHER_KEYS]);
        let mut suspects = Vec::new();
        for at in (0..first.len()).step_by(256) {
            if others
                .iter()
                .any(|other| other[at..][..256] != first[at..][..256])
            {
                suspects.extend(
                    (at..at + 256).filter(|&i| others.iter().any(|other| other[i] != first[i])),
                );
            }
        }
        if suspects.is_empty() {
            return Vec::new();
        }

        let histories = Vec::from_iter(
            suspects
                .iter()
                .map(|&i| core::array::from_fn(|run| self.images[run][i])),
        );
        let labels = self.identify(case, len, &histories);
        let mut leaks = Vec::new();
        for (index, history) in suspects.into_iter().zip(histories) {
            let on_keys_alone = history[OTHER_MESSAGES]
                .iter()
                .all(|&byte| byte == history[0]);
            match labels[&history] {
                Some(values::TEXT) => {}
                Some(secret) => leaks.push((index, secret)),
                None if rule == Rule::KnownSecrets => {}
                None if on_keys_alone => leaks.push((index, KEYS_ALONE)),
                None if rule == Rule::Everything => leaks.push((index, "state")),
                None => {}
            }
        }
        if rule == Rule::KeyMaterial && leaks.iter().any(|leak| leak.1 == KEYS_ALONE) {
            for sample in MORE_MESSAGES {
                self.run(case, len, sample, RUNS);
                leaks.retain(|&(i, label)| {
                    label != KEYS_ALONE || self.images[RUNS][i] == self.images[0][i]
                });
            }
        }
        leaks
    }

    /// The known value, if any, that has each history.
    fn identify(
        &mut self,
        case: &Case,
        len: usize,
        histories: &[History],
    ) -> BTreeMap<History, Option<&'static str>> {
        let values: [_; RUNS] = core::array::from_fn(|run| {
            self.prepare(case, len, run);
            let mut before = self.state.inputs.clone();
            heap::use_arena(|| (case.run)(&mut self.state));
            values::of(&mut before, &self.state.inputs)
        });
        let mut labels = BTreeMap::from_iter(histories.iter().map(|&history| (history, None)));
        // Hashing is slow under an emulator, and two runs rule out nearly every byte.
        let start = |first: u8, second: u8| usize::from(u16::from_le_bytes([first, second]));
        let mut starts = vec![false; 1 << 16];
        histories
            .iter()
            .for_each(|history| starts[start(history[0], history[1])] = true);
        for (value, (label, bytes)) in values[0].iter().enumerate() {
            for at in
                (0..bytes.len()).filter(|&at| starts[start(bytes[at], values[1][value].1[at])])
            {
                let history: History = core::array::from_fn(|run| values[run][value].1[at]);
                if let Some(found) = labels.get_mut(&history) {
                    found.get_or_insert(*label);
                }
            }
        }
        labels
    }

    /// Called only from `leaks`, so that every run has the same stack addresses.
    #[inline(never)]
    fn run(&mut self, case: &Case, len: usize, sample: usize, image: usize) {
        self.prepare(case, len, sample);
        heap::use_arena(|| capture(case.run, &mut self.state, &mut self.images[image]));
        assert_eq!(self.state.accepted, !case.forged, "{case}");
    }

    fn prepare(&mut self, case: &Case, len: usize, sample: usize) {
        let (state, sample) = (&mut *self.state, &self.samples[sample]);
        state.clone_from(sample);
        case.prepare(state, len);
        if case.forged && case.operation.checks_tag() {
            // Text and a tag that owe nothing to the key, so that the true ones count as secrets.
            let secrets = &sample.inputs.secrets;
            if !case.operation.is_batch() {
                state.inputs.secrets.data = secrets.data;
            }
            for span in state.inputs.records_to_forge().map(|record| record.span) {
                state.inputs.secrets.data[span.clone()].copy_from_slice(&secrets.data[span]);
            }
            state.inputs.tag = secrets.long_nonce.into();
        }
    }
}
