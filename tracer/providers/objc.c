/*
 * The objc provider: objc123:Class(Category):-selector:entry and so on.
 *
 * A method is a C function that takes self and the selector first, so these are the pid provider's
 * probes under other names.
 */
#include "symbols/objc.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/text.h"
#include "symbols/object.h"
#include "tracer/image/image.h"
#include "tracer/probe/match.h"
#include "tracer/providers/pid.h"
#include "tracer/providers/provider.h"
#include "tracer/space/module.h"

static bool is_described(const struct probe_name *description)
{
	const char *provider = description->provider;

	return text_starts_with(provider, "objc") && strchr("0123456789*?[", provider[4]);
}

/* A description may leave out the category and the sign. */
static bool names_method(const struct probe_name *description, const struct objc_method *method)
{
	return (glob_matches(description->module, method->owner) ||
		glob_matches(description->module, method->class_name)) &&
	       (glob_matches(description->function, method->name) ||
		glob_matches(description->function, method->name + 1));
}

static struct error *match_module(struct match *match)
{
	struct image *image = match->module->image;
	AUTO_FREE char *provider =
		is_described(match->description) ? match_provider_name(match, "objc") : NULL;

	if (!provider)
		return NULL;

	size_t count;
	const struct objc_method *methods = image_objc_methods(image, &count);
	for (size_t i = 0; i < count; i++) {
		const struct objc_method *method = &methods[i];
		struct probe_name name = { provider, method->owner, method->name, "" };

		if (names_method(match->description, method))
			TRY(pid_match_function(match, name, method->symbol->address));
	}
	return NULL;
}

static struct error *explain(struct match *match, struct buffer *advice)
{
	if (is_described(match->description))
		buffer_append_text(advice,
				   "; write ? for each : of a selector. A stripped file has "
				   "no methods that can be traced");
	return NULL;
}

const struct provider objc_provider = {
	.name = "objc",
	.may_match_modules = is_described,
	.match_module = match_module,
	.explain = explain,
};
