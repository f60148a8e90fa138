/*
 * tracer/os/registers.h: reading and writing the registers of a thread that is in a ptrace-stop.
 *
 * Each CPU has its own ptrace requests for this, so each has a folder beside this file, and the
 * makefile picks one. What the registers mean is in arch/.
 */
#pragma once

#include <sys/types.h>

#include "arch/arch.h"
#include "arch/convention.h"

/* The general registers. These fail if the thread has been killed, or runs 32-bit code. */
bool registers_fetch(pid_t tid, struct registers *out);
bool registers_store(pid_t tid, const struct registers *registers);

/* The name of the request that registers_fetch() makes. */
extern const char registers_fetch_request[];

/* The same as storing, for a thread that still has `fetched`. Names the request that it chose. */
const char *registers_store_changes(pid_t tid, const struct registers *registers,
				    const struct registers *fetched);

/* The register set (NT_*) that holds all of the floating-point and vector state. */
unsigned registers_extended_set(void);

/* Whether a system call leaves all of that as it is. */
bool registers_outlast_syscalls(void);

/* A floating-point or vector register, by its DWARF number. False if the number is no such. */
bool registers_read_vector(pid_t tid, unsigned number, uint8_t bytes[CONVENTION_REGISTER_SIZE]);

/* The base of thread-local storage (arch/tls.h). It is 0 until the C library has set it. */
uint64_t registers_thread_pointer(pid_t tid, const struct registers *registers);

/* The bits of the thread's return addresses that hold a signature, not the address. */
uint64_t registers_signature_mask(pid_t tid);

/*
 * At an entry or seccomp stop: once the registers are stored, the call is not made and returns
 * `result`.
 */
void syscall_skip(pid_t tid, struct registers *registers, int64_t result);

/*
 * With arch.forgets_syscalls, at a signal or PTRACE_INTERRUPT stop: gets the first argument of the
 * latest system call that the thread has made.
 */
bool syscall_recover_first_argument(pid_t tid, uint64_t *out);
