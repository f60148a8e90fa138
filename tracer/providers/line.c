/*
 * The line provider: line123:module:file.c:42 fires before the code of a source line runs.
 * Its probes come into being when a description names them.
 */
#include "base/buffer.h"
#include "base/notice.h"
#include "base/text.h"
#include "symbols/dwarf/lines.h"
#include "symbols/go/lines.h"
#include "tracer/image/image.h"
#include "tracer/image/survey.h"
#include "tracer/probe/hit.h"
#include "tracer/probe/match.h"
#include "tracer/probe/probes.h"
#include "tracer/probe/recipe.h"
#include "tracer/probe/source/source.h"
#include "tracer/probe/trigger.h"
#include "tracer/providers/provider.h"
#include "tracer/space/module.h"
#include "tracer/space/space.h"
#include "tracer/task/process.h"
#include "tracer/task/tasks.h"

static bool is_described(const struct probe_name *description)
{
	const char *provider = description->provider;

	return text_starts_with(provider, "line") && strchr("0123456789*?[", provider[4]);
}

static void on_line(struct hit *hit, const struct trigger *trigger)
{
	hit->argument = NULL;
	memset(hit->values, 0, sizeof hit->values);
	hit->firing.frame = 0;
	source_fire_in_body(hit, trigger);
}

static const char *describe_line(struct recipe *recipe)
{
	recipe->body = (struct debug_function *)recipe->trigger->data;
	for (unsigned i = 0; i < HIT_ARGUMENTS; i++)
		recipe_add_argument(recipe, usdt_constant_operand(0));
	return NULL;
}

static struct error *offer_start(struct match *match, const char *provider,
				 const struct line_start *start)
{
	static const struct trigger_kind kind = { "line", ORDER_INSTRUCTION, on_line,
						  describe_line };
	struct module *module = match->module;
	AUTO_FREE char *number = xasprintf("%u", start->position.line);
	struct probe_name name = { provider, module->image->name,
				   path_basename(start->position.file), number };

	const char *refusal = survey_refuse_trap(module->image->survey, start->address);
	if (refusal) {
		notice(match->probes->notices, "lines of %s in %s are not traced, to be safe: %s",
		       start->function ? start->function->name : name.function, name.module,
		       refusal);
		return NULL;
	}

	struct probe *probe = match_module_probe(match, name, match_code_layer(match));
	source_place_probe(match, probe, STANDS_AT_INSTRUCTION, start->address, start->function);
	TRY(match_enable(match, probe));
	site_add_trigger(process_space(match->process), module, start->address,
			 (struct trigger){ &kind, probe, start->function });
	return NULL;
}

static struct error *find_starts(const struct match *match, const char *line,
				 struct line_start_list *starts)
{
	struct image *image = match->module->image;
	struct debug_info *info;
	struct error *error = source_debug_info(match->probes->source, image, &info);

	if (error && object_go_table(image->object)) {
		go_line_starts(object_go_table(image->object), match->description->function, line,
			       starts);
		error_free(error);
		return NULL;
	}
	TRY(error);
	return debug_line_starts(info, match->description->function, line, starts);
}

static struct error *match_module(struct match *match)
{
	AUTO_VECTOR struct line_start_list starts = { 0 };

	if (!is_described(match->description) || match->module->is_vdso ||
	    !match_names_module(match))
		return NULL;

	AUTO_FREE char *provider = match_provider_name(match, "line");
	if (!provider)
		return NULL;

	/* A module without debug information is passed over. If all are, explain() says so. */
	error_free(find_starts(match, match->description->name, &starts));
	VECTOR_EACH(start, &starts)
		TRY(offer_start(match, provider, start));
	return NULL;
}

/* --- Why nothing matched --- */

static void advise_nearest(const struct probe_name *description,
			   const struct line_start_list *starts, struct buffer *advice)
{
	unsigned long wanted = strtoul(description->name, NULL, 10);
	const struct line_start *next = starts->items;

	while (next < &vector_last(starts) && next->position.line < wanted)
		next++;
	buffer_printf(advice, ": %s has no code at line %s; the %s line with code is %u",
		      path_basename(next->position.file), description->name,
		      next->position.line < wanted ? "last" : "next", next->position.line);
}

/*
 * Replaces the advice with what this module shows, and is true if it has the source file. Among
 * modules that lack the file, the executable's advice is preferred.
 */
static bool advise_on_module(const struct match *match, struct buffer *advice)
{
	AUTO_VECTOR struct line_start_list starts = { 0 };
	AUTO_ERROR struct error *error = find_starts(match, "", &starts);

	if (starts.count == 0 && advice->length > 0 && !match->module->is_executable)
		return false;
	buffer_truncate(advice, 0);
	if (starts.count > 0)
		advise_nearest(match->description, &starts, advice);
	else if (error)
		buffer_printf(advice, ": %s", error->message);
	else
		buffer_printf(advice, ": %s has no code from a source file %s",
			      match->module->image->name, match->description->function);
	return starts.count > 0;
}

static struct error *explain(struct match *match, struct buffer *advice)
{
	if (!*match->description->provider && text_starts_with(match->description->module, "line"))
		buffer_append_text(
			advice,
			": a line probe is line$target:MODULE:FILE:LINE, and MODULE may be empty");
	if (!is_described(match->description))
		return NULL;
	VECTOR_EACH(process, &match->probes->tasks->processes) {
		match->process = *process;
		VECTOR_EACH(module, &process_space(*process)->modules) {
			match->module = *module;
			if (!match->module->is_vdso && match_names_module(match) &&
			    advise_on_module(match, advice))
				return NULL;
		}
	}
	return NULL;
}

const struct provider line_provider = {
	.name = "line",
	.may_match_modules = is_described,
	.match_module = match_module,
	.explain = explain,
};
