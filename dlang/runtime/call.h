/* dlang/runtime/call.h: what a subroutine is given, and the subroutines by the file they are in. */
#pragma once

#include "dlang/runtime/dstring.h"

enum { CALL_ARGUMENT_LIMIT = 3 };

struct call {
	struct machine *machine;
	size_t count;
	uint64_t arguments[CALL_ARGUMENT_LIMIT];
	struct draft result; /* begun, for a subroutine that gives a string */
};

/* A string argument. If it is NULL the machine faults, and the subroutine carries on with "". */
static inline struct text call_text(struct call *call, size_t index)
{
	struct text text;

	return string_text(call->machine, call->arguments[index], &text) ? text : TEXT("");
}

static inline int64_t call_integer(const struct call *call, size_t index, int64_t if_absent)
{
	return index < call->count ? (int64_t)call->arguments[index] : if_absent;
}

static inline uint64_t call_finish(struct call *call)
{
	return draft_finish(call->machine, &call->result);
}

static inline uint64_t call_give(struct call *call, struct text text)
{
	draft_append(&call->result, text);
	return call_finish(call);
}

/* call_copy.c */
uint64_t call_alloca(struct call *call);
uint64_t call_bcopy(struct call *call);
uint64_t call_copyin(struct call *call);
uint64_t call_copyinstr(struct call *call);
uint64_t call_copyinto(struct call *call);
uint64_t call_copyout(struct call *call);
uint64_t call_copyoutstr(struct call *call);

/* call_string.c */
uint64_t call_index(struct call *call);
uint64_t call_lltostr(struct call *call);
uint64_t call_rindex(struct call *call);
uint64_t call_strchr(struct call *call);
uint64_t call_strjoin(struct call *call);
uint64_t call_strlen(struct call *call);
uint64_t call_strrchr(struct call *call);
uint64_t call_strstr(struct call *call);
uint64_t call_strtok(struct call *call);
uint64_t call_strtoll(struct call *call);
uint64_t call_substr(struct call *call);
uint64_t call_tolower(struct call *call);
uint64_t call_toupper(struct call *call);

/* call_quote.c */
uint64_t call_copyinquote(struct call *call);
uint64_t call_strquote(struct call *call);

/* call_path.c */
uint64_t call_basename(struct call *call);
uint64_t call_cleanpath(struct call *call);
uint64_t call_dirname(struct call *call);

/* call_network.c */
uint64_t call_inet_ntoa(struct call *call);
uint64_t call_inet_ntoa6(struct call *call);
uint64_t call_inet_ntop(struct call *call);
uint64_t call_link_ntop(struct call *call);
uint64_t call_swap16(struct call *call);
uint64_t call_swap32(struct call *call);
uint64_t call_swap64(struct call *call);

/* call_json.c */
uint64_t call_json(struct call *call);

/* call_system.c */
uint64_t call_errname(struct call *call);
uint64_t call_getmajor(struct call *call);
uint64_t call_getminor(struct call *call);
uint64_t call_progenyof(struct call *call);
uint64_t call_rand(struct call *call);
uint64_t call_speculation(struct call *call);
uint64_t call_jstackid(struct call *call);
uint64_t call_ustackid(struct call *call);

/* call_watch.c */
uint64_t call_unwatch(struct call *call);
uint64_t call_watch(struct call *call);
