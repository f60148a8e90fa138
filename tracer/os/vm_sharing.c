/*
 * kcmp(2) gives the answer, but containers refuse it and a kernel can be built without it. /proc
 * shows no difference between shared memory and a fresh copy. So we then change a byte that nothing
 * reads, and see whether the other process has the change. It is the last byte of the main stack,
 * which the kernel leaves empty above the program's name.
 */
#include "tracer/os/vm_sharing.h"

#include <errno.h>
#include <linux/kcmp.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/text.h"
#include "tracer/os/memory.h"
#include "tracer/os/procfs.h"
#include "tracer/os/task_stat.h"

static uint64_t find_spare_byte(pid_t pid)
{
	AUTO_MAPPINGS struct mappings mappings = { 0 };

	procfs_mappings(pid, &mappings);
	VECTOR_EACH(mapping, &mappings)
		if (text_equal(mapping->path, "[stack]"))
			return mapping->range.end - 1;
	return 0;
}

static bool sees_our_change(pid_t ours, pid_t other)
{
	uint64_t address = find_spare_byte(ours);
	uint8_t own, before, after = 0, mark = 1;

	if (!memory_copy_in(ours, address, &own, 1) ||
	    !memory_copy_in(other, address, &before, 1) || own != 0 || before != 0 ||
	    !memory_copy_out(ours, address, &mark, 1))
		return false;
	memory_copy_in(other, address, &after, 1);
	memory_copy_out(ours, address, &own, 1);
	return after == mark;
}

bool vm_is_shared(pid_t ours, pid_t other)
{
	long order = syscall(SYS_kcmp, ours, other, KCMP_VM, 0, 0);

	if (order >= 0 || errno == ESRCH)
		return order == 0;
	return task_stat(ours, STAT_STACK_START) == task_stat(other, STAT_STACK_START) &&
	       sees_our_change(ours, other);
}
