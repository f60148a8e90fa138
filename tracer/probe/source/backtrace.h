/* tracer/probe/source/backtrace.h: a stack as a debugger shows it, with each call's arguments. */
#pragma once

struct buffer;
struct thread;

/* A line for each of the innermost `ustackframes` frames, and for each call inlined there. */
void backtrace_append(struct thread *thread, struct buffer *out);
