#include "tracer/image/sweep.h"

enum { PIECE_SIZE = 64 * 1024 };

struct sweep sweep_over(const struct object *object, struct range range)
{
	return (struct sweep){ .bytes = object_view(object, range), .left = range };
}

bool sweep_next(struct sweep *sweep)
{
	if (!sweep->bytes || !instruction_decode(sweep->bytes, sweep->left.end - sweep->left.start,
						 sweep->left.start, &sweep->instruction))
		return false;
	sweep->bytes += sweep->instruction.size;
	sweep->left.start += sweep->instruction.size;
	return true;
}

bool pieces_next(struct pieces *pieces)
{
	size_t count;
	const struct range *segments = object_code_ranges(pieces->object, &count);

	if (!pieces->bytes)
		pieces->bytes = xmalloc(PIECE_SIZE + ARCH_LONGEST_INSTRUCTION);

	for (; pieces->segment < count; pieces->segment++, pieces->done_in_segment = 0) {
		uint64_t start = segments[pieces->segment].start + pieces->done_in_segment;
		uint64_t left = segments[pieces->segment].end - start;

		pieces->address = start;
		pieces->size = LESSER(left, PIECE_SIZE);
		pieces->size_with_overlap = LESSER(left, PIECE_SIZE + ARCH_LONGEST_INSTRUCTION);
		pieces->done_in_segment += pieces->size;
		if (left > 0 &&
		    object_copy(pieces->object,
				(struct range){ start, start + pieces->size_with_overlap },
				pieces->bytes))
			return true;
	}
	return false;
}

void pieces_deinit(struct pieces *pieces)
{
	free(pieces->bytes);
}
