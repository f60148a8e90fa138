/* tracer/task/vm_access.h: reading and writing an address space, whatever its page protections. */
#pragma once

#include "base/common.h"

struct space;

bool space_read(const struct space *space, uint64_t address, void *bytes, size_t size);
bool space_write(const struct space *space, uint64_t address, const void *bytes, size_t size);

/* Writes back what the tracer has changed. If it cannot, the run ends with an error that says so.
 */
bool space_write_back(const struct space *space, uint64_t address, const void *bytes, size_t size);

/* Whether its last process has exited or run exec, which we may not have heard of yet. */
bool space_is_gone(const struct space *space);
