#include "tracer/probe/script/walk.h"

#include "base/notice.h"
#include "symbols/object.h"
#include "tracer/image/image.h"
#include "tracer/image/survey.h"
#include "tracer/os/registers.h"
#include "tracer/probe/probes.h"
#include "tracer/probe/source/thread_locals.h"
#include "tracer/probe/symbol_ids.h"

enum { MOST_NATIVE_FRAMES = 1 << 14 };

void walk_begin(struct script_walk *walk, struct thread *thread, size_t limit, bool shows_native)
{
	walk->thread = thread;
	walk->limit = limit;
	walk->shows_native = walk->needs_places = shows_native;
	walk->frames.count = walk->native.count = 0;
	walk->native_has_ended = walk->is_rehearsal = false;
	peek_begin(&walk->peek, thread, &probe_thread(thread)->script.used_blocks);
}

void walk_deinit(struct script_walk *walk)
{
	peek_deinit(&walk->peek);
	buffer_deinit(&walk->function);
	buffer_deinit(&walk->file);
	vector_deinit(&walk->frames);
	vector_deinit(&walk->loop_ends);
	vector_deinit(&walk->native);
}

void walk_begin_turn(struct script_walk *walk, const struct module *module)
{
	walk->module = module;
	walk->first_frame = walk->first_unplaced = walk->frames.count;
	walk->last_place = walk->loop_ends.count = 0;
	walk->is_refused = false;
}

/* --- The runtime --- */

/* An executable that uses a library's variable has a copy, which the library then uses too. */
uint64_t walk_symbol(const struct script_walk *walk, const char *name)
{
	const struct module *executable = space_executable(thread_space(walk->thread));
	uint64_t copy = executable ? module_symbol_address(executable, name) : 0;

	return copy ? copy : module_symbol_address(walk->module, name);
}

void walk_refuse(struct script_walk *walk, const char *known, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	AUTO_FREE char *release = xvasprintf(format, arguments);
	va_end(arguments);
	notice(walk->thread->tasks->notices,
	       "stacks show only native frames for %s in %s; udtrace reads those of %s", release,
	       walk->module->image->name, known);
	walk->is_refused = true;
}

uint64_t walk_thread_pointer(const struct script_walk *walk)
{
	struct thread *thread = walk->thread;
	uint64_t *known = &probe_thread(thread)->script.thread_pointer;

	if (!walk->is_rehearsal)
		*known = registers_thread_pointer(thread->tid, thread_registers(thread));
	return *known;
}

/* A library's block takes dozens of reads to find, and then stays where it is. */
uint64_t walk_thread_block(struct script_walk *walk)
{
	struct runtime_block *known = &probe_thread(walk->thread)->script.block;
	const struct module *module = walk->module;
	uint64_t address = 0;

	if (known->image == module->image && known->bias == module->bias)
		return known->address;
	if (walk->is_rehearsal)
		return 0;

	enum thread_block outcome = thread_block_find(walk->thread, module, &address);
	if (outcome == THREAD_BLOCK_UNKNOWN)
		notice(walk->thread->tasks->notices,
		       "stacks show only native frames for %s: the C library does not tell where "
		       "its thread-local variables are",
		       module->image->name);
	if (outcome != THREAD_BLOCK_FOUND)
		return 0;
	*known = (struct runtime_block){ module->image, module->bias, address };
	return address;
}

/* --- The script's frames --- */

bool walk_has_room(const struct script_walk *walk)
{
	return walk->frames.count - walk->first_frame < walk->limit;
}

bool walk_goes_on(const struct script_walk *walk)
{
	return walk->peek.allowance > 0 && (walk->needs_places || walk_has_room(walk));
}

static void forget_names(struct script_walk *walk)
{
	buffer_truncate(&walk->function, 0);
	buffer_truncate(&walk->file, 0);
}

void walk_add_frame(struct script_walk *walk, unsigned line)
{
	if (walk_has_room(walk) && !walk->is_rehearsal) {
		uint64_t id =
			symbol_ids_intern_script(thread_probes(walk->thread)->symbol_ids,
						 walk->function.length ? walk->function.bytes : "?",
						 buffer_text(&walk->file), line);

		vector_push(&walk->frames,
			    (struct script_frame){ id, NO_PLACE, walk->frames.count });
	}
	forget_names(walk);
}

void walk_add_builtin(struct script_walk *walk)
{
	if (walk->shows_native)
		walk_add_frame(walk, 0);
	forget_names(walk);
}

/* --- Their places --- */

const struct cfi_frame *walk_native_frame(struct script_walk *walk, size_t index)
{
	while (walk->native.count <= index && !walk->native_has_ended) {
		walk->native_has_ended =
			walk->native.count == GREATER(walk->limit, MOST_NATIVE_FRAMES) ||
			!(walk->native.count ? unwinder_step(&walk->unwinder)
					     : unwinder_start(&walk->unwinder, walk->thread));
		if (!walk->native_has_ended)
			vector_push(&walk->native, walk->unwinder.frame);
	}
	return index < walk->native.count ? &walk->native.items[index] : NULL;
}

bool walk_may_show(const struct script_walk *walk, size_t index)
{
	return walk->shows_native ? index < walk->limit : walk_has_room(walk);
}

bool walk_is_taken(const struct script_walk *walk, size_t index)
{
	for (size_t i = 0; i < walk->first_frame; i++)
		if (walk->frames.items[i].place == index)
			return true;
	return false;
}

bool walk_is_generated(const struct script_walk *walk, const struct cfi_frame *frame)
{
	const struct module *module = space_module_at(thread_space(walk->thread), frame->pc);

	return !module || !object_code_range_at(module->image->object, frame->pc - module->bias);
}

static void place_frames(struct script_walk *walk, size_t end, size_t index)
{
	while (walk->first_unplaced < end)
		walk->frames.items[walk->first_unplaced++].place = index;
	walk->last_place = index;
}

void walk_place_at(struct script_walk *walk, size_t index)
{
	place_frames(walk, walk->frames.count, index);
}

static uint64_t native_sp(struct script_walk *walk, size_t index)
{
	const struct cfi_frame *frame = walk_native_frame(walk, index);

	return frame ? frame->registers[frame_convention.sp] : 0;
}

void walk_place_by_variable(struct script_walk *walk, uint64_t address)
{
	if (!walk->needs_places || walk->first_unplaced == walk->frames.count)
		return;
	for (size_t i = walk->last_place; walk_native_frame(walk, i) && peek_spend(&walk->peek, 1);
	     i++) {
		if (native_sp(walk, i) <= address && address < native_sp(walk, i + 1)) {
			walk_place_at(walk, i);
			return;
		}
	}
}

void walk_end_loop(struct script_walk *walk)
{
	if (walk->needs_places)
		vector_push(&walk->loop_ends, walk->frames.count);
}

/* The index of the function's next native frame from `index` on, or NO_PLACE. */
static size_t next_loop(struct script_walk *walk, uint64_t function, size_t index)
{
	const struct module *module = walk->module;
	const struct function_shape *shape =
		survey_function(module->image->survey, function - module->bias);

	for (const struct cfi_frame *frame; (frame = walk_native_frame(walk, index)); index++)
		if (function_shape_contains(shape, frame->pc - !frame->interrupted - module->bias))
			return index;
	return NO_PLACE;
}

const struct cfi_frame *walk_innermost_loop(struct script_walk *walk, uint64_t function)
{
	size_t index = next_loop(walk, function, 0);

	return index == NO_PLACE ? NULL : walk_native_frame(walk, index);
}

/*
 * A frame is pushed a moment before its loop is called, and popped before that returns, so the
 * innermost of either kind may lack a partner. They are therefore paired from the outermost on,
 * unless the native stack is too deep to reach that.
 */
void walk_place_loops(struct script_walk *walk, uint64_t function)
{
	AUTO_VECTOR VECTOR(size_t) loops = { 0 };
	size_t ends = walk->loop_ends.count;

	if (!function || ends == 0)
		return;
	for (size_t i = 0; (i = next_loop(walk, function, i)) != NO_PLACE; i++)
		vector_push(&loops, i);

	size_t pairs = LESSER(loops.count, ends);
	if (walk->native.count >= MOST_NATIVE_FRAMES)
		loops.count = ends = pairs;
	for (size_t left = pairs; left > 0; left--)
		place_frames(walk, walk->loop_ends.items[ends - left],
			     loops.items[loops.count - left]);
}
