#include "tracer/task/syscall/output.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "arch/arch.h"
#include "tracer/task/syscall/classes.h"
#include "tracer/task/vm.h"

/* Whether an argument points at the bytes, or below them and is followed by a length to match. */
static bool arguments_overlap(const uint64_t *arguments, struct range range)
{
	for (size_t i = 0; i < ARCH_SYSCALL_ARGUMENTS; i++)
		if (range_contains(range, arguments[i]) ||
		    (i + 1 < ARCH_SYSCALL_ARGUMENTS && arguments[i + 1] <= INT32_MAX &&
		     arguments[i] > INT16_MAX && range.start - arguments[i] < arguments[i + 1]))
			return true;
	return false;
}

static bool iovecs_overlap(const struct vm *vm, uint64_t address, uint64_t count,
			   struct range range)
{
	struct iovec parts[IOV_MAX];

	if (count > IOV_MAX || !vm_read(vm, address, parts, count * sizeof *parts))
		return false;
	for (size_t i = 0; i < count; i++) {
		uint64_t start = (uintptr_t)parts[i].iov_base;

		if (ranges_overlap((struct range){ start, start + parts[i].iov_len }, range))
			return true;
	}
	return false;
}

static bool scatters_over(const struct vm *vm, enum io_form form, const uint64_t *arguments,
			  struct range range)
{
	struct msghdr message;

	if (form == IO_VECTOR)
		return iovecs_overlap(vm, arguments[0], arguments[1], range);
	return form == IO_MESSAGE && vm_read(vm, arguments[0], &message, sizeof message) &&
	       iovecs_overlap(vm, (uintptr_t)message.msg_iov, message.msg_iovlen, range);
}

static bool is_futex_wait(const struct syscall_request *request)
{
	int command = (int)request->arguments[1] & FUTEX_CMD_MASK;

	return request->number == SYS_futex &&
	       (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET);
}

bool output_may_overlap(const struct vm *vm, const struct syscall_request *request,
			struct range range)
{
	const struct unrestartable_call *call = syscall_find_unrestartable(request->number);
	bool gives_data = call && call->io.form <= IO_MESSAGE &&
			  (call->io.way == WAY_WRITES || call->io.way == WAY_SENDS);

	if (gives_data || is_futex_wait(request))
		return false;
	return arguments_overlap(request->arguments, range) ||
	       (call &&
		scatters_over(vm, call->io.form, &request->arguments[call->io.argument], range));
}
