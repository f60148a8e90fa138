/*
 * dlang/runtime/fact.h: the facts, from which builtins.d makes the built-in variables.
 *
 * A fact is a number or a text that a clause asks of whoever runs it, often about a subject:
 *
 *	inline pid_t ppid = __process_ppid(pid);
 *
 * Each has one row here, and all else is made from the rows. A row gives the fact's ID, the name
 * by which builtins.d calls it (NULL if only a subroutine asks for it), and the function that
 * fetches it. The tracer defines that function in tracer/probe/facts.c. For an ANYWHERE row the
 * agent, which runs clauses inside a target, defines one of the same name in
 * tracer/engine/jump/agent/. The build fails if a row's function is missing.
 *
 * A clause that asks for an IN_TRACER fact runs in the tracer.
 */
#pragma once

#include "base/common.h"

/* clang-format off */
#define NUMBER_FACTS(ANYWHERE, IN_TRACER) \
	/* The subject is the index of an argN or args[N], or one in uregs[]. */ \
	ANYWHERE( FACT_ARGUMENT,            "__argument",            fact_argument) \
	ANYWHERE( FACT_REGISTER,            "__register",            fact_register) \
	\
	/* These have no subject. */ \
	ANYWHERE( FACT_PID,                 "__pid",                 fact_pid) \
	ANYWHERE( FACT_TID,                 "__tid",                 fact_tid) \
	ANYWHERE( FACT_CPU,                 "__cpu",                 fact_cpu) \
	ANYWHERE( FACT_ERRNO,               "__errno",               fact_errno) \
	ANYWHERE( FACT_TIMESTAMP,           "__timestamp",           fact_timestamp) \
	ANYWHERE( FACT_WALLTIMESTAMP,       "__walltimestamp",       fact_walltimestamp) \
	ANYWHERE( FACT_VTIMESTAMP,          "__vtimestamp",          fact_vtimestamp) \
	ANYWHERE( FACT_UCALLER,             "__ucaller",             fact_ucaller) \
	ANYWHERE( FACT_USTACKDEPTH,         "__ustackdepth",         fact_ustackdepth) \
	\
	/* The subject is the most frames to keep. */ \
	ANYWHERE( FACT_USTACK_ID,           NULL,                    fact_ustack_id) \
	ANYWHERE( FACT_JSTACK_ID,           NULL,                    fact_jstack_id) \
	\
	/* The subject is a pid. A start is counted from 1970. */ \
	IN_TRACER(FACT_PROGENY_OF,          NULL,                    fact_progeny_of) \
	IN_TRACER(FACT_PROCESS_PPID,        "__process_ppid",        fact_process_ppid) \
	IN_TRACER(FACT_PROCESS_PGID,        "__process_pgid",        fact_process_pgid) \
	IN_TRACER(FACT_PROCESS_SID,         "__process_sid",         fact_process_sid) \
	IN_TRACER(FACT_PROCESS_UID,         "__process_uid",         fact_process_uid) \
	IN_TRACER(FACT_PROCESS_EUID,        "__process_euid",        fact_process_euid) \
	IN_TRACER(FACT_PROCESS_GID,         "__process_gid",         fact_process_gid) \
	IN_TRACER(FACT_PROCESS_EGID,        "__process_egid",        fact_process_egid) \
	IN_TRACER(FACT_PROCESS_THREADS,     "__process_threads",     fact_process_threads) \
	IN_TRACER(FACT_PROCESS_ARGC,        "__process_argc",        fact_process_argc) \
	IN_TRACER(FACT_PROCESS_ARGV,        "__process_argv",        fact_process_argv) \
	IN_TRACER(FACT_PROCESS_ENVP,        "__process_envp",        fact_process_envp) \
	IN_TRACER(FACT_PROCESS_SIZE_KB,     "__process_size_kb",     fact_process_size_kb) \
	IN_TRACER(FACT_PROCESS_RESIDENT_KB, "__process_resident_kb", fact_process_resident_kb) \
	IN_TRACER(FACT_PROCESS_START_NS,    "__process_start_ns",    fact_process_start_ns) \
	IN_TRACER(FACT_PROCESS_CPU_NS,      "__process_cpu_ns",      fact_process_cpu_ns) \
	\
	/* The subject is a thread ID. A state is the letter that ps shows. */ \
	IN_TRACER(FACT_THREAD_PRIORITY,     "__thread_priority",     fact_thread_priority) \
	IN_TRACER(FACT_THREAD_NICE,         "__thread_nice",         fact_thread_nice) \
	IN_TRACER(FACT_THREAD_CPU,          "__thread_cpu",          fact_thread_cpu) \
	IN_TRACER(FACT_THREAD_STATE,        "__thread_state",        fact_thread_state) \
	\
	/* The subject is a file descriptor of the firing process. */ \
	IN_TRACER(FACT_FILE_OFFSET,         "__file_offset",         fact_file_offset) \
	IN_TRACER(FACT_FILE_FLAGS,          "__file_flags",          fact_file_flags)

/* The comment names the subject, where there is one. */
#define TEXT_FACTS(ANYWHERE, IN_TRACER) \
	ANYWHERE( TEXT_EXECNAME,     "__execname",      text_execname) \
	IN_TRACER(TEXT_CWD,          "__cwd",           text_cwd) \
	IN_TRACER(TEXT_ROOT,         "__root",          text_root) \
	IN_TRACER(TEXT_BACKTRACE,    "__backtrace",     text_backtrace) \
	IN_TRACER(TEXT_ARGUMENT,     "__text_argument", text_argument) /* the N of args[N] */ \
	IN_TRACER(TEXT_COMMAND_NAME, "__command_name",  text_command_name) /* a pid or thread ID */ \
	IN_TRACER(TEXT_COMMAND_LINE, "__command_line",  text_command_line) /* a pid */ \
	IN_TRACER(TEXT_FILE_PATH,    "__file_path",     text_file_path) /* a file descriptor */ \
	IN_TRACER(TEXT_FILE_SYSTEM,  "__file_system",   text_file_system) /* a file descriptor */ \
	IN_TRACER(TEXT_FILE_MOUNT,   "__file_mount",    text_file_mount) /* a file descriptor */ \
	IN_TRACER(TEXT_SIGNAL_NAME,  "__signal_name",   text_signal_name) /* a signal */ \
	IN_TRACER(TEXT_SIGNAL,       "__signal_text",   text_signal) /* whether as JSON */ \
	\
	/* A system call is captured for a clause that asks for any from here to TEXT_CALL_PATH. */ \
	IN_TRACER(TEXT_CALL,         "__call_text",     text_call) \
	IN_TRACER(TEXT_CALL_JSON,    "__call_json",     text_call_json) \
	IN_TRACER(TEXT_CALL_RESULT,  "__result_text",   text_call_result) \
	IN_TRACER(TEXT_CALL_PART,    "__argument_text", text_call_part) /* the N of argN */ \
	IN_TRACER(TEXT_CALL_PATH,    "__argument_path", text_call_path) /* the N of argN */

#define FACT_ID(id, name, function) id,
#define FACT_CASE(id, name, function) case id:
#define FACT_LEFT_OUT(id, name, function)

enum fact { NUMBER_FACTS(FACT_ID, FACT_ID) };
enum text_fact { TEXT_FACTS(FACT_ID, FACT_ID) };

static inline bool fact_is_in_agent(enum fact fact)
{
	switch (fact) {
	NUMBER_FACTS(FACT_CASE, FACT_LEFT_OUT)
		return true;
	default:
		return false;
	}
}

static inline bool text_fact_is_in_agent(enum text_fact fact)
{
	switch (fact) {
	TEXT_FACTS(FACT_CASE, FACT_LEFT_OUT)
		return true;
	default:
		return false;
	}
}
/* clang-format on */
