//! The functions that `tools/bochs/hooks.cc` calls.

use tracers::lock_comparison;

#[unsafe(no_mangle)]
extern "C" fn bochs_on_block(address: u64) {
    lock_comparison().record_block(address);
}

#[unsafe(no_mangle)]
extern "C" fn bochs_on_access(instruction: u64, address: u64) {
    lock_comparison().record_access(instruction, address);
}

/// Returns whether a trace is in progress after the call.
#[unsafe(no_mangle)]
extern "C" fn bochs_on_system_call(first_argument: u64) -> bool {
    lock_comparison().handle_system_call(first_argument)
}
