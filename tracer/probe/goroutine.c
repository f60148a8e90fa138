/*
 * Compiled Go keeps the running goroutine's descriptor in a register, and the descriptor begins
 * with the bounds of its stack. A stack that grows is copied top to top, so the distance from the
 * top stays the same. Assembly may use the register for something else: the bounds then fail to
 * fit.
 */
#include "tracer/probe/goroutine.h"

#include "arch/arch.h"
#include "symbols/object.h"
#include "tracer/image/image.h"
#include "tracer/os/memory.h"
#include "tracer/probe/hit.h"
#include "tracer/space/module.h"
#include "tracer/space/site.h"
#include "tracer/task/thread.h"

enum { DESCRIPTOR_SIZE_BITS = 7 }; /* no two descriptors are closer than 2^7 bytes */

bool module_is_go(const struct module *module)
{
	struct range section;

	return object_section(module->image->object, ".go.buildinfo", &section);
}

uint64_t goroutine_frame(const struct hit *hit)
{
	uint64_t frame = hit->firing.frame, descriptor;
	struct range stack;

	if (!frame || !hit->site || !hit->site->module || !module_is_go(hit->site->module) ||
	    !registers_by_dwarf_number(thread_registers(hit->thread), frame_convention.goroutine,
				       &descriptor) ||
	    memory_copy_in(hit->thread->tid, descriptor, &stack, sizeof stack) < sizeof stack ||
	    !range_contains(stack, frame))
		return frame;
	return frame_of_task(descriptor >> DESCRIPTOR_SIZE_BITS, stack.end - frame);
}
