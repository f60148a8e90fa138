/* dlang/output/printer.h: what print.c and contents.c share. */
#pragma once

#include "dlang/output/print.h"
#include "dlang/printable.h"

/* The whole value, or a part of it. */
struct shown_item {
	const char *name; /* of a member */
	const struct printable *type;
	uint64_t bit_offset;
	uint32_t bit_width;
	size_t depth;
	bool is_in_union; /* so its pointers may be something else just now */
	bool is_bare;     /* it is all that %s shows */
};

struct printer {
	const struct output *output;
	const char *bytes;
	size_t size;
	uint64_t text_words; /* see struct field */
	const char *texts, *texts_end;
	size_t longest_text;
	bool is_cut; /* an item lay beyond the bytes, so nothing more is shown */

	struct live_target *target; /* NULL once the firing is over */
	bool is_within_contents;
	size_t longest_line; /* no member or element is begun beyond this length; 0 for any */
};

/* print.c. On one line, an item shows at most *left members and elements, however deep they lie. */
void printer_append_brief(const struct printer *printer, const struct shown_item *item,
			  size_t *left);
bool printer_has_room(const struct printer *printer, size_t left);

/* contents.c. The item must be within the printer's bytes for the second and third. */
bool contents_are_shown(const struct printer *printer, const struct shown_item *item);
void contents_append(const struct printer *printer, const struct shown_item *item, size_t *left);

/*
 * The text that a `char *` leads to, after `lead`. False, with nothing added, if it is unreadable.
 */
bool contents_append_c_string(const struct printer *printer, const struct shown_item *item,
			      const char *lead);
