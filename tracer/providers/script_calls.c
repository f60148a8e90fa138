/*
 * A runtime fires these probes from one function of its own, whichever function of the script is
 * called. That one's name is in the arguments, in a different way for each runtime.
 */
#include "tracer/providers/script_calls.h"

#include "base/buffer.h"
#include "base/text.h"
#include "symbols/object.h"
#include "tracer/probe/hit.h"
#include "tracer/probe/probes.h"
#include "tracer/probe/symbol_ids.h"

enum { NONE = -1, LONGEST_NAME = 512 };

static const struct call_probe {
	const char *provider, *entry, *exit;
	int class, function, file; /* indices of arguments */
	const char *separator;
	bool has_lengths; /* each text has its length in the next argument, and no NUL */
	bool is_unpaired;
} call_probes[] = {
	{ "hotspot", "method-entry", "method-return", 1, 3, NONE, ".", .has_lengths = true },
	{ "perl", "sub-entry", "sub-return", 3, 0, 1, .separator = "::" },
	{ "php", "function-entry", "function-return", 3, 0, 1, .separator = "::" },
	{ "python", "function-entry", "function-return", NONE, 1, .file = 0 },
	{ "ruby", "method-entry", "method-return", 0, 1, 2, .separator = "#" },
	{ "tcl", "proc-args", "proc-return", NONE, 0, .file = NONE },

	/* Ruby's raise has no return, and Tcl fires proc-entry twice. */
	{ "ruby", "cmethod-entry", "cmethod-return", 0, 1, NONE, "#", .is_unpaired = true },
	{ "tcl", "proc-entry", "", NONE, 0, NONE, .is_unpaired = true },
	{ "tcl", "cmd-entry", "cmd-return", NONE, 0, NONE, .is_unpaired = true },
};

const struct call_probe *script_call_probe(const struct usdt_note *note)
{
	for (const struct call_probe *row = call_probes; row < call_probes + COUNT_OF(call_probes);
	     row++)
		if (text_equal(row->provider, note->provider) &&
		    (text_equal(row->entry, note->name) || text_equal(row->exit, note->name)))
			return row;
	return NULL;
}

bool script_call_begins(const struct usdt_note *note)
{
	const struct call_probe *probe = script_call_probe(note);

	return probe && !probe->is_unpaired && text_equal(probe->entry, note->name);
}

bool script_call_ends(const struct usdt_note *note)
{
	const struct call_probe *probe = script_call_probe(note);

	return probe && !probe->is_unpaired && text_equal(probe->exit, note->name);
}

/* No clause has asked for the argument, so none is to fault if it cannot be read. */
static void append_argument(const struct call_probe *probe, struct hit *hit, int index,
			    struct buffer *out)
{
	char text[LONGEST_NAME];

	if (index == NONE)
		return;

	uint64_t address = hit->argument(hit, index);
	uint64_t length = probe->has_lengths ? hit->argument(hit, index + 1) : sizeof text;
	size_t count = thread_copy_in(hit->thread, address, text, LESSER(length, sizeof text));

	buffer_append(out, text, strnlen(text, count));
	hit->firing.argument_fault = FAULT_UNKNOWN;
}

/* Returns where the function's own name starts. Java's classes are spelt as in its stacks. */
static size_t append_name(const struct call_probe *probe, struct hit *hit, struct buffer *out)
{
	append_argument(probe, hit, probe->class, out);
	for (size_t i = 0; i < out->length && probe->has_lengths; i++)
		if (out->bytes[i] == '/')
			out->bytes[i] = '.';
	if (out->length)
		buffer_append_text(out, probe->separator);

	size_t start = out->length;
	append_argument(probe, hit, probe->function, out);
	return start;
}

uint64_t script_call_callee(const struct call_probe *probe, struct hit *hit)
{
	AUTO_BUFFER struct buffer name = { 0 };
	AUTO_BUFFER struct buffer file = { 0 };

	append_name(probe, hit, &name);
	append_argument(probe, hit, probe->file, &file);
	return name.length ? symbol_ids_intern_script(hit->probes->symbol_ids, name.bytes,
						      buffer_text(&file), 0)
			   : 0;
}

/* PHP has backslashes in its names, which a glob would take for quotes. */
bool script_call_matches(const struct call_probe *probe, struct hit *hit, const char *pattern)
{
	AUTO_BUFFER struct buffer name = { 0 };
	size_t start = append_name(probe, hit, &name);
	const char *whole = buffer_text(&name);

	return text_equal(pattern, whole) || glob_matches(pattern, whole) ||
	       glob_matches(pattern, whole + start);
}
