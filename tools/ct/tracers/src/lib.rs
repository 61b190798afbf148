//! What the plugins for qemu-user and for Bochs share. It compares the addresses of the basic blocks and of the
//! memory accesses in the traces of each case.
//!
//! It writes a line for each case to the file that `SM4_TRACE_RESULTS` names: the result, a tab, and
//! the addresses of the executed blocks in hexadecimal. A block is listed for the first two cases
//! that execute it, which tells `tools/ct/coverage` whether it depends on a single case.

mod compare;

use compare::Comparison;
use std::sync::{LazyLock, Mutex, MutexGuard};

pub fn lock_comparison() -> MutexGuard<'static, Comparison> {
    static COMPARISON: LazyLock<Mutex<Comparison>> = LazyLock::new(|| {
        let path = std::env::var("SM4_TRACE_RESULTS").expect("SM4_TRACE_RESULTS names a file");
        let results =
            std::fs::File::create(&path).unwrap_or_else(|error| panic!("{path}: {error}"));
        Mutex::new(Comparison::new(results))
    });
    COMPARISON.lock().unwrap()
}
