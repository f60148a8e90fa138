/*
 * The depth of the flow when calls do not pair up.
 *
 * A story is a list of words: > or < for an entry or a return, a letter that names the function,
 * and its frame in hexadecimal. S is a system call and U a USDT probe, which have no frame.
 */
#include <string.h>

#include "base/buffer.h"
#include "dlang/output/flows.h"
#include "tests/unit/support/unit.h"

static const struct {
	const char *story, *depths;
} cases[] = {
	/* Plain calls, and recursion. */
	{ ">a90 >b80 <b80 >b80 >b70 <b70 <b80 <a90", "01112210" },
	/* An exception, caught in a; then the same with a returning at once. */
	{ ">a90 >b80 >c70 >d80 <d80 <a90", "012110" },
	{ ">a90 >a80 >a70 <a90 >b90", "01200" },
	/* Entries alone, and returns alone. */
	{ ">a90 >b80 >b80 >c70 >a90", "01120" },
	{ "<c70 <b80 <a90", "000" },
	/* b jumps into c, which returns for it. */
	{ ">a90 >b80 <c80 >d80", "0111" },
	/* A return whose entry was not seen. */
	{ ">a90 <b80 <a90", "010" },
	{ ">a90 <a80 <a90", "010" },
	/* System calls, one of which never returns. */
	{ ">a90 >S <S >S >b80 <b80 <a90", "0111110" },
	{ ">S >S <S <S", "0000" },
	/* USDT probes among functions, fired from helpers, and abandoned with a function. */
	{ ">a90 >U >b80 >S <S <b80 <U <a90", "01233210" },
	{ ">h80 >U <h80 >b80 <b80 >h80 <U <h80 >b80", "010222120" },
	{ ">a90 >b80 >U >c70 <a90 >a90", "012300" },
	/* A signal handler on a stack far above, which returns, and then one which jumps out. */
	{ ">a90 >h7000090 >b7000080 <b7000080 <h7000090 <a90", "012210" },
	{ ">a90 >h7000090 >b80 <b80 <a90", "01110" },
	/* A coroutine that yields, and is resumed from elsewhere. */
	{ ">a7000090 >c90 >y80 >b7000080 <b7000080 <y80 <c90 <a7000090", "01211110" },
	/* Two tasks take turns on the thread, and one makes a system call. */
	{ ">ac000000100000090 >bc000000200000090 >cc000000100000080 >S <S <bc000000200000090 "
	  "<cc000000100000080 <ac000000100000090 >S",
	  "001220100" },
};

static struct probe *probe_for(struct probe_table *table, const char *word)
{
	struct probe_name name = { "", "", arena_strndup(&table->arena, word + 1, 1),
				   word[0] == '>' ? "entry" : "return" };

	if (word[1] == 'U')
		name.name = word[0] == '>' ? "function-entry" : "function-return";
	return probe_table_add(table, name,
			       word[1] == 'S'   ? LAYER_SYSCALL
			       : word[1] == 'U' ? LAYER_RUNTIME
						: LAYER_PROGRAM);
}

static bool count_ending(void *count, UNUSED struct flow *flow, UNUSED struct open_call *call)
{
	--*(size_t *)count;
	return true;
}

static void check_story(const char *story, const char *expected)
{
	AUTO_FREE char *words = xstrdup(story);
	AUTO_BUFFER struct buffer depths = { 0 };
	struct probe_table table = { 0 };
	size_t open_count = 0;
	struct flows flows = { .listener = { count_ending, &open_count } };

	for (char *rest = words, *word; (word = strsep(&rest, " "));) {
		struct record_header record = { .frame = strtoull(word + 2, NULL, 16) };
		struct flow_step step;

		open_count += word[0] == '>';
		flows_advance(&flows, probe_for(&table, word), &record, true, &step);
		buffer_printf(&depths, "%zu", step.depth);
	}
	flows_end_all(&flows);
	probe_table_deinit(&table);
	assert_string_equal(buffer_text(&depths), expected);
	assert_int_equal(open_count, 0);
}

static void depth_does_not_drift_and_each_call_ends_once(UNUSED void **state)
{
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		check_story(cases[i].story, cases[i].depths);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(depth_does_not_drift_and_each_call_ends_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
