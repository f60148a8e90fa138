/* cmd/pasted.h: advice on a command line that was copied from a web page. */
#pragma once

struct invocation;
struct log;

/* Names the first look-alike of a dash, quote or blank, outside the text of any program. */
void pasted_advise(char *const *argv, const struct invocation *invocation, const struct log *log);
