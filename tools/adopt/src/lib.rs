//! What the programs share, so that their sizes differ by the cryptography alone.

use std::io::{self, Read, Write};
use std::time::Instant;

/// The outcome of a program.
pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Passes standard input through `job`, with the key and IV that the first two arguments give in
/// hex, and prints the speed of `job` on standard error.
pub fn filter(job: impl FnOnce([u8; 16], [u8; 16], &mut Vec<u8>) -> Result) -> Result {
    let (key, iv) = (hex_argument(1)?, hex_argument(2)?);
    let mut data = Vec::new();
    io::stdin().read_to_end(&mut data)?;
    let start = Instant::now();
    job(key, iv, &mut data)?;
    let speed = data.len() as f64 / start.elapsed().as_secs_f64();
    eprintln!("{:.1} MB/s", speed / 1e6);
    Ok(io::stdout().write_all(&data)?)
}

fn hex_argument(position: usize) -> Result<[u8; 16]> {
    let hex = std::env::args().nth(position).filter(|hex| hex.len() == 32);
    let hex = hex.ok_or("expected a key and an IV of 32 hex digits each")?;
    Ok(u128::from_str_radix(&hex, 16)?.to_be_bytes())
}
