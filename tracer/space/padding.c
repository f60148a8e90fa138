#include "tracer/space/padding.h"

#include <string.h>
#include <unistd.h>

#include "arch/rescue.h"
#include "symbols/segments.h"
#include "tracer/image/image.h"
#include "tracer/space/module.h"
#include "tracer/space/space.h"
#include "tracer/task/vm.h"

struct padding {
	uint64_t address;
	uint8_t own[LONGEST_RETURN_PATH], now[LONGEST_RETURN_PATH];
};

/* The end of the last page of a module's code. */
static bool read_padding(const struct space *space, const struct module *module,
			 struct padding *out)
{
	const struct object *object = module->image->object;
	struct segment segment, code = { 0 };

	for (size_t i = 0; object_loadable_segment(object, i, &segment); i++)
		if (segment.is_executable && !segment.is_writable)
			code = segment;

	uint64_t start = align_up(code.range.end, (uint64_t)getpagesize()) - return_path.size;
	if (!code.is_executable || start < code.range.end)
		return false;
	out->address = module->bias + start;
	object_read_file(object, code.file_offset + (start - code.range.start), out->own,
			 return_path.size);
	return vm_read(&space->vm, out->address, out->now, return_path.size);
}

/* A module that cannot be unloaded meanwhile is best. */
uint64_t padding_find(const struct space *space, uint64_t pc)
{
	struct padding padding;
	uint64_t found = 0;

	VECTOR_EACH(each, &space->modules) {
		const struct module *module = *each;
		bool stays = module->is_interpreter || module->is_executable;

		if ((found && !stays) || !read_padding(space, module, &padding) ||
		    memcmp(padding.now, padding.own, return_path.size) != 0 ||
		    GREATER(pc, padding.address) - LESSER(pc, padding.address) > return_path.reach)
			continue;
		found = padding.address;
		if (stays)
			break;
	}
	return found;
}

void padding_clean(const struct space *space)
{
	struct padding padding;

	VECTOR_EACH(module, &space->modules)
		if (read_padding(space, *module, &padding) &&
		    memcmp(padding.now, padding.own, return_path.size) != 0 &&
		    memcmp(padding.now + return_path.syscall_offset, arch.syscall,
			   arch.syscall_size) == 0 &&
		    !vm_may_use(&space->vm, memory_call_range(padding.address, return_path.size)))
			vm_write(&space->vm, padding.address, padding.own, return_path.size);
}
