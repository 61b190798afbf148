// Replaces the instrument.cc of Bochs. It loads the shared library that SM4_BOCHS_PLUGIN names, if any,
// and reports to it the events of the guest process that began the trace.
#include "bochs.h"
#include "cpu/cpu.h"

#include <dlfcn.h>

bool is_tracing;

static void (*on_block)(Bit64u address);
static void (*on_access)(Bit64u instruction, Bit64u address);
// Returns whether a trace is in progress after the call.
static bool (*on_system_call)(Bit64u first_argument);
static bx_address traced_page_table;

template <typename Function> static void load_symbol(void *library, const char *name, Function &function) {
    function = library ? reinterpret_cast<Function>(dlsym(library, name)) : nullptr;
    if (!function) {
        fprintf(stderr, "SM4_BOCHS_PLUGIN: %s\n", dlerror());
        exit(2);
    }
}

void load_plugin() {
    if (const char *path = getenv("SM4_BOCHS_PLUGIN")) {
        void *library = dlopen(path, RTLD_NOW);
        load_symbol(library, "bochs_on_block", on_block);
        load_symbol(library, "bochs_on_access", on_access);
        load_symbol(library, "bochs_on_system_call", on_system_call);
    }
}

// The low 12 bits of CR3 hold a context identifier, which the kernel may change.
static bx_address get_page_table() { return BX_CPU(0)->cr3 >> 12; }

// False while an interrupt handler or another process runs.
static bool is_in_traced_process() { return BX_CPU(0)->user_pl && get_page_table() == traced_page_table; }

void report_block(bx_address address) {
    if (is_in_traced_process()) on_block(address);
}

void report_access(bx_address address) {
    // The CPU reads the kernel's descriptor tables for an interrupt before it leaves user mode.
    const bool is_kernel_address = address >> 63;
    if (is_in_traced_process() && !is_kernel_address) on_access(BX_CPU(0)->prev_rip, address);
}

void report_system_call() {
    if (!on_system_call || (is_tracing && get_page_table() != traced_page_table)) return;
    traced_page_table = get_page_table();
    is_tracing = on_system_call(BX_CPU(0)->get_reg64(BX_64BIT_REG_RDI));
    // A system call leaves its return address in RCX.
    if (is_tracing) on_block(BX_CPU(0)->get_reg64(BX_64BIT_REG_RCX));
}
