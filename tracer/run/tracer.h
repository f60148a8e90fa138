/*
 * tracer/run/tracer.h: holds processes with ptrace and fires a program's probes in them.
 *
 * The calls come in the order of this file. The tracer's timer sends TIMERS_SIGNAL to
 * interrupt its waits, so the caller gives that a handler without SA_RESTART, which calls
 * tracer_on_timer_signal().
 */
#pragma once

#include <signal.h>
#include <sys/types.h>

#include "dlang/session.h"
#include "dlang/target.h"
#include "tracer/os/timers.h"
#include "tracer/probe/probes.h"

struct buffer;
struct error;
struct log;
struct options;
struct program;
struct tracer;

/* Borrows both. */
struct error *tracer_create(const struct options *options, const struct log *log,
			    struct tracer **out);

struct command {
	char *const *argv; /* argv[0] is looked for in PATH */
	char *const *envp;
	sigset_t blocked, ignored; /* every other signal starts with its default action */
};

/* Starts a command and holds it before its first instruction. It dies when tracing ends. */
struct error *tracer_launch(struct tracer *tracer, const struct command *command, pid_t *pid);

/* Takes on a running process. It runs on until tracer_run(), and is left as it was found. */
struct error *tracer_attach(struct tracer *tracer, pid_t pid);

/* Which processes to look for, present and future. At most one of the last three is given. */
struct search_terms {
	const char *user;    /* a name or a number; NULL for the tracer's real user */
	const char *name;    /* a glob for execname */
	const char *awaited; /* likewise, but only the next one to start */
	bool all;
};

/*
 * Borrows the texts. It waits for an awaited process and takes it on as tracer_attach() does; *pid
 * is that one, else 0. It fails if a stop is requested first. All others are found later.
 */
struct error *tracer_search(struct tracer *tracer, const struct search_terms *terms, pid_t *pid);

/* Finds the probes of each clause and compiles the clause for them. Borrows the program. */
struct error *tracer_match(struct tracer *tracer, struct program *program,
			   enum match_purpose purpose);

/* The probes that tracer_match() found for a clause. */
const struct probe_list *tracer_matches(const struct tracer *tracer, size_t clause_number);

/* Appends the code of the function whose entry probe this is. */
struct error *tracer_disassemble(const struct tracer *tracer, const struct probe *probe,
				 struct buffer *out);

/* Adds what the debug information says of a probe's function, for a listing. */
void tracer_describe_probe(struct tracer *tracer, struct probe *probe);

/* For program_create(). */
struct target_view tracer_target(struct tracer *tracer);

/* For session_create(). */
const struct probe_table *tracer_probes(const struct tracer *tracer);
struct symbol_id_namer tracer_symbol_id_namer(struct tracer *tracer);

/*
 * Arms the probes, fires BEGIN, and runs until the session is over, the targets have ended or a
 * stop is requested. Then it lets go of every process and fires END.
 */
struct error *tracer_run(struct tracer *tracer, struct session *session);

/* These two may be called from a signal handler. */
void tracer_request_stop(struct tracer *tracer);
void tracer_on_timer_signal(struct tracer *tracer);
void tracer_request_suspend(struct tracer *tracer); /* Ctrl-Z */

/* The wait status of the first command, if it ended by itself. */
bool tracer_command_status(const struct tracer *tracer, int *status);

/* For a program that is about to die, wherever it was: restores and lets go of every process. */
void tracer_abandon(struct tracer *tracer);

/* Lets go of any process that it still holds. Destroy the session first, the program after. */
void tracer_destroy(struct tracer *tracer);
