/*
 * Speculations are entries of the table of global elements, and so are shared and locked as those
 * are. Their keys begin with a word that is no variable's index:
 *
 *	ID, 0    struct speculation, while that ID is in use
 *	ID, N    its Nth record
 *	0, 0     how many IDs from 1 on are known to be in use
 */
#include "dlang/runtime/speculation.h"

#include "dlang/runtime/bytes.h"
#include "dlang/runtime/table.h"

struct speculation {
	uint64_t record_count, size;
};

#define KEY(id, n)                                                                                 \
	((struct table_key){ (const uint8_t *)(uint64_t[]){ UINT64_MAX, id, n }, 3 * WORD })

static struct area *table_of(const struct machine *machine)
{
	return machine->areas[AREA_GLOBAL_ELEMENTS];
}

/* These two give NULL for none. Adding spoils earlier pointers. */
static void *find(const struct machine *machine, struct table_key key, size_t size)
{
	uint32_t offset = table_find(table_of(machine), key, size);

	return offset ? table_of(machine)->bytes + offset : NULL;
}

static void *add(struct machine *machine, struct table_key key, const void *value, size_t size)
{
	uint32_t offset = table_insert(table_of(machine), key, size);

	if (!offset)
		return NULL;
	bytes_move(table_of(machine)->bytes + offset, value, size);
	return table_of(machine)->bytes + offset;
}

static struct speculation *find_active(const struct machine *machine, uint64_t id)
{
	return id ? find(machine, KEY(id, 0), sizeof(struct speculation)) : NULL;
}

bool speculation_is_active(const struct machine *machine, uint64_t id)
{
	return find_active(machine, id) != NULL;
}

uint32_t speculation_begin(struct machine *machine)
{
	uint64_t *in_use =
		find(machine, KEY(0, 0), WORD) ?: add(machine, KEY(0, 0), &(uint64_t){ 0 }, WORD);
	uint64_t id = in_use ? READ_ONCE(*in_use) + 1 : 0;

	while (id <= machine->image->nspec && speculation_is_active(machine, id))
		id++;
	if (in_use)
		*in_use = id - 1;
	if (id > 0 && id <= machine->image->nspec &&
	    add(machine, KEY(id, 0), &(struct speculation){ 0 }, sizeof(struct speculation)))
		return id;
	machine->state->mishaps[MISHAP_NO_SPECULATION]++;
	return 0;
}

void speculation_add(struct machine *machine, const struct record_header *record)
{
	uint64_t id = record->speculation;
	struct speculation *found = find_active(machine, id);

	if (!found)
		return;

	struct speculation next = { found->record_count + 1, found->size + record->size };
	if (next.size > machine->image->specsize ||
	    !add(machine, KEY(id, next.record_count), record, record->size))
		machine->state->mishaps[MISHAP_SPECULATION_DROPPED]++;
	else if ((found = find_active(machine, id)))
		*found = next;
}

/* False if there is none such. */
static bool settle_record(struct machine *machine, uint64_t id, uint64_t n, bool commits)
{
	struct record_header *record = find(machine, KEY(id, n), sizeof *record);
	size_t size = record ? READ_ONCE(record->size) : 0;

	if (commits && size >= sizeof *record && record == find(machine, KEY(id, n), size))
		machine->operations->emit(machine, record, size);
	table_remove(table_of(machine), KEY(id, n));
	return record != NULL;
}

void speculation_settle(struct machine *machine, uint64_t id, bool commits)
{
	if (id > machine->image->nspec)
		machine_fault(machine, FAULT_ILLEGAL_OPERATION, id);
	if (!speculation_is_active(machine, id))
		return;
	for (uint64_t n = 1;
	     n <= machine->image->specsize && settle_record(machine, id, n, commits); n++)
		continue;
	table_remove(table_of(machine), KEY(id, 0));

	uint64_t *in_use = find(machine, KEY(0, 0), WORD);
	if (in_use)
		*in_use = LESSER(*in_use, id - 1);
}
