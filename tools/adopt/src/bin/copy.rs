//! The baseline for code size: no cryptography.

fn main() -> adopt::Result {
    adopt::filter(|_, _, _| Ok(()))
}
