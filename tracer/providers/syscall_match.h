/* tracer/providers/syscall_match.h: which probes of system calls a description means. */
#pragma once

struct clause;
struct error;
struct match;
struct syscall_table;

/* Enables them, and makes those that do not exist yet. */
struct error *syscall_match(const struct syscall_table *table, struct match *match);

/* Once all clauses are matched: gives a notice if this one's arg0 is a path in only some calls. */
void syscall_warn_of_mixed_calls(const struct syscall_table *table, const struct clause *clause);
