/* tracer/os/kernel.h: what the tracer cannot do without, checked before it touches a target. */
#pragma once

struct error;
struct log;

/* Fails if a feature is missing. An old kernel that has them all, ported back, gets a notice. */
struct error *kernel_check(const struct log *log);
