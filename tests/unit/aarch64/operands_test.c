/* USDT operands. */
#include "arch/aarch64/registers.h"
#include "tests/unit/support/operands.h"
#include "tests/unit/support/unit.h"

static void every_form_is_read(UNUSED void **state)
{
	static const int32_t table[] = { -10, 20, -30, 40 };
	static const struct operand_sample samples[] = {
		{ "8@x0", 0x11223344ffffffff },
		{ "-4@x0", -1 },
		{ "2@w0", 0xffff },
		{ "8@xzr", 0 },
		{ "-4@-5", -5 },
		{ "8@#7", 7 },
		{ "8f@2.0e+0", 0x4000000000000000 },
		{ "4f@1.5e+0", 0x3fc00000 },
		{ "-4@[x22]", 20 },
		{ "-4@[x22, -4]", -10 },
		{ "-4@[sp, 12]", 40 },
		{ "-4@[sp,#8]", -30 },
		{ "-4@[x22, x1]", -30 },
		{ "-4@[sp, x1, lsl 1]", -30 },
		{ "-4@[x22, w0, sxtw 2]", -10 },
		{ "-4@[x1, #:lo12:table+4]", 20 },
	};
	struct registers registers = { .words = { [0] = 0x11223344ffffffff,
						  [1] = 4,
						  [22] = (uint64_t)&table[1],
						  [WORD_SP] = (uint64_t)table } };

	check_operands(samples, COUNT_OF(samples), &registers, table);
}

static void what_is_not_understood_is_refused(UNUSED void **state)
{
	static const char *const texts[] = {
		"3@x0", "8@x31", "16f@q0", "8f@d32", "8@[x0, x1, ror 2]", "8@[]", "8@"
	};

	check_bad_operands(texts, COUNT_OF(texts));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_form_is_read),
		cmocka_unit_test(what_is_not_understood_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
