/* cmd/prompt/commands.h: the lines that start with a colon. */
#pragma once

#include "base/common.h"

struct error;
struct prompt;

enum command_argument {
	TAKES_NOTHING,
	TAKES_TOPIC,
	TAKES_DESCRIPTION,
	TAKES_FUNCTION,
	TAKES_OPTION,
	TAKES_FILE
};

struct prompt_command {
	const char *name, *usage, *summary;
	enum command_argument takes;
	bool needs_argument;
	struct error *(*execute)(struct prompt *prompt, const char *argument);
};

/* A NULL name ends them. */
extern const struct prompt_command prompt_commands[];

/* Whether the text is meant as a command. `:::entry` and `:malloc:entry` are descriptions. */
bool commands_recognise(const char *text);

/* The command that the text starts with, whose name may be cut short; else NULL. */
const struct prompt_command *commands_find(const char *text);

struct error *commands_execute(struct prompt *prompt, const char *text) MUST_CHECK;
