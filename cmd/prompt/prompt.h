/* cmd/prompt/prompt.h: reads D programs and commands, and makes a run of each program. */
#pragma once

#include "cmd/run.h"

struct prompt {
	struct invocation *invocation; /* its targets and settings serve every run */
	struct console *console;
	struct buffer last_program;
	bool is_over;
};

/* Returns the exit status, which no mistake in the input affects. */
int prompt_serve(struct invocation *invocation, struct console *console);

/* Makes a run of one script against the prompt's targets, reporting to `console`. */
void prompt_run(const struct prompt *prompt, struct console *console, struct script_source script,
		run_job *job, void *context);
