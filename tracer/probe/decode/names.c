#include "tracer/probe/decode/names.h"

#include "base/buffer.h"
#include "base/text.h"

/* A flag with no bits, such as PROT_NONE, stands for the absence of all others. */
static bool fits(const struct name *name, uint64_t value)
{
	return name->mask ? (value & name->mask) == name->value : value == 0;
}

const char *names_find(const struct names *names, uint64_t value)
{
	for (const struct name *name = names->members; name->text; name++)
		if (fits(name, value))
			return name->text;
	return NULL;
}

static void append_nameless(const struct names *names, uint64_t value, struct buffer *out)
{
	if (text_equal(names->prefix, "-") || (value == 0 && names_are_flags(names)))
		buffer_printf(out, "%d", (int)value);
	else
		buffer_printf(out, "%#jx /* %s??? */", (uintmax_t)value, names->prefix);
}

void names_append(const struct names *names, uint64_t value, struct buffer *out)
{
	size_t start = out->length;
	uint64_t shown = 0;

	for (const struct name *name = names->members; name->text; name++) {
		if ((name->mask & shown) || !fits(name, value))
			continue;
		buffer_append_text(out, out->length > start ? "|" : "");
		buffer_append_text(out, name->text);
		shown |= name->mask ?: WHOLE_VALUE;
	}
	if (out->length == start)
		append_nameless(names, value, out);
	else if (value & ~shown)
		buffer_printf(out, "|%#jx", (uintmax_t)(value & ~shown));
}
