//! Says where the leaked bytes are, as in `20 bytes: sp-96+16:hash xmm3+4:H`.

use super::capture::{Place, register_prefix};
use alloc::{format, string::String, vec::Vec};

const SHOWN: usize = 12;

/// Takes indices into an image, in order, each with what the byte is.
pub fn describe(leaks: &[(usize, &str)]) -> String {
    let together = |a: &(usize, &str), b: &(usize, &str)| match (Place::of(a.0), Place::of(b.0)) {
        (Place::Stack(_), Place::Stack(_)) => b.0 - a.0 <= 16,
        (Place::Register(a), Place::Register(b)) | (Place::Mask(a), Place::Mask(b)) => a == b,
        _ => false,
    };
    let (mut stack, mut registers) = (Vec::new(), Vec::new());
    for run in leaks.chunk_by(together) {
        let mut labels = Vec::from_iter(run.iter().map(|leak| leak.1));
        labels.sort();
        labels.dedup();
        let what = format!("+{}:{}", run.len(), labels.join(","));
        match Place::of(run[0].0) {
            Place::Stack(depth) => stack.push(format!("sp-{depth}{what}")),
            Place::Mask(number) => registers.push(format!("k{number}{what}")),
            Place::Register(number) => {
                registers.push(format!("{}{number}{what}", register_prefix()))
            }
        }
    }
    for places in [&mut stack, &mut registers] {
        if places.len() > SHOWN {
            let more = places.drain(SHOWN..).count();
            places.push(format!("({more} more)"));
        }
    }
    format!(
        "{} bytes: {}",
        leaks.len(),
        [stack, registers].concat().join(" ")
    )
}
