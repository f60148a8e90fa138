/*
 * tracer/space/proof.h: whether some memory is a module's code, and so may be patched.
 *
 * A module's headers say where its code should be. The program may have put something else there,
 * moved the code into huge pages, or rewritten a part of it.
 */
#pragma once

#include "base/common.h"

struct mapping;
struct mappings;
struct module;
struct site;
struct space;

enum { PROOF_MARGIN = 16 }; /* how many bytes on each side of a site are looked at */

/* Bytes that have been read from the target. */
struct excerpt {
	struct range range;
	uint8_t *bytes;
};

static inline uint8_t *excerpt_at(const struct excerpt *excerpt, uint64_t address)
{
	return excerpt->bytes + (address - excerpt->range.start);
}

/* Whether the mapping shows a segment of the module's file, at the place where that belongs. */
bool proof_mapping_is_in_place(const struct module *module, const struct mapping *mapping);

/* Whether the file is laid out as a loader does it, and not merely mapped a second time. */
bool proof_module_is_loaded(const struct module *module, const struct mappings *mappings);

/* Whether the start of its code is in memory, whatever kind of mapping holds it. */
bool proof_code_is_present(const struct space *space, const struct module *module);

/*
 * Whether the site's trap may be written, or is still there if the site is planted. The excerpt
 * has the site and its margins, as far as they are in the mapping.
 */
bool proof_site_may_trap(const struct space *space, const struct site *site,
			 const struct mapping *mapping, const struct excerpt *memory);
