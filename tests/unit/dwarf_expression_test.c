#include "symbols/dwarf/expression.h"

#include <dwarf.h>
#include <string.h>

#include "tests/unit/support/unit.h"

enum { BIAS = 0x5000, READABLE = 0x1000, STORED = 0x1122334455, LONGEST = 7 };

/* Register N holds 100 * N. */
static bool read_register(UNUSED void *context, unsigned number, uint8_t bytes[WIDEST_REGISTER])
{
	uint64_t value = 100 * number;

	memcpy(bytes, &value, sizeof value);
	return number < 16;
}

static bool read_memory(UNUSED void *context, uint64_t address, void *bytes, size_t size)
{
	uint64_t value = STORED;

	memcpy(bytes, &value, size);
	return address == READABLE;
}

#define OP(name, ...)                                                                              \
	{                                                                                          \
		.atom = DW_OP_##name, .number = (Dwarf_Word)(__VA_ARGS__ + 0)                      \
	}

/* Every operation is three bytes long here, as a branch is. */
static const struct example {
	Dwarf_Op operations[LONGEST];
	int kind;
	uint64_t number;
} examples[] = {
	{ { OP(reg3) }, SPOT_REGISTER, 3 },
	{ { OP(addr, 0x10) }, SPOT_MEMORY, BIAS + 0x10 },
	{ { OP(breg2, -8) }, SPOT_MEMORY, 192 },
	{ { OP(fbreg, -20) }, SPOT_MEMORY, 700 + 16 - 20 },
	{ { OP(constu, READABLE), OP(deref), OP(stack_value) }, SPOT_NUMBER, STORED },
	{ { OP(constu, READABLE), OP(deref_size, 1), OP(stack_value) }, SPOT_NUMBER, 0x55 },
	{ { OP(consts, -9), OP(lit2), OP(div), OP(stack_value) }, SPOT_NUMBER, -4 },
	{ { OP(consts, INT64_MIN), OP(consts, -1), OP(div) }, SPOT_MEMORY, INT64_MIN },
	{ { OP(lit1), OP(lit2), OP(lit7), OP(rot), OP(minus), OP(mul) }, SPOT_MEMORY, -7 },
	{ { OP(lit5), OP(lit1), OP(bra, 3), OP(neg), OP(plus_uconst, 1) }, SPOT_MEMORY, 6 },
	{ { OP(lit5), OP(lit0), OP(bra, 3), OP(neg), OP(plus_uconst, 1) }, SPOT_MEMORY, -4 },
	{ { OP(lit8), OP(deref) }, SPOT_FAULT, 8 },
	{ { OP(lit1), OP(lit0), OP(div) }, SPOT_NOWHERE, 0 },
	{ { OP(plus) }, SPOT_NOWHERE, 0 },
	{ { OP(breg20) }, SPOT_NOWHERE, 0 },
	{ { OP(skip, -3) }, SPOT_NOWHERE, 0 },
	{ { OP(lit1), OP(skip, -6) }, SPOT_NOWHERE, 0 },
	{ { OP(form_tls_address) }, SPOT_NOWHERE, 0 },

	/* These need a compilation unit, and call frame information has none. */
	{ { OP(addrx, 1) }, SPOT_NOWHERE, 0 },
	{ { OP(entry_value, 1) }, SPOT_NOWHERE, 0 },
	{ { OP(implicit_value, 1) }, SPOT_NOWHERE, 0 },
	{ { OP(lit1), OP(convert, 1) }, SPOT_NOWHERE, 0 },
};

static void evaluates_or_gives_up(UNUSED void **state)
{
	Dwarf_Op cfa = OP(call_frame_cfa);
	Dwarf_Op above_stack = OP(breg7, 16);
	struct expression frame_base = { .operations = &cfa, .count = 1 };
	struct expression frame_address = { .operations = &above_stack, .count = 1 };
	struct machine_view machine = { read_register, read_memory, NULL, BIAS, NULL };
	struct expression_setting setting = { &machine, &frame_base, &frame_address, false, NULL };

	for (size_t i = 0; i < COUNT_OF(examples); i++) {
		struct example example = examples[i];
		struct expression expression = { .operations = example.operations };

		for (; example.operations[expression.count].atom; expression.count++)
			example.operations[expression.count].offset = 3 * expression.count;

		struct spot spot = expression_evaluate(&expression, &setting);
		if ((int)spot.kind != example.kind || spot.number != example.number)
			fail_msg("example %zu gave kind %d, %#lx", i, spot.kind, spot.number);
	}
}

static void frame_base_cannot_refer_to_itself(UNUSED void **state)
{
	Dwarf_Op operation = OP(fbreg, 8);
	struct expression circular = { .operations = &operation, .count = 1 };
	struct machine_view machine = { read_register, read_memory, NULL, BIAS, NULL };
	struct expression_setting setting = { &machine, &circular, &circular, false, NULL };

	assert_int_equal(expression_evaluate(&circular, &setting).kind, SPOT_NOWHERE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(evaluates_or_gives_up),
		cmocka_unit_test(frame_base_cannot_refer_to_itself),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
