/*
 * Each module with thread-local variables has a block of them in each thread. The ABI says where
 * the executable's block is. For a library only the dynamic linker knows:
 *
 *	_rtld_global -> list -> list ...     each has slots, one for each library with a block
 *	slot number N = { generation, link_map }
 *	link_map      = { load bias, ..., distance if the block is static }
 *	a thread's vector = { generation, block 1, ..., block N }
 *
 * These structures are private, but glibc exports the offset of each field for debuggers.
 */
#include "tracer/probe/source/thread_locals.h"

#include <link.h>

#include "arch/tls.h"
#include "symbols/object.h"
#include "tracer/image/image.h"
#include "tracer/os/registers.h"
#include "tracer/space/module.h"
#include "tracer/space/space.h"
#include "tracer/task/thread.h"
#include "tracer/task/vm.h"

enum { MOST_SLOTS = 1 << 14 };

/* After a failure, everything reads as 0. */
struct reader {
	const struct space *space;
	bool failed;
};

struct glibc_field {
	uint32_t bits, count, offset;
};

struct library_slot {
	uint64_t number, generation, link_map;
};

static uint64_t word_at(struct reader *reader, uint64_t address)
{
	uint64_t word = 0;

	reader->failed |= !vm_read(&reader->space->vm, address, &word, sizeof word);
	return reader->failed ? 0 : word;
}

static uint64_t symbol_address(const struct space *space, const char *name)
{
	uint64_t address = 0;

	for (size_t i = 0; i < space->modules.count && !address; i++)
		address = module_symbol_address(space->modules.items[i], name);
	return address;
}

static struct glibc_field field_named(struct reader *reader, const char *name)
{
	AUTO_FREE char *symbol = xasprintf("_thread_db_%s", name);
	struct glibc_field field = { 0 };

	reader->failed |= !vm_read(&reader->space->vm, symbol_address(reader->space, symbol),
				   &field, sizeof field);
	return field;
}

static uint64_t element(struct reader *reader, uint64_t record, const char *array, uint64_t index)
{
	struct glibc_field field = field_named(reader, array);

	return record + field.offset + index * (field.bits / 8);
}

static uint64_t member(struct reader *reader, uint64_t record, const char *name)
{
	return word_at(reader, element(reader, record, name, 0));
}

static bool find_slot(struct reader *reader, const struct module *module, struct library_slot *out)
{
	uint64_t list = member(reader, symbol_address(reader->space, "_rtld_global"),
			       "rtld_global__dl_tls_dtv_slotinfo_list");
	uint64_t index = 0;

	for (out->number = 0; list && !reader->failed && out->number < MOST_SLOTS; out->number++) {
		uint64_t slot = element(reader, list, "dtv_slotinfo_list_slotinfo", index);

		out->generation = member(reader, slot, "dtv_slotinfo_gen");
		out->link_map = member(reader, slot, "dtv_slotinfo_map");
		if (out->link_map &&
		    word_at(reader, out->link_map + offsetof(struct link_map, l_addr)) ==
			    module->bias)
			return true;
		if (++index == member(reader, list, "dtv_slotinfo_list_len")) {
			list = member(reader, list, "dtv_slotinfo_list_next");
			index = 0;
		}
	}
	return false;
}

/* A vector that is older than the slot may still hold the block of a library that has gone. */
static uint64_t dynamic_block(struct reader *reader, uint64_t thread_pointer,
			      struct library_slot slot)
{
	const uint64_t unallocated = UINT64_MAX;
	uint64_t vector = word_at(reader, thread_pointer + tls_vector_offset);

	if (member(reader, element(reader, vector, "dtv_dtv", 0), "dtv_t_counter") <
	    slot.generation)
		return 0;

	uint64_t block = member(reader, element(reader, vector, "dtv_dtv", slot.number),
				"dtv_t_pointer_val");
	return block == unallocated ? 0 : block;
}

enum thread_block thread_block_find(struct thread *thread, const struct module *module,
				    uint64_t *address)
{
	const struct thread_template *template = object_thread_template(module->image->object);
	uint64_t pointer = registers_thread_pointer(thread->tid, thread_registers(thread));
	struct reader reader = { thread_space(thread), false };
	struct library_slot slot;

	if (!pointer || !template)
		return template ? THREAD_BLOCK_UNUSED : THREAD_BLOCK_UNKNOWN;
	if (module->is_executable) {
		*address = tls_static_block(
			pointer, tls_executable_distance(template->range, template->alignment));
		return THREAD_BLOCK_FOUND;
	}
	if (!find_slot(&reader, module, &slot))
		return THREAD_BLOCK_UNKNOWN;

	int64_t distance = (int64_t)member(&reader, slot.link_map, "link_map_l_tls_offset");
	*address = distance > 0 ? tls_static_block(pointer, (uint64_t)distance)
				: dynamic_block(&reader, pointer, slot);
	if (reader.failed)
		return THREAD_BLOCK_UNKNOWN;
	return *address ? THREAD_BLOCK_FOUND : THREAD_BLOCK_UNUSED;
}
