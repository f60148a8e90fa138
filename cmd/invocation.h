/* cmd/invocation.h: what the user asked for, on the command line or at the prompt. */
#pragma once

#include "cmd/words.h"
#include "dlang/compile/program.h"
#include "tracer/run/tracer.h"

struct error;
struct options;

enum exit_status { STATUS_SUCCESS, STATUS_FAILURE, STATUS_USAGE };

enum mode {
	MODE_TRACE,
	MODE_LIST,
	MODE_HEADER,
	MODE_OBJECT,
	MODE_PROMPT,
	MODE_OPTIONS,
	MODE_VERSION,
	MODE_HELP
};

enum target_kind { TARGET_COMMAND, TARGET_PID };

struct target {
	enum target_kind kind;
	const char *text;
};

struct setting {
	const char *flag;       /* as the user wrote it, for messages: "-x" */
	const char *assignment; /* "name" or "name=value" */
};

/* A zeroed invocation traces nothing. Its texts are the arguments of main(), or in the arena. */
struct invocation {
	struct arena arena;
	struct words words;       /* of the command line */
	const char *refused_word; /* among those, a flag that there is not */
	enum mode mode;
	VECTOR(struct script_source) scripts;
	VECTOR(struct target) targets;
	struct search_terms search;
	VECTOR(struct setting) settings;
	VECTOR(char *) operands;
	const char *output_path;
	bool verbose, compile_only;
};

/*
 * Initialises `options`, even when it fails, from the environment and then from the settings.
 * Pragmas and setopt() change options, so each run starts from new ones.
 */
struct error *invocation_options(const struct invocation *invocation,
				 struct options *options) MUST_CHECK;

struct error *invocation_check_settings(const struct invocation *invocation) MUST_CHECK;

void invocation_deinit(struct invocation *invocation);
