/* Taking one value and taking in a thread's deltas are the same thing: merging two cells. */
#include "dlang/runtime/aggregate.h"

#include "dlang/runtime/bucket.h"
#include "dlang/runtime/pack.h"

static void set_squares(struct cell *cell, unsigned __int128 squares)
{
	cell->squares_low = squares;
	cell->squares_high = squares >> 64;
}

static struct cell sample_of(enum aggregating_function function, int64_t value)
{
	struct cell sample = { .count = 1, .value = value };

	if (function == AGGREGATE_STDDEV)
		set_squares(&sample, (__int128)value * value);
	return sample;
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

static NOT_INLINED void add_delta_slowly(struct machine *machine, struct table_key key,
					 enum aggregating_function function, int64_t value)
{
	struct area *deltas = machine->areas[AREA_DELTAS];
	struct cell sample = sample_of(function, value);

	if (aggregate_merge(deltas, key, function, &sample))
		return;
	machine->operations->drain_deltas(machine);
	if (!aggregate_merge(deltas, key, function, &sample))
		machine->state->mishaps[MISHAP_AGGREGATION_DROPPED]++;
}

static void add_delta(struct machine *machine, struct table_key key,
		      enum aggregating_function function, int64_t value)
{
	const struct area *deltas = machine->areas[AREA_DELTAS];
	uint32_t offset = table_glance(deltas, key, cell_size(function));
	struct cell sample = sample_of(function, value);

	if (offset)
		merge_cells(function, (struct cell *)(deltas->bytes + offset), &sample);
	else
		add_delta_slowly(machine, key, function, value);
}

static NOT_INLINED FLATTENED void add_with_keys(struct machine *machine,
						const struct aggregation *aggregation,
						const struct operation *instruction,
						const uint64_t *registers, int64_t label,
						int64_t value)
{
	struct packer key = { machine->areas[AREA_KEY], 0 };

	if (pack_indexed(machine, &key, aggregation->keys, instruction, registers) &&
	    (!aggregation_is_histogram(aggregation) || pack_word(&key, label)))
		add_delta(machine, pack_key(&key), aggregation->function, value);
	else if (!machine->has_faulted)
		machine->state->mishaps[MISHAP_AGGREGATION_DROPPED]++;
}

#define KEY_OF(...)                                                                                \
	((struct table_key){ (const uint8_t *)(uint64_t[]){ __VA_ARGS__ },                         \
			     sizeof((uint64_t[]){ __VA_ARGS__ }) })

/* These two are for the usual keys, which need no packer: much shorter code. */
static bool add_with_short_string(struct machine *machine, uint64_t index, uint64_t string,
				  enum aggregating_function function, int64_t value)
{
	uint64_t words[1 + PACKED_SHORT_STRING / WORD];
	size_t size = pack_short_string(machine, string, (uint8_t *)&words[1]);

	words[0] = index;
	if (size)
		add_delta(machine, (struct table_key){ (uint8_t *)words, WORD + size }, function,
			  value);
	return size;
}

static bool add_with_lone_key(struct machine *machine, uint64_t index, uint64_t key, int64_t value)
{
	const struct aggregation *aggregation = &machine->image->aggregations[index];
	const struct field *field = &machine->image->fields[aggregation->keys.first];
	enum aggregating_function function = aggregation->function;

	if (field->kind == FIELD_STRING)
		return add_with_short_string(machine, index, key, function, value);
	if (field_is_plain_integer(field))
		add_delta(machine, KEY_OF(index, key), function, value);
	else if (pack_stack_by_id(machine, field, key))
		add_delta(machine, KEY_OF(index, PACKED_STACK_ID_SIZE, key), function, value);
	else
		return false;
	return true;
}

FLATTENED void aggregate_execute(struct machine *machine, const struct operation *instruction,
				 const uint64_t *registers)
{
	uint64_t index = instruction->immediate;
	const struct aggregation *aggregation = &machine->image->aggregations[index];
	enum aggregating_function function = aggregation->function;
	bool is_histogram = aggregation_is_histogram(aggregation);
	int64_t value = function == AGGREGATE_COUNT ? 1 : (int64_t)registers[instruction->a];

	if (aggregation->keys.count == 1 && !is_histogram &&
	    add_with_lone_key(machine, index, registers[instruction->b], value))
		return;

	int64_t label = is_histogram ? bucket_of(aggregation, value) : 0;
	if (is_histogram)
		value = (int64_t)registers[instruction->c];
	if (aggregation->keys.count > 0)
		add_with_keys(machine, aggregation, instruction, registers, label, value);
	else if (is_histogram)
		add_delta(machine, KEY_OF(index, label), AGGREGATE_SUM, value);
	else
		add_delta(machine, KEY_OF(index), function, value);
}
