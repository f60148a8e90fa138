/* cmd/prompt/input.h: reads whole programs and commands, through readline or from a pipe. */
#pragma once

#include <stdio.h>
#include <termios.h>

#include "base/buffer.h"

struct prompt;

/* Readline's state is global, so only one can be open. */
struct input {
	const struct prompt *prompt;
	bool is_terminal;
	struct buffer text; /* the lines so far of what is being read */

	FILE *pipe;

	struct termios modes;
	char *history_path; /* NULL if there is nowhere to keep it */
	bool cancelled;
};

void input_open(struct input *input, const struct prompt *prompt);

/* The caller owns the text. NULL at the end of the input. */
char *input_read(struct input *input);

void input_close(struct input *input);
