#include "tracer/image/gate.h"

#include "arch/usdt.h"
#include "tracer/image/sweep.h"

enum { LONGEST_PREPARATION = 1024 };

static bool leads_to_probe(const struct object *object, uint64_t start,
			   const struct usdt_note *note)
{
	if (note->address - start > LONGEST_PREPARATION)
		return false;

	struct sweep sweep = sweep_over(object, (struct range){ start, note->address });
	while (sweep_next(&sweep))
		if (sweep.instruction.mention == note->semaphore || sweep.instruction.indirect)
			return false;
	return sweep.left.start == note->address;
}

uint64_t gate_find(struct object *object, const char *function, const struct usdt_note *note)
{
	const struct symbol *symbol = object_symbol_named(object, function, NULL);
	struct range left =
		symbol ? (struct range){ symbol->address, symbol->address + symbol->size }
		       : (struct range){ 0 };
	struct usdt_test test;
	uint64_t zero = 0;

	for (const uint8_t *code = object_view(object, left); code && left.start < left.end;
	     code++, left.start++) {
		if (!usdt_test_decode(code, left, note->semaphore, &test))
			continue;
		if (zero || !leads_to_probe(object, test.way_if_raised, note))
			return 0;
		zero = test.zero;
	}
	return zero;
}
