/* The primitives from which builtins.d makes the built-in variables. */
#include "dlang/compile/check/builtin.h"
#include "dlang/runtime/firing.h"

static struct node *subject_of(struct checker *checker, const struct invocation *call)
{
	return call->arguments.count ? call->arguments.items[0]
				     : node_integer(checker, &type_long, 0);
}

static CALL_RULE(fact)
{
	*out = node_with_immediate(checker, OP_FACT, call->result, subject_of(checker, call),
				   call->builtin->code);
	return NULL;
}

static CALL_RULE(text_fact)
{
	*out = node_with_immediate(checker, OP_TEXT_FACT, call->result, subject_of(checker, call),
				   call->builtin->code);
	return NULL;
}

static CALL_RULE(probe_id)
{
	*out = node_operation(checker, OP_PROBE_ID, call->result, NULL, NULL);
	return NULL;
}

static CALL_RULE(probe_name)
{
	*out = node_with_immediate(checker, OP_PROBE_NAME, call->result, NULL, call->builtin->code);
	return NULL;
}

static CALL_RULE(clause_number)
{
	*out = node_integer(checker, call->result,
			    checker->clause ? checker->clause->clause.number : 0);
	return NULL;
}

#define FACT(name, code)                                                                           \
	{                                                                                          \
		name, "long ([long])", fact, code, 0                                               \
	}
#define TEXT(name, code)                                                                           \
	{                                                                                          \
		name, "string ([long])", text_fact, code, 0                                        \
	}

const struct builtin builtin_facts[] = {
	FACT("__argument", FACT_ARGUMENT),
	FACT("__register", FACT_REGISTER),
	FACT("__pid", FACT_PID),
	FACT("__tid", FACT_TID),
	FACT("__cpu", FACT_CPU),
	FACT("__errno", FACT_ERRNO),
	FACT("__timestamp", FACT_TIMESTAMP),
	FACT("__walltimestamp", FACT_WALLTIMESTAMP),
	FACT("__vtimestamp", FACT_VTIMESTAMP),
	FACT("__ucaller", FACT_UCALLER),
	FACT("__ustackdepth", FACT_USTACKDEPTH),
	FACT("__process_ppid", FACT_PROCESS_PPID),
	FACT("__process_pgid", FACT_PROCESS_PGID),
	FACT("__process_sid", FACT_PROCESS_SID),
	FACT("__process_uid", FACT_PROCESS_UID),
	FACT("__process_euid", FACT_PROCESS_EUID),
	FACT("__process_gid", FACT_PROCESS_GID),
	FACT("__process_egid", FACT_PROCESS_EGID),
	FACT("__process_threads", FACT_PROCESS_THREADS),
	FACT("__process_argc", FACT_PROCESS_ARGC),
	FACT("__process_argv", FACT_PROCESS_ARGV),
	FACT("__process_envp", FACT_PROCESS_ENVP),
	FACT("__process_size_kb", FACT_PROCESS_SIZE_KB),
	FACT("__process_resident_kb", FACT_PROCESS_RESIDENT_KB),
	FACT("__process_start_ns", FACT_PROCESS_START_NS),
	FACT("__process_cpu_ns", FACT_PROCESS_CPU_NS),
	FACT("__thread_priority", FACT_THREAD_PRIORITY),
	FACT("__thread_nice", FACT_THREAD_NICE),
	FACT("__thread_cpu", FACT_THREAD_CPU),
	FACT("__thread_state", FACT_THREAD_STATE),
	FACT("__file_offset", FACT_FILE_OFFSET),
	FACT("__file_flags", FACT_FILE_FLAGS),
	TEXT("__execname", TEXT_EXECNAME),
	TEXT("__cwd", TEXT_CWD),
	TEXT("__root", TEXT_ROOT),
	TEXT("__text_argument", TEXT_ARGUMENT),
	TEXT("__command_name", TEXT_COMMAND_NAME),
	TEXT("__command_line", TEXT_COMMAND_LINE),
	TEXT("__file_path", TEXT_FILE_PATH),
	TEXT("__file_system", TEXT_FILE_SYSTEM),
	TEXT("__file_mount", TEXT_FILE_MOUNT),
	{ "__probe_id", "unsigned int ()", probe_id, 0, 0 },
	{ "__probe_provider", "string ()", probe_name, 0, 0 },
	{ "__probe_module", "string ()", probe_name, 1, 0 },
	{ "__probe_function", "string ()", probe_name, 2, 0 },
	{ "__probe_name", "string ()", probe_name, 3, 0 },
	{ "__clause_number", "unsigned int ()", clause_number, 0, 0 },
	{ 0 },
};

const char *builtin_fact_name(enum opcode opcode, unsigned code)
{
	for (const struct builtin *row = builtin_facts; row->name; row++)
		if (row->code == code && row->check == (opcode == OP_FACT ? fact : text_fact))
			return row->name + 2;
	return "?";
}
