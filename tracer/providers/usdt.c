/*
 * The USDT provider: probes that a program's authors placed in its source.
 *
 * Each site is a nop, which a note in the file describes: its names, where its arguments are, and
 * perhaps a semaphore. That is a counter in the program's data, and while it is 0 the program
 * skips the site and the work of preparing the arguments. Sites with the same names are one probe.
 */
#include "tracer/providers/usdt.h"

#include <ctype.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/notice.h"
#include "base/text.h"
#include "dlang/compile/program.h"
#include "dlang/options.h"
#include "symbols/demangle.h"
#include "symbols/object.h"
#include "tracer/engine/engine.h"
#include "tracer/image/gate.h"
#include "tracer/image/image.h"
#include "tracer/probe/hit.h"
#include "tracer/probe/match.h"
#include "tracer/probe/probes.h"
#include "tracer/probe/recipe.h"
#include "tracer/probe/source/source.h"
#include "tracer/probe/trigger.h"
#include "tracer/providers/pid.h"
#include "tracer/providers/provider.h"
#include "tracer/providers/runtimes.h"
#include "tracer/providers/script_calls.h"
#include "tracer/providers/usdt_argument.h"
#include "tracer/space/module.h"
#include "tracer/space/site.h"
#include "tracer/space/space.h"

/* A note, made ready for hits. */
struct usdt_site {
	const struct usdt_note *note;
	const char *function;          /* its symbol */
	bool first_hit_is_awaited;     /* see runtimes_await_firing() */
	const struct call_probe *call; /* or NULL */
	struct probe_signature signature;
	struct probe_argument types[HIT_ARGUMENTS];
	struct usdt_argument arguments[HIT_ARGUMENTS]; /* for both the tracer and the agent */
};

/* --- Firing --- */

static uint64_t read_argument(struct hit *hit, unsigned index)
{
	const struct trigger *trigger = hit->argument_data;
	const struct usdt_site *site = trigger->data;

	if (!site->arguments[index].refusal)
		return usdt_argument_read(&site->arguments[index], hit);
	notice(hit->probes->notices, "arg%u of %s in %s cannot be read: %s", index,
	       site->note->name, hit->site->module->image->name, site->arguments[index].refusal);
	return hit_argument_fault(hit, FAULT_OPTIMISED_OUT, NAMELESS_VALUE);
}

const struct usdt_note *usdt_begin_hit(struct hit *hit, const struct trigger *trigger)
{
	struct usdt_site *site = (struct usdt_site *)trigger->data;

	if (site->first_hit_is_awaited) {
		site->first_hit_is_awaited = false;
		runtimes_note_firing(hit->probes, site->note);
		engine_note_site(thread_space(hit->thread), hit->site);
	}
	hit->argument = read_argument;
	hit->argument_data = trigger;
	return site->note;
}

static bool shows_callee(const struct usdt_site *site, const struct probes *probes)
{
	return site->call && options_follow_calls(probes->options);
}

static void fire(struct hit *hit, const struct trigger *trigger)
{
	const struct usdt_site *site = trigger->data;

	usdt_begin_hit(hit, trigger);
	hit->firing.frame = 0;
	hit->firing.callee =
		shows_callee(site, hit->probes) ? script_call_callee(site->call, hit) : 0;
	hit_fire(hit, trigger->probe);
	hit->firing.callee = 0;
}

static const char *describe(struct recipe *recipe)
{
	const struct usdt_site *site = recipe->trigger->data;

	if (site->first_hit_is_awaited)
		return "the tracer has yet to see that it fires at all";
	if (shows_callee(site, space_probes(recipe->space)))
		return "only the tracer can name the script's function";
	for (size_t i = 0; i < HIT_ARGUMENTS; i++)
		recipe_add_argument(
			recipe, usdt_argument_for_jump(&site->arguments[i], recipe->site->module));
	return NULL;
}

static const struct trigger_kind site_kind = { "usdt", ORDER_INSTRUCTION, fire, describe };

/* --- Reading notes --- */

static const char *type_of(struct arena *arena, const struct usdt_operand *operand)
{
	if (operand->size == 0)
		return "int64_t";
	return arena_printf(arena, "%sint%d_t", operand->size > 0 ? "u" : "",
			    8 * abs(operand->size));
}

/* A site in f.cold or f.constprop.0 belongs to f. */
static const char *function_at(struct image *image, uint64_t address)
{
	const struct symbol *symbol = object_symbol_at(image->object, address);
	const char *name = symbol ? symbol->name : "";
	const char *cold = strstr(name, ".cold");
	AUTO_FREE char *body = xstrndup(name, cold ? (size_t)(cold - name) : strlen(name));
	size_t length;

	suffix_parse(body, &length);
	return arena_strndup(&image->arena, body, length);
}

static struct usdt_site *prepare_site(struct image *image, const struct usdt_note *note)
{
	struct usdt_site *site = ARENA_NEW(&image->arena, struct usdt_site);

	site->note = note;
	site->first_hit_is_awaited = runtimes_await_firing(note);
	site->call = script_call_probe(note);
	site->function = function_at(image, note->address);
	site->signature.arguments = site->types;
	for (size_t i = 0; i < HIT_ARGUMENTS; i++)
		site->arguments[i] = usdt_argument_absent;
	for (const char *text = note->operands; *text && site->signature.count < HIT_ARGUMENTS;) {
		size_t index = site->signature.count++;

		site->arguments[index] = usdt_argument_parse(image, &text);
		site->types[index].type = type_of(&image->arena, &site->arguments[index].operand);
	}
	return site;
}

extern const struct provider usdt_provider;

/* The provider's state is a map from each note to its site, which all processes share. */
static void *create(UNUSED struct probes *probes)
{
	return xcalloc(1, sizeof(struct map));
}

static void destroy(void *sites)
{
	map_deinit(sites);
	free(sites);
}

static const struct usdt_site *site_of(const struct match *match, const struct usdt_note *note)
{
	struct map *sites = provider_state(match->probes, &usdt_provider);
	struct usdt_site *site = map_get(sites, (uintptr_t)note);

	if (!site) {
		site = prepare_site(match->module->image, note);
		map_put(sites, (uintptr_t)note, site);
	}
	return site;
}

/*
 * Whether the site is a nop and the semaphore is in the file's data. A note that points anywhere
 * else would have us write over the program.
 */
static bool is_sound(const struct object *object, const struct usdt_note *note)
{
	size_t size = 0;
	const uint8_t *bytes = object_bytes(object, note->address, &size);

	if (size < arch.trap_size || memcmp(bytes, arch.nop, arch.trap_size) != 0)
		return false;
	return !note->semaphore || (range_contains(object_span(object), note->semaphore) &&
				    !object_code_range_at(object, note->semaphore));
}

/* --- Matching --- */

/*
 * The name by which a description means a note, or NULL. The note's own name is tried before its
 * older one, so that no glob matches it twice.
 */
static const char *described_name(const struct usdt_note *note,
				  const struct probe_name *description)
{
	if (glob_matches(description->name, note->name))
		return note->name;

	const char *older = runtimes_older_name(note);
	return older && glob_matches(description->name, older) ? older : NULL;
}

/* Whether the description's provider and name mean the note. Its other fields are not compared. */
static bool is_described(const struct usdt_note *note, const struct probe_name *description,
			 struct process *process)
{
	struct match match = { .description = description, .process = process };

	if (!described_name(note, description))
		return false;

	AUTO_FREE char *provider = match_provider_name(&match, note->provider);
	return provider != NULL;
}

bool usdt_note_is_wanted(const struct usdt_note *note, struct process *process)
{
	const struct program *program = space_probes(process_space(process))->program;

	for (size_t number = 0; number < program_clause_count(program); number++) {
		const struct clause *clause = program_clause(program, number);

		if (!clause->probe_id && is_described(note, &clause->description, process))
			return true;
	}
	return false;
}

static void need_semaphore(struct module *module, const struct usdt_note *note, uint64_t gate)
{
	if (note->semaphore && is_sound(module->image->object, note))
		semaphore_need(module, (struct semaphore){ module->bias + note->semaphore,
							   gate ? module->bias + gate : 0 });
}

static void need_companion(struct module *module, const char *provider, struct companion companion)
{
	struct object *object = module->image->object;
	size_t count = 0;
	const struct usdt_note *notes = object_usdt_notes(object, &count);

	for (const struct usdt_note *note = notes; note < notes + count; note++)
		if (text_equal(note->provider, provider) && text_equal(note->name, companion.probe))
			need_semaphore(module, note, gate_find(object, companion.gate_is_in, note));
}

static void switch_on(const struct match *match, const struct usdt_note *note)
{
	struct companion companion = runtimes_companion(note);

	need_semaphore(match->module, note, 0);
	if (companion.probe)
		need_companion(match->module, note->provider, companion);
	runtimes_advise(match->process, note);
}

void usdt_add_trigger(struct process *process, struct module *module, const struct usdt_note *note,
		      const struct trigger_kind *kind)
{
	struct space *space = process_space(process);
	struct match match = { .probes = space_probes(space),
			       .process = process,
			       .module = module };

	if (!object_code_range_at(module->image->object, note->address) ||
	    !is_sound(module->image->object, note))
		return;
	site_add_trigger(space, module, note->address,
			 (struct trigger){ .kind = kind, .data = site_of(&match, note) });
	switch_on(&match, note);
}

/* The linker leaves the notes of the functions that it discards, so a note must point into code. */
static bool is_matched(const struct match *match, const struct usdt_note *note)
{
	struct image *image = match->module->image;

	return is_described(note, match->description, match->process) &&
	       object_code_range_at(image->object, note->address) &&
	       demangle_matches(match->description->function, site_of(match, note)->function);
}

/*
 * A script for several releases of a runtime lists the older and the present name of a probe, and
 * expects only one of them to match.
 */
static bool is_covered_by_present_name(const struct match *match, const struct usdt_note *note)
{
	const struct program *program = match->probes->program;
	uint32_t group = match->clause->group;
	struct match other = *match;

	if (described_name(note, match->description) == note->name)
		return false;
	for (size_t i = group;
	     i < program_clause_count(program) && program_clause(program, i)->group == group; i++) {
		other.description = &program_clause(program, i)->description;
		if (described_name(note, other.description) == note->name &&
		    match_names_module(&other) && is_matched(&other, note))
			return true;
	}
	return false;
}

static struct error *enable(const struct match *match, const struct usdt_note *note)
{
	struct image *image = match->module->image;
	const struct usdt_site *site = site_of(match, note);
	AUTO_FREE char *provider = match_provider_name(match, note->provider);

	if (!is_sound(image->object, note)) {
		notice(match->probes->notices, "%s in %s is not traced: its note is damaged",
		       note->name, image->name);
		return NULL;
	}

	const char *function = source_shown_name(match->probes->source, site->function);
	struct probe_name name = { provider, image->name, function,
				   described_name(note, match->description) };
	struct probe *probe = match_module_probe(match, name, LAYER_RUNTIME);

	if (!probe->signature)
		probe->signature = &site->signature;
	source_place_probe(match, probe, STANDS_IN_MODULE, note->address, NULL);
	if (is_covered_by_present_name(match, note)) {
		match_note_covered(match, probe);
		return NULL;
	}
	TRY(match_enable(match, probe));
	if (match->probes->matching.purpose == MATCH_TO_ENABLE) {
		site_add_trigger(process_space(match->process), match->module, note->address,
				 (struct trigger){ &site_kind, probe, site });
		switch_on(match, note);
	}
	return NULL;
}

static const struct usdt_note *notes_to_try(const struct match *match, size_t *count)
{
	const struct usdt_note *notes = object_usdt_notes(match->module->image->object, count);

	if (*count > 0 && !match_names_module(match))
		*count = 0;
	return notes;
}

bool usdt_would_match(const struct match *match)
{
	size_t count = 0;
	const struct usdt_note *notes = notes_to_try(match, &count);

	for (size_t i = 0; i < count; i++)
		if (is_matched(match, &notes[i]))
			return true;
	return false;
}

struct error *usdt_match_module(struct match *match)
{
	size_t count = 0;
	const struct usdt_note *notes = notes_to_try(match, &count);

	for (size_t i = 0; i < count; i++)
		if (is_matched(match, &notes[i]))
			TRY(enable(match, &notes[i]));
	return NULL;
}

/* A USDT provider's name ends with a pid, so a literal name must end with a digit. */
static bool may_match_modules(const struct probe_name *description)
{
	const char *provider = description->provider;

	return !*provider || !glob_is_literal(provider) ||
	       isdigit((unsigned char)provider[strlen(provider) - 1]);
}

static struct error *explain(struct match *match, struct buffer *advice)
{
	const char *provider = match->description->provider;
	size_t letters = strcspn(provider, "0123456789");

	if (!may_match_modules(match->description) || pid_is_described(match->description))
		return NULL;
	if (letters > 0 && text_equal(provider + letters, "0"))
		buffer_append_text(advice,
				   "; $target needs -c COMMAND or -p PID, and * in its place "
				   "means each of your processes");
	else if (strstr(match->description->name, "__"))
		buffer_append_text(advice, "; write - for each __ in the name of a static probe");
	else if (text_ends_with(provider, "*") && !match->probes->target)
		buffer_append_text(advice,
				   "; none of your processes has it now, and -Z waits for one");
	runtimes_explain(match->description, advice);
	return NULL;
}

const struct provider usdt_provider = {
	.name = "usdt",
	.create = create,
	.destroy = destroy,
	.may_match_modules = may_match_modules,
	.match_module = usdt_match_module,
	.explain = explain,
};
