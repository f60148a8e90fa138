/* Takes any text for the operands of a USDT probe, and for the name of a symbol. */
#include "arch/usdt.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "symbols/demangle.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool read_nothing(UNUSED void *context, UNUSED uint64_t address, UNUSED void *bytes,
			 size_t size)
{
	INVARIANT(size <= sizeof(uint64_t));
	return false;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = xstrndup((const char *)data, size);
	struct arena arena = { 0 };
	struct usdt_operand operand;
	uint64_t value;

	for (const char *rest = text; *rest;)
		if (usdt_operand_parse(&rest, &operand))
			usdt_operand_read(&operand, &(struct registers){ 0 },
					  &(struct memory_access){ .read = read_nothing }, &value);
	demangle(&arena, text);
	demangle_matches("geo::*x", text);
	arena_deinit(&arena);
	return 0;
}
