/* arch/usdt_syntax.h: the part of USDT operands that each arch folder supplies to arch/usdt.c. */
#pragma once

#include "arch/usdt.h"

/* Parses what follows the "@", and moves *text past it. */
bool usdt_location_parse(const char **text, struct usdt_operand *out);

/* For the arch folders to parse with. They move *text only if they succeed. */
bool usdt_skip(const char **text, const char *expected);
bool usdt_parse_number(const char **text, int64_t *out);

/* A sum of numbers and at most one symbol, added to the displacement. */
bool usdt_parse_sum(const char **text, struct usdt_operand *out);
