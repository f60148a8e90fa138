/* What the compiler and the linker did to a function, where its probes cannot make up for it. */
#include "base/error.h"
#include "base/notice.h"
#include "dlang/options.h"
#include "symbols/dwarf/inlining.h"
#include "symbols/object.h"
#include "tracer/image/image.h"
#include "tracer/image/survey.h"
#include "tracer/probe/match.h"
#include "tracer/probe/probes.h"
#include "tracer/probe/source/source.h"
#include "tracer/providers/function.h"
#include "tracer/providers/pid.h"
#include "tracer/space/module.h"

void pid_tell_if_folded(const struct match *match, const char *name, const struct symbol *body)
{
	const struct image *image = match->module->image;
	const struct symbol *first = NULL;
	size_t count = 0;

	for (const struct symbol *other = body->preferred; other;
	     other = object_next_at_address(image->object, other))
		if (other->kind == SYMBOL_FUNCTION && !symbols_are_aliases(other, body) &&
		    count++ == 0)
			first = other;
	if (first)
		notice(match->probes->notices,
		       "%s`%s has the same address as %s%s, so its probes fire for the calls "
		       "of %s",
		       image->name, name, source_shown_name(match->probes->source, first->stem),
		       count > 1 ? " and others" : "", count > 1 ? "them all" : "both");
}

static const struct debug_function *inlining_caller(const struct match *match,
						    const struct symbol *body)
{
	struct source_info *source = match->probes->source;
	struct debug_function *caller = NULL;
	struct debug_function *function =
		source_local_function(source, match->module, body->address);

	if (function)
		error_free(debug_function_inlined_in(source_local_info(source, match->module),
						     function, &caller));
	return caller;
}

void pid_tell_if_inlined(const struct match *match, const char *name,
			 const struct symbol_list *bodies)
{
	const char *module = match->module->image->name;

	if (match->probes->options->inlines)
		return;

	const struct debug_function *caller = inlining_caller(match, bodies->items[0]);
	if (caller) {
		notice(match->probes->notices,
		       "%s`%s is also inlined, as in %s, and inlined calls are not seen; "
		       "-x inlines fires entry for them",
		       module, name, caller->name);
		return;
	}
	VECTOR_EACH(body, bodies)
		if ((*body)->derivation == DERIVED_PART)
			notice(match->probes->notices,
			       "the beginning of %s`%s is also inlined, and calls that end "
			       "there are not seen; -x inlines fires entry for them, given "
			       "debug information",
			       module, name);
}

static bool may_drop_result(const struct match *match, const struct symbol *body)
{
	/* A part's head shows whether the part has the result. */
	if (suffix_may_drop_result(body->name))
		return !function_has_head(
			survey_function(match->module->image->survey, body->address));

	const struct debug_function *clone =
		source_disguised_clone(match->probes->source, match->module, body->address);
	return clone && (clone->is_reshaped || !clone->is_exported);
}

void pid_tell_if_result_is_doubtful(const struct match *match, const struct probe *probe,
				    const struct symbol *body)
{
	if (function_result_is_read(probe) && may_drop_result(match, body))
		notice(match->probes->notices,
		       "%s`%s is optimised for its callers, and returns a true result only "
		       "if some caller uses it",
		       probe->name.module, source_shown_name(match->probes->source, body->name));
}
