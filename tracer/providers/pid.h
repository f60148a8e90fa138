/* tracer/providers/pid.h: shared by the pid provider and its explanations of a failed match. */
#pragma once

#include "tracer/providers/provider.h"

struct symbol;

bool pid_is_described(const struct probe_name *description);

/* Whether a probe's name is an offset or an address, and which. */
bool pid_parse_offset(const char *name, uint64_t *out);

bool pid_symbol_is_function(const struct symbol *symbol);

/* Enables those of a function's probes that the description's last field means, under this name. */
struct error *pid_match_function(struct match *match, struct probe_name name,
				 uint64_t linked_address);

/* For descriptions that are wrong whatever the process holds. */
struct error *pid_check_description(struct match *match);

struct error *pid_explain(struct match *match, struct buffer *advice);
