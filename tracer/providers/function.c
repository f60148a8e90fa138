/*
 * An entry probe is a trap on the first instruction. A return probe is a trap on each of the
 * function's own exits, and never on the return address: the stack stays as the program made it,
 * for exceptions, coroutines and garbage collectors to read. Whether a jump leaves the function can
 * depend on flags or a register, so that is decided at each hit.
 *
 * Each kind of trigger has an on_ function, which fires the probe in the tracer, and a describe_
 * function, which says whether the agent in the target can do the same. Both take the arguments
 * from tracer/probe/operands.h.
 */
#include "tracer/providers/function.h"

#include "base/notice.h"
#include "dlang/compile/program.h"
#include "dlang/options.h"
#include "symbols/object.h"
#include "tracer/image/image.h"
#include "tracer/image/survey.h"
#include "tracer/probe/go_calls.h"
#include "tracer/probe/hit.h"
#include "tracer/probe/narrow.h"
#include "tracer/probe/probes.h"
#include "tracer/probe/recipe.h"
#include "tracer/probe/source/source.h"
#include "tracer/probe/tail_calls.h"
#include "tracer/probe/trigger.h"
#include "tracer/space/module.h"
#include "tracer/space/site.h"
#include "tracer/space/space.h"
#include "tracer/task/thread.h"

struct function function_at(struct space *space, struct module *module, uint64_t linked_address)
{
	return (struct function){ space, module,
				  survey_function(module->image->survey, linked_address) };
}

static const struct instruction *displaced_instruction(const struct hit *hit)
{
	return site_instruction(thread_space(hit->thread), hit->site);
}

/* Where the thread will be after the displaced instruction, as linked. False if it will fault. */
static bool next_address(const struct hit *hit, uint64_t *linked_address)
{
	const struct instruction *instruction = displaced_instruction(hit);
	uint64_t address;

	if (!instruction || !instruction_destination(instruction, thread_registers(hit->thread),
						     &hit->thread->memory, &address))
		return false;
	*linked_address = address - hit->site->module->bias;
	return true;
}

static bool is_return_instruction(const struct hit *hit)
{
	const struct instruction *instruction = displaced_instruction(hit);

	return instruction && instruction->flow == FLOW_RETURN;
}

static bool has_address(const struct address_list *list, uint64_t wanted)
{
	VECTOR_EACH(address, list)
		if (*address == wanted)
			return true;
	return false;
}

static uint64_t linked_address_of(const struct site *site)
{
	return site->address - site->module->bias;
}

static bool is_listed(const struct hit *hit, const struct address_list *linked_addresses)
{
	return has_address(linked_addresses, linked_address_of(hit->site));
}

bool function_is_leaving(const struct hit *hit, const struct function_shape *shape)
{
	uint64_t next;

	if (is_return_instruction(hit))
		return true;
	if (!next_address(hit, &next))
		return false;

	/* A jump through a pointer to the function's own start is a call like any other. */
	return next == shape->address ? !is_listed(hit, &shape->loops)
				      : !function_shape_contains(shape, next);
}

/* Notes a jump back to the first instruction, which the entry probe must not take for a call. */
static void on_jump_within(struct hit *hit, const struct trigger *trigger)
{
	const struct function_shape *shape = trigger->data;
	uint64_t next;

	if (next_address(hit, &next) && next == shape->address)
		probe_thread(hit->thread)->looped_to =
			(struct thread_position){ next + hit->site->module->bias,
						  thread_position(hit->thread).sp };
}

static void watch_jumps_to_start(struct function function, const struct address_list *jumps)
{
	static const struct trigger_kind kind = { "loop to the start", ORDER_HOOK,
						  .run = on_jump_within };

	VECTOR_EACH(address, jumps)
		site_add_trigger(function.space, function.module, *address,
				 (struct trigger){ &kind, NULL, function.shape });
}

void function_watch_loops(struct function function)
{
	watch_jumps_to_start(function, &function.shape->loops);
}

/*
 * Whether a split part returns before its function's result exists. A head that calls its part, and
 * never jumps to it, computes the result itself, and so do its inlined copies.
 */
static bool lacks_result(const struct hit *hit, const struct function_shape *part)
{
	return part->returns_to_head.count > 0 && part->jumps_from_head.count == 0 &&
	       object_symbol_at(hit->site->module->image->object, part->address)->derivation ==
		       DERIVED_PART;
}

static void fire_entry(struct hit *hit, const struct trigger *trigger)
{
	if (hit->from_loop)
		return;
	hit->firing.frame = tail_calls_frame(hit->thread);
	hit->override.function = lacks_result(hit, trigger->data) ? NULL : trigger->data;
	hit_fire(hit, trigger->probe);
	hit->override.function = NULL;
}

static void on_entry(struct hit *hit, const struct trigger *trigger)
{
	hit->argument = hit_call_argument;
	fire_entry(hit, trigger);
}

/* Entries and returns tell the call graph which frame they belong to. */
static const char *describe_frame(struct recipe *recipe)
{
	recipe->has_frame = true;
	if (options_follow_calls(space_probes(recipe->space)->options) &&
	    module_is_go(recipe->site->module))
		return "only the tracer can tell one goroutine's calls from another's";
	return NULL;
}

/* A jump to the start stays a trap, from which the tracer leads the thread past the call-out. */
static const char *describe_start(struct recipe *recipe)
{
	const struct function_shape *shape = recipe->trigger->data;

	if ((shape->loops.count > 0 || shape->jumps_from_head.count > 0) &&
	    !site_has_only_entries(recipe->site))
		return "its function loops back to its first instruction, which has other uses";
	return describe_frame(recipe);
}

static const char *describe_entry(struct recipe *recipe)
{
	recipe_for_call(recipe);
	return describe_start(recipe);
}

void function_arm_entry(struct function function, const struct probe *probe)
{
	static const struct trigger_kind kind = { "entry", ORDER_ENTRY, on_entry, describe_entry };

	site_add_trigger(function.space, function.module, function.shape->address,
			 (struct trigger){ &kind, probe, function.shape });
	function_watch_loops(function);
}

bool function_result_is_read(const struct probe *probe)
{
	VECTOR_EACH(routine, &probe->routines)
		if (routine_reads_result(*routine))
			return true;
	return false;
}

/* Whether a return probe would show a wrong result or time if it fired at a tail call's jump. */
static bool needs_true_end(const struct options *options, const struct probe *probe)
{
	if (options_show_call_times(options) || function_result_is_read(probe))
		return true;
	VECTOR_EACH(routine, &probe->routines)
		if (routine_reads_clock(*routine))
			return true;
	return false;
}

/* arg0 of a return probe. */
static uint64_t exit_offset(const struct site *exit, const struct function_shape *shape)
{
	return linked_address_of(exit) - shape->address;
}

/* Puts the return probe off until a tail call has ended. False if the probe is to fire now. */
static bool hold_at_tail_call(struct hit *hit, const struct trigger *trigger, uint64_t offset)
{
	const struct function_shape *shape = trigger->data;
	const struct probe *probe = trigger->probe;
	bool must_wait = needs_true_end(hit->probes->options, probe);

	/*
	 * With --under or --depth, a function that is reached by a tail call is shown beneath its
	 * caller, so the return waits then too.
	 */
	if (is_return_instruction(hit) || (!must_wait && !narrow_is_wanted(hit->probes->options)))
		return false;
	if (!is_listed(hit, &shape->framed_exits) && tail_calls_hold_return(hit, probe, offset))
		return true;
	if (must_wait && !narrow_leaves_out(hit->probes->options, probe))
		notice(hit->probes->notices,
		       "%s`%s leaves by a jump, and no trap can await its end: that return fires "
		       "early, with no true result or time",
		       probe->name.module, probe->name.function);
	return false;
}

static void on_exit_instruction(struct hit *hit, const struct trigger *trigger)
{
	const struct function_shape *shape = trigger->data;
	uint64_t offset = exit_offset(hit->site, shape);

	if (!function_is_leaving(hit, shape))
		return;
	hit->firing.frame = tail_calls_frame(hit->thread);
	if (!hit->lacks_result && hold_at_tail_call(hit, trigger, offset))
		return;
	hit->argument = hit_return_argument;
	hit->values[0] = offset;
	hit_fire(hit, trigger->probe);
}

static const char *describe_exit(struct recipe *recipe)
{
	const struct function_shape *shape = recipe->trigger->data;
	const struct instruction *exit = site_instruction(recipe->space, recipe->site);
	const struct options *options = space_probes(recipe->space)->options;
	uint64_t bias = recipe->site->module->bias;

	if (!exit || (exit->flow != FLOW_RETURN &&
		      (exit->flow != FLOW_JUMP || exit->conditional || exit->indirect ||
		       function_shape_contains(shape, exit->target - bias))))
		return "whether it leaves its function is only known when it is hit";
	if (exit->flow != FLOW_RETURN &&
	    (needs_true_end(options, recipe->trigger->probe) || narrow_is_wanted(options))) {
		if (has_address(&shape->framed_exits, linked_address_of(recipe->site)) ||
		    site_is_in_go(recipe->site))
			return "it leaves by a jump whose end cannot be awaited";
		recipe->kind = STEP_HOLD;
	}
	recipe_for_return(recipe, exit_offset(recipe->site, shape));
	return describe_frame(recipe);
}

void function_arm_return(struct function function, const struct probe *probe)
{
	static const struct trigger_kind kind = { "return", ORDER_EXIT, on_exit_instruction,
						  describe_exit };

	VECTOR_EACH(address, &function.shape->exits)
		site_add_trigger(function.space, function.module, *address,
				 (struct trigger){ &kind, probe, function.shape });
}

/* --- Clones and split parts --- */

bool function_has_head(const struct function_shape *shape)
{
	return shape->jumps_from_head.count > 0 || shape->returns_to_head.count > 0;
}

/*
 * At the entry or an exit of a split part (f.part.0): whether the call came from its head (f). The
 * head's own probes then stand for the call.
 */
static bool was_called_by_head(const struct hit *hit, const struct function_shape *part)
{
	uint64_t address;

	return part->returns_to_head.count > 0 &&
	       call_return_address(thread_registers(hit->thread), &hit->thread->memory, &address) &&
	       has_address(&part->returns_to_head, address - hit->site->module->bias);
}

static const char *const shared_with_head = "only the tracer can tell a call of a split part from "
					    "the rest of a call of its function";

/*
 * Whether the compiler has changed a function's parameters and kept its name, as clang does. This
 * reads debug information, so it is asked only for a clause that reads an argument.
 */
static bool is_disguised_clone(struct probes *probes, const struct site *entry)
{
	return !site_is_in_go(entry) &&
	       source_disguised_clone(probes->source, entry->module, linked_address_of(entry));
}

static uint64_t first_entry_argument(struct hit *hit, unsigned index)
{
	return is_disguised_clone(hit->probes, hit->site) ? source_declared_argument(hit, index)
							  : hit_call_argument(hit, index);
}

static void on_first_entry(struct hit *hit, const struct trigger *trigger)
{
	hit->argument = first_entry_argument;
	if (!was_called_by_head(hit, trigger->data))
		fire_entry(hit, trigger);
}

static void on_clone_entry(struct hit *hit, const struct trigger *trigger)
{
	hit->argument = source_declared_argument;
	if (!was_called_by_head(hit, trigger->data))
		fire_entry(hit, trigger);
}

static bool is_called_by_head(const struct function_shape *part)
{
	return part->returns_to_head.count > 0;
}

static const char *describe_clone_entry(struct recipe *recipe)
{
	if (is_called_by_head(recipe->trigger->data))
		return shared_with_head;
	source_describe_declared_arguments(recipe);
	return describe_start(recipe);
}

static bool reads_any_argument(const struct recipe *recipe)
{
	for (unsigned i = 0; i < HIT_ARGUMENTS; i++)
		if (recipe_reads_argument(recipe, i))
			return true;
	return false;
}

static const char *describe_first_entry(struct recipe *recipe)
{
	if (is_called_by_head(recipe->trigger->data))
		return shared_with_head;
	if (reads_any_argument(recipe) &&
	    is_disguised_clone(space_probes(recipe->space), recipe->site))
		return describe_clone_entry(recipe);
	return describe_entry(recipe);
}

static void arm_body(struct function body, const struct probe *probe,
		     const struct trigger_kind *kind)
{
	site_add_trigger(body.space, body.module, body.shape->address,
			 (struct trigger){ kind, probe, body.shape });
	function_watch_loops(body);
	watch_jumps_to_start(body, &body.shape->jumps_from_head);
}

void function_arm_first_entry(struct function body, const struct probe *probe)
{
	static const struct trigger_kind kind = { "entry", ORDER_ENTRY, on_first_entry,
						  describe_first_entry };

	arm_body(body, probe, &kind);
}

void function_arm_clone_entry(struct function clone, const struct probe *probe)
{
	static const struct trigger_kind kind = { "entry", ORDER_ENTRY, on_clone_entry,
						  describe_clone_entry };

	arm_body(clone, probe, &kind);
}

static void on_final_exit(struct hit *hit, const struct trigger *trigger)
{
	if (was_called_by_head(hit, trigger->data))
		return;
	hit->lacks_result =
		lacks_result(hit, trigger->data) && function_result_is_read(trigger->probe);
	on_exit_instruction(hit, trigger);
	hit->lacks_result = false;
}

static const char *describe_final_exit(struct recipe *recipe)
{
	const struct function_shape *shape = recipe->trigger->data;

	return shape->returns_to_head.count > 0 ? shared_with_head : describe_exit(recipe);
}

void function_arm_final_return(struct function body, const struct probe *probe)
{
	static const struct trigger_kind kind = { "return", ORDER_EXIT, on_final_exit,
						  describe_final_exit };

	VECTOR_EACH(address, &body.shape->exits)
		if (!has_address(&body.shape->jumps_to_parts, *address))
			site_add_trigger(body.space, body.module, *address,
					 (struct trigger){ &kind, probe, body.shape });
}

/* --- Instructions --- */

static void on_instruction(struct hit *hit, const struct trigger *trigger)
{
	hit->argument = hit_call_argument;
	hit->firing.frame = 0;
	hit_fire(hit, trigger->probe);
}

void function_arm_instruction(struct function function, uint64_t linked_address,
			      const struct probe *probe)
{
	static const struct trigger_kind kind = { "instruction", ORDER_INSTRUCTION, on_instruction,
						  recipe_for_call };

	site_add_trigger(function.space, function.module, linked_address,
			 (struct trigger){ &kind, probe, NULL });
}
