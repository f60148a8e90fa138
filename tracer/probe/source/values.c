/* Reading a variable in a stopped thread. Its location is worked out at a site's first hit. */
#include "tracer/probe/source/source.h"

#include <string.h>

#include "arch/arch.h"
#include "base/notice.h"
#include "symbols/cfi.h"
#include "symbols/dwarf/functions.h"
#include "symbols/dwarf/location.h"
#include "symbols/dwarf/variables.h"
#include "symbols/object.h"
#include "tracer/image/image.h"
#include "tracer/os/memory.h"
#include "tracer/os/registers.h"
#include "tracer/probe/hit.h"
#include "tracer/probe/probes.h"
#include "tracer/probe/source/thread_locals.h"
#include "tracer/probe/source/wanted.h"
#include "tracer/probe/trigger.h"
#include "tracer/probe/unwind.h"
#include "tracer/space/module.h"
#include "tracer/space/site.h"
#include "tracer/space/space.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"

_Static_assert((int)CONVENTION_REGISTER_SIZE == (int)WIDEST_REGISTER, "one buffer serves both");

static bool read_register(void *context, unsigned number, uint8_t bytes[WIDEST_REGISTER])
{
	struct thread *thread = context;
	uint64_t value;

	if (!thread_registers(thread))
		return false;
	if (!registers_by_dwarf_number(thread_registers(thread), number, &value))
		return registers_read_vector(thread->tid, number, bytes);
	memcpy(bytes, &value, sizeof value);
	return true;
}

static bool read_memory(void *context, uint64_t address, void *bytes, size_t size)
{
	const struct thread *thread = context;

	return memory_copy_in(thread->tid, address, bytes, size) == size;
}

/* --- Entry values. A function may lose a parameter that its caller still has. --- */

struct calling_frame {
	struct thread *thread;
	struct cfi_frame frame;
};

static bool read_caller_register(void *context, unsigned number, uint8_t bytes[WIDEST_REGISTER])
{
	const struct calling_frame *caller = context;

	if (number < frame_convention.register_count)
		memcpy(bytes, &caller->frame.registers[number], sizeof(uint64_t));
	return number < frame_convention.register_count;
}

static bool read_caller_memory(void *context, uint64_t address, void *bytes, size_t size)
{
	return read_memory(((struct calling_frame *)context)->thread, address, bytes, size);
}

bool call_has_reached(struct thread *thread, const struct module *caller,
		      const struct debug_function *callee, uint64_t pc)
{
	const struct module *module = space_module_at(thread_space(thread), pc);
	struct debug_function *running = NULL;
	struct debug_info *info;

	if (!module)
		return false;
	error_free(source_debug_info(thread_probes(thread)->source, module->image, &info)
			   ?: debug_function_at(info, pc - module->bias, &running));
	if (!running || callee->entry)
		return running && module == caller && running->entry == callee->entry;
	return module_symbol_address(module, callee->symbol) == running->entry + module->bias;
}

static bool recall_register(void *context, unsigned number, uint64_t *value)
{
	struct calling_frame caller = { .thread = context };
	struct debug_info *info = NULL;

	if (!unwind_caller(caller.thread, &caller.frame))
		return false;

	const struct module *module = space_module_at(thread_space(caller.thread), caller.frame.pc);
	if (module)
		error_free(source_debug_info(thread_probes(caller.thread)->source, module->image,
					     &info));
	if (!info)
		return false;

	const struct passed_value *passed =
		debug_passed_value(info, caller.frame.pc - module->bias, number);
	struct machine_view machine = { read_caller_register, read_caller_memory, &caller,
					module->bias, NULL };
	return passed->callee &&
	       call_has_reached(caller.thread, module, passed->callee,
				registers_pc(thread_registers(caller.thread))) &&
	       passed_value_find(passed, &machine, value);
}

/* --- Reading from a location --- */

static bool gather(struct thread *thread, const struct placement *placement, uint8_t *into)
{
	for (size_t i = 0; i < placement->part_count; i++) {
		const struct placement_part *part = &placement->parts[i];
		uint8_t bytes[WIDEST_REGISTER];
		uint64_t slot = registers_sp(thread_registers(thread)) + placement->stack_offset;
		bool is_read = part->register_number == PART_ON_STACK
				       ? read_memory(thread, slot, bytes, part->size)
				       : read_register(thread, part->register_number, bytes);

		if (!into || !is_read)
			return false;
		memcpy(into + part->offset, bytes, part->size);
	}
	return true;
}

static enum variable_state follow_placement(struct thread *thread,
					    const struct placement *placement, void *bytes,
					    uint64_t *address)
{
	if (placement->passing == PASSED_UNKNOWN)
		return VARIABLE_UNAVAILABLE;
	if (placement->passing == PASSED_ON_STACK) {
		uint64_t slot = registers_sp(thread_registers(thread)) + placement->stack_offset;

		*address = slot;
		if (placement->by_address && !read_memory(thread, slot, address, sizeof *address))
			return VARIABLE_UNREADABLE;
		return VARIABLE_IN_TARGET;
	}
	if (!gather(thread, placement, placement->by_address ? (uint8_t *)address : bytes))
		return VARIABLE_UNAVAILABLE;
	return placement->by_address ? VARIABLE_IN_TARGET : VARIABLE_COPIED;
}

/* Until a thread uses a variable, its value is the one that every thread starts with. */
static enum variable_state read_first_value(const struct module *module,
					    const struct debug_variable *variable, void *bytes,
					    uint64_t *address)
{
	const struct thread_template *template = object_thread_template(module->image->object);

	*address = module->bias + template->range.start + variable->address;
	if (variable->address < template->initialised_size)
		return VARIABLE_IN_TARGET;
	if (!bytes)
		return VARIABLE_UNAVAILABLE;
	memset(bytes, 0, native_type_size(variable->type));
	return VARIABLE_COPIED;
}

static enum variable_state follow_thread_local(struct thread *thread, const struct module *module,
					       const struct debug_variable *variable, void *bytes,
					       uint64_t *address)
{
	enum thread_block block = thread_registers(thread)
					  ? thread_block_find(thread, module, address)
					  : THREAD_BLOCK_UNKNOWN;

	if (block == THREAD_BLOCK_UNUSED)
		return read_first_value(module, variable, bytes, address);
	if (block == THREAD_BLOCK_FOUND) {
		*address += variable->address;
		return VARIABLE_IN_TARGET;
	}
	notice(thread->tasks->notices,
	       "the dynamic linker does not say where the thread-local variables of %s are",
	       module->image->name);
	*address = 0;
	return VARIABLE_UNREADABLE;
}

static enum variable_state follow(struct thread *thread, const struct variable_location *location,
				  const struct module *module, void *bytes, uint64_t *address)
{
	static const enum variable_state states[] = {
		[VALUE_IN_MEMORY] = VARIABLE_IN_TARGET,
		[VALUE_COPIED] = VARIABLE_COPIED,
		[VALUE_OPTIMISED_OUT] = VARIABLE_UNAVAILABLE,
		[VALUE_UNREADABLE] = VARIABLE_UNREADABLE,
	};
	struct machine_view machine = { read_register, read_memory, thread, module->bias,
					recall_register };

	if (location->per_thread)
		return follow_thread_local(thread, module, location->per_thread, bytes, address);
	if (!location->location)
		return follow_placement(thread, &location->placement, bytes, address);
	return states[debug_location_find(location->location, &machine, bytes, address)];
}

/* Two inlined copies can begin at one address. */
struct site_location {
	struct debug_function *body;
	struct variable_location location;
	struct site_location *next;
};

static const struct variable_location *location_at(const struct hit *hit,
						   struct wanted_variable *wanted)
{
	struct source_info *source = hit->probes->source;
	bool is_result = wanted->kind == WANTED_RESULT;
	uint64_t address = is_result ? 0 : hit->site->address - hit->site->module->bias;
	struct site_location *first = map_get(&wanted->locations, address);

	for (struct site_location *known = first; known; known = known->next)
		if (known->body == hit->body)
			return &known->location;

	struct site_location *fresh = ARENA_NEW(&source->arena, struct site_location);
	*fresh = (struct site_location){ .body = hit->body, .next = first };
	map_put(&wanted->locations, address, fresh);

	AUTO_ERROR struct error *error =
		is_result ? location_of_result(source, wanted, &fresh->location)
			  : location_of_variable(source, wanted, hit->body, address,
						 &fresh->location);
	if (error) {
		notice(hit->probes->notices, "%s", error->message);
		fresh->location = (struct variable_location){ 0 };
	}
	return &fresh->location;
}

/* --- Globals --- */

/* The executable's copy of a library's variable may go by any of the variable's names. */
static uint64_t find_copy(struct object *executable, const struct wanted_variable *wanted)
{
	size_t count;
	const struct symbol *symbols = object_symbols(wanted->image->object, &count);
	uint64_t copy = 0;

	for (size_t i = 0; i < count && !copy; i++)
		if (symbols[i].address == wanted->address)
			copy = object_copy_of(executable, symbols[i].name);
	return copy;
}

/*
 * An executable that uses a library's variable may have been given a copy of it, which the library
 * then uses too. The original is never touched again.
 */
uint64_t wanted_global_address(const struct space *space, const struct module *module,
			       struct wanted_variable *wanted)
{
	const struct module *executable = space_executable(space);

	if (!executable || executable == module)
		return wanted->address + module->bias;

	uint64_t *copy = map_get(&wanted->copies, executable->image->index);
	if (!copy) {
		copy = ARENA_NEW(&space_probes(space)->source->arena, uint64_t);
		*copy = find_copy(executable->image->object, wanted);
		map_put(&wanted->copies, executable->image->index, copy);
	}
	return *copy ? *copy + executable->bias : wanted->address + module->bias;
}

const struct module *wanted_module(const struct space *space, const struct wanted_variable *wanted)
{
	VECTOR_EACH(module, &space->modules)
		if ((*module)->image == wanted->image)
			return *module;
	return NULL;
}

static enum variable_state locate_global(const struct hit *hit, struct wanted_variable *wanted,
					 void *bytes, uint64_t *address)
{
	struct thread *thread = hit_subject(hit);

	*address = wanted->address;
	if (wanted->location.per_thread && !hit->thread) {
		notice(hit->probes->notices,
		       "%s is thread-local, so only a probe that fires in a thread can read it",
		       wanted->name);
		return VARIABLE_UNREADABLE;
	}

	const struct module *module = thread ? wanted_module(thread_space(thread), wanted) : NULL;
	if (!module)
		return VARIABLE_UNREADABLE;
	if (!wanted->address)
		return follow(thread, &wanted->location, module, bytes, address);
	*address = wanted_global_address(thread_space(thread), module, wanted);
	return VARIABLE_IN_TARGET;
}

enum variable_state wanted_locate(const struct hit *hit, struct wanted_variable *wanted,
				  void *bytes, uint64_t *address)
{
	if (wanted->kind != WANTED_GLOBAL && !thread_registers(hit->thread))
		return VARIABLE_UNAVAILABLE; /* it has been killed */
	if (wanted->kind == WANTED_RESULT && hit->lacks_result)
		return VARIABLE_UNAVAILABLE;
	switch (wanted->kind) {
	case WANTED_GLOBAL:
		return locate_global(hit, wanted, bytes, address);
	case WANTED_RESULT:
		return follow_placement(hit->thread, &location_at(hit, wanted)->placement, bytes,
					address);
	case WANTED_OFFSET:
		memcpy(bytes, &hit->values[0], sizeof hit->values[0]);
		return VARIABLE_COPIED;
	default:
		return follow(hit->thread, location_at(hit, wanted), hit->site->module, bytes,
			      address);
	}
}

enum variable_state source_locate(const struct hit *hit, uint32_t id, void *bytes,
				  uint64_t *address)
{
	return wanted_locate(hit, hit->probes->source->variables.items[id], bytes, address);
}

/* --- Inlined copies and lines --- */

void source_fire_in_body(struct hit *hit, const struct trigger *trigger)
{
	hit->body = (struct debug_function *)trigger->data;
	hit_fire(hit, trigger->probe);
	hit->body = NULL;
}
