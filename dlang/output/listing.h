/* dlang/output/listing.h: the text of -l and of -v. */
#pragma once

#include "dlang/probe.h"

struct buffer;

void listing_append_header(struct buffer *out);
void listing_append_probe(struct buffer *out, const struct probe *probe);

/* What -v adds after a probe's row: its stability and the types of its arguments. */
void listing_append_details(struct buffer *out, const struct probe *probe);

/*
 * What -v without -l says of a script; `kind` is "script" or "description". A newline follows it
 * or, under -e, listing_append_description() for each description.
 */
void listing_append_stability(struct buffer *out, const char *kind, const char *name);

/* `probe` is any that the description matches, or NULL. */
void listing_append_description(struct buffer *out, const struct probe_name *description,
				const struct probe *probe);
