//! Compares each trace of a case with its first.

#[path = "../../marker.rs"]
mod marker;

use std::collections::{BTreeSet, HashMap};
use std::{fs::File, io::Write};

#[derive(Clone, Copy, PartialEq)]
struct Event {
    instruction: u64,
    /// The address that the instruction accesses, or `BLOCK_START`.
    address: u64,
}

/// No program accesses this address.
const BLOCK_START: u64 = 0;

pub struct Comparison {
    is_tracing: bool,
    /// The finished traces of the current case.
    trace_count: usize,
    first_trace: Vec<Event>,
    /// The events in the current trace so far.
    event_count: usize,
    /// The instruction at which a trace of this case first differed from `first_trace`.
    leak: Option<u64>,
    /// For each block, the number of cases that have executed it.
    case_counts: HashMap<u64, usize>,
    results: File,
}

impl Comparison {
    pub fn new(results: File) -> Self {
        Self {
            is_tracing: false,
            trace_count: 0,
            first_trace: Vec::new(),
            event_count: 0,
            leak: None,
            case_counts: HashMap::new(),
            results,
        }
    }

    pub fn record_block(&mut self, address: u64) {
        self.record_access(address, BLOCK_START);
    }

    pub fn record_access(&mut self, instruction: u64, address: u64) {
        let event = Event {
            instruction,
            address,
        };
        if self.trace_count == 0 {
            self.first_trace.push(event);
        } else if self.leak.is_none() && self.first_trace.get(self.event_count) != Some(&event) {
            // Where two paths diverge, the last common event is in the block that branched.
            self.leak = Some(match address {
                BLOCK_START => self.get_previous_instruction(),
                _ => instruction,
            });
        }
        self.event_count += 1;
    }

    /// Acts on `first_argument` if it is a marker. Returns whether a trace is in progress afterwards.
    pub fn handle_system_call(&mut self, first_argument: u64) -> bool {
        match first_argument as i32 {
            marker::BEGIN => (self.is_tracing, self.event_count) = (true, 0),
            marker::END => self.end_trace(),
            marker::REPORT => self.report_case(),
            _ => assert!(!self.is_tracing, "a traced case made a system call"),
        }
        self.is_tracing
    }

    fn get_previous_instruction(&self) -> u64 {
        self.first_trace[self.event_count.saturating_sub(1)].instruction
    }

    fn end_trace(&mut self) {
        if self.leak.is_none() && self.event_count < self.first_trace.len() {
            self.leak = Some(self.get_previous_instruction());
        }
        self.trace_count += 1;
        self.is_tracing = false;
    }

    fn report_case(&mut self) {
        assert!(
            self.trace_count > 1 && !self.first_trace.is_empty(),
            "nothing was compared"
        );
        let mut line = match self.leak.take() {
            Some(instruction) => format!("LEAK at {instruction:#x}\t"),
            None => format!("ok {} events\t", self.first_trace.len()),
        };
        let mut blocks = BTreeSet::new();
        for event in self.first_trace.drain(..) {
            if event.address == BLOCK_START {
                blocks.insert(event.instruction);
            }
        }
        for block in blocks {
            let case_count = self.case_counts.entry(block).or_default();
            *case_count += 1;
            if *case_count <= 2 {
                line += &format!(" {block:x}");
            }
        }
        writeln!(self.results, "{line}").expect("SM4_TRACE_RESULTS is writable");
        self.trace_count = 0;
    }
}
