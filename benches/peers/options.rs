//! The command line.

use crate::operations::{self, Case, default_backend};
use sm4_simd::Backend;
use std::ops::RangeInclusive;
use std::time::Duration;

/// CCM with a 12-byte nonce takes no more.
const LONGEST: usize = (1 << 24) - 1;

pub struct Options {
    pub cases: Vec<Case>,
    pub names_cases: bool,
    pub lengths: Option<Vec<usize>>,
    pub held_backend: Option<Backend>,
    pub budget: Duration,
    pub sweep: bool,
    pub batch: bool,
}

impl Options {
    pub fn parse(mut arguments: impl Iterator<Item = String>) -> Result<Self, String> {
        let (mut cases, mut lengths, mut held_backend) = (Vec::new(), None, None);
        let (mut millis, mut sweep, mut batch) = (None, false, false);
        while let Some(argument) = arguments.next() {
            let mut value = || arguments.next().ok_or(format!("{argument} needs a value"));
            match argument.as_str() {
                "--sweep" => sweep = true,
                "--batch" => batch = true,
                "--millis" => millis = Some(number(&value()?, 1..=600_000)?),
                "--backend" => held_backend = Some(backend_named(&value()?)?),
                "--lengths" => lengths = Some(sorted_lengths(&value()?)?),
                filter => cases.extend(cases_matching(filter)?),
            }
        }
        let names_cases = !cases.is_empty();
        if batch && (names_cases || lengths.is_some()) {
            return Err("--batch has its own cases and lengths".into());
        }
        let chosen = |case: &Case| cases.is_empty() || cases.contains(case);
        let cases = operations::cases().filter(chosen).collect();
        let budget = Duration::from_millis(millis.unwrap_or(if sweep { 2000 } else { 200 }) as u64);
        Ok(Self {
            cases,
            names_cases,
            lengths,
            held_backend,
            budget,
            sweep,
            batch,
        })
    }

    pub fn backend(&self) -> Backend {
        self.held_backend.unwrap_or_else(default_backend)
    }
}

pub fn usage() -> String {
    let cases = Vec::from_iter(operations::cases().map(|case| case.name)).join(" ");
    let backends: Vec<_> = Backend::available().map(|backend| backend.name()).collect();
    let backends = backends.join(" ");
    format!(
        "\
usage: cargo bench --bench peers -- [CASE...] [OPTION...]
  CASE            a case, or a part of the names of several
  --lengths A,B   message lengths in bytes
  --backend NAME  our backend, with libgcrypt held to the same instructions
  --millis N      time for each row (200), or for each case of a sweep (2000)
  --sweep         ours alone, 1 to 4096 bytes: lists messages that take longer than a longer one
  --batch         only the tables that end a run with no CASE: many messages at once, odd sectors,
                  padding, columns and cbc::Decryptor; with --sweep, only the sweep of 1 to 300 messages
cases: {cases}
backends here: {backends}"
    )
}

fn number(text: &str, range: RangeInclusive<usize>) -> Result<usize, String> {
    let number = text.parse().ok().filter(|number| range.contains(number));
    number.ok_or(format!(
        "{text:?} is not a number from {} to {}",
        range.start(),
        range.end()
    ))
}

fn sorted_lengths(list: &str) -> Result<Vec<usize>, String> {
    let lengths = list.split(',').map(|len| number(len, 1..=LONGEST));
    let mut lengths = lengths.collect::<Result<Vec<_>, _>>()?;
    lengths.sort();
    Ok(lengths)
}

fn backend_named(name: &str) -> Result<Backend, String> {
    Backend::from_name(name).ok_or(format!("this CPU has no backend {name:?}"))
}

fn cases_matching(filter: &str) -> Result<Vec<Case>, String> {
    let mut cases = Vec::from_iter(operations::cases());
    let exact = cases.iter().any(|case| case.name == filter);
    cases.retain(|case| {
        if exact {
            case.name == filter
        } else {
            case.name.contains(filter)
        }
    });
    if cases.is_empty() {
        return Err(format!("no case or option matches {filter:?}"));
    }
    Ok(cases)
}
