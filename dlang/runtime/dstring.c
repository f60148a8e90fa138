/* Strings are made at the end of the temporaries, and keep only as much room as they fill. */
#include "dlang/runtime/dstring.h"
#include "base/bits.h"

enum {
	NULL_MARK = 0x7f, /* follows the NUL of an empty string that stands for NULL */
	FIRST_READ = 64,  /* most strings end within this many bytes */
};

bool string_text(struct machine *machine, uint64_t address, struct text *out)
{
	struct text span = memory_span(machine, address);

	if (!span.bytes)
		return machine_fault(machine, FAULT_BAD_ADDRESS, address);
	*out = text_among(span.bytes, LESSER(span.length, machine->image->strsize));
	return true;
}

int string_compare(struct machine *machine, uint64_t a, uint64_t b)
{
	struct text first, second;

	if (!a || !b)
		return COMPARE(a, b);
	if (!string_text(machine, a, &first) || !string_text(machine, b, &second))
		return 0;
	return text_order(first, second);
}

void string_store(struct machine *machine, uint64_t destination, size_t size, uint64_t source)
{
	uint8_t *bytes = size ? memory_writable(machine, destination, size) : NULL;
	struct text text = { 0 };

	if (!bytes || (source && !string_text(machine, source, &text)))
		return;

	size_t length = LESSER(text.length, size - 1);
	bytes_move(bytes, text.bytes, length);
	bytes[length] = '\0';
	if (length == 0 && size > 1)
		bytes[1] = source ? '\0' : NULL_MARK;
}

uint64_t string_load(struct machine *machine, uint64_t address)
{
	struct text span = memory_span(machine, address);

	if (!span.bytes)
		return string_from_address(machine, address, UINT64_MAX);
	return span.length > 1 && span.bytes[0] == '\0' && span.bytes[1] == NULL_MARK ? 0 : address;
}

/* There is room for one character too many, which shows that the string was cut, and a NUL. */
bool draft_begin(struct machine *machine, struct draft *draft)
{
	size_t capacity = machine->image->strsize;
	char *bytes = area_reserve(machine->areas[AREA_TEMPORARIES], machine->temporaries_used,
				   capacity + 2);

	*draft = (struct draft){ .bytes = bytes, .capacity = capacity };
	return bytes || machine_fault(machine, FAULT_NO_SCRATCH, 0);
}

void draft_append(struct draft *draft, struct text text)
{
	size_t length = LESSER(text.length, draft->capacity - draft->length);

	bytes_move(draft->bytes + draft->length, text.bytes, length);
	draft->length += length;
	draft->is_cut |= length < text.length;
}

void draft_append_char(struct draft *draft, char c)
{
	draft_append(draft, (struct text){ &c, 1 });
}

void draft_append_number(struct draft *draft, uint64_t number, unsigned base)
{
	char digits[64];
	size_t start = sizeof digits;

	do {
		digits[--start] = "0123456789abcdefghijklmnopqrstuvwxyz"[number % base];
		number /= base;
	} while (number);
	draft_append(draft, (struct text){ digits + start, sizeof digits - start });
}

/* Takes account of characters that were written in place, perhaps one too many. */
static void draft_accept(struct draft *draft, size_t count)
{
	draft->is_cut |= draft->length + count > draft->capacity;
	draft->length = LESSER(draft->length + count, draft->capacity);
}

/* No read crosses a page boundary, since the next page need not exist if the string ends first. */
static bool append_from_target(struct machine *machine, struct draft *draft, uint64_t address,
			       uint64_t limit)
{
	struct firing *firing = machine->firing;

	for (size_t most = FIRST_READ; limit > 0 && !draft->is_cut;
	     most = LESSER(4 * most, SMALLEST_PAGE)) {
		char *end = draft->bytes + draft->length;
		size_t size = LESSER(most, SMALLEST_PAGE - address % SMALLEST_PAGE);

		size = LESSER(size, LESSER(limit, draft->capacity + 1 - draft->length));
		size_t read = firing->operations->read(firing, address, end, size);
		size_t length = text_among(end, read).length;

		draft_accept(draft, length);
		if (length < read || (read < size && draft->length == draft->capacity))
			break;
		if (read < size)
			return machine_fault(machine, FAULT_BAD_ADDRESS, address + read);
		address += size;
		limit -= size;
	}
	return true;
}

bool draft_append_from(struct machine *machine, struct draft *draft, uint64_t address,
		       uint64_t limit)
{
	struct text span = memory_span(machine, address);

	if (!span.bytes)
		return append_from_target(machine, draft, address, limit);
	limit = LESSER(limit, draft->capacity + 1);
	draft_append(draft, text_among(span.bytes, LESSER(span.length, limit)));
	return true;
}

uint64_t draft_finish(struct machine *machine, struct draft *draft)
{
	uint64_t address = memory_address(AREA_TEMPORARIES, machine->temporaries_used);

	/* A word that has just had one byte stored into it is slow to load. */
	if (draft->bytes[draft->length])
		draft->bytes[draft->length] = '\0';
	machine->temporaries_used += align_up(draft->length + 1, WORD);
	if (draft->is_cut)
		machine->state->mishaps[MISHAP_STRING_CUT]++;
	return address;
}

uint64_t string_from_address(struct machine *machine, uint64_t address, uint64_t limit)
{
	struct draft draft;

	if (!draft_begin(machine, &draft) || !draft_append_from(machine, &draft, address, limit))
		return 0;
	return draft_finish(machine, &draft);
}

uint64_t string_from_name(struct machine *machine, const char *name)
{
	struct draft draft;

	if (!draft_begin(machine, &draft))
		return 0;
	draft_append(&draft, text_within(name, draft.capacity + 1));
	return draft_finish(machine, &draft);
}

uint64_t string_from_fact(struct machine *machine, enum text_fact fact, uint64_t subject)
{
	struct firing *firing = machine->firing;
	struct draft draft;

	if (!draft_begin(machine, &draft))
		return 0;
	draft.bytes[0] = '\0';
	firing->operations->text_fact(firing, fact, subject, draft.bytes, draft.capacity + 2);
	draft_accept(&draft, text_within(draft.bytes, draft.capacity + 1).length);
	return draft_finish(machine, &draft);
}

uint64_t string_from_contents(struct machine *machine, const struct field *field, uint64_t address)
{
	size_t length;
	const char *text = machine->operations->render(machine, field, address, &length);

	return machine->has_faulted ? 0 : string_from_name(machine, text);
}
