/* tracer/probe/decode/call.h: one system call of a thread, captured and then shown. */
#pragma once

#include <signal.h>

#include "arch/arch.h"
#include "base/buffer.h"
#include "base/vector.h"

struct decoder;
struct form;

/* What decoding needs of the thread and the run. */
struct call_host {
	const struct decoder *decoder;
	size_t limit; /* on the bytes of a buffer and the items of an array */
	void *context;
	size_t (*read)(void *context, uint64_t address, void *bytes, size_t size);
	bool (*is_routing_socket)(void *context, int fd);

	/* NULL leaves descriptors bare. The name is the caller's to free, or NULL. */
	char *(*name_file)(void *context, int fd);
};

enum decoding_stage {
	DECODING_NOTHING,
	DECODING_ENTERED,
	DECODING_RETURNED,
	DECODING_ABANDONED, /* the thread has ended in the call */
};

/* The index by which a view tells that it shows the result. */
enum { RESULT = ARCH_SYSCALL_ARGUMENTS };

/* A zeroed one is ready, and can be used for one call after another. */
struct decoded_call {
	const struct call_host *host;
	enum decoding_stage stage;
	const char *name;
	const struct form *form;
	uint64_t arguments[ARCH_SYSCALL_ARGUMENTS];
	int64_t result; /* which may be one of the kernel's codes for a restart */
	bool is_overridden;
	struct buffer before, after; /* snapshots */

	/* As they were at the entry, since the call may close them. */
	VECTOR(struct file_name {
		int fd;
		char *name;
	}) files;
	char *late_file;
};

/* These two capture, so the thread must be at that end of the call. The name is borrowed. */
void call_enter(struct decoded_call *call, const struct call_host *host, const char *name,
		const uint64_t *arguments);
void call_return(struct decoded_call *call, int64_t result);

void call_deinit(struct decoded_call *call);

/*
 * Until the call is over, this stops before the first argument that it is to fill in, as in
 * `read(3, `. What it gives later begins with the same text.
 */
void call_append_text(struct decoded_call *call, struct buffer *out);

void call_append_argument(struct decoded_call *call, size_t index, struct buffer *out);
void call_append_result(struct decoded_call *call, struct buffer *out);
void call_append_json(struct decoded_call *call, struct buffer *out);

/* The path in an argument, and the descriptor that it starts from; either may be all there is. */
struct operand_file {
	bool exists;
	int fd; /* AT_FDCWD, if the call takes none */
	const char *path;
	size_t length;
};

struct operand_file call_operand(struct decoded_call *call, size_t index);

/* NULL if it has no name, or none are wanted. */
const char *call_file_name(struct decoded_call *call, int fd, bool is_late);

void signal_append(const struct decoder *decoder, const siginfo_t *info, bool as_json,
		   struct buffer *out);
void append_signal_name(struct buffer *out, int signal);
