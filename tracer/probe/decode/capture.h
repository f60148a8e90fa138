/*
 * tracer/probe/decode/capture.h: copying the memory that a system call's arguments point at.
 *
 * A call is decoded in two steps. Capturing needs the thread to stand at the call's entry or
 * return, and follows rules that are plain numbers. It uses no libc and allocates nothing, so that
 * it can run inside a target. Showing needs only the snapshot that this leaves.
 */
#pragma once

#include "arch/arch.h"

enum shape {
	SHAPE_VALUE,    /* the argument is no pointer, or is not followed */
	SHAPE_PATH,     /* text, taken whole */
	SHAPE_STRING,   /* text, up to the limit */
	SHAPE_BYTES,    /* up to the limit */
	SHAPE_PACKET,   /* the same, but whole if it looks like a netlink message */
	SHAPE_BLOCK,    /* bytes, up to the rule's size */
	SHAPE_BITS,     /* whose length is given in bits */
	SHAPE_RECORDS,  /* of the rule's size, as many as the limit allows */
	SHAPE_STRINGS,  /* pointers to text, up to a NULL */
	SHAPE_POINTERS, /* up to a NULL; they are only counted */
	SHAPE_DIRENTS,  /* likewise only counted */
	SHAPE_IOVECS,
	SHAPE_MESSAGE,  /* a msghdr */
	SHAPE_MESSAGES, /* mmsghdrs */
};

enum moment {
	ON_ENTRY = 1 << 0,
	ON_ZERO = 1 << 1, /* these four are at the return, by its result */
	ON_POSITIVE = 1 << 2,
	ON_FAILURE = 1 << 3,
	ON_INTERRUPTION = 1 << 4,
	ON_SUCCESS = ON_ZERO | ON_POSITIVE,
};

enum length_source {
	LENGTH_FIXED,    /* it is `length` */
	LENGTH_ARGUMENT, /* the argument with that index has it */
	LENGTH_RESULT,   /* the result has it, unless that argument is less */
	LENGTH_POINTER,  /* that argument points at an int */
};

/* A pointer within a record, to so many more bytes. */
struct link {
	uint8_t offset, size;
};

struct capture_rule {
	uint8_t shape, moments, length_source, length;
	uint16_t size;
	struct link link;
};

/* A snapshot is a row of these, each followed by its bytes and padded to a whole word. */
struct span {
	uint64_t source; /* the argument's index, or the address of the pointer that led here */
	uint64_t length; /* of the whole: in records for an array, else in bytes */
	uint64_t size;   /* of what was copied */
	uint8_t bytes[];
};

/* Text and data may take the first half, so that their escaped form fits a string of D. */
enum { SNAPSHOT_SIZE = 256 << 10 };

struct capture {
	/* Gives how many leading bytes it could copy. */
	size_t (*read)(void *context, uint64_t address, void *bytes, size_t size);
	void *context;
	size_t limit; /* on the bytes of a buffer and the items of an array */

	const uint64_t *arguments;
	enum moment moment;
	int64_t result;

	uint8_t *snapshot; /* SNAPSHOT_SIZE bytes, aligned as a word is */
	size_t used;
	bool may_be_netlink; /* showing it then takes a look at its descriptor */
};

/* For a call that no signal has cut short. */
static inline enum moment capture_moment_after(int64_t result)
{
	return result < 0 ? ON_FAILURE : result == 0 ? ON_ZERO : ON_POSITIVE;
}

/* What cannot be read, or finds no room, gets no span. */
void capture_call(struct capture *capture, const struct capture_rule rules[ARCH_SYSCALL_ARGUMENTS]);

/* NULL if the snapshot has none from that source. */
const struct span *snapshot_find(const void *snapshot, size_t size, uint64_t source);
