//! The plugin interface of qemu-user. Debian ships no header for it, so the calls used are declared here.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use tracers::lock_comparison;

/// A translated block or an instruction.
type Handle = *mut std::ffi::c_void;

const NO_REGISTERS: i32 = 0;
const READS_AND_WRITES: i32 = 3;

unsafe extern "C" {
    safe fn qemu_plugin_register_vcpu_tb_trans_cb(
        id: u64,
        callback: unsafe extern "C" fn(u64, Handle),
    );
    safe fn qemu_plugin_register_vcpu_syscall_cb(
        id: u64,
        callback: extern "C" fn(u64, u32, i64, u64),
    );
    fn qemu_plugin_register_vcpu_tb_exec_cb(
        block: Handle,
        callback: extern "C" fn(u32, u64),
        flags: i32,
        data: u64,
    );
    fn qemu_plugin_register_vcpu_mem_cb(
        instruction: Handle,
        callback: extern "C" fn(u32, u32, u64, u64),
        flags: i32,
        accesses: i32,
        data: u64,
    );
    fn qemu_plugin_tb_vaddr(block: Handle) -> u64;
    fn qemu_plugin_tb_n_insns(block: Handle) -> usize;
    fn qemu_plugin_tb_get_insn(block: Handle, index: usize) -> Handle;
    fn qemu_plugin_insn_vaddr(instruction: Handle) -> u64;
}

/// qemu reports every event, so those outside a trace are dropped without taking the lock.
static IS_TRACING: AtomicBool = AtomicBool::new(false);

#[unsafe(export_name = "qemu_plugin_version")]
static VERSION: i32 = 1;

#[unsafe(no_mangle)]
extern "C" fn qemu_plugin_install(id: u64) -> i32 {
    qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
    qemu_plugin_register_vcpu_syscall_cb(id, on_system_call);
    0
}

unsafe extern "C" fn on_translation(_id: u64, block: Handle) {
    // SAFETY: qemu keeps the block and its instructions valid during this callback.
    unsafe {
        qemu_plugin_register_vcpu_tb_exec_cb(
            block,
            on_block,
            NO_REGISTERS,
            qemu_plugin_tb_vaddr(block),
        );
        for index in 0..qemu_plugin_tb_n_insns(block) {
            let instruction = qemu_plugin_tb_get_insn(block, index);
            let address = qemu_plugin_insn_vaddr(instruction);
            qemu_plugin_register_vcpu_mem_cb(
                instruction,
                on_access,
                NO_REGISTERS,
                READS_AND_WRITES,
                address,
            );
        }
    }
}

extern "C" fn on_block(_cpu: u32, address: u64) {
    if IS_TRACING.load(Relaxed) {
        lock_comparison().record_block(address);
    }
}

extern "C" fn on_access(_cpu: u32, _kind: u32, address: u64, instruction: u64) {
    if IS_TRACING.load(Relaxed) {
        lock_comparison().record_access(instruction, address);
    }
}

extern "C" fn on_system_call(_id: u64, _cpu: u32, _number: i64, first_argument: u64) {
    IS_TRACING.store(
        lock_comparison().handle_system_call(first_argument),
        Relaxed,
    );
}
