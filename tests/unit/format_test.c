/* Parsing the formats of printf(), and quoting bytes for other languages. */
#include "base/error.h"
#include "base/text.h"
#include "dlang/format.h"
#include "dlang/output/quote.h"
#include "tests/unit/support/unit.h"

static void modifiers_come_in_any_order(UNUSED void **state)
{
	static const char *const spellings[] = { "5%% %-@8.03llx!", "5%% %8@-.3llx!" };
	struct arena arena = { 0 };

	for (size_t i = 0; i < COUNT_OF(spellings); i++) {
		const struct format *format;

		assert_null(format_parse(&arena, spellings[i], &format));
		assert_int_equal(format->count, 2);
		assert_string_equal(format->pieces[0].text, "5% ");
		assert_int_equal(format->pieces[0].flags, FORMAT_LEFT | FORMAT_AGGREGATION);
		assert_int_equal(format->pieces[0].width, 8);
		assert_int_equal(format->pieces[0].precision, 3);
		assert_string_equal(format->pieces[0].prefix, "ll");
		assert_int_equal(format->pieces[0].letter, 'x');
		assert_string_equal(format->pieces[1].text, "!");
		assert_int_equal(format->pieces[1].letter, 0);
	}
	arena_deinit(&arena);
}

static void mistakes_are_named(UNUSED void **state)
{
	static const char *const cases[][2] = {
		{ "%d %", "conversion 2 of the format: it lacks a letter" },
		{ "%1$d", "numbered arguments" },
		{ "%5%", "no flags" },
		{ "%1.2.3d", "more than one" },
		{ "%**d", "more than one width" },
		{ "%n", "not one of" },
		{ "%99999999999999999999d", "limit" },
	};
	struct arena arena = { 0 };

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		const struct format *format;
		AUTO_ERROR struct error *error = format_parse(&arena, cases[i][0], &format);

		assert_true(error && strstr(error->message, cases[i][1]));
	}
	arena_deinit(&arena);
}

static void any_bytes_stay_text(UNUSED void **state)
{
	static const char bytes[] = "<\"\\&\n\033\377é\uffff";
	AUTO_BUFFER struct buffer json = { 0 };
	AUTO_BUFFER struct buffer xml = { 0 };
	AUTO_BUFFER struct buffer dot = { 0 };

	quote_json_text(&json, bytes);
	quote_xml(&xml, bytes, strlen(bytes));
	quote_dot(&dot, bytes);
	assert_string_equal(json.bytes, "\"<\\\"\\\\&\\n\\u001b\\ufffdé\\uffff\"");
	assert_string_equal(xml.bytes, "&lt;&quot;\\&amp;\n\\033\\377é\\357\\277\\277");
	assert_string_equal(dot.bytes, "<\\\"\\\\&amp; \\\\033\\\\377é\\\\357\\\\277\\\\277");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(modifiers_come_in_any_order),
		cmocka_unit_test(mistakes_are_named),
		cmocka_unit_test(any_bytes_stay_text),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
