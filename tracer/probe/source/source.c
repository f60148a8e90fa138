/* Each image's debug information, opened once, and the function that each probe stands in. */
#include "tracer/probe/source/source.h"

#include "base/buffer.h"
#include "base/notice.h"
#include "base/sink.h"
#include "dlang/probe.h"
#include "symbols/dwarf/debuginfod.h"
#include "symbols/dwarf/functions.h"
#include "symbols/dwarf/inlining.h"
#include "symbols/dwarf/names.h"
#include "tracer/image/image.h"
#include "tracer/probe/match.h"
#include "tracer/probe/probes.h"
#include "tracer/probe/source/wanted.h"
#include "tracer/space/module.h"
#include "tracer/task/process.h"

struct source_info *source_create(struct probes *probes)
{
	struct source_info *source = xcalloc(1, sizeof *source);

	source->probes = probes;
	return source;
}

void source_destroy(struct source_info *source)
{
	MAP_EACH(entry, &source->images) {
		struct source_image *opened = entry->value;

		debug_info_close(opened->info);
		error_free(opened->refusal);
		map_deinit(&opened->names);
		map_deinit(&opened->frames);
		map_deinit(&opened->disguises);
	}
	VECTOR_EACH(wanted, &source->variables) {
		map_deinit(&(*wanted)->locations);
		map_deinit(&(*wanted)->copies);
	}
	vector_deinit(&source->variables);
	map_deinit(&source->raw_parameters);
	map_deinit(&source->images);
	map_deinit(&source->standpoints);
	arena_deinit(&source->arena);
	free(source);
}

struct source_image *source_image(struct source_info *source, const struct image *image)
{
	if (!map_get(&source->images, image->index))
		map_put(&source->images, image->index,
			ARENA_NEW(&source->arena, struct source_image));
	return map_get(&source->images, image->index);
}

struct error *source_debug_info(struct source_info *source, struct image *image,
				struct debug_info **out)
{
	struct source_image *opened = source_image(source, image);

	if (!opened->info && !opened->refusal) {
		if (debuginfod_is_enabled())
			log_progress(source->probes->log,
				     "looking for the debug information of %.32s", image->name);
		opened->refusal =
			debug_info_open(image->object, &source->probes->debuginfod, &opened->info);
		log_end_progress(source->probes->log);
		image_report_damage(source->probes->notices, image);
	}
	*out = opened->info;
	return opened->refusal ? error_create("%s", opened->refusal->message) : NULL;
}

struct debug_info *source_local_info(struct source_info *source, const struct module *module)
{
	struct debug_info *info = NULL;

	if (debug_info_is_local(module->image->object, module->is_executable))
		error_free(source_debug_info(source, module->image, &info));
	return info;
}

struct debug_function *source_local_function(struct source_info *source,
					     const struct module *module, uint64_t address)
{
	struct debug_info *info = source_local_info(source, module);
	struct debug_function *function = NULL;

	if (info)
		error_free(debug_function_at(info, address, &function));
	return function;
}

void source_place_probe(const struct match *match, struct probe *probe, enum standpoint_kind kind,
			uint64_t address, struct debug_function *body)
{
	struct source_info *source = match->probes->source;
	struct standpoint *first = map_get(&source->standpoints, probe->id);

	if (first && (kind != STANDS_AT_RETURN || address == first->address))
		return;

	struct standpoint *standpoint = ARENA_NEW(&source->arena, struct standpoint);
	*standpoint = (struct standpoint){ kind,
					   match->module->image,
					   match->process->pid,
					   address,
					   body,
					   .namesake = first ? first->namesake : NULL };
	probe->stands_in_function = kind != STANDS_IN_MODULE;
	if (first)
		first->namesake = standpoint;
	else
		map_put(&source->standpoints, probe->id, standpoint);
}

const struct standpoint *source_standpoint(const struct source_info *source,
					   const struct probe *probe)
{
	return probe ? map_get(&source->standpoints, probe->id) : NULL;
}

struct error *source_function(struct source_info *source, const struct probe *probe,
			      struct debug_function **out)
{
	struct standpoint *standpoint = probe ? map_get(&source->standpoints, probe->id) : NULL;
	struct debug_info *info;

	if (!standpoint || standpoint->kind == STANDS_IN_MODULE)
		return error_create("only pid and line probes stand in a function");
	*out = standpoint->body;
	if (*out)
		return NULL;

	TRY(source_debug_info(source, standpoint->image, &info));
	TRY(debug_function_at(info, standpoint->address, out));
	if (*out && (*out)->language != LANGUAGE_ASSEMBLER)
		return NULL;
	*out = NULL;
	standpoint->is_only_declared = true;
	TRY(debug_prototype_named(info, probe->name.function, out));
	if (*out)
		return NULL;
	return error_create("the debug information of %s does not describe %s: was its source "
			    "compiled with -g?",
			    standpoint->image->name, probe->name.function);
}

/* --- Listings --- */

static const char *declaration(struct arena *arena, const struct native_type *type,
			       const char *name)
{
	AUTO_BUFFER struct buffer text = { 0 };

	native_type_declare(type, name, &text);
	return arena_strdup(arena, buffer_text(&text));
}

static struct error *describe(struct source_info *source, struct probe *probe,
			      struct debug_function *function)
{
	struct probe_signature *listed = ARENA_NEW(&source->arena, struct probe_signature);
	const struct target_variable *variables;
	const struct debug_signature *signature;

	TRY(debug_function_signature(function, &signature));
	TRY(source_target(source).operations->arguments(source, probe, &variables, &listed->count));

	struct probe_argument *arguments =
		arena_alloc(&source->arena, listed->count * sizeof *arguments);
	for (size_t i = 0; i < listed->count; i++)
		arguments[i] = (struct probe_argument){
			variables[i].name, declaration(&source->arena, variables[i].type, "")
		};
	listed->arguments = arguments;
	probe->declaration = declaration(&source->arena, &signature->type, function->name);

	struct source_position position = debug_function_position(function);
	if (position.file)
		probe->position =
			arena_printf(&source->arena, "%s:%u", position.file, position.line);
	probe->signature = listed;
	return NULL;
}

void source_describe_probe(struct source_info *source, struct probe *probe)
{
	const struct standpoint *standpoint = source_standpoint(source, probe);
	struct debug_function *function = NULL;
	struct debug_info *info;

	if (!probe->stands_in_function || probe->signature)
		return;

	/* A function without a description is listed as it is, but a whole file is worth a word. */
	AUTO_ERROR struct error *refusal = source_debug_info(source, standpoint->image, &info);
	if (refusal)
		notice(source->probes->notices, "%s", refusal->message);
	error_free(source_function(source, probe, &function));
	if (function)
		error_free(describe(source, probe, function));
}
