/* tracer/task/syscall/classes.h: what becomes of each system call when its thread has to stop. */
#pragma once

#include "base/common.h"

enum syscall_class {
	SYSCALL_UNCLASSIFIED, /* it is newer than the table */
	SYSCALL_NOT_BLOCKING, /* it runs to its end first */
	SYSCALL_RESTARTABLE,  /* the kernel runs it again, for the time that is left */
	SYSCALL_TIMED,        /* it fails with EINTR or starts its timeout afresh: see restart.c */
	SYSCALL_PARTIAL,      /* likewise, or it returns what it has done so far: see short_io.c */
};

enum timeout_form {
	TIMEOUT_NONE, /* the kernel restarts the call */
	TIMEOUT_NEVER,
	TIMEOUT_MILLISECONDS,
	TIMEOUT_TIMESPEC,
	TIMEOUT_TIMESPEC_RENEWED, /* the kernel restarts the call, with the whole timeout */
	TIMEOUT_URING,
	TIMEOUT_RECEIVE_OPTION, /* of the socket that the argument names */
	TIMEOUT_SEND_OPTION,
	TIMEOUT_SPLICE, /* of whichever end is a socket */
};

/* What a call's result counts, and which arguments from `argument` on say how much is wanted. */
enum io_form {
	IO_NONE,
	IO_BUFFER,      /* bytes: an address and a size */
	IO_VECTOR,      /* bytes: iovecs and their number */
	IO_MESSAGE,     /* bytes: a msghdr */
	IO_COPY,        /* bytes: a size; the kernel moves the offsets on */
	IO_MESSAGES,    /* mmsghdrs and their number */
	IO_EVENTS,      /* the least and the greatest number, and io_events */
	IO_SUBMISSIONS, /* their number, and that of the completions to wait for */
};

enum io_way { WAY_NO_FILE, WAY_READS, WAY_RECEIVES, WAY_WRITES, WAY_SENDS };

/* A timed or partial call. Arguments go by their index. */
struct unrestartable_call {
	long number;
	struct {
		enum timeout_form form;
		int argument;
		int error; /* its errno when the time is up; 0 if it then returns 0 */
	} timeout;
	struct {
		enum io_form form;
		int argument;
		enum io_way way;
		int file;
		int flags; /* 0 if it has none */
	} io;
};

/* NULL for a call that needs no help from the tracer. */
const struct unrestartable_call *syscall_find_unrestartable(long number);

enum syscall_class syscall_class_of(long number);
