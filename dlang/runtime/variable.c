/*
 * A variable without keys has a fixed slot in its scope's area. It is given its first value when it
 * is first used, which the stamp before it records. For this-> variables the stamp is the number
 * of the firing, so that beginning a firing costs nothing however many there are.
 *
 * An element of an associative array is an entry of a table, under the variable's index and the
 * packed keys. It exists only while it is not 0.
 */
#include "dlang/runtime/variable.h"

#include "dlang/runtime/dstring.h"
#include "dlang/runtime/pack.h"

/* A value's storage. There is none if `bytes` is NULL. */
struct variable_slot {
	uint8_t *bytes;
	uint64_t address;
};

static struct variable_slot slot_at(const struct machine *machine, enum area_id id, uint64_t offset)
{
	return (struct variable_slot){ machine->areas[id]->bytes + offset,
				       memory_address(id, offset) };
}

static struct variable_slot dropped(struct machine *machine)
{
	if (!machine->has_faulted)
		machine->state->mishaps[MISHAP_VARIABLE_DROPPED]++;
	return (struct variable_slot){ 0 };
}

static void assign(struct machine *machine, const struct variable *variable,
		   struct variable_slot slot, uint64_t value)
{
	if (variable->kind == VARIABLE_SCALAR)
		word_store(slot.bytes, value);
	else if (variable->kind == VARIABLE_STRING)
		string_store(machine, slot.address, variable->size, value);
	else
		memory_copy(machine, slot.address, value, variable->size);
}

static void initialize(struct machine *machine, const struct variable *variable,
		       struct variable_slot slot)
{
	bool starts_null = variable->scope == SCOPE_THREAD || variable->keys.count > 0;

	if (variable->kind == VARIABLE_STRING && !starts_null)
		word_store(slot.bytes, 0);
	else
		assign(machine, variable, slot, 0);
}

static struct variable_slot fixed_slot(struct machine *machine, const struct variable *variable)
{
	static const uint8_t areas[] = { [SCOPE_GLOBAL] = AREA_GLOBALS,
					 [SCOPE_THREAD] = AREA_THREAD_LOCALS,
					 [SCOPE_CLAUSE] = AREA_CLAUSE_LOCALS };
	enum area_id id = areas[variable->scope];
	uint64_t stamp = variable->scope == SCOPE_CLAUSE ? machine->state->firing_count : 1;
	uint8_t *bytes = area_reserve(machine->areas[id], variable->offset,
				      VARIABLE_STAMP_SIZE + align_up(variable->size, WORD));
	if (!bytes)
		return dropped(machine);

	struct variable_slot slot = slot_at(machine, id, variable->offset + VARIABLE_STAMP_SIZE);
	if (!variable->word_area && word_load(bytes) != stamp) {
		word_store(bytes, stamp);
		initialize(machine, variable, slot);
	}
	return slot;
}

static enum area_id area_of_elements(const struct variable *variable)
{
	return variable->scope == SCOPE_GLOBAL ? AREA_GLOBAL_ELEMENTS : AREA_THREAD_ELEMENTS;
}

enum need { NEED_IF_PRESENT, NEED_PRESENT, NEED_ABSENT };

static struct variable_slot element_slot(struct machine *machine,
					 const struct operation *instruction,
					 const uint64_t *registers, enum need need)
{
	const struct variable *variable = &machine->image->variables[instruction->immediate];
	enum area_id id = area_of_elements(variable);
	struct area *table = machine->areas[id];
	struct packer key = { machine->areas[AREA_KEY], 0 };

	if (!pack_indexed(machine, &key, variable->keys, instruction, registers))
		return dropped(machine);
	if (need == NEED_ABSENT) {
		table_remove(table, pack_key(&key));
		return (struct variable_slot){ 0 };
	}

	uint32_t offset = table_find(table, pack_key(&key), variable->size);
	if (offset || need == NEED_IF_PRESENT)
		return offset ? slot_at(machine, id, offset) : (struct variable_slot){ 0 };

	offset = table_insert(table, pack_key(&key), variable->size);
	if (!offset)
		return dropped(machine);
	initialize(machine, variable, slot_at(machine, id, offset));
	return slot_at(machine, id, offset);
}

static inline struct variable_slot find_slot(struct machine *machine,
					     const struct operation *instruction,
					     const uint64_t *registers, enum need need)
{
	const struct variable *variable = &machine->image->variables[instruction->immediate];

	return variable->keys.count ? element_slot(machine, instruction, registers, need)
				    : fixed_slot(machine, variable);
}

static NOT_INLINED FLATTENED uint64_t load_any(struct machine *machine,
					       const struct operation *instruction,
					       const uint64_t *registers)
{
	const struct variable *variable = &machine->image->variables[instruction->immediate];
	struct variable_slot slot = find_slot(machine, instruction, registers, NEED_IF_PRESENT);

	if (variable->kind == VARIABLE_BYTES)
		return slot.bytes ? slot.address : memory_temporary(machine, variable->size);
	if (!slot.bytes)
		return 0;
	return variable->kind == VARIABLE_SCALAR ? word_load(slot.bytes)
						 : string_load(machine, slot.address);
}

static NOT_INLINED void store_any(struct machine *machine, const struct operation *instruction,
				  const uint64_t *registers)
{
	uint64_t value = registers[instruction->a];
	struct variable_slot slot =
		find_slot(machine, instruction, registers, value ? NEED_PRESENT : NEED_ABSENT);

	if (slot.bytes)
		assign(machine, &machine->image->variables[instruction->immediate], slot, value);
}

/*
 * Most arrays are of scalars, and have one or two integers for keys. Such a key needs no packing,
 * and its size is known here, which makes for much shorter code.
 */
static size_t count_word_keys(const struct machine *machine, const struct variable *variable)
{
	size_t count = variable->keys.count;

	if (variable->kind != VARIABLE_SCALAR || (count != 1 && count != 2))
		return 0;

	const struct field *keys = &machine->image->fields[variable->keys.first];
	bool are_words = field_is_plain_integer(keys) && field_is_plain_integer(&keys[count - 1]);
	return are_words ? count : 0;
}

static uint64_t reach_word_element(struct machine *machine, const struct operation *instruction,
				   const uint64_t *registers, size_t key_count, bool stores)
{
	const struct variable *variable = &machine->image->variables[instruction->immediate];
	struct area *table = machine->areas[area_of_elements(variable)];
	const uint64_t words[] = { instruction->immediate, registers[instruction->b],
				   registers[(uint8_t)(instruction->b + key_count - 1)] };
	struct table_key key = { (const uint8_t *)words, (1 + key_count) * WORD };
	uint32_t offset = stores ? 0 : table_find(table, key, WORD);

	if (stores && !table_store_word(table, key, registers[instruction->a]))
		dropped(machine);
	return offset ? word_load(table->bytes + offset) : 0;
}

FLATTENED uint64_t variable_load(struct machine *machine, const struct operation *instruction,
				 const uint64_t *registers)
{
	switch (count_word_keys(machine, &machine->image->variables[instruction->immediate])) {
	case 1:
		return reach_word_element(machine, instruction, registers, 1, false);
	case 2:
		return reach_word_element(machine, instruction, registers, 2, false);
	default:
		return load_any(machine, instruction, registers);
	}
}

FLATTENED void variable_store(struct machine *machine, const struct operation *instruction,
			      const uint64_t *registers)
{
	switch (count_word_keys(machine, &machine->image->variables[instruction->immediate])) {
	case 1:
		reach_word_element(machine, instruction, registers, 1, true);
		break;
	case 2:
		reach_word_element(machine, instruction, registers, 2, true);
		break;
	default:
		store_any(machine, instruction, registers);
	}
}

/* If there is no room for the element, the write goes to a temporary and is lost. */
FLATTENED uint64_t variable_address(struct machine *machine, const struct operation *instruction,
				    const uint64_t *registers)
{
	size_t size = machine->image->variables[instruction->immediate].size;
	struct variable_slot slot = find_slot(machine, instruction, registers, NEED_PRESENT);

	return slot.bytes ? slot.address : memory_temporary(machine, size);
}
