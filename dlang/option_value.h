/* dlang/option_value.h: the forms that the value of an option can take. Each fails on NULL text. */
#pragma once

#include "base/common.h"

/* An integer in C's notation, not negative. */
bool option_parse_number(const char *text, uint64_t *number);

/* The same with an optional k, m, g or t. */
bool option_parse_size(const char *text, uint64_t *size);

/* A time above 0 with its unit, such as 200ms or 1.5s. */
bool option_parse_duration(const char *text, uint64_t *ns);

/* An integer with an optional unit: hz, or one of time. */
bool option_is_rate(const char *text);

/* Yes or no in any of their spellings. Here NULL means yes. */
bool option_parse_switch(const char *text, bool *is_on);

/* Its position among `choices`, which are written "first|second|third". */
bool option_parse_choice(const char *text, const char *choices, unsigned *position);

/* MAJOR.MINOR[.MICRO], as D_VERSION() packs it. */
bool option_parse_version(const char *text, uint64_t *version);

/* NAMES[/DATA[/CLASS]] in DTrace's terms of stability. */
bool option_is_stability(const char *text);
