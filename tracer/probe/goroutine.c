/*
 * Go's runtime has a descriptor, `g`, for each stack, and an `m` for each thread:
 *
 *	g = { bounds of the stack, ..., m, saved sp, saved pc, itself, ..., status, ID, ... }
 *	m = { g of the thread's own stack, ..., g of the goroutine that it is running, ... }
 *
 * Compiled code keeps the present g in a register, and other code in a thread-local variable. We
 * know it by its bounds, which hold the sp. The scheduler, signal handlers and C run on stacks of
 * the thread's own, whose g has no ID, and there the m tells which goroutine they are working for.
 */
#include "tracer/probe/goroutine.h"

#include "arch/go.h"
#include "dlang/runtime/firing.h"
#include "symbols/go/table.h"
#include "symbols/object.h"
#include "tracer/image/image.h"
#include "tracer/os/memory.h"
#include "tracer/os/registers.h"
#include "tracer/probe/source/thread_locals.h"
#include "tracer/space/module.h"
#include "tracer/space/space.h"
#include "tracer/task/process.h"
#include "tracer/task/thread.h"

enum { WORD = 8, MOST_THREAD_LOCALS = 64 };
enum { DESCRIPTOR_SIZE_BITS = 7 }; /* no two descriptors are closer than 2^7 bytes */

/* In words. The status is the lower half of the word before the ID. */
enum { G_STACK_START = 0, G_STACK_END = 1, G_THREAD = 6, G_ITSELF = 9, G_WORDS = 21 };
static const struct runtime_layout {
	unsigned first_release;
	unsigned g_id, m_running;
} layouts[] = { { 25, 19, 23 }, { 23, 20, 24 }, { 0, 19, 24 } };

/* A thread that C has started keeps a dead goroutine between its calls of Go. */
enum { STATUS_DEAD = 6, STATUS_DEAD_EXTRA = 11, STATUS_MASK = 0xff };

struct g_search {
	struct thread *thread;
	const struct runtime_layout *layout;
	uint64_t address, g[G_WORDS]; /* the one that was read last */
};

static const struct module *go_module(const struct space *space)
{
	VECTOR_EACH(module, &space->modules)
		if (object_go_table((*module)->image->object))
			return *module;
	return NULL;
}

bool space_has_goroutines(const struct space *space)
{
	return go_module(space);
}

static uint64_t word_at(const struct g_search *search, uint64_t address)
{
	uint64_t word = 0;

	return memory_copy_in(search->thread->tid, address, &word, WORD) == WORD ? word : 0;
}

static bool read_g(struct g_search *search, uint64_t address)
{
	search->address = address;
	return address && memory_copy_in(search->thread->tid, address, search->g,
					 sizeof search->g) == sizeof search->g;
}

static struct range stack_of(const struct g_search *search)
{
	return (struct range){ search->g[G_STACK_START], search->g[G_STACK_END] };
}

static bool is_present_g(struct g_search *search, uint64_t address)
{
	if (!read_g(search, address) ||
	    !range_contains(stack_of(search), thread_position(search->thread).sp))
		return false;

	uint64_t m = search->g[G_THREAD];
	return search->g[G_ITSELF] == address ||
	       (m && word_at(search, word_at(search, m) + G_THREAD * WORD) == m);
}

/* Go's variable is among the first of the module's that have no initial value. */
static bool search_thread_locals(struct g_search *search, const struct module *module)
{
	const struct thread_template *template = object_thread_template(module->image->object);
	struct thread *thread = search->thread;
	uint64_t block, words[MOST_THREAD_LOCALS];

	if (!template) {
		uint64_t pointer = registers_thread_pointer(thread->tid, thread_registers(thread));

		return go_registers.goroutine_offset &&
		       is_present_g(search,
				    word_at(search, pointer + go_registers.goroutine_offset));
	}
	if (thread_block_find(thread, module, &block) != THREAD_BLOCK_FOUND)
		return false;

	uint64_t start = align_down(template->initialised_size, WORD);
	uint64_t size = LESSER(template->range.end - template->range.start - start, sizeof words);
	size_t count = memory_copy_in(thread->tid, block + start, words, size) / WORD;
	for (size_t i = 0; i < count; i++)
		if (is_present_g(search, words[i]))
			return true;
	return false;
}

static bool move_to_running(struct g_search *search)
{
	uint64_t m = search->g[G_THREAD];

	if (!read_g(search, word_at(search, m + (uint64_t)search->layout->m_running * WORD)))
		return false;

	unsigned status = search->g[search->layout->g_id - 1] & STATUS_MASK;
	return search->g[G_THREAD] == m && status != STATUS_DEAD && status != STATUS_DEAD_EXTRA;
}

/* The child of a vfork() runs on the stack of its parent's goroutine, but is not that goroutine. */
bool goroutine_of(struct thread *thread, struct goroutine *out)
{
	const struct space *space = thread_space(thread);
	const struct module *module = go_module(space);
	struct g_search search = { thread, .layout = layouts };
	uint64_t address = 0;

	if (!module || thread->process != space->vm.processes.items[0] || !thread_registers(thread))
		return false;
	while (search.layout->first_release > go_release(object_go_table(module->image->object)))
		search.layout++;
	registers_by_dwarf_number(thread_registers(thread), go_registers.goroutine, &address);
	if (!is_present_g(&search, address) && !search_thread_locals(&search, module))
		return false;
	if (search.g[search.layout->g_id] == 0 && !move_to_running(&search))
		return false;
	*out = (struct goroutine){ search.address, search.g[search.layout->g_id],
				   stack_of(&search) };
	return true;
}

/* A stack that grows is copied top to top, so the distance from the top stays the same. */
uint64_t goroutine_frame(const struct goroutine *goroutine, uint64_t frame)
{
	if (!range_contains(goroutine->stack, frame))
		return frame;
	return frame_of_task(goroutine->descriptor >> DESCRIPTOR_SIZE_BITS,
			     goroutine->stack.end - frame);
}
