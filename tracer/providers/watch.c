/*
 * The watch provider: watch123:module:variable:write fires when a thread has written the variable,
 * and :access when it has read or written it. The two probes with no module and no variable fire
 * for the bytes that a clause gives to watch(). tracer/task/watches.c does the watching.
 */
#include "base/buffer.h"
#include "base/error.h"
#include "base/text.h"
#include "dlang/compile/program.h"
#include "symbols/demangle.h"
#include "symbols/dwarf/names.h"
#include "symbols/dwarf/variables.h"
#include "symbols/object.h"
#include "tracer/image/image.h"
#include "tracer/probe/hit.h"
#include "tracer/probe/probes.h"
#include "tracer/probe/source/source.h"
#include "tracer/providers/provider.h"
#include "tracer/space/module.h"
#include "tracer/task/process.h"
#include "tracer/task/watches.h"

static const char *const kind_names[WATCH_KINDS] = { "write", "access" };

struct watch_state {
	bool is_enabled;
	bool awaits_watch_call; /* a probe is enabled that only watch() can make fire */
};

static void *create(UNUSED struct probes *probes)
{
	return xcalloc(1, sizeof(struct watch_state));
}

/* --- Matching --- */

static bool is_described(const struct probe_name *description)
{
	const char *provider = description->provider;

	return text_starts_with(provider, "watch") && strchr("0123456789*?[", provider[5]);
}

/* The run has to be set up for watchpoints even if the variable's library is loaded only later. */
static struct error *note_description(struct match *match)
{
	struct watch_state *state = match->state;

	if (is_described(match->description))
		state->is_enabled = match->probes->watches_memory =
			match->probes->tasks->traces_syscalls = true;
	return NULL;
}

static struct error *enable(struct match *match, struct probe_name name, struct probe **out)
{
	*out = match_module_probe(match, name, match_code_layer(match));
	source_place_probe(match, *out, STANDS_IN_MODULE, 0, NULL);
	return match_enable(match, *out);
}

static struct error *offer_watch_call(struct match *match, const char *provider,
				      enum watch_kind kind)
{
	struct watch_state *state = match->state;

	state->awaits_watch_call = true;
	return enable(match, (struct probe_name){ provider, "", "", kind_names[kind] },
		      &probe_space(process_space(match->process))->watch_call_probes[kind]);
}

/* gcc calls a function's static variable count.0, and clang work.count. */
static bool is_variable_named(const struct symbol *symbol, const char *pattern)
{
	if (symbol->kind != SYMBOL_DATA || symbol->size == 0)
		return false;
	if (demangle_matches(pattern, symbol->name))
		return true;

	const char *dot = strchr(symbol->name, '.');
	AUTO_FREE char *before = dot ? xstrndup(symbol->name, dot - symbol->name) : NULL;
	return dot && glob_matches(pattern, strchr("0123456789", dot[1]) ? before : dot + 1);
}

static bool is_unsigned(const struct match *match, const struct symbol *symbol, const char *name)
{
	struct debug_info *info = source_local_info(match->probes->source, match->module);
	const struct debug_variable *variable = NULL;

	if (info)
		error_free(
			debug_global_named(info, &(struct name_query){ .name = name }, &variable));
	return variable && variable->type && variable->address == symbol->address &&
	       !native_type_resolve(variable->type)->is_signed;
}

/*
 * The linker can move a library's variable into the executable, which then has a symbol for it too.
 * Gives 0 if the description has matched that one.
 */
static uint64_t address_in_use(const struct match *match, const struct symbol *symbol)
{
	const struct space *space = process_space(match->process);
	const struct module *executable = space_executable(space);
	uint64_t copy = executable && executable != match->module
				? object_copy_of(executable->image->object, symbol->name)
				: 0;

	if (!copy)
		return symbol->address + match->module->bias;
	return module_is_named(space, executable, match->description->module)
		       ? 0
		       : copy + executable->bias;
}

static struct error *offer_variable(struct match *match, const char *provider, enum watch_kind kind,
				    const struct symbol *symbol)
{
	const char *name = source_shown_name(match->probes->source, symbol->name);
	uint64_t address = address_in_use(match, symbol);
	struct probe *probe;

	if (!address)
		return NULL;
	TRY(enable(
		match,
		(struct probe_name){ provider, match->module->image->name, name, kind_names[kind] },
		&probe));
	if (match->probes->matching.purpose == MATCH_TO_LIST)
		return NULL;

	struct watch watch = { .range = { address, address + symbol->size },
			       .kind = kind,
			       .owner = probe,
			       .is_unsigned = is_unsigned(match, symbol, name) };
	AUTO_ERROR struct error *error = watches_add(match->process->vm, watch);
	if (!error)
		return NULL;
	return program_description_error(
		match->probes->program, match->clause, "D_PROC_WATCH",
		"cannot watch %s: %s. Name fewer variables, or give a part of one to watch()", name,
		error->message);
}

static struct error *offer_variables(struct match *match, const char *provider,
				     enum watch_kind kind)
{
	size_t count;
	const struct symbol *symbols = object_symbols(match->module->image->object, &count);

	for (size_t i = 0; i < count; i++)
		if (is_variable_named(&symbols[i], match->description->function))
			TRY(offer_variable(match, provider, kind, &symbols[i]));
	return NULL;
}

static struct error *match_module(struct match *match)
{
	const struct probe_name *description = match->description;

	if (!is_described(description) || match->module->is_vdso || !match_names_module(match))
		return NULL;

	AUTO_FREE char *provider = match_provider_name(match, "watch");
	bool names_variables =
		*description->function ||
		(*description->module && match->probes->matching.purpose == MATCH_TO_LIST);

	for (enum watch_kind kind = 0; provider && kind < WATCH_KINDS; kind++) {
		if (!glob_matches(description->name, kind_names[kind]))
			continue;
		if (names_variables)
			TRY(offer_variables(match, provider, kind));
		else if (!*description->module && match->module->is_executable)
			TRY(offer_watch_call(match, provider, kind));
	}
	return NULL;
}

static struct error *explain(struct match *match, struct buffer *advice)
{
	const struct probe_name *description = match->description;

	if (!is_described(description))
		return NULL;
	if (!*description->function || (!glob_matches(description->name, kind_names[WATCH_WRITE]) &&
					!glob_matches(description->name, kind_names[WATCH_ACCESS])))
		buffer_append_text(advice,
				   ": a watch probe is watch$target:MODULE:VARIABLE:write or "
				   ":access, or watch$target:::write for watch()");
	else
		buffer_printf(
			advice,
			": no global or static variable %s has a symbol there; -l lists those "
			"that do. For a local, a thread-local or a member, give its address to "
			"watch()",
			description->function);
	return NULL;
}

/* --- Firing --- */

static uint64_t argument(struct hit *hit, unsigned index)
{
	const struct watch_hit *touch = hit->argument_data;
	const uint64_t values[] = { touch->old_value, touch->new_value, touch->watch->range.start,
				    touch->is_unseen };

	if (index <= 1 && touch->is_contended)
		notice(hit->probes->notices,
		       "threads have touched watched bytes at the same time: each fires the probe, "
		       "but the first shows the change that all of them made");
	return index < COUNT_OF(values) ? values[index] : 0;
}

/* 0 if the pc does not follow the access, because that was a call's and it has gone on. */
static uint64_t end_of_access(struct thread *thread)
{
	uint64_t pc = slots_true_pc(&thread->process->vm->slots, thread_position(thread).pc);
	const struct module *module = space_module_at(thread_space(thread), pc);
	const struct frame_range *function =
		module ? object_frame_at(module->image->object, pc - module->bias) : NULL;

	return function && function->range.start != pc - module->bias ? pc : 0;
}

static void fire(struct probes *probes, struct thread *thread, const struct watch_hit *touch)
{
	struct hit hit;

	hit_init(&hit, probes, thread);
	hit.argument = argument;
	hit.argument_data = touch;
	probe_thread(thread)->access_end = touch->is_unseen ? 0 : end_of_access(thread);
	hit_fire(&hit, touch->watch->owner);
	probe_thread(thread)->access_end = 0;
}

static void observe(void *context, struct probes *probes, const struct occurrence *occurrence)
{
	const struct watch_state *state = context;

	if (occurrence->kind == OCCURRENCE_RUN_ENDS && state->awaits_watch_call &&
	    !probes->has_called_watch)
		notice(probes->notices, "a watch probe that names no variable fires only for the "
					"bytes that are given to watch(), and none were");
	if (occurrence->kind == OCCURRENCE_WATCH)
		fire(probes, occurrence->thread, occurrence->watch_hit);
}

static bool wants_syscall(const void *context, UNUSED long number)
{
	return ((const struct watch_state *)context)->is_enabled;
}

const struct provider watch_provider = {
	.name = "watch",
	.create = create,
	.destroy = free,
	.match = note_description,
	.may_match_modules = is_described,
	.match_module = match_module,
	.explain = explain,
	.observe = observe,
	.wants_syscall = wants_syscall,
};
