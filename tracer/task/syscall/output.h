/* tracer/task/syscall/output.h: which memory a system call may write, as its arguments suggest. */
#pragma once

#include "base/common.h"

struct syscall_request;
struct vm;

bool output_may_overlap(const struct vm *vm, const struct syscall_request *request,
			struct range range);
