/* What the compiler and the linker did to a function, where its probes cannot make up for it. */
#include "base/error.h"
#include "base/notice.h"
#include "base/text.h"
#include "dlang/compile/program.h"
#include "dlang/options.h"
#include "symbols/dwarf/functions.h"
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

/* NULL unless the debug information is on this machine. */
static const struct native_type *local_signature(const struct match *match,
						 const struct probe *probe)
{
	const struct debug_signature *signature;
	struct debug_function *function;

	if (!probe->stands_in_function || !debug_info_is_local(match->module->image->object, true))
		return NULL;

	AUTO_ERROR struct error *error = source_function(match->probes->source, probe, &function)
						 ?: debug_function_signature(function, &signature);
	return error ? NULL : &signature->type;
}

/* The cast that gives a register's value its sign, or NULL if it needs none. */
static const char *cast_for(const struct native_type *type)
{
	type = native_type_resolve(type);
	if ((type->kind != NATIVE_INTEGER && type->kind != NATIVE_ENUM) || !type->is_signed)
		return NULL;
	return type->size == 4   ? "int"
	       : type->size == 2 ? "short"
	       : type->size == 1 ? "int8_t"
				 : NULL;
}

static void tell_of_cast(const struct match *match, const struct probe *probe, const char *verb,
			 unsigned number, const struct native_type *type)
{
	if (match->clause->tested_for_sign >> number & 1 && cast_for(type))
		notice(match->probes->notices,
		       "warning: %s %s %s, but arg%u is the whole register, in which -1 can look "
		       "positive; compare (%s)arg%u",
		       probe->name.function, verb, cast_for(type), number, cast_for(type), number);
}

/* The upper half of a register that holds an int is undefined, and as a rule 0. */
void pid_tell_if_sign_is_lost(const struct match *match, const struct probe *probe)
{
	const struct native_type *signature =
		match->clause->tested_for_sign ? local_signature(match, probe) : NULL;
	bool is_return = text_equal(probe->name.name, "return");

	if (is_return && signature)
		tell_of_cast(match, probe, "returns", 1, signature->target);
	else if (is_return && match->clause->tested_for_negative >> 1 & 1)
		notice(match->probes->notices,
		       "warning: if the function returns int, compare (int)arg1: arg1 is the whole "
		       "register, in which -1 can look positive");

	/* Past a parameter of any other kind, argN and the declaration count differently. */
	for (unsigned i = 0; !is_return && signature && i < LESSER(signature->count, 10); i++) {
		enum native_kind kind = native_type_resolve(signature->members[i].type)->kind;

		if (kind != NATIVE_INTEGER && kind != NATIVE_ENUM && kind != NATIVE_POINTER)
			break;
		tell_of_cast(match, probe, "takes", i, signature->members[i].type);
	}
}
