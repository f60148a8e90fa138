/* What the compiler and the linker did to a function, where its probes cannot make up for it. */
#include "base/error.h"
#include "dlang/compile/program.h"
#include "dlang/options.h"
#include "symbols/dwarf/inlining.h"
#include "symbols/object.h"
#include "tracer/code/survey.h"
#include "tracer/core.h"
#include "tracer/providers/function.h"
#include "tracer/providers/pid.h"
#include "tracer/source/source.h"
#include "tracer/space/image.h"
#include "tracer/space/space.h"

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
		tracer_notice(
			match->tracer,
			"%s`%s has the same address as %s%s, so its probes fire for the calls "
			"of %s",
			image->name, name, source_shown_name(match->tracer->source, first->stem),
			count > 1 ? " and others" : "", count > 1 ? "them all" : "both");
}

/* Nobody has asked for debug information, so none is fetched, and its faults are not told. */
static const struct debug_function *inlining_caller(const struct match *match,
						    const struct symbol *body)
{
	struct image *image = match->module->image;
	struct debug_function *function = NULL, *caller = NULL;
	struct debug_info *info = NULL;

	if (debug_info_is_at_hand(image->object, match->module->is_executable))
		error_free(source_debug_info(match->tracer->source, image, &info));
	if (info)
		error_free(debug_function_at(info, body->address, &function));
	if (function)
		error_free(debug_function_inlined_in(info, function, &caller));
	return caller;
}

void pid_tell_if_inlined(const struct match *match, const char *name,
			 const struct symbol_list *bodies)
{
	const char *module = match->module->image->name;

	if (match->tracer->options->inlines)
		return;

	const struct debug_function *caller = inlining_caller(match, bodies->items[0]);
	if (caller) {
		tracer_notice(match->tracer,
			      "%s`%s is also inlined, as in %s, and inlined calls are not seen; "
			      "-x inlines fires entry for them",
			      module, name, caller->name);
		return;
	}
	VECTOR_EACH(body, bodies)
		if ((*body)->derivation == DERIVED_PART)
			tracer_notice(match->tracer,
				      "the beginning of %s`%s is also inlined, and calls that end "
				      "there are not seen; -x inlines fires entry for them, given "
				      "debug information",
				      module, name);
}

void pid_tell_if_result_is_doubtful(const struct match *match, const struct probe *probe,
				    const struct symbol *body)
{
	const struct function_shape *shape =
		survey_function(match->module->image->survey, body->address);

	/* A part's head shows whether the part has the result. */
	if (!suffix_may_drop_result(body->name) || function_has_head(shape))
		return;
	VECTOR_EACH(routine, &probe->routines)
		if (routine_reads_result(*routine))
			tracer_notice(
				match->tracer,
				"%s`%s is a compiler's clone, which returns a true result only "
				"if some caller uses it",
				probe->name.module,
				source_shown_name(match->tracer->source, body->name));
}
