/*
 * dlang/session.h: one run of a program. Firings go in; text comes out.
 *
 * The session owns the global variables, the speculations and the aggregations.
 */
#pragma once

#include "dlang/probe.h"

struct error;
struct firing;
struct log;
struct options;
struct program;
struct session;
struct session_thread;
struct sink;

/* What is known of a symbol ID (dlang/runtime/firing.h). The strings last for the session. */
struct symbol_id_name {
	uint64_t address;
	const char *module; /* NULL if the address is in no file */
	uint64_t module_offset;
	const char *symbol;     /* NULL if none covers the address */
	uint64_t symbol_offset; /* without a symbol: from its function's start, or 0 */

	/* For a script's frame, which has no address. Its module is its file, if any. */
	const struct symbol_id_source *script;
};

struct symbol_id_source {
	const char *function, *file; /* either may be NULL, but an inlined function has a name */
	unsigned line;
	const char *path; /* of which `file` is the last part */
};

struct symbol_id_namer {
	void (*name)(void *context, uint64_t id, struct symbol_id_name *out);

	/* The functions inlined at a symbol ID, innermost first, then the one that holds them. */
	const struct symbol_id_source *(*sources)(void *context, uint64_t id, size_t *count);
	void *context;
};

/* All is borrowed for the session's life. */
struct session_setting {
	struct program *program;
	struct options *options; /* setopt() changes them */
	const struct probe_table *probes;
	struct symbol_id_namer namer;
	struct sink *output;
	const struct log *log;
};

/* Fails if the program cannot be enabled: it is destructive without -w, or a size is too small. */
struct error *session_create(const struct session_setting *setting, struct session **out);
void session_destroy(struct session *session);

/* What one thread has to itself: self-> variables, scratch, records and its depth in the flow. */
struct session_thread *session_add_thread(struct session *session);
void session_remove_thread(struct session *session, struct session_thread *thread);

/* After an exec, a thread goes on with the self-> variables of the task that it last fired in. */
void session_inherit_task(struct session_thread *thread);

/* Frees the variables of a process's tasks (dlang/runtime/firing.h). */
void session_end_tasks(struct session *session, uint32_t process);

/*
 * Runs the probe's routines, fires ERROR for each fault, and formats the records. A terminal gets
 * the text before this returns. After exit(), only END and ERROR still fire.
 */
void session_fire(struct session_thread *thread, const struct probe *probe, struct firing *firing);

/* Writes out buffered text and reports drops. Call it at least every 100 ms. */
void session_flush(struct session *session);

/* Whether tracing should end: exit() was called, or the output cannot be written. */
bool session_is_over(const struct session *session);

/* Before END, if a signal ended the run. */
void session_note_interrupt(struct session *session);

/* After END: prints the aggregations that remain. Fails if any output was lost. */
struct error *session_finish(struct session *session);

/* What exit() was last given, else 0. */
int session_exit_status(const struct session *session);
