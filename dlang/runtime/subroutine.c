/* A new subroutine is one function and one row. */
#include "dlang/runtime/subroutine.h"

#include "dlang/runtime/call.h"

enum {
	STRING = SUBROUTINE_GIVES_STRING,
	ALLOCATES = SUBROUTINE_ALLOCATES,
	FILLS = SUBROUTINE_FILLS_SCRATCH,
	DESTROYS = SUBROUTINE_DESTRUCTIVE,
};

#define ANYWHERE SUBROUTINE_ANYWHERE
#define IN_TRACER SUBROUTINE_IN_TRACER

/* A firing that moves from the agent to the tracer would lose strtok()'s position in its string. */
/* clang-format off */
static const struct subroutine subroutines[] = {
	{ "alloca",      "void * (size_t)",                   call_alloca,      ANYWHERE,  ALLOCATES },
	{ "basename",    "string (string)",                   call_basename,    ANYWHERE,  STRING },
	{ "bcopy",       "void (void *, void *, size_t)",     call_bcopy,       ANYWHERE,  FILLS },
	{ "cleanpath",   "string (string)",                   call_cleanpath,   ANYWHERE,  STRING },
	{ "copyin",      "void * (uintptr_t, size_t)",        call_copyin,      ANYWHERE,  ALLOCATES },
	{ "copyinquote", "string (uintptr_t, size_t)",        call_copyinquote, ANYWHERE,  STRING },
	{ "copyinstr",   "string (uintptr_t, [size_t])",      call_copyinstr,   ANYWHERE,  STRING },
	{ "copyinto",    "void (uintptr_t, size_t, void *)",  call_copyinto,    ANYWHERE,  FILLS },
	{ "copyout",     "void (void *, uintptr_t, size_t)",  call_copyout,     IN_TRACER, DESTROYS },
	{ "copyoutstr",  "void (string, uintptr_t, size_t)",  call_copyoutstr,  IN_TRACER, DESTROYS },
	{ "dirname",     "string (string)",                   call_dirname,     ANYWHERE,  STRING },
	{ "errname",     "string (int)",                      call_errname,     ANYWHERE,  STRING },
	{ "getmajor",    "uint_t (dev_t)",                    call_getmajor,    ANYWHERE,  0 },
	{ "getminor",    "uint_t (dev_t)",                    call_getminor,    ANYWHERE,  0 },
	{ "htonl",       "uint32_t (uint32_t)",               call_swap32,      ANYWHERE,  0 },
	{ "htonll",      "uint64_t (uint64_t)",               call_swap64,      ANYWHERE,  0 },
	{ "htons",       "uint16_t (uint16_t)",               call_swap16,      ANYWHERE,  0 },
	{ "index",       "int (string, string, [int])",       call_index,       ANYWHERE,  0 },
	{ "inet_ntoa",   "string (void *)",                   call_inet_ntoa,   ANYWHERE,  STRING },
	{ "inet_ntoa6",  "string (void *, [int])",            call_inet_ntoa6,  ANYWHERE,  STRING },
	{ "inet_ntop",   "string (int, void *)",              call_inet_ntop,   ANYWHERE,  STRING },
	{ "json",        "string (string, string)",           call_json,        ANYWHERE,  STRING },
	{ "link_ntop",   "string (int, void *)",              call_link_ntop,   ANYWHERE,  STRING },
	{ "jstackid",    "uint64_t ([size_t])",               call_jstackid,    ANYWHERE,  SUBROUTINE_TAKES_STACK | SUBROUTINE_READS_SCRIPT },
	{ "lltostr",     "string (int64_t, [int])",           call_lltostr,     ANYWHERE,  STRING },
	{ "ntohl",       "uint32_t (uint32_t)",               call_swap32,      ANYWHERE,  0 },
	{ "ntohll",      "uint64_t (uint64_t)",               call_swap64,      ANYWHERE,  0 },
	{ "ntohs",       "uint16_t (uint16_t)",               call_swap16,      ANYWHERE,  0 },
	{ "progenyof",   "int (pid_t)",                       call_progenyof,   IN_TRACER, 0 },
	{ "rand",        "int ()",                            call_rand,        ANYWHERE,  0 },
	{ "rindex",      "int (string, string, [int])",       call_rindex,      ANYWHERE,  0 },
	{ "speculation", "int ()",                            call_speculation, ANYWHERE,  SUBROUTINE_SPECULATES },
	{ "strchr",      "string (string, char)",             call_strchr,      ANYWHERE,  STRING },
	{ "strjoin",     "string (string, string)",           call_strjoin,     ANYWHERE,  STRING },
	{ "strlen",      "size_t (string)",                   call_strlen,      ANYWHERE,  0 },
	{ "strquote",    "string (string)",                   call_strquote,    ANYWHERE,  STRING },
	{ "strrchr",     "string (string, char)",             call_strrchr,     ANYWHERE,  STRING },
	{ "strstr",      "string (string, string)",           call_strstr,      ANYWHERE,  STRING },
	{ "strtok",      "string (string, string)",           call_strtok,      IN_TRACER, STRING },
	{ "strtoll",     "int64_t (string, [int])",           call_strtoll,     ANYWHERE,  0 },
	{ "substr",      "string (string, int, [int])",       call_substr,      ANYWHERE,  STRING },
	{ "tolower",     "string (string)",                   call_tolower,     ANYWHERE,  STRING },
	{ "toupper",     "string (string)",                   call_toupper,     ANYWHERE,  STRING },
	{ "unwatch",     "void (uintptr_t)",                  call_unwatch,     IN_TRACER, 0 },
	{ "ustackid",    "uint64_t ([size_t])",               call_ustackid,    ANYWHERE,  SUBROUTINE_TAKES_STACK },
	{ "watch",       "void (uintptr_t, size_t)",          call_watch,       IN_TRACER, 0 },
};
/* clang-format on */

const struct subroutine *subroutine_at(size_t index)
{
	return index < COUNT_OF(subroutines) ? &subroutines[index] : NULL;
}

FLATTENED uint64_t subroutine_call(struct machine *machine, const struct operation *instruction,
				   const uint64_t *registers)
{
	const struct subroutine *subroutine = &subroutines[instruction->immediate];
	struct call call; /* zeroing it all would be a good part of a call's cost */

	call.machine = machine;
	call.count = LESSER(instruction->c, CALL_ARGUMENT_LIMIT);
	for (size_t i = 0; i < CALL_ARGUMENT_LIMIT; i++)
		call.arguments[i] = i < call.count ? registers[(uint8_t)(instruction->b + i)] : 0;
	if ((subroutine->traits & SUBROUTINE_DESTRUCTIVE) && !machine->image->may_destroy)
		return machine_fault(machine, FAULT_ILLEGAL_OPERATION, 0);
	if ((subroutine->traits & SUBROUTINE_GIVES_STRING) && !draft_begin(machine, &call.result))
		return 0;
	return subroutine->function(&call);
}
