//! Timing that holds up on a busy machine.

use std::hint::black_box;
use std::time::{Duration, Instant};

const FEWEST_ROUNDS: usize = 8;

/// Nanoseconds per call of `run(i)`, for each `i` below `count`.
///
/// The contenders take turns of about `slice` until `budget` is spent. Each gets as many turns, and
/// its fastest one counts: other work on the machine can only add time.
pub fn fastest_slices(
    count: usize,
    slice: Duration,
    budget: Duration,
    mut run: impl FnMut(usize),
) -> Vec<f64> {
    let mut best = vec![f64::INFINITY; count];
    let (began, mut rounds) = (Instant::now(), 0);
    while rounds < FEWEST_ROUNDS || began.elapsed() < budget {
        for (contender, best) in best.iter_mut().enumerate() {
            let calls = (slice.as_nanos() as f64 / *best) as u32 + 1;
            // Untimed: wakes the vector units, and takes the caches back from the last contender.
            (0..calls / 4).for_each(|_| run(contender));
            let start = Instant::now();
            (0..calls).for_each(|_| run(contender));
            let elapsed = start.elapsed().as_nanos() as f64 / f64::from(calls);
            if rounds == 0 {
                // The first call only sizes the slices: a coarse clock can miss it altogether.
                *best = elapsed.max(10.0);
            } else if rounds == 1 || elapsed < *best {
                *best = elapsed;
            }
        }
        rounds += 1;
    }
    best
}

/// The core clock in GHz, from a chain of multiplications. Only on x86 is each known to take 3 cycles.
pub fn core_clock() -> Option<f64> {
    const CHAIN: usize = 30_000;
    cfg!(any(target_arch = "x86", target_arch = "x86_64")).then(|| {
        let times = fastest_slices(
            1,
            Duration::from_micros(100),
            Duration::from_millis(200),
            |_| {
                black_box((0..CHAIN).fold(black_box(3usize), |x, _| x.wrapping_mul(x)));
            },
        );
        3.0 * CHAIN as f64 / times[0]
    })
}
