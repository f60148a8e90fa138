/* USDT operands. */
#include "arch/x86_64/registers.h"
#include "tests/unit/support/operands.h"
#include "tests/unit/support/unit.h"

static void every_form_is_read(UNUSED void **state)
{
	static const int32_t table[] = { -10, 20, -30, 40 };
	static const struct operand_sample samples[] = {
		{ "8@%rax", 0x1122334455668899 },
		{ "%rax", 0x1122334455668899 },
		{ "4@%eax", 0x55668899 },
		{ "-2@%ax", -0x7767 },
		{ "1@%al", 0x99 },
		{ "-1@%ah", -0x78 },
		{ "-4@%r10d", 2 },
		{ "8f@%r10", 2 },
		{ "-4@$-5", -5 },
		{ "1@$0x1ff", 0xff },
		{ "-4@(%rsi)", 20 },
		{ "-4@-4(%rsi)", -10 },
		{ "-4@(%rsi,%r10,4)", 40 },
		{ "-4@2(%rsi,%r10)", -30 },
		{ "-4@table(%rip)", -10 },
		{ "-4@8+table(%rip)", -30 },
		{ "-4@table.0+8-4(%rip)", 20 },
		{ "-4@table(,%r10,4)", -30 },
		{ "-16@%r10", 2 },
	};
	struct registers registers = { .words = { [WORD_RAX] = 0x1122334455668899,
						  [WORD_R10] = 2,
						  [WORD_RSI] = (uint64_t)&table[1] } };

	check_operands(samples, COUNT_OF(samples), &registers, table);
}

static void what_is_not_understood_is_refused(UNUSED void **state)
{
	static const char *const texts[] = {
		"3@%rax",          "264@%rax",    "8@%xmm99",    "8@%raxx", "8@(%rax",
		"8@(%rax,%rbx,3)", "8@8(%rip)",   "8@a+b(%rip)", "8@",      "8@$",
		"8@%fs:x@tlsgd",   "16f@8(%rsp)",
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
