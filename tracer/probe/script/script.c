/*
 * An interpreter runs a script's functions in a loop, which is one native function. Its stack has a
 * frame of that loop for each time that C has called into the script, and each of those stands for
 * a run of the script's own frames:
 *
 *	ustack()                    jstack()                  scriptstack()
 *	read                        read
 *	_PyEval_EvalFrameDefault    weight at shop.py:2       weight at shop.py:2
 *	list_sort                   list_sort
 *	_PyEval_EvalFrameDefault    rank at shop.py:5         rank at shop.py:5
 *	                            <module> at shop.py:7     <module> at shop.py:7
 *	main                        main
 *
 * A process can have several runtimes. Each has a turn to add its frames, and they are then sorted
 * by their places in the native stack.
 */
#include "tracer/probe/script/script.h"

#include <string.h>

#include "base/text.h"
#include "dlang/catalog.h"
#include "dlang/compile/program.h"
#include "symbols/object.h"
#include "tracer/probe/probes.h"
#include "tracer/probe/script/perf_map.h"
#include "tracer/probe/script/runtime.h"
#include "tracer/probe/script/walk.h"
#include "tracer/probe/stacks.h"
#include "tracer/probe/symbol_ids.h"

enum { MOST_RUNTIMES = 8 };

static const struct runtime *const runtimes[] = { &hotspot_runtime, &perl_runtime, &php_runtime,
						  &python_runtime,  &ruby_runtime, &v8_runtime };

/* What is known of one file. */
struct runtime_file {
	const struct runtime *runtime; /* NULL if it holds none, or one that is refused */
	const void *layout;
};

struct taking {
	struct script_walk walk;
	size_t count;
	struct loaded_runtime {
		struct module module; /* a copy, since unwinding can renew the list of modules */
		const struct runtime_file *file;
	} loaded[MOST_RUNTIMES];
};

void scripts_deinit(struct scripts *scripts)
{
	map_deinit(&scripts->by_image);
	if (scripts->taking)
		walk_deinit(&scripts->taking->walk);
	free(scripts->taking);
}

/* --- Finding runtimes --- */

/* To read the symbols of every library would keep the thread waiting for long. */
static bool may_define(const struct module *module, const char *name)
{
	struct object *object = module->image->object;
	struct range range;

	if (module->is_executable || !object_section(object, ".dynstr", &range))
		return true;

	const uint8_t *names = object_view(object, range);
	return !names || memmem(names, range.end - range.start, name, strlen(name) + 1);
}

static const struct runtime *runtime_in(const struct module *module)
{
	for (size_t i = 0; i < COUNT_OF(runtimes); i++)
		if (may_define(module, runtimes[i]->signature) &&
		    module_linked_address(module, runtimes[i]->signature))
			return runtimes[i];
	return NULL;
}

static struct runtime_file *file_of(struct scripts *scripts, const struct module *module)
{
	struct runtime_file *file = map_get(&scripts->by_image, module->image->index);

	if (!file) {
		file = ARENA_NEW(&module->image->arena, struct runtime_file);
		file->runtime = runtime_in(module);
		map_put(&scripts->by_image, module->image->index, file);
	}
	return file;
}

static bool open_runtime(struct script_walk *walk, const struct module *module,
			 struct runtime_file *file)
{
	if (file->runtime && !file->layout) {
		walk_begin_turn(walk, module);
		file->layout = file->runtime->open(walk);
		if (walk->is_refused)
			file->runtime = NULL;
	}
	return file->layout != NULL;
}

static void find_runtimes(struct taking *taking)
{
	struct thread *thread = taking->walk.thread;

	taking->count = 0;
	VECTOR_EACH(module, &thread_space(thread)->modules) {
		struct runtime_file *file = file_of(&thread_probes(thread)->scripts, *module);

		if (taking->count < MOST_RUNTIMES && open_runtime(&taking->walk, *module, file))
			taking->loaded[taking->count++] = (struct loaded_runtime){ **module, file };
	}
}

void script_prepare_module(struct probes *probes, const struct module *module)
{
	if (program_catalog(probes->program)->reads_script_frames)
		file_of(&probes->scripts, module);
}

bool script_may_have_frames(const struct space *space)
{
	struct probes *probes = space_probes(space);

	if (!program_catalog(probes->program)->reads_script_frames)
		return false;
	VECTOR_EACH(module, &space->modules)
		if (file_of(&probes->scripts, *module)->runtime)
			return true;
	return false;
}

bool script_needs_live_thread(const struct thread *thread)
{
	struct probes *probes = thread_probes(thread);

	if (!program_catalog(probes->program)->reads_script_frames)
		return false;
	VECTOR_EACH(module, &thread_space(thread)->modules) {
		const struct runtime *runtime = file_of(&probes->scripts, *module)->runtime;

		if (runtime && runtime->has_own_stack)
			return true;
	}
	return false;
}

/* --- Taking a stack --- */

static enum cfi_outcome step_generated_code(struct unwinder *unwinder)
{
	struct taking *taking = CONTAINER_OF(unwinder, struct taking, walk.unwinder);
	const struct module *turn = taking->walk.module;
	enum cfi_outcome outcome = CFI_UNKNOWN;

	for (size_t i = 0; i < taking->count && outcome == CFI_UNKNOWN; i++) {
		const struct runtime_file *file = taking->loaded[i].file;

		taking->walk.module = &taking->loaded[i].module;
		if (file->runtime->step)
			outcome =
				file->runtime->step(&taking->walk, file->layout, &unwinder->frame);
	}
	taking->walk.module = turn;
	return outcome;
}

static struct taking *taking_of(struct scripts *scripts)
{
	if (!scripts->taking) {
		scripts->taking = xcalloc(1, sizeof *scripts->taking);
		scripts->taking->walk.unwinder.step_generated_code = step_generated_code;
	}
	return scripts->taking;
}

static void add_frames(struct taking *taking)
{
	struct script_walk *walk = &taking->walk;

	walk->needs_places |= taking->count > 1;
	for (size_t i = 0; i < taking->count; i++) {
		const struct runtime_file *file = taking->loaded[i].file;

		walk_begin_turn(walk, &taking->loaded[i].module);
		file->runtime->add_frames(walk, file->layout);
	}
	if (walk->needs_places || taking->count == 0) {
		walk_begin_turn(walk, NULL);
		perf_map_add_frames(walk);
	}
}

static int compare_places(const void *first, const void *second)
{
	const struct script_frame *a = first, *b = second;

	return a->place != b->place ? COMPARE(a->place, b->place) : COMPARE(a->order, b->order);
}

static size_t merge(struct script_walk *walk, uint64_t *symbol_ids)
{
	size_t count = 0, next = 0;

	vector_sort(&walk->frames, compare_places);
	for (size_t place = 0; walk->shows_native && count < walk->limit; place++) {
		const struct cfi_frame *frame = walk_native_frame(walk, place);
		size_t first = next;

		if (!frame)
			break;
		while (next < walk->frames.count && walk->frames.items[next].place == place &&
		       count < walk->limit)
			symbol_ids[count++] = walk->frames.items[next++].symbol_id;
		if (next == first)
			symbol_ids[count++] =
				symbol_ids_of_frame(walk->thread, frame->pc, !frame->interrupted);
	}
	while (next < walk->frames.count && count < walk->limit)
		symbol_ids[count++] = walk->frames.items[next++].symbol_id;
	return count;
}

/* A run that plants no traps hears of a library only once a stack has led through it. */
size_t script_take_stack(struct thread *thread, bool shows_native, uint64_t *symbol_ids,
			 size_t limit)
{
	struct taking *taking = taking_of(&thread_probes(thread)->scripts);
	const struct space *space = thread_space(thread);
	size_t count = 0, known;
	int attempts = 2;

	if (!thread_registers(thread))
		return 0;
	do {
		known = space->modules.count;
		walk_begin(&taking->walk, thread, limit, shows_native);
		find_runtimes(taking);
		add_frames(taking);
		count = merge(&taking->walk, symbol_ids);
	} while (space->modules.count != known && --attempts > 0);
	return count;
}

/* --- Before the thread stops --- */

static const struct module *c_library_of(const struct space *space)
{
	VECTOR_EACH(module, &space->modules)
		if (text_starts_with((*module)->image->name, "libc.so"))
			return *module;
	return NULL;
}

/* Every stack ends in it, and its symbols take milliseconds to read. */
static void prepare_c_library(struct thread *thread)
{
	if (!c_library_of(thread_space(thread)))
		space_scan_process(thread->process, thread->tid);

	const struct module *library = c_library_of(thread_space(thread));
	if (library)
		stacks_prepare_module(thread->process, library);
}

/*
 * After a period of sleep the CPU's caches are cold. So the script's frames are read once while the
 * thread runs, and the last native stack is gone through again. Both results are dropped.
 */
void script_expect_stack(struct thread *thread)
{
	struct taking *taking = taking_of(&thread_probes(thread)->scripts);
	struct script_walk *walk = &taking->walk;

	if (probe_thread(thread)->script.used_blocks.count == 0) {
		prepare_c_library(thread);
		return;
	}
	for (size_t i = 0; walk->thread == thread && i < LESSER(walk->native.count, walk->limit);
	     i++)
		unwinder_rehearse(&walk->unwinder, walk->native.items[i]);
	walk_begin(walk, thread, walk->limit, false);
	walk->native_has_ended = walk->is_rehearsal = true;
	find_runtimes(taking);
	add_frames(taking);
}
