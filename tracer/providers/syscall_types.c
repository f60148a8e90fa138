/* The types of args[] come from the table of tracer/probe/decode/. */
#include "tracer/providers/syscall_types.h"

#include "base/text.h"
#include "tracer/probe/decode/decoder.h"

static const struct probe_argument longs[ARCH_SYSCALL_ARGUMENTS] = {
	{ NULL, "long" }, { NULL, "long" }, { NULL, "long" },
	{ NULL, "long" }, { NULL, "long" }, { NULL, "long" },
};

static const struct probe_signature unknown_signature = { COUNT_OF(longs), longs };
static const struct probe_signature return_signature = { 2, longs }; /* the result, twice */

const struct probe_signature *syscall_signature(const struct decoder *decoder, struct arena *arena,
						const char *name, bool is_return)
{
	if (is_return || !decoder_knows(decoder, name))
		return is_return ? &return_signature : &unknown_signature;

	const struct form *form = decoder_form(decoder, name);
	struct probe_signature *signature = ARENA_NEW(arena, struct probe_signature);
	struct probe_argument *arguments = arena_alloc(arena, sizeof longs);

	for (size_t i = 0; i < form->count; i++)
		arguments[i] = (struct probe_argument){ form->parameters[i].name,
							form->parameters[i].type };
	*signature = (struct probe_signature){ form->count, arguments };
	return signature;
}

bool syscall_begins_with(const struct decoder *decoder, const char *name, const char *type)
{
	const struct form *form = decoder_form(decoder, name);

	return form->count > 0 && text_equal(form->parameters[0].type, type);
}
