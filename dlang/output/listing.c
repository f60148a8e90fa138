#include "dlang/output/listing.h"

#include "base/buffer.h"
#include "base/text.h"

/* How far a script can rely on an interface, in DTrace's terms. */
struct stability {
	const char *names, *data, *dependency;
};

static const struct stability stable = { "Stable", "Stable", "Common" };
static const struct stability unstable = { "Unstable", "Unstable", "Common" };
static const struct stability private = { "Private", "Private", "Unknown" };

static void append_stability(struct buffer *out, const char *title,
			     const struct stability *stability)
{
	buffer_printf(out,
		      "\n\t%s Attributes\n\t\tIdentifier Names: %s\n\t\tData Semantics:   %s\n"
		      "\t\tDependency Class: %s\n",
		      title, stability->names, stability->data, stability->dependency);
}

/* Names come from a target's files, so their control bytes are escaped. */
static void append_escaped(struct buffer *out, const char *text)
{
	text_append_escaped(out, text, strlen(text));
}

void listing_append_header(struct buffer *out)
{
	buffer_printf(out, "%5s %10s %17s %33s %s\n", "ID", "PROVIDER", "MODULE", "FUNCTION",
		      "NAME");
}

void listing_append_probe(struct buffer *out, const struct probe *probe)
{
	const struct probe_name *name = &probe->name;
	AUTO_FREE char *row = xasprintf("%5u %10s %17s %33s %s\n", probe->id, name->provider,
					name->module, name->function, name->name);

	append_escaped(out, row);
}

static void append_argument(struct buffer *out, size_t index, const struct probe_argument *argument)
{
	buffer_printf(out, "\t\targs[%zu]: ", index);
	append_escaped(out, argument->type);
	if (argument->name) {
		if (!text_ends_with(argument->type, "*"))
			buffer_append_char(out, ' ');
		append_escaped(out, argument->name);
	}
	buffer_append_char(out, '\n');
}

static void append_source(struct buffer *out, const struct probe *probe)
{
	buffer_append_text(out, "\n\tSource\n\t\t");
	append_escaped(out, probe->declaration);
	if (probe->position) {
		buffer_append_text(out, "\n\t\t");
		append_escaped(out, probe->position);
	}
	buffer_append_char(out, '\n');
}

void listing_append_details(struct buffer *out, const struct probe *probe)
{
	const struct probe_signature *signature = probe ? probe->signature : NULL;
	const struct stability *stability =
		probe && probe->layer == LAYER_TRACER ? &stable : &private;

	if (probe && probe->declaration)
		append_source(out, probe);
	append_stability(out, "Probe Description", stability);
	append_stability(out, "Argument", stability);
	buffer_append_text(out, "\n\tArgument Types\n");
	if (!signature || signature->count == 0)
		buffer_append_text(out, "\t\tNone\n");
	for (size_t i = 0; signature && i < signature->count; i++)
		append_argument(out, i, &signature->arguments[i]);
	buffer_append_char(out, '\n');
}

void listing_append_stability(struct buffer *out, const char *kind, const char *name)
{
	buffer_printf(out, "\nStability attributes for %s %s:\n", kind, name);
	append_stability(out, "Minimum Probe Description", &unstable);
	append_stability(out, "Minimum Statement", &stable);
}

void listing_append_description(struct buffer *out, const struct probe_name *description,
				const struct probe *probe)
{
	buffer_printf(out, "\n%s:%s:%s:%s\n", description->provider, description->module,
		      description->function, description->name);
	listing_append_details(out, probe);
}
