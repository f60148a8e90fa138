/* Joins decode/, which knows nothing of threads, to the thread that makes the call. */
#include "tracer/probe/calls.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>

#include "base/text.h"
#include "dlang/options.h"
#include "dlang/runtime/bytecode.h"
#include "dlang/runtime/fact.h"
#include "tracer/os/endpoints.h"
#include "tracer/os/procfs.h"
#include "tracer/probe/logged_call.h"
#include "tracer/probe/probes.h"
#include "tracer/task/process.h"

static size_t read_log(const struct logged_call *call, uint64_t address, void *bytes, size_t size)
{
	for (size_t at = sizeof *call; at + sizeof(struct logged_read) <= call->size;) {
		const struct logged_read *read = (const void *)((const char *)call + at);

		at += logged_read_extent(read->size);
		if (at <= call->size && read->address == address && read->wanted == size &&
		    read->size <= size) {
			memcpy(bytes, read->bytes, read->size);
			return read->size;
		}
	}
	return 0;
}

static size_t read_memory(void *context, uint64_t address, void *bytes, size_t size)
{
	const struct logged_call *logged = probe_thread(context)->call.logged;

	return logged ? read_log(logged, address, bytes, size)
		      : thread_copy_in(context, address, bytes, size);
}

static bool is_routing_socket(void *context, int fd)
{
	const struct thread *thread = context;

	return socket_is_for_routing(thread->tid, fd);
}

static char *name_file(void *context, int fd)
{
	const struct thread *thread = context;

	return fd == AT_FDCWD ? procfs_link(thread->tid, "cwd")
			      : file_describe(thread->process->pid, thread->tid, fd);
}

bool probe_decodes_call(const struct probe *probe)
{
	for (size_t i = 0; probe && i < probe->routines.count; i++) {
		const struct routine *routine = probe->routines.items[i];

		for (const struct operation *at = routine->code;
		     at < routine->code + routine->length; at++)
			if (at->opcode == OP_TEXT_FACT && at->immediate >= TEXT_CALL &&
			    at->immediate <= TEXT_CALL_PATH)
				return true;
	}
	return false;
}

void calls_enter(struct thread *thread, const char *name, const struct syscall_request *request)
{
	struct thread_call *call = &probe_thread(thread)->call;
	const struct probes *probes = thread_probes(thread);
	struct syscall_request shown = *request;

	call->is_open = true;
	call->request = *request;
	call->blocks_at_ns = 0;
	call->decoded.stage = DECODING_NOTHING;
	if (!name)
		return;

	/* What rt_sigreturn works on is the frame at the top of the stack. */
	if (request->number == SYS_rt_sigreturn)
		shown.arguments[0] =
			thread_position(thread).sp + frame_convention.saved_mask_offset;
	call->host =
		(struct call_host){ .decoder = probes->decoder,
				    .limit = probes->options->decodesize,
				    .context = thread,
				    .read = read_memory,
				    .is_routing_socket = is_routing_socket,
				    .name_file = probes->options->decodefds ? name_file : NULL };
	call_enter(&call->decoded, &call->host, name, shown.arguments);
}

/* Probes give the result that a program would expect. strace shows what the kernel made. */
static int64_t raw_result(struct thread *thread, int64_t result)
{
	if (thread->call.is_overridden || probe_thread(thread)->call.logged)
		return result;
	if (thread->call.request.number == SYS_rt_sigreturn && thread_registers(thread))
		return (int64_t)call_result(&thread->registers);
	return result == -EINTR && thread->call.interruption < 0 ? thread->call.interruption
								 : result;
}

void calls_return(struct thread *thread, int64_t result)
{
	struct thread_call *call = &probe_thread(thread)->call;

	call->is_open = false;
	call->blocks_at_ns = 0;
	if (call->decoded.stage != DECODING_ENTERED)
		return;
	call->decoded.is_overridden = thread->call.is_overridden;
	call_return(&call->decoded, raw_result(thread, result));
}

void calls_abandon(struct thread *thread)
{
	struct thread_call *call = &probe_thread(thread)->call;

	call->blocks_at_ns = 0;
	if (call->decoded.stage == DECODING_ENTERED)
		call->decoded.stage = DECODING_ABANDONED;
}

struct decoded_call *calls_latest(const struct thread *thread)
{
	struct decoded_call *call = thread ? &probe_thread(thread)->call.decoded : NULL;

	return call && call->stage != DECODING_NOTHING ? call : NULL;
}

void calls_append_path(const struct thread *thread, size_t index, struct buffer *out)
{
	struct decoded_call *call = calls_latest(thread);
	struct operand_file file = call ? call_operand(call, index) : (struct operand_file){ 0 };

	if (!file.exists)
		return;
	if (file.length == 0 || file.path[0] != '/') {
		AUTO_FREE char *link =
			file.fd == AT_FDCWD ? xstrdup("cwd") : xasprintf("fd/%d", file.fd);
		AUTO_FREE char *start = procfs_link(thread->tid, link);

		if (!start)
			return;
		buffer_append_text(out, start);
		buffer_append_text(out, file.length > 0 && !text_equal(start, "/") ? "/" : "");
	}
	buffer_append(out, file.path, file.length);
}

void calls_note_early_entry(struct thread *thread, long number)
{
	enum { MOST_EARLY_ENTRIES = 64 }; /* a handler that leaves by longjmp() leaves one behind */

	if (probe_thread(thread)->call.early_entries.count == MOST_EARLY_ENTRIES)
		vector_remove(&probe_thread(thread)->call.early_entries, 0);
	vector_push(&probe_thread(thread)->call.early_entries,
		    { thread_position(thread).sp, number });
}

bool calls_entry_is_early(struct thread *thread)
{
	VECTOR_EACH(entry, &probe_thread(thread)->call.early_entries)
		if (entry->sp == thread_position(thread).sp)
			return true;
	return false;
}

bool calls_take_early_entry(struct thread *thread, long number)
{
	struct thread_call *call = &probe_thread(thread)->call;

	for (size_t i = 0; i < call->early_entries.count; i++) {
		const struct early_entry *entry = &call->early_entries.items[i];

		if (entry->number == number && entry->sp == thread_position(thread).sp) {
			vector_remove(&call->early_entries, i);
			return true;
		}
	}
	return false;
}
