/*
 * Records that go to a terminal keep their order with one another, and with the program's output.
 *
 * For the first, each takes a number from a counter of its address space, and those of all threads
 * are collected together. For the second, they are printed at any stop, as at a fork, and a hook on
 * write() brings a stop if any wait.
 */
#include "tracer/engine/jump/terminal.h"

#include <sys/syscall.h>

#include "dlang/session_shared.h"
#include "tracer/engine/jump/internal.h"
#include "tracer/task/thread.h"

bool terminal_watches_syscall(const struct space *space, long number)
{
	return jump_engine_of(space) && jump_engine_of(space)->shares_terminal &&
	       syscall_writes(number);
}

void terminal_at_stop(const struct thread *thread)
{
	struct thread_buffer *buffer = engine_thread(thread)->buffer;

	if (!buffer || !buffer->engine->shares_terminal || !buffer->engine->probes->session)
		return;
	collect_records(buffer);
	session_play(buffer->engine->probes->session);
	buffer->engine->buffers.space_page->records_played =
		buffer->engine->buffers.records_collected;
}
