#include "tests/unit/support/operands.h"

#include "base/alloc.h"
#include "tests/unit/support/stepper.h"
#include "tests/unit/support/unit.h"

void check_operands(const struct operand_sample *samples, size_t count,
		    const struct registers *registers, const void *symbol_address)
{
	for (const struct operand_sample *sample = samples; sample < samples + count; sample++) {
		AUTO_FREE char *list = xasprintf("%s %s", sample->text, sample->text);
		const char *text = list;

		for (int i = 0; i < 2; i++) {
			struct usdt_operand operand;
			uint64_t value = 0;

			if (!usdt_operand_parse(&text, &operand))
				fail_msg("%s is refused", sample->text);
			if (operand.symbol)
				operand.displacement += (int64_t)symbol_address;
			if (!usdt_operand_read(&operand, registers, &own_memory, &value) ||
			    (int64_t)value != sample->value)
				fail_msg("%s gives %lld", sample->text, (long long)value);
		}
		assert_string_equal(text, "");
	}
}

void check_bad_operands(const char *const *texts, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		AUTO_FREE char *list = xasprintf("%s next", texts[i]);
		const char *text = list;
		struct usdt_operand operand;

		if (usdt_operand_parse(&text, &operand))
			fail_msg("%s is accepted", texts[i]);
		assert_string_equal(text, "next");
	}
}
