/*
 * The libcall provider: libcall123:a.out:printf:entry and :return, the calls that one module makes
 * into others. The module of a probe is the caller.
 *
 * The trap stands on the caller's side, at its jump through the GOT. So what a library calls within
 * itself costs nothing, and a function goes by the name that was asked for: memcpy is not shown as
 * the memmove that it shares its code with. The return is awaited as that of a tail call is.
 */
#include "arch/effect.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/notice.h"
#include "base/text.h"
#include "dlang/options.h"
#include "symbols/demangle.h"
#include "symbols/object.h"
#include "tracer/image/image.h"
#include "tracer/image/survey.h"
#include "tracer/os/memory.h"
#include "tracer/probe/hit.h"
#include "tracer/probe/match.h"
#include "tracer/probe/probes.h"
#include "tracer/probe/recipe.h"
#include "tracer/probe/source/source.h"
#include "tracer/probe/tail_calls.h"
#include "tracer/probe/trigger.h"
#include "tracer/providers/pid.h"
#include "tracer/providers/provider.h"
#include "tracer/space/module.h"
#include "tracer/space/site.h"
#include "tracer/space/space.h"
#include "tracer/task/thread.h"

static bool is_described(const struct probe_name *description)
{
	return text_starts_with(description->provider, "libcall");
}

/* A glob leaves out the two calls that the compiler's start-up files add to every program. */
static bool names_function(const char *pattern, const char *name)
{
	if (text_equal(name, "__libc_start_main") || text_equal(name, "__cxa_finalize"))
		return text_equal(pattern, name);
	return demangle_matches(pattern, name);
}

/* The instruction at the site if it is a call; NULL if it is a jump. */
static const struct instruction *call_at(struct space *space, struct site *site)
{
	const struct instruction *instruction = site_instruction(space, site);

	return instruction && instruction->flow == FLOW_CALL ? instruction : NULL;
}

/* What is yet to be added to the stack pointer before the function starts. */
static int64_t stack_change(struct space *space, struct site *site)
{
	const struct instruction *call = call_at(space, site);
	struct effect effect = no_effect;

	if (call)
		instruction_effect(call, &effect);
	return effect.stack_change;
}

static uint64_t callee_frame(const struct hit *hit)
{
	struct space *space = thread_space(hit->thread);

	if (!call_at(space, hit->site))
		return tail_calls_frame(hit->thread);
	return thread_position(hit->thread).sp + (uint64_t)stack_change(space, hit->site);
}

/* For both the tracer and the agent. */
static struct usdt_operand argument_operand(struct space *space, struct site *site, unsigned index)
{
	struct usdt_operand operand = call_argument_operand(index);

	if (operand.in_memory)
		operand.displacement += stack_change(space, site);
	return operand;
}

static uint64_t argument(struct hit *hit, unsigned index)
{
	struct thread *thread = hit->thread;
	struct usdt_operand operand = argument_operand(thread_space(thread), hit->site, index);
	uint64_t value;

	return usdt_operand_read(&operand, thread_registers(thread), &thread->memory, &value)
		       ? value
		       : 0;
}

static bool slot_holds(const struct hit *hit, uint64_t slot, uint64_t address)
{
	uint64_t held;

	return slot &&
	       memory_copy_in(hit->thread->tid, hit->site->module->bias + slot, &held,
			      sizeof held) == sizeof held &&
	       held == address;
}

/* A branch through a register calls this import only if it goes where the GOT slot points. */
static bool is_the_call(const struct hit *hit, const struct import_site *site)
{
	const struct instruction *branch = site_instruction(thread_space(hit->thread), hit->site);
	uint64_t destination;

	if (!site->slot)
		return true;
	return branch &&
	       instruction_destination(branch, thread_registers(hit->thread), &hit->thread->memory,
				       &destination) &&
	       slot_holds(hit, site->slot, destination) &&
	       !slot_holds(hit, site->likelier_slot, destination);
}

static void fire_entry(struct hit *hit, const struct trigger *trigger)
{
	if (!is_the_call(hit, trigger->data))
		return;
	hit->argument = argument;
	hit->firing.frame = callee_frame(hit);
	hit_fire(hit, trigger->probe);
}

static const char goes_anywhere[] = "only the tracer can tell where a call through a register goes";

static const char *describe_entry(struct recipe *recipe)
{
	const struct import_site *site = recipe->trigger->data;

	if (site->slot)
		return goes_anywhere;
	if (call_at(recipe->space, recipe->site) &&
	    options_follow_calls(space_probes(recipe->space)->options))
		return "only the tracer can place a call that has no stub in the call graph";
	for (unsigned i = 0; i < HIT_ARGUMENTS; i++)
		recipe_add_argument(recipe, argument_operand(recipe->space, recipe->site, i));
	recipe->has_frame = true;
	return NULL;
}

/* A compiler ends a function with a call only if the callee never returns, like exit(). */
static bool ends_its_function(const struct space *space, uint64_t return_address)
{
	const struct module *module = space_module_at(space, return_address - 1);
	uint64_t linked = module ? return_address - module->bias : 0;
	const struct frame_range *frame =
		module ? object_frame_at(module->image->object, linked - 1) : NULL;

	return frame && frame->range.end == linked;
}

static void await_return(struct hit *hit, const struct trigger *trigger)
{
	const struct instruction *call = call_at(thread_space(hit->thread), hit->site);
	const struct probe *probe = trigger->probe;
	uint64_t address = call ? call->address + call->size : 0;

	if (!is_the_call(hit, trigger->data))
		return;
	if (!call)
		call_return_address(thread_registers(hit->thread), &hit->thread->memory, &address);
	if (ends_its_function(thread_space(hit->thread), address))
		return;
	hit->firing.frame = callee_frame(hit);
	if (!(call ? tail_calls_await_call(hit, probe, address)
		   : tail_calls_hold_return(hit, probe, 0)))
		notice(hit->probes->notices,
		       "a return from %s is not traced: its caller in %s cannot take a trap",
		       probe->name.function, probe->name.module);
}

static const char *describe_return(struct recipe *recipe)
{
	const struct import_site *site = recipe->trigger->data;
	const struct instruction *call = call_at(recipe->space, recipe->site);

	recipe->kind = STEP_HOLD;
	recipe->has_frame = true;
	recipe->resume_pc = call ? call->address + call->size : 0;
	recipe_for_return(recipe, 0);
	return site->slot ? goes_anywhere : NULL;
}

static struct error *offer(struct match *match, const char *provider,
			   const struct import_site *site, const struct trigger_kind *kind)
{
	struct image *image = match->module->image;
	struct probe_name name = { provider, image->name,
				   source_shown_name(match->probes->source, site->name),
				   kind->name };
	const char *refusal =
		site->is_in_stub ? NULL : survey_refuse_trap(image->survey, site->address);

	if (refusal) {
		notice(match->probes->notices, "a call of %s in %s is not traced: %s",
		       name.function, name.module, refusal);
		return NULL;
	}

	struct probe *probe = match_module_probe(match, name, LAYER_LIBRARY);
	TRY(match_enable(match, probe));
	pid_tell_if_sign_is_lost(match, probe);
	site_add_trigger(process_space(match->process), match->module, site->address,
			 (struct trigger){ kind, probe, site });
	return NULL;
}

static struct error *match_module(struct match *match)
{
	static const struct trigger_kind kinds[] = {
		{ "entry", ORDER_INSTRUCTION, fire_entry, describe_entry },
		{ "return", ORDER_EXIT, await_return, describe_return },
	};
	const struct probe_name *description = match->description;
	AUTO_FREE char *provider = is_described(description) && match_names_module(match)
					   ? match_provider_name(match, "libcall")
					   : NULL;
	size_t count = 0;
	const struct import_site *sites =
		provider ? survey_imports(match->module->image->survey, &count) : NULL;

	for (size_t i = 0; i < count; i++)
		for (const struct trigger_kind *kind = kinds; kind < kinds + COUNT_OF(kinds);
		     kind++)
			if (glob_matches(description->name, kind->name) &&
			    names_function(description->function, sites[i].name))
				TRY(offer(match, provider, &sites[i], kind));
	return NULL;
}

static struct error *explain(struct match *match, struct buffer *advice)
{
	if (is_described(match->description))
		buffer_append_text(advice, "; the module is the one that makes the call, such as "
					   "a.out, and a static program makes none");
	return NULL;
}

const struct provider libcall_provider = {
	.name = "libcall",
	.may_match_modules = is_described,
	.match_module = match_module,
	.explain = explain,
};
