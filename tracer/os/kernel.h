/* tracer/os/kernel.h: what the tracer cannot do without, checked before it touches a target. */
#pragma once

struct error;
struct log;

/* An old kernel that has all of it only gets a notice, since distributions port features back. */
struct error *kernel_check(const struct log *log);
