/* tracer/run/explain/disassembly.h: a module's code, for people to read. */
#pragma once

#include "base/common.h"

struct buffer;
struct module;

/* Appends "function+0x1c" for an address as linked. */
void disassembly_append_address(struct buffer *out, const struct module *module, uint64_t address);

void disassembly_append_bytes(struct buffer *out, const uint8_t *bytes, size_t size);

/* The instruction at an address as linked, marked, with up to `context` on either side of it. */
void disassembly_append_around(struct buffer *out, const struct module *module, uint64_t address,
			       size_t context);
