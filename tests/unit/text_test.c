/* Buffers, errors, the sink, and the matching and escaping of text. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/error.h"
#include "base/sink.h"
#include "base/text.h"
#include "tests/unit/support/unit.h"

static void buffer_formats_text_of_any_length(UNUSED void **state)
{
	for (int width = 1; width < 300; width++) {
		AUTO_BUFFER struct buffer buffer = { 0 };

		buffer_printf(&buffer, "<%*d>", width, 7);
		assert_int_equal(strlen(buffer_text(&buffer)), width + 2);
		assert_true(text_ends_with(buffer_text(&buffer), "7>"));
		buffer_truncate(&buffer, 1);
		assert_string_equal(buffer_text(&buffer), "<");
	}
}

static void reading_stops_at_the_limit(UNUSED void **state)
{
	AUTO_BUFFER struct buffer buffer = { 0 };
	AUTO_ERROR struct error *error = buffer_read_file(&buffer, "/dev/zero", 100000);

	assert_int_equal(error->errno_value, EFBIG);
}

static void errors_gather_context(UNUSED void **state)
{
	errno = ENOENT;
	AUTO_ERROR struct error *error = error_wrap(error_from_errno("file %d", 1), "step %d", 2);

	assert_string_equal(error->message, "step 2: file 1: No such file or directory");
	assert_int_equal(error->errno_value, ENOENT);
	assert_null(error_wrap(NULL, "nothing failed"));
}

static void globs_match(UNUSED void **state)
{
	static const struct {
		const char *pattern, *text;
		bool matches, literal;
	} cases[] = {
		{ "", "any", true, false },         { "read", "read", true, true },
		{ "read", "pread", false, true },   { "*rea?", "pread", true, false },
		{ "[!a-q]*", "read", true, false }, { "a\\*", "ab", false, false },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		assert_int_equal(glob_matches(cases[i].pattern, cases[i].text), cases[i].matches);
		assert_int_equal(glob_is_literal(cases[i].pattern), cases[i].literal);
	}
}

static void only_harmless_text_is_left_unescaped(UNUSED void **state)
{
	static const char *const cases[][2] = {
		{ "tab\tline\n", "tab\tline\n" },
		{ "größe €😀", "größe €😀" },
		{ "\033[2J\r\177", "\\033[2J\\015\\177" },
		{ "\302\233", "\\302\\233" },          /* CSI, well formed */
		{ "\300\257", "\\300\\257" },          /* overlong */
		{ "\355\240\200", "\\355\\240\\200" }, /* a surrogate */
		{ "\342\202", "\\342\\202" },          /* cut short */
		{ "\377", "\\377" },
		{ "a\342\200\217b", "a\\342\\200\\217b" },      /* a right-to-left mark */
		{ "\363\240\201\201", "\\363\\240\\201\\201" }, /* a tag */
		{ "a\342\200\215b", "a\\342\\200\\215b" },      /* a joiner with nothing to join */
		{ "é\342\200\215\342\200\215", "é\342\200\215\\342\\200\\215" },
		{ "🏳\357\270\217\342\200\215🌈", "🏳\357\270\217\342\200\215🌈" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO_BUFFER struct buffer out = { 0 };

		text_append_escaped(&out, cases[i][0], strlen(cases[i][0]));
		assert_string_equal(buffer_text(&out), cases[i][1]);
	}
}

static void near_names_are_suggested_best_first(UNUSED void **state)
{
	static const char *const names[] = { "calloc", "free", "malloc", "malloc", "launch" };
	static const char *const cases[][2] = {
		{ "lanuch", "; did you mean launch?" },
		{ "mallok", "; did you mean malloc or calloc?" },
		{ "FREE", "; did you mean free?" },
		{ "printf", "" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct suggestions suggestions = { .misspelt = cases[i][0] };
		AUTO_BUFFER struct buffer out = { 0 };

		for (size_t j = 0; j < COUNT_OF(names); j++)
			suggestions_offer(&suggestions, names[j]);
		suggestions_append(&suggestions, &out);
		assert_string_equal(buffer_text(&out), cases[i][1]);
	}
}

static void a_message_follows_the_output_before_it(UNUSED void **state)
{
	AUTO_BUFFER struct buffer written = { 0 };
	struct sink output, messages;
	int ends[2];

	assert_return_code(pipe(ends), errno);
	sink_init(&output, ends[1]);
	sink_init(&messages, ends[1]);
	buffer_append_text(&output.pending, "record\n");
	log_message(&(struct log){ "name", &messages, &output }, "bell %c", '\a');
	close(ends[1]);
	assert_null(buffer_read_fd(&written, ends[0], 100));
	assert_string_equal(buffer_text(&written), "record\nname: bell \\007\n");
	close(ends[0]);
	sink_deinit(&output);
	sink_deinit(&messages);
}

static void a_sink_remembers_a_failed_write(UNUSED void **state)
{
	AUTO_CLOSE int full = open("/dev/full", O_WRONLY);
	struct sink sink;

	sink_init(&sink, full);
	buffer_append_text(&sink.pending, "lost");
	sink_flush(&sink);
	assert_int_equal(sink.write_errno, ENOSPC);
	assert_int_equal(sink.pending.length, 0);
	sink_deinit(&sink);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(buffer_formats_text_of_any_length),
		cmocka_unit_test(reading_stops_at_the_limit),
		cmocka_unit_test(errors_gather_context),
		cmocka_unit_test(globs_match),
		cmocka_unit_test(only_harmless_text_is_left_unescaped),
		cmocka_unit_test(near_names_are_suggested_best_first),
		cmocka_unit_test(a_message_follows_the_output_before_it),
		cmocka_unit_test(a_sink_remembers_a_failed_write),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
