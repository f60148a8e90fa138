/* tracer/engine/jump/terminal.h: the hook that keeps our output in order with the program's. */
#pragma once

#include "base/common.h"

struct space;
struct thread;

bool terminal_watches_syscall(const struct space *space, long number);
void terminal_at_stop(const struct thread *thread);
