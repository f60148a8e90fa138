/*
 * tracer/providers/syscall_table.h: the system calls of this CPU, their aliases and their
 * probes.
 */
#pragma once

#include "base/vector.h"
#include "dlang/probe.h"
#include "tracer/task/syscall/set.h"

struct probes;

enum { CALL_NUMBERS = SYSCALL_SET_SIZE };
enum end { ENTRY, RETURN, BLOCKED, ENDS };

/* Another name under which a call can fire. The module of its probes is the call itself. */
struct alias {
	const char *name;
	const char *meaning;               /* Linux's name for it; differs for a synonym */
	const struct successor *successor; /* NULL for a synonym of the call itself */
	struct probe *probes[ENDS];        /* made when a description first matches */
	bool may_fire[ENDS]; /* it is enabled, and the script does not name the call apart */
	bool has_fired[ENDS];
	const char *shadowed_by[ENDS]; /* a name that fired in its place, or NULL */
};

struct syscall {
	const char *name;
	struct probe *probes[ENDS]; /* that for BLOCKED is made when a description first matches */
	bool has_fired[ENDS];
	bool is_decoded, is_timed;    /* for calltext and its kin; for a blocked probe */
	VECTOR(struct alias) aliases; /* the better names first */
};

struct syscall_table {
	struct probes *probes;
	VECTOR(struct syscall) calls;
	struct syscall *by_number[CALL_NUMBERS];
};

/* The table is zeroed. Each call gets its probes for ENTRY and RETURN. */
void syscall_table_init(struct syscall_table *table, struct probes *probes);
void syscall_table_deinit(struct syscall_table *table);

/* NULL if the number has no name. */
struct syscall *syscall_table_find(const struct syscall_table *table, long number);

struct probe_name syscall_probe_name(const char *module, const char *function, enum end end);

/* The probe has the arguments of the call that Linux names `meaning`. */
struct probe *syscall_add_probe(struct probes *probes, struct probe_name name, const char *meaning);
