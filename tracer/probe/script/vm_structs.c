/*
 * gHotSpotVMStructs and gHotSpotVMTypes point to arrays that end at an entry with no name. Even the
 * layout of an entry is published, in variables such as gHotSpotVMStructEntryTypeNameOffset.
 */
#include "tracer/probe/script/vm_structs.h"

#include "base/text.h"
#include "tracer/probe/script/walk.h"
#include "tracer/space/module.h"

struct vm_name_search {
	struct script_walk *walk;
	const struct vm_name *names;
	size_t count;
	uint64_t *values;
};

static uint64_t variable(struct script_walk *walk, const char *name)
{
	AUTO_FREE char *symbol = xasprintf("gHotSpotVM%s", name);

	return peek_word(&walk->peek, module_symbol_address(walk->module, symbol));
}

static void offer(const struct vm_name_search *search, uint64_t type_name, uint64_t field_name,
		  uint64_t value)
{
	AUTO_BUFFER struct buffer type = { 0 };
	AUTO_BUFFER struct buffer field = { 0 };

	peek_string(&search->walk->peek, type_name, &type);
	peek_string(&search->walk->peek, field_name, &field);

	/* A field may be listed by its first element or member: "_body[0]", "_flags._flags". */
	buffer_truncate(&field, strcspn(buffer_text(&field), "[."));
	for (size_t i = 0; i < search->count; i++) {
		const struct vm_name *name = &search->names[i];

		if (text_equal(name->type, buffer_text(&type)) &&
		    text_equal(name->field ? name->field : "", buffer_text(&field)))
			search->values[i] = value;
	}
}

static void offer_fields(const struct vm_name_search *search)
{
	struct script_walk *walk = search->walk;
	struct peek *peek = &walk->peek;
	uint64_t stride = variable(walk, "StructEntryArrayStride");
	uint64_t type = variable(walk, "StructEntryTypeNameOffset");
	uint64_t field = variable(walk, "StructEntryFieldNameOffset");
	uint64_t is_static = variable(walk, "StructEntryIsStaticOffset");
	uint64_t offset = variable(walk, "StructEntryOffsetOffset");
	uint64_t address = variable(walk, "StructEntryAddressOffset");

	for (uint64_t at = variable(walk, "Structs"); peek_word(peek, at + type); at += stride)
		offer(search, peek_word(peek, at + type), peek_word(peek, at + field),
		      peek_u32(peek, at + is_static)
			      ? peek_word(peek, at + address) - walk->module->bias
			      : peek_word(peek, at + offset));
}

static void offer_sizes(const struct vm_name_search *search)
{
	struct script_walk *walk = search->walk;
	struct peek *peek = &walk->peek;
	uint64_t stride = variable(walk, "TypeEntryArrayStride");
	uint64_t type = variable(walk, "TypeEntryTypeNameOffset");
	uint64_t size = variable(walk, "TypeEntrySizeOffset");

	for (uint64_t at = variable(walk, "Types"); peek_word(peek, at + type); at += stride)
		offer(search, peek_word(peek, at + type), 0, peek_word(peek, at + size));
}

/* The last of those variables is set after the tables, by the same constructor. */
bool vm_structs_read(struct script_walk *walk, const struct vm_name *names, size_t count,
		     uint64_t *values)
{
	struct vm_name_search search = { walk, names, count, values };

	if (!variable(walk, "LongConstantEntryArrayStride"))
		return false;
	for (size_t i = 0; i < count; i++)
		values[i] = VM_ABSENT;
	offer_fields(&search);
	offer_sizes(&search);
	return true;
}
