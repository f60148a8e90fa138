/* Taking one value and taking in a thread's deltas are the same thing: merging two cells. */
#include "dlang/runtime/aggregate.h"

#include "dlang/runtime/bucket.h"
#include "dlang/runtime/pack.h"

static void set_squares(struct cell *cell, unsigned __int128 squares)
{
	cell->squares_low = squares;
	cell->squares_high = squares >> 64;
}

static void merge_cells(enum aggregating_function function, struct cell *cell,
			const struct cell *addend)
{
	if (cell->count == 0)
		cell->value = addend->value;
	else if (function == AGGREGATE_MIN)
		cell->value = LESSER(cell->value, addend->value);
	else if (function == AGGREGATE_MAX)
		cell->value = GREATER(cell->value, addend->value);
	else
		cell->value = (int64_t)((uint64_t)cell->value + addend->value);

	cell->count += addend->count;
	if (function == AGGREGATE_STDDEV)
		set_squares(cell, cell_squares(cell) + cell_squares(addend));
}

bool aggregate_merge(struct area *table, struct table_key key, enum aggregating_function function,
		     const struct cell *addend)
{
	uint32_t offset = table_find(table, key, cell_size(function));

	if (!offset) {
		offset = table_insert(table, key, cell_size(function));
		if (!offset)
			return false;
		bytes_zero(table->bytes + offset, cell_size(function));
	}
	merge_cells(function, (struct cell *)(table->bytes + offset), addend);
	return true;
}

static bool add_delta(struct machine *machine, struct table_key key,
		      enum aggregating_function function, const struct cell *addend)
{
	struct area *deltas = machine->areas[AREA_DELTAS];

	if (aggregate_merge(deltas, key, function, addend))
		return true;
	machine->operations->drain_deltas(machine);
	return aggregate_merge(deltas, key, function, addend);
}

void aggregate_execute(struct machine *machine, const struct operation *instruction,
		       const uint64_t *registers)
{
	const struct aggregation *aggregation =
		&machine->image->aggregations[instruction->immediate];
	struct packer key = { machine->areas[AREA_KEY], 0 };
	struct cell sample = { .count = 1, .value = 1 };
	bool packed = pack_indexed(machine, &key, aggregation->keys, instruction, registers);

	if (aggregation_is_histogram(aggregation)) {
		int64_t label = bucket_of(aggregation, (int64_t)registers[instruction->a]);

		packed = packed && pack_word(&key, label);
		sample.value = (int64_t)registers[instruction->c];
	} else if (aggregation->function != AGGREGATE_COUNT) {
		sample.value = (int64_t)registers[instruction->a];
		set_squares(&sample, (__int128)sample.value * sample.value);
	}

	if (!machine->has_faulted &&
	    !(packed && add_delta(machine, pack_key(&key), aggregation->function, &sample)))
		machine->state->mishaps[MISHAP_AGGREGATION_DROPPED]++;
}
