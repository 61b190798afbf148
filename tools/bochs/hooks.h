// Appended to the instrument.h of Bochs. It passes the branches, memory accesses and system calls of
// a guest process to a tracer plugin; hooks.cc has the functions.

// True between the system calls that begin and end a trace.
extern bool is_tracing;

void load_plugin();
void report_block(bx_address address);
void report_access(bx_address address);
void report_system_call();

#undef BX_INSTR_INIT_ENV
#define BX_INSTR_INIT_ENV() load_plugin()

#undef BX_INSTR_CNEAR_BRANCH_TAKEN
#define BX_INSTR_CNEAR_BRANCH_TAKEN(cpu, source, target) (is_tracing ? report_block(target) : void())

#undef BX_INSTR_CNEAR_BRANCH_NOT_TAKEN
#define BX_INSTR_CNEAR_BRANCH_NOT_TAKEN(cpu, source) (is_tracing ? report_block(RIP) : void())

#undef BX_INSTR_UCNEAR_BRANCH
#define BX_INSTR_UCNEAR_BRANCH(cpu, kind, source, target) (is_tracing ? report_block(target) : void())

// Bochs performs a masked load or store one element at a time, so the addresses show the mask.
#undef BX_INSTR_LIN_ACCESS
#define BX_INSTR_LIN_ACCESS(cpu, address, ...) (is_tracing ? report_access(address) : void())

#undef BX_INSTR_PREFETCH_HINT
#define BX_INSTR_PREFETCH_HINT(cpu, kind, segment, address) (is_tracing ? report_access(address) : void())

#undef BX_INSTR_FAR_BRANCH
#define BX_INSTR_FAR_BRANCH(cpu, kind, ...) (kind == BX_INSTR_IS_SYSCALL ? report_system_call() : void())
