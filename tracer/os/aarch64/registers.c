/* This CPU has no PTRACE_GETREGS: every register is in a register set. */
#include "tracer/os/registers.h"

#include <elf.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/user.h>

#include "arch/aarch64/registers.h"
#include "tracer/os/ptrace.h"

enum { V0 = 64, VECTOR_COUNT = 32 }; /* as DWARF numbers them */
enum { NO_SYSCALL = -1, UNKNOWN_SYSCALL = 0xffff };

const char registers_fetch_request[] = "PTRACE_GETREGSET";

/* False unless the set fills all of `size` bytes. */
static bool get_set(pid_t tid, unsigned set, void *bytes, size_t size)
{
	struct iovec span = { bytes, size };

	return ptrace_get_register_set(tid, set, &span) && span.iov_len == size;
}

/* A 32-bit thread has a shorter set. */
bool registers_fetch(pid_t tid, struct registers *out)
{
	return get_set(tid, NT_PRSTATUS, out->words, WORD_COUNT * sizeof(uint64_t));
}

bool registers_store(pid_t tid, const struct registers *registers)
{
	struct iovec span = { (void *)registers->words, WORD_COUNT * sizeof(uint64_t) };

	return ptrace_set_register_set(tid, NT_PRSTATUS, &span);
}

const char *registers_store_changes(pid_t tid, const struct registers *registers,
				    UNUSED const struct registers *fetched)
{
	registers_store(tid, registers);
	return "PTRACE_SETREGSET";
}

unsigned registers_extended_set(void)
{
	return getauxval(AT_HWCAP) & HWCAP_SVE ? NT_ARM_SVE : NT_PRFPREG;
}

bool registers_outlast_syscalls(void)
{
	return registers_extended_set() != NT_ARM_SVE;
}

bool registers_read_vector(pid_t tid, unsigned number, uint8_t bytes[CONVENTION_REGISTER_SIZE])
{
	struct user_fpsimd_struct state;

	if (number < V0 || number >= V0 + VECTOR_COUNT ||
	    !get_set(tid, NT_PRFPREG, &state, sizeof state))
		return false;
	memcpy(bytes, &state.vregs[number - V0], CONVENTION_REGISTER_SIZE);
	return true;
}

uint64_t registers_thread_pointer(pid_t tid, UNUSED const struct registers *registers)
{
	uint64_t pointer = 0;

	return get_set(tid, NT_ARM_TLS, &pointer, sizeof pointer) ? pointer : 0;
}

/* A CPU without pointer authentication has no such register set. */
uint64_t registers_signature_mask(pid_t tid)
{
	struct {
		uint64_t data, code;
	} masks = { 0 };

	return get_set(tid, NT_ARM_PAC_MASK, &masks, sizeof masks) ? masks.code : 0;
}

static bool set_syscall_number(pid_t tid, int number)
{
	struct iovec span = { &number, sizeof number };

	return ptrace_set_register_set(tid, NT_ARM_SYSTEM_CALL, &span);
}

/*
 * The result goes where the first argument is, and the number is in another set. So the call first
 * becomes one that does not exist: should the tracer die between the steps, it fails with ENOSYS.
 */
void syscall_skip(pid_t tid, struct registers *registers, int64_t result)
{
	if (!set_syscall_number(tid, UNKNOWN_SYSCALL))
		return;
	registers->words[0] = (uint64_t)result;
	registers_store(tid, registers);
	set_syscall_number(tid, NO_SYSCALL);
}

/*
 * The kernel keeps a copy of the argument, which is in no register set. PTRACE_GET_SYSCALL_INFO
 * shows it at a seccomp stop, and takes the kind of stop from the siginfo, which we may change.
 */
bool syscall_recover_first_argument(pid_t tid, uint64_t *out)
{
	siginfo_t seccomp = { .si_signo = SIGTRAP, .si_code = SIGTRAP | PTRACE_EVENT_SECCOMP << 8 };
	siginfo_t original;
	struct __ptrace_syscall_info info;

	if (!ptrace_get_signal_info(tid, &original))
		return false;
	ptrace_set_signal_info(tid, &seccomp);
	ptrace_get_syscall_info(tid, &info);
	ptrace_set_signal_info(tid, &original);
	*out = info.seccomp.args[0];
	return info.op == PTRACE_SYSCALL_INFO_SECCOMP;
}
