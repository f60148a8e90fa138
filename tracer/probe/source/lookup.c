/*
 * What the names in a clause mean in the traced program.
 *
 * Each variable that the compiler learns of is remembered here under an ID, which is all that the
 * bytecode holds.
 */
#include "tracer/probe/source/source.h"

#include "base/buffer.h"
#include "base/notice.h"
#include "base/text.h"
#include "dlang/probe.h"
#include "symbols/dwarf/functions.h"
#include "symbols/dwarf/location.h"
#include "symbols/dwarf/names.h"
#include "symbols/dwarf/variables.h"
#include "symbols/object.h"
#include "tracer/image/image.h"
#include "tracer/probe/match.h"
#include "tracer/probe/probes.h"
#include "tracer/probe/source/wanted.h"
#include "tracer/space/module.h"
#include "tracer/space/space.h"
#include "tracer/task/tasks.h"

static const struct native_type offset_type = { NATIVE_INTEGER, "long", 8, .is_signed = true };

static struct target_variable want(struct source_info *source, struct wanted_variable wanted)
{
	vector_push(&source->variables, arena_copy(&source->arena, &wanted, sizeof wanted));
	return (struct target_variable){ wanted.name, wanted.type,
					 .id = source->variables.count - 1 };
}

/* --- In a function --- */

struct wanted_variable *wanted_raw_parameter(struct source_info *source, struct image *image,
					     const struct native_member *parameter, size_t index)
{
	if (!map_get(&source->raw_parameters, (uintptr_t)parameter)) {
		want(source,
		     (struct wanted_variable){ WANTED_PARAMETER, NULL, image, parameter->type,
					       parameter->name, .index = index });
		map_put(&source->raw_parameters, (uintptr_t)parameter,
			vector_last(&source->variables));
	}
	return map_get(&source->raw_parameters, (uintptr_t)parameter);
}

static struct error *find_arguments(void *context, const struct probe *probe,
				    const struct target_variable **out, size_t *count)
{
	struct source_info *source = context;
	const struct standpoint *standpoint = source_standpoint(source, probe);
	const struct debug_signature *signature;
	struct debug_function *function;

	TRY(source_function(source, probe, &function));
	TRY(debug_function_signature(function, &signature));

	const struct native_type *type = &signature->type;
	struct target_variable *all = arena_alloc(
		&source->arena, GREATER(type->count, 1 + signature->result_count) * sizeof *all);
	*out = all;
	if (standpoint->kind == STANDS_AT_RETURN) {
		*count = 1 + signature->result_count;
		all[0] = want(source, (struct wanted_variable){ WANTED_OFFSET, probe,
								.type = &offset_type });
		for (size_t i = 0; i < signature->result_count; i++)
			all[1 + i] = want(source, (struct wanted_variable){
							  WANTED_RESULT, probe, standpoint->image,
							  signature->results[i].type,
							  signature->results[i].name, .index = i });
		return NULL;
	}
	*count = type->count;
	for (size_t i = 0; i < type->count; i++)
		all[i] = want(source,
			      (struct wanted_variable){ WANTED_PARAMETER, probe, standpoint->image,
							type->members[i].type,
							type->members[i].name, .index = i });
	return NULL;
}

static struct error *no_such_local(const struct debug_function *function, const char *name,
				   const struct debug_variable_list *locals)
{
	AUTO_BUFFER struct buffer others = { 0 };
	struct map listed = { 0 };

	VECTOR_EACH(local, locals) {
		if (!map_get_name(&listed, (*local)->name))
			buffer_printf(&others, "%s%s", others.length ? ", " : "", (*local)->name);
		map_put_name(&listed, (*local)->name, &listed);
	}
	map_deinit(&listed);
	return error_create("%s has no variable %s at this point; it has %s", function->name, name,
			    others.length ? buffer_text(&others) : "none");
}

static struct error *find_local(void *context, const struct probe *probe, const char *name,
				struct target_variable *out)
{
	struct source_info *source = context;
	const struct standpoint *standpoint = source_standpoint(source, probe);
	AUTO_VECTOR struct debug_variable_list locals = { 0 };
	struct debug_function *function;
	struct debug_info *info;

	TRY(source_function(source, probe, &function));
	if (standpoint->kind == STANDS_AT_RETURN)
		return error_create(
			"a function's variables are gone when it returns: read them at a "
			"line probe, or keep them in self-> variables");
	TRY(source_debug_info(source, standpoint->image, &info));
	TRY(debug_locals(info, function, standpoint->address, &locals));
	VECTOR_EACH(local, &locals) {
		if (text_equal((*local)->name, name)) {
			*out = want(source, (struct wanted_variable){
						    WANTED_LOCAL, probe, standpoint->image,
						    (*local)->type, (*local)->name, .index = 0 });
			return NULL;
		}
	}
	return no_such_local(function, name, &locals);
}

/* --- In a module --- */

struct module_list {
	VECTOR_FIELDS(const struct module *);
};

/* A probe that belongs to no module, such as BEGIN, speaks of $target. */
static const struct space *space_of(const struct source_info *source,
				    const struct standpoint *standpoint)
{
	const struct probes *probes = source->probes;
	const struct process *process =
		tasks_find_process(probes->tasks, standpoint ? standpoint->pid : probes->target);

	if (!process && probes->tasks->processes.count > 0)
		process = probes->tasks->processes.items[0];
	return process ? process_space(process) : NULL;
}

enum nearness { AT_PROBE, IN_EXECUTABLE, IN_LIBRARY };

static enum nearness nearness(const struct module *module, const struct standpoint *standpoint)
{
	if (standpoint && module->image == standpoint->image)
		return AT_PROBE;
	return module->is_executable ? IN_EXECUTABLE : IN_LIBRARY;
}

/* The modules to search for a name, in order. There is at least one. */
static struct error *list_modules(const struct source_info *source, const struct probe *probe,
				  const char *name, struct module_list *out)
{
	const struct standpoint *standpoint = source_standpoint(source, probe);
	const struct space *space = space_of(source, standpoint);

	for (enum nearness round = AT_PROBE; space && round <= IN_LIBRARY; round++)
		VECTOR_EACH(module, &space->modules)
			if (nearness(*module, standpoint) == round &&
			    (name ? module_is_named(space, *module, name) : !(*module)->is_vdso))
				vector_push(out, *module);
	if (out->count > 0)
		return NULL;
	if (space && name)
		return error_create("the process has no module %s", name);
	return error_create("there is no process to look in: give one with -c or -p");
}

static struct name_query query_from(struct source_info *source, const struct probe *probe,
				    struct image *image, const char *name)
{
	const struct standpoint *standpoint = source_standpoint(source, probe);
	struct name_query query = { .name = name };
	struct debug_info *info;

	if (standpoint && standpoint->image == image && standpoint->address)
		error_free(source_debug_info(source, image, &info)
				   ?: debug_function_at(info, standpoint->address, &query.near));
	return query;
}

static void tell_choice(struct source_info *source, const struct image *image,
			const struct name_query *query)
{
	notice(source->probes->notices, "%s has more than one %s; that of %s:%u is used",
	       image->name, query->name,
	       query->position.file ? path_basename(query->position.file) : "?",
	       query->position.line);
}

struct name_search {
	struct target_name name;
	struct name_query query;
	enum native_kind kind;
	bool stays_near; /* in the probe's module and the executable */
	struct error *(*try)(struct name_search *search, struct debug_info *info);
	const struct native_type *type; /* what was found */
	int64_t value;
};

/* If nothing is found, the nearest module's lack of debug information is the likely cause. */
static struct error *search_modules(struct source_info *source, const struct probe *probe,
				    struct name_search *search)
{
	AUTO_VECTOR struct module_list modules = { 0 };
	struct debug_info *info;

	TRY(list_modules(source, probe, search->name.module, &modules));
	VECTOR_EACH(module, &modules) {
		if (search->stays_near &&
		    nearness(*module, source_standpoint(source, probe)) == IN_LIBRARY)
			break;
		error_free(source_debug_info(source, (*module)->image, &info));
		search->query = query_from(source, probe, (*module)->image, search->name.name);
		if (info)
			TRY(search->try(search, info));

		/* Unlike a variable, a type is sought once and holds for the other probes too. */
		if (search->query.is_ambiguous)
			tell_choice(source, (*module)->image, &search->query);
		if (search->type)
			return NULL;
	}
	TRY(source_debug_info(source, modules.items[0]->image, &info));
	TRY(debug_info_check_whole(info));
	return error_create("the debug information of %s%s does not have it",
			    modules.items[0]->image->name,
			    modules.count > 1 ? " and the other modules" : "");
}

static struct error *try_type(struct name_search *search, struct debug_info *info)
{
	return debug_type_named(info, search->kind, &search->query, &search->type);
}

static struct error *find_type(void *context, const struct probe *probe, enum native_kind kind,
			       struct target_name name, const struct native_type **out)
{
	struct name_search search = { name, .kind = kind, .try = try_type };

	TRY(search_modules(context, probe, &search));
	*out = search.type;
	return NULL;
}

static struct error *try_enumerator(struct name_search *search, struct debug_info *info)
{
	return debug_enumerator_named(info, &search->query, &search->type, &search->value);
}

static struct error *find_enumerator(void *context, const struct probe *probe,
				     struct target_name name, const struct native_type **type,
				     int64_t *value)
{
	/* A misspelt variable is not to be taken for one of libc's thousands of enumerators. */
	struct name_search search = { name, .stays_near = !name.module, .try = try_enumerator };

	TRY(search_modules(context, probe, &search));
	*type = search.type;
	*value = search.value;
	return NULL;
}

/* --- Globals --- */

static const struct symbol *data_symbol(struct object *object, const char *name)
{
	const struct symbol *symbol = NULL;

	do
		symbol = object_symbol_named(object, name, symbol);
	while (symbol && symbol->kind != SYMBOL_DATA);
	return symbol;
}

/* The source may know a symbol by another of its names: environ is __environ. */
static struct error *describe_global(struct debug_info *info, struct object *object,
				     struct name_query *query, const struct debug_variable **out)
{
	const struct symbol *symbol = data_symbol(object, query->name);
	size_t count;
	const struct symbol *symbols = object_symbols(object, &count);

	TRY(debug_global_named(info, query, out));
	for (size_t i = 0; symbol && !*out && i < count; i++)
		if (symbols[i].address == symbol->address)
			TRY(debug_global_named(
				info, &(struct name_query){ .name = symbols[i].name }, out));
	return NULL;
}

/* Leaves wanted->type NULL if the image has no such variable. */
static struct error *try_global(struct source_info *source, struct name_query *query,
				struct wanted_variable *wanted)
{
	struct object *object = wanted->image->object;
	const struct debug_variable *variable;
	struct debug_info *info;

	TRY(source_debug_info(source, wanted->image, &info));
	TRY(describe_global(info, object, query, &variable));

	/* If several have the name, the symbol may be another's. */
	const struct symbol *symbol = query->is_ambiguous ? NULL : data_symbol(object, query->name);
	if (!variable)
		return debug_info_check_whole(info);
	if (variable->storage == STORAGE_NONE && !symbol)
		return NULL;
	wanted->type = variable->type;
	if (variable->storage == STORAGE_THREAD)
		wanted->location.per_thread = variable;
	else if (variable->storage == STORAGE_STATIC)
		wanted->address = variable->address;
	else if (variable->storage == STORAGE_NONE)
		wanted->address = symbol->address;
	else
		TRY(debug_location_prepare(info, variable, NULL, 0, &wanted->location.location));
	return NULL;
}

static struct error *find_global(void *context, const struct probe *probe, struct target_name name,
				 struct target_variable *out)
{
	struct source_info *source = context;
	struct wanted_variable wanted = { WANTED_GLOBAL,
					  .name = arena_strdup(&source->arena, name.name) };
	AUTO_VECTOR struct module_list modules = { 0 };
	struct name_query query = { 0 };

	TRY(list_modules(source, probe, name.module, &modules));
	for (size_t i = 0; i < modules.count && !wanted.type; i++) {
		wanted.image = modules.items[i]->image;
		query = query_from(source, probe, wanted.image, name.name);
		TRY(try_global(source, &query, &wanted));
	}
	if (!wanted.type)
		return error_create("%s has no variable of that name, or it was optimised out",
				    name.module);
	if (probe && query.is_guessed)
		tell_choice(source, wanted.image, &query);
	*out = want(source, wanted);
	out->depends_on_probe = query.is_ambiguous;
	return NULL;
}

/* --- Symbols, which need no debug information --- */

/* Leaves wanted->address 0 and the location empty if the image has no such symbol. */
static struct error *try_symbol(struct source_info *source, struct wanted_variable *wanted)
{
	struct object *object = wanted->image->object;
	const struct symbol *symbol = object_symbol_named(object, wanted->name, NULL);
	struct debug_variable per_thread = { wanted->name, wanted->type, STORAGE_THREAD, 0 };

	if (!symbol) {
		if (object_thread_local_named(object, wanted->name, &per_thread.address))
			wanted->location.per_thread =
				arena_copy(&source->arena, &per_thread, sizeof per_thread);
		return NULL;
	}
	if (symbol->kind == SYMBOL_IFUNC)
		return error_create("it is an IFUNC, whose code is chosen when the program runs");
	for (const struct symbol *other = symbol;
	     (other = object_symbol_named(object, wanted->name, other));)
		if (other->address != symbol->address)
			return error_create("%s has more than one symbol of that name",
					    wanted->image->name);
	wanted->address = symbol->address;
	return NULL;
}

static struct error *find_symbol(void *context, const struct probe *probe, struct target_name name,
				 struct target_variable *out)
{
	static const struct native_type untyped = { NATIVE_VOID, .name = "void" };
	struct source_info *source = context;
	struct wanted_variable wanted = { WANTED_GLOBAL, .type = &untyped,
					  .name = arena_strdup(&source->arena, name.name) };
	AUTO_VECTOR struct module_list modules = { 0 };

	TRY(list_modules(source, probe, name.module, &modules));
	VECTOR_EACH(module, &modules) {
		wanted.image = (*module)->image;
		TRY(try_symbol(source, &wanted));
		if (wanted.address || wanted.location.per_thread) {
			*out = want(source, wanted);
			return NULL;
		}
	}
	return error_create(
		"%s has no symbol of that name%s", name.module,
		wanted.image && object_is_stripped(wanted.image->object) ? "; it is stripped" : "");
}

struct target_view source_target(struct source_info *source)
{
	static const struct target_operations operations = {
		find_arguments, find_local, find_global, find_symbol, find_type, find_enumerator,
	};

	return (struct target_view){ &operations, source };
}
