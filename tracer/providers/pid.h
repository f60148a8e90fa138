/* tracer/providers/pid.h: shared by the pid provider, its caveats and its explanations. */
#pragma once

#include "tracer/providers/provider.h"

struct symbol;
struct symbol_list;

bool pid_is_described(const struct probe_name *description);

/* Whether a probe's name is a number in hex, an offset or an address, and gives its value. */
bool pid_parse_offset(const char *name, uint64_t *out);

bool pid_symbol_is_function(const struct symbol *symbol);

/* Whether a description's function field means the symbol, with or without its suffixes. */
bool pid_names_symbol(const char *pattern, const struct symbol *symbol);

/* The function field of a symbol's probes: its name in the source, or its public alias. */
const char *pid_function_name(const struct match *match, const struct symbol *symbol);

/* Enables those of a function's probes that the description's last field means, under this name. */
struct error *pid_match_function(struct match *match, struct probe_name name,
				 uint64_t linked_address);

/* Rejects a description that is wrong whatever the process holds. */
struct error *pid_check_description(struct match *match);

struct error *pid_explain(struct match *match, struct buffer *advice);

/* pid_caveats.c: each gives a notice if it applies. `name` is the function's, as in its probes. */
void pid_tell_if_folded(const struct match *match, const char *name, const struct symbol *body);
void pid_tell_if_inlined(const struct match *match, const char *name,
			 const struct symbol_list *bodies);
void pid_tell_if_result_is_doubtful(const struct match *match, const struct probe *probe,
				    const struct symbol *body);
void pid_tell_if_sign_is_lost(const struct match *match, const struct probe *probe);
