//! For targets with no vector multiplier.

use crate::cpu::Guard;
use crate::ghash::carryless::Job;

pub(crate) const MOST_POWERS: usize = 1;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Multiplier {}

impl Multiplier {
    pub fn detect(_lanes: usize) -> Option<Self> {
        None
    }

    pub fn run(self, _: &Guard, _: impl Job) {
        match self {}
    }
}
