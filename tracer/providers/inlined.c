/*
 * An inlined copy has a beginning, which the debug information gives, but no end: the compiler
 * mixes its last instructions with the caller's. So it has an entry probe and no return probe. The
 * copies share that probe with the function proper, if there is one.
 */
#include "tracer/providers/inlined.h"

#include "base/notice.h"
#include "base/text.h"
#include "dlang/options.h"
#include "symbols/demangle.h"
#include "symbols/dwarf/inlining.h"
#include "symbols/object.h"
#include "tracer/image/image.h"
#include "tracer/image/survey.h"
#include "tracer/probe/hit.h"
#include "tracer/probe/match.h"
#include "tracer/probe/probes.h"
#include "tracer/probe/source/source.h"
#include "tracer/probe/trigger.h"
#include "tracer/providers/pid.h"
#include "tracer/space/module.h"
#include "tracer/space/space.h"
#include "tracer/task/thread.h"

static bool is_described(const struct match *match, const struct debug_function *copy)
{
	const char *pattern = match->description->function;

	return demangle_matches(pattern, copy->symbol) || glob_matches(pattern, copy->name);
}

static void on_inlined_entry(struct hit *hit, const struct trigger *trigger)
{
	hit->argument = source_declared_argument;

	/*
	 * For the call graph, the copy's frame lies just inside that of the function that holds it,
	 * and is over as soon as anything else is called.
	 */
	hit->firing.frame = registers_sp(thread_registers(hit->thread)) - 1;
	source_fire_in_body(hit, trigger);
}

/* The name of a copy's probe. The function's own symbol, if it has one, may go by an alias. */
static const char *probe_function(const struct match *match, const struct debug_function *copy)
{
	const struct symbol *proper =
		object_symbol_named(match->module->image->object, copy->symbol, NULL);

	return proper ? pid_function_name(match, proper)
		      : source_shown_name(match->probes->source, copy->symbol);
}

static struct error *offer_copy(struct match *match, const char *provider,
				struct debug_function *copy)
{
	static const struct trigger_kind kind = { "inlined entry", ORDER_INSTRUCTION,
						  .run = on_inlined_entry };
	struct module *module = match->module;
	struct probe_name name = { provider, module->image->name, probe_function(match, copy),
				   "entry" };
	struct probe *probe = match_module_probe(match, name, match_code_layer(match));

	source_place_probe(match, probe, STANDS_AT_INSTRUCTION, copy->entry, copy);
	TRY(match_enable(match, probe));
	site_add_trigger(process_space(match->process), module, copy->entry,
			 (struct trigger){ &kind, probe, copy });
	return NULL;
}

static struct error *offer_copies(struct match *match, const char *provider,
				  const struct debug_function_list *copies)
{
	const struct image *image = match->module->image;
	const struct debug_function *refused = NULL;
	size_t refusals = 0;

	VECTOR_EACH(copy, copies) {
		if (!survey_refuse_trap(image->survey, (*copy)->entry))
			TRY(offer_copy(match, provider, *copy));
		else if (refusals++ == 0)
			refused = *copy;
	}
	if (refused)
		notice(match->probes->notices,
		       "%zu of %zu inlined copies in %s are not traced, to be safe; for one "
		       "of %s, %s",
		       refusals, copies->count, image->name, refused->name,
		       survey_refuse_trap(image->survey, refused->entry));
	return NULL;
}

static struct error *find_copies(const struct match *match, size_t most_entries,
				 struct debug_function_list *out)
{
	AUTO_VECTOR struct debug_function_list all = { 0 };
	struct debug_info *info;

	TRY(source_debug_info(match->probes->source, match->module->image, &info));
	TRY(debug_inlined_copies(info, most_entries, &all));
	VECTOR_EACH(copy, &all)
		if (is_described(match, *copy))
			vector_push(out, *copy);
	return NULL;
}

struct error *inlined_offer(struct match *match, const char *provider)
{
	AUTO_VECTOR struct debug_function_list copies = { 0 };
	AUTO_ERROR struct error *error = find_copies(match, SIZE_MAX, &copies);
	const struct probe_name *description = match->description;

	if (error && match_is_aimed_at_module(match))
		notice(match->probes->notices, "inlined copies are not traced: %s", error->message);
	if (copies.count > 0 && glob_matches(description->name, "return"))
		notice(match->probes->notices, "inlined copies fire entry but not return");
	if (!glob_matches(description->name, "entry"))
		return NULL;
	return offer_copies(match, provider, &copies);
}

bool inlined_are_traced(const struct match *match)
{
	struct debug_info *info = NULL;

	if (match->probes->options->inlines)
		error_free(source_debug_info(match->probes->source, match->module->image, &info));
	return info != NULL;
}

size_t inlined_count(const struct match *match)
{
	AUTO_VECTOR struct debug_function_list copies = { 0 };

	error_free(find_copies(match, SIZE_MAX, &copies));
	return copies.count;
}

static size_t count_functions(const struct debug_function_list *copies)
{
	__attribute__((cleanup(map_deinit))) struct map functions = { 0 };

	VECTOR_EACH(copy, copies)
		map_put_name(&functions, (*copy)->symbol, *copy);
	return functions.count;
}

/* Split DWARF can be large behind a small skeleton, so only so many entries are read. */
void inlined_tell_of_glob(const struct match *match)
{
	const struct options *options = match->probes->options;
	const struct module *module = match->module;
	const char *glob = match->description->function;
	AUTO_VECTOR struct debug_function_list copies = { 0 };

	if (options->inlines || options->optional || !glob[strspn(glob, "*")] ||
	    !debug_info_is_small(module->image->object, module->is_executable))
		return;
	error_free(find_copies(match, QUICK_LOOK_ENTRIES, &copies));

	size_t count = count_functions(&copies);
	if (count > 0)
		notice(match->probes->notices,
		       "%s`%s matches %zu function%s with inlined calls, such as %s, and "
		       "those calls are not seen; -x inlines fires entry for them",
		       module->image->name, glob, count, count == 1 ? "" : "s",
		       copies.items[0]->name);
}
