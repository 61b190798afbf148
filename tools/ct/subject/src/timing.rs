//! Times fixed against random secrets and applies Welch's t-test, after Reparaz, Balasch and
//! Verbauwhede, "Dude, is my code constant time?".

use crate::cases::{self, Case};
use crate::catalogue::{Mode, Operation};
use crate::secrets::{Random, Secrets};
use crate::state::State;
use sm4_simd::Backend;
use std::{hint::black_box, time::Instant};

const SLOTS: usize = 250;
const MEASUREMENTS: usize = 400 * SLOTS;
/// The paper's tool calls a larger |t| a leak.
const THRESHOLD: f64 = 10.0;

pub fn check(backend: Backend) {
    let zeros = || Secrets::from_fn(|_| 0);
    let planted = Case::custom("planted-early-exit", |s| {
        let key = &s.inputs.secrets.keys[0];
        black_box(key.iter().position(|&byte| black_box(byte) != 0));
    });
    let cases = [planted, control()]
        .into_iter()
        .chain(cases::set_ups_and_calls());
    compare(backend, cases, zeros(), Secrets::random);

    // Counters from a zero IV are nearly all zeros, which some CPUs copy more quickly.
    let counting = |iv: [u8; 16]| {
        let mut secrets = Secrets {
            iv,
            ..Secrets::random(0)
        };
        for (i, block) in (0..).zip(secrets.data.as_chunks_mut().0) {
            *block = u128::from_be_bytes(iv).wrapping_add(i).to_be_bytes();
        }
        secrets
    };
    let takes_counters =
        |case: &Case| matches!(case.operation.mode, Mode::Ecb | Mode::Ctr | Mode::CtrCrate);
    let cases = cases::calls().filter(|case| case.buffer_to_buffer && takes_counters(case));
    let cases = [control()]
        .into_iter()
        .chain(cases)
        .chain([Case::call(Operation::named("ctr-crate"))]);
    let cases = cases.map(|case| Case {
        name: [case.name[0], case.name[1], "-zero-iv"],
        ..case
    });
    compare(backend, cases, counting([0; 16]), |seed| {
        counting(Secrets::random(seed).iv)
    });
}

/// No cipher runs here, so its signal is the CPU's own. It is reported and not judged.
fn control() -> Case {
    Case {
        lengths: &[&[1024]],
        buffer_to_buffer: true,
        ..Case::custom("control-copy", |s| {
            _ = black_box(s.inputs.message().data.into_out_with_copied_in())
        })
    }
}

fn compare(
    backend: Backend,
    cases: impl Iterator<Item = Case>,
    fixed: Secrets,
    varied: impl Fn(u64) -> Secrets,
) {
    let mut random = Random(0);
    let classes = [
        vec![State::new(fixed, backend); SLOTS],
        Vec::from_iter((0..SLOTS as u64).map(|seed| State::new(varied(seed), backend))),
    ];
    for case in cases {
        let len = case.lengths().filter(|&len| len <= 1024).max().unwrap();
        let mut classes = classes.clone();
        classes
            .iter_mut()
            .flatten()
            .for_each(|state| case.prepare(state, len));
        let (mut slots, mut state) = (classes[0].clone(), classes[0][0].clone());
        let mut times = Vec::with_capacity(MEASUREMENTS);
        while times.len() < MEASUREMENTS {
            // Where a sample lies changes its time, so each slot's class is drawn anew for each use.
            let drawn = [(); SLOTS].map(|()| random.byte() < 128);
            for (i, slot) in slots.iter_mut().enumerate() {
                slot.clone_from(&classes[usize::from(drawn[i])][i]);
            }
            let round = core::array::from_fn::<_, SLOTS, _>(|i| {
                state.clone_from(&slots[i]);
                let start = Instant::now();
                (case.run)(black_box(&mut state));
                start.elapsed().as_nanos() as f64
            });
            times.extend(drawn.into_iter().zip(round));
        }
        // Interruptions make a long tail, which would drown a small difference.
        times.sort_by(|a, b| a.1.total_cmp(&b.1));
        let below = |percent: usize| {
            let limit = times[MEASUREMENTS * percent / 100].1;
            &times[..times.partition_point(|time| time.1 <= limit)]
        };
        let tests = [50, 75, 90, 99].map(|percent| welch(below(percent)));
        let (t, gap) =
            tests.into_iter().fold(
                (0.0, 0.0),
                |worst, test| if test.0 > worst.0 { test } else { worst },
            );
        let result = if t > THRESHOLD { "LEAK" } else { "ok" };
        println!(
            "{} {case} {len} {result} |t| = {t:.1}, gap {gap:.2} ns",
            backend.name()
        );
    }
}

/// |t|, and the difference of the means.
fn welch(times: &[(bool, f64)]) -> (f64, f64) {
    let [(mean_a, error_a), (mean_b, error_b)] = [true, false].map(|class| {
        let values = || {
            times
                .iter()
                .filter(|time| time.0 == class)
                .map(|time| time.1)
        };
        let count = values().count() as f64;
        let mean = values().sum::<f64>() / count;
        let variance = values().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0);
        (mean, variance / count)
    });
    let gap = mean_a - mean_b;
    (gap.abs() / (error_a + error_b).sqrt(), gap)
}
