/* A new subroutine is one function and one row. */
#include "dlang/runtime/subroutine.h"

#include "dlang/runtime/call.h"

enum {
	STRING = SUBROUTINE_GIVES_STRING,
	DESTROYS = SUBROUTINE_DESTRUCTIVE | SUBROUTINE_NEEDS_TRACER,
};

/* clang-format off */
static const struct subroutine subroutines[] = {
	{ "alloca",      "void * (size_t)",                     call_alloca,      SUBROUTINE_ALLOCATES },
	{ "basename",    "string (string)",                     call_basename,    STRING },
	{ "bcopy",       "void (void *, void *, size_t)",       call_bcopy,       SUBROUTINE_FILLS_SCRATCH },
	{ "cleanpath",   "string (string)",                     call_cleanpath,   STRING },
	{ "copyin",      "void * (uintptr_t, size_t)",          call_copyin,      SUBROUTINE_ALLOCATES },
	{ "copyinquote", "string (uintptr_t, size_t)",          call_copyinquote, STRING },
	{ "copyinstr",   "string (uintptr_t, [size_t])",        call_copyinstr,   STRING },
	{ "copyinto",    "void (uintptr_t, size_t, void *)",    call_copyinto,    SUBROUTINE_FILLS_SCRATCH },
	{ "copyout",     "void (void *, uintptr_t, size_t)",    call_copyout,     DESTROYS },
	{ "copyoutstr",  "void (string, uintptr_t, size_t)",    call_copyoutstr,  DESTROYS },
	{ "dirname",     "string (string)",                     call_dirname,     STRING },
	{ "errname",     "string (int)",                        call_errname,     STRING },
	{ "getmajor",    "uint_t (dev_t)",                      call_getmajor,    0 },
	{ "getminor",    "uint_t (dev_t)",                      call_getminor,    0 },
	{ "htonl",       "uint32_t (uint32_t)",                 call_swap32,      0 },
	{ "htonll",      "uint64_t (uint64_t)",                 call_swap64,      0 },
	{ "htons",       "uint16_t (uint16_t)",                 call_swap16,      0 },
	{ "index",       "int (string, string, [int])",         call_index,       0 },
	{ "inet_ntoa",   "string (void *)",                     call_inet_ntoa,   STRING },
	{ "inet_ntoa6",  "string (void *, [int])",              call_inet_ntoa6,  STRING },
	{ "inet_ntop",   "string (int, void *)",                call_inet_ntop,   STRING },
	{ "json",        "string (string, string)",             call_json,        STRING },
	{ "link_ntop",   "string (int, void *)",                call_link_ntop,   STRING },
	{ "lltostr",     "string (int64_t, [int])",             call_lltostr,     STRING },
	{ "ntohl",       "uint32_t (uint32_t)",                 call_swap32,      0 },
	{ "ntohll",      "uint64_t (uint64_t)",                 call_swap64,      0 },
	{ "ntohs",       "uint16_t (uint16_t)",                 call_swap16,      0 },
	{ "progenyof",   "int (pid_t)",                         call_progenyof,   SUBROUTINE_NEEDS_TRACER },
	{ "rand",        "int ()",                              call_rand,        0 },
	{ "rindex",      "int (string, string, [int])",         call_rindex,      0 },
	{ "speculation", "int ()",                              call_speculation, SUBROUTINE_NEEDS_TRACER },
	{ "strchr",      "string (string, char)",               call_strchr,      STRING },
	{ "strjoin",     "string (string, string)",             call_strjoin,     STRING },
	{ "strlen",      "size_t (string)",                     call_strlen,      0 },
	{ "strquote",    "string (string)",                     call_strquote,    STRING },
	{ "strrchr",     "string (string, char)",               call_strrchr,     STRING },
	{ "strstr",      "string (string, string)",             call_strstr,      STRING },
	{ "strtok",      "string (string, string)",             call_strtok,      STRING },
	{ "strtoll",     "int64_t (string, [int])",             call_strtoll,     0 },
	{ "substr",      "string (string, int, [int])",         call_substr,      STRING },
	{ "tolower",     "string (string)",                     call_tolower,     STRING },
	{ "toupper",     "string (string)",                     call_toupper,     STRING },
	{ "ustackid",    "uint64_t ([size_t])",                 call_ustackid,    SUBROUTINE_NEEDS_TRACER },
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
