/*
 * Each critical section has a struct rseq_cs. Most programs keep those in a section of their own.
 * The others give themselves away by the signature that the C library makes them put before each
 * abort handler, and their data are then searched for descriptors that point to one.
 */
#include "tracer/image/rseq.h"

#include <string.h>

#include "symbols/segments.h"
#include "tracer/image/sweep.h"

enum { LONGEST_SECTION = 4096, BATCH_SIZE = 1024 };

struct descriptor {
	uint32_t version, flags;
	uint64_t start, size, abort_handler;
};

static bool has_signature(const struct object *object)
{
	AUTO_PIECES struct pieces pieces = { .object = object };

	while (pieces_next(&pieces))
		if (memmem(pieces.bytes, pieces.size_with_overlap, &arch.rseq_signature,
			   sizeof arch.rseq_signature))
			return true;
	return false;
}

static bool follows_signature(const struct object *object, uint64_t address)
{
	const uint8_t *bytes = object_view(
		object, (struct range){ address - sizeof arch.rseq_signature, address });

	return bytes && memcmp(bytes, &arch.rseq_signature, sizeof arch.rseq_signature) == 0;
}

static void consider(struct object *object, uint64_t address, struct descriptor found,
		     bool needs_signature, struct critical_sections *out)
{
	if (found.version == 0 && found.size > 0 && found.size <= LONGEST_SECTION &&
	    object_pointer_at(object, address + offsetof(struct descriptor, start), &found.start) &&
	    object_pointer_at(object, address + offsetof(struct descriptor, abort_handler),
			      &found.abort_handler) &&
	    (!needs_signature || follows_signature(object, found.abort_handler)))
		vector_push(out, { found.start, found.start + found.size });
}

/* It copies in batches: libc has the signature and is searched whole, and a view would stay in
 * memory. */
static void search(struct object *object, struct range range, bool needs_signature,
		   struct critical_sections *out)
{
	struct descriptor batch[BATCH_SIZE];

	for (uint64_t at = align_up(range.start, sizeof *batch); at < range.end;
	     at += sizeof batch) {
		size_t count = LESSER((range.end - at) / sizeof *batch, BATCH_SIZE);

		if (!object_copy(object, (struct range){ at, at + count * sizeof *batch }, batch))
			return;
		for (size_t i = 0; i < count; i++)
			consider(object, at + i * sizeof *batch, batch[i], needs_signature, out);
	}
}

void critical_sections_find(struct object *object, struct critical_sections *out)
{
	struct segment segment;
	struct range range;

	if (object_section(object, "__rseq_cs", &range))
		search(object, range, false, out);
	else if (has_signature(object))
		for (size_t i = 0; object_loadable_segment(object, i, &segment); i++)
			search(object, segment.range, true, out);
}

bool critical_sections_contain(const struct critical_sections *sections, uint64_t address)
{
	VECTOR_EACH(section, sections)
		if (range_contains(*section, address))
			return true;
	return false;
}
