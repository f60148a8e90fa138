/* tracer/probe/goroutine.h: frames in Go, whose stacks move and pass from thread to thread. */
#pragma once

#include "base/common.h"

struct hit;
struct module;

bool module_is_go(const struct module *module);

/* The hit's frame, made into a task's (dlang/runtime/firing.h) if a goroutine is running. */
uint64_t goroutine_frame(const struct hit *hit);
