/*
 * strip leaves .eh_frame alone, because exceptions need it, and that gives the bounds of every
 * function. It also describes the linker's stubs, which are told apart by their section.
 */
#include "tracer/providers/stripped.h"

#include "base/buffer.h"
#include "base/notice.h"
#include "base/sink.h"
#include "base/text.h"
#include "dlang/options.h"
#include "symbols/dwarf/debuginfod.h"
#include "symbols/object.h"
#include "tracer/image/image.h"
#include "tracer/image/imports.h"
#include "tracer/probe/match.h"
#include "tracer/probe/probes.h"
#include "tracer/space/module.h"
#include "tracer/space/space.h"
#include "tracer/task/tasks.h"

void stripped_fetch_symbols(const struct match *match)
{
	struct image *image = match->module->image;

	if (!debuginfod_is_enabled() || image->was_sought || !match_is_aimed_at_module(match) ||
	    !object_is_stripped(image->object) ||
	    object_symbol_named(image->object, match->description->function, NULL))
		return;
	image->was_sought = true;
	log_progress(match->probes->log, "asking debuginfod for the symbols of %.32s", image->name);

	AUTO_ERROR struct error *error =
		debuginfod_supply(&match->probes->debuginfod, image->object);
	log_end_progress(match->probes->log);
	if (error && !match->probes->tasks->stop_requested)
		notice(match->probes->notices, "no symbols for %s: %s", image->name,
		       error->message);
}

void stripped_list_unnamed(struct object *object, struct address_list *out)
{
	size_t count;
	const struct frame_range *frames = object_frame_ranges(object, &count);

	for (size_t i = 0; i < count; i++) {
		uint64_t start = frames[i].range.start;

		if (!object_symbol_at(object, start) && !import_is_in_plt(object, start))
			vector_push(out, start);
	}
}

void stripped_describe(struct object *object, const char *name, struct buffer *out)
{
	AUTO_VECTOR struct address_list unnamed = { 0 };
	size_t count, named = 0;

	for (const struct symbol *symbol = object_symbols(object, &count); count-- > 0; symbol++)
		named += symbol == symbol->preferred && symbol->kind != SYMBOL_DATA;
	stripped_list_unnamed(object, &unnamed);
	buffer_printf(
		out,
		"%s is stripped: %zu of its %zu functions %s. For the rest, install its debug "
		"package or set DEBUGINFOD_URLS; -x unnamed offers them as fn_OFFSET",
		name, named, named + unnamed.count, named == 1 ? "has a name" : "have names");
}

/*
 * Names all the new stripped libraries. Matching each one gives this same text, and a repeated
 * notice is shown only once.
 */
static void describe_new_libraries(const struct space *space, struct buffer *out)
{
	const char *lead = "only exported functions have probes in the stripped libraries";

	VECTOR_EACH(module, &space->modules) {
		const struct image *image = (*module)->image;

		if (!(*module)->matched && !(*module)->is_executable && !(*module)->is_vdso &&
		    object_is_stripped(image->object)) {
			buffer_printf(out, "%s %s", lead, image->name);
			lead = ",";
		}
	}
}

void stripped_warn_of_glob(const struct match *match)
{
	const struct image *image = match->module->image;
	const char *function = match->description->function;
	bool means_everything = !function[strspn(function, "*")];
	AUTO_BUFFER struct buffer text = { 0 };

	if (glob_is_literal(function) || match->probes->options->unnamed ||
	    !(match_is_aimed_at_module(match) || means_everything) ||
	    !object_is_stripped(image->object))
		return;
	if (match_is_aimed_at_module(match))
		stripped_describe(image->object, image->name, &text);
	else
		describe_new_libraries(process_space(match->process), &text);
	notice(match->probes->notices, "%s", buffer_text(&text));
}
