/*
 * dlang/compile/program.h: the scripts of one run, from text to bytecode.
 *
 * Scripts are parsed once. A clause is checked and emitted when a probe matches it, since the
 * types of args[] are the probe's, and that can be in the middle of a run.
 */
#pragma once

#include <sys/types.h>

#include "dlang/probe.h"
#include "dlang/target.h"

struct arena;
struct buffer;
struct catalog;
struct error;
struct log;
struct options;
struct position;
struct program;
struct routine;
struct source;

/* Where a script came from. For text, this says which field its descriptions end with. */
enum script_kind {
	SCRIPT_FILE,        /* -s */
	SCRIPT_BY_NAME,     /* -n */
	SCRIPT_BY_FUNCTION, /* -f */
	SCRIPT_BY_MODULE,   /* -m */
	SCRIPT_BY_PROVIDER, /* -P */
	SCRIPT_BY_ID,       /* -i */
};

struct script_source {
	enum script_kind kind;
	const char *argument; /* the path of a file, else the text */
};

struct named_constant {
	const char *name;
	int64_t value;
};

/* What a program knows of its run. All is borrowed for the program's life. */
struct program_setting {
	struct options *options; /* pragmas change them */
	const struct log *log;
	pid_t target;          /* $target */
	char *const *operands; /* $1, $2, ... */
	size_t operand_count;
	const struct named_constant *registers; /* R_PC and the like; a NULL name ends them */
	struct target_view view;                /* of the traced program's types and variables */
};

/* A clause with one of its descriptions. */
struct clause {
	uint32_t number;
	uint32_t group; /* the number of its first description, which the others share */
	size_t script;  /* counts the calls of program_parse() */
	struct probe_name description; /* with macros expanded */
	uint32_t probe_id;             /* not 0 if the description is a bare ID */

	/*
	 * Once it is compiled, bit N says that it compares argN so: as `< 0` does, or as `> 0` too.
	 */
	uint16_t tested_for_negative, tested_for_sign;
};

struct program *program_create(const struct program_setting *setting);
void program_destroy(struct program *program);

/* Errors of these are ready to show: script, line, column, source line and caret. */
struct error *program_parse(struct program *program, const struct script_source *source);

/* The same in two steps; the first reads and preprocesses. The arena outlives the program. */
struct error *script_load(struct arena *arena, const struct options *options,
			  const struct script_source *given, struct source **out);
struct error *program_parse_loaded(struct program *program, enum script_kind kind,
				   struct source *text);

/* Whether it uses types or variables that may be found only in the target's libraries. */
bool program_needs_libraries(const struct program *program);

/* The index of the first operand that no script refers to, or else the number of operands. */
size_t program_first_stray_operand(const struct program *program);

size_t program_clause_count(const struct program *program);
const struct clause *program_clause(const struct program *program, size_t number);

/*
 * The clause's code for one probe, which the program owns. A variable is defined by its
 * first assignment, so the first call for each clause comes in clause order. A clause that does
 * not use args[] is compiled once, whatever the probe.
 *
 * With no probe the clause is checked as far as it can be, and *out may be NULL.
 */
struct error *program_compile(struct program *program, const struct clause *clause,
			      const struct probe *probe, const struct routine **out);

/*
 * Once every clause has been through program_compile(), and before any runs: what only the whole
 * can show. The routines so far get new code if a later clause has widened a variable.
 */
struct error *program_finish(struct program *program);

/* An error that points at the clause's description. `tag` is DTrace's, such as "D_PDESC_ZERO". */
struct error *program_description_error(const struct program *program, const struct clause *clause,
					const char *tag, const char *format, ...) PRINTF_LIKE(4, 5);

/* All that the routines refer to by index. It grows with each call of program_compile(). */
const struct catalog *program_catalog(const struct program *program);

/* Visits the built-in functions and, with a NULL prototype, variables, in no particular order. */
void program_each_builtin(const struct program *program,
			  void (*visit)(void *context, const char *name, const char *prototype),
			  void *context);

/* If the first clause is { sizeof (E); }, visits the members of E, or of what it points to. */
void program_each_member(struct program *program, const struct probe *probe,
			 void (*visit)(void *context, const char *name), void *context);

/* The bytecode of a routine, for people to read. */
void program_list_routine(const struct program *program, const struct routine *routine,
			  struct buffer *out);

const struct clause *routine_clause(const struct routine *routine);

/* Where in its script the instruction with this index comes from. Any index is safe. */
struct position routine_position(const struct routine *routine, uint32_t offset);

/* Whether it reads arg1, args[1] or a register: at a function's return, the result. */
bool routine_reads_result(const struct routine *routine);

/* Whether it reads timestamp, vtimestamp or walltimestamp. */
bool routine_reads_clock(const struct routine *routine);
