//! Records this thread's instruction addresses with the trap flag, which works under Bochs too.

use std::arch::asm;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};

const TRAP_FLAG: u64 = 0x100;

static ADDRESSES: [AtomicU32; 1 << 20] = [const { AtomicU32::new(0) }; _];
static COUNT: AtomicUsize = AtomicUsize::new(0);

extern "C" fn on_trap(_: i32, info: &libc::siginfo_t, _: usize) {
    // SAFETY: a SIGTRAP carries the address of the next instruction.
    let address = unsafe { info.si_addr() };
    ADDRESSES[COUNT.fetch_add(1, Relaxed)].store(address as u32, Relaxed);
}

fn toggle_trap_flag() {
    // SAFETY: the handler is installed, and the stack is left as it was.
    unsafe { asm!("pushfq", "xor qword ptr [rsp], {}", "popfq", const TRAP_FLAG) };
}

/// Prints, when dropped, each address executed since it was made.
pub struct Printing(());

pub fn print_addresses() -> Printing {
    // SAFETY: zero is valid for every field, and the handler has the signature of SA_SIGINFO.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = on_trap as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO;
        assert_eq!(
            libc::sigaction(libc::SIGTRAP, &action, std::ptr::null_mut()),
            0
        );
    }
    toggle_trap_flag();
    Printing(())
}

impl Drop for Printing {
    fn drop(&mut self) {
        toggle_trap_flag();
        let addresses: Vec<_> = ADDRESSES[..COUNT.swap(0, Relaxed)]
            .iter()
            .map(|a| a.load(Relaxed))
            .collect();
        // Bochs prints slowly, so a short step forward takes one digit.
        for run in addresses.chunk_by(|a, b| (1..16).contains(&b.wrapping_sub(*a))) {
            let steps = run
                .windows(2)
                .flat_map(|pair| char::from_digit(pair[1] - pair[0], 16));
            println!("{:x}+{}", run[0], String::from_iter(steps));
        }
    }
}
