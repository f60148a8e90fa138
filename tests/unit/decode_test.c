/* The table of the arguments of system calls, and its kinds on memory that makes no sense. */
#include <errno.h>
#include <seccomp.h>

#include "base/text.h"
#include "tests/unit/support/unit.h"
#include "tracer/probe/decode/call.h"
#include "tracer/probe/decode/decoder.h"

enum { CALL_NUMBERS = 512, ROUNDS = 5, NONSENSE_SIZE = 1 << 14, BASE = 0x10000 };

static uint64_t nonsense[NONSENSE_SIZE / sizeof(uint64_t)];

/* Mostly small numbers and pointers into the nonsense itself, so that walks get somewhere. */
static uint64_t odd_word(void)
{
	uint64_t wide = (uint64_t)random() << 33 ^ (uint64_t)random();

	switch (random() % 5) {
	case 0:
		return wide;
	case 1:
		return (uint64_t)random() % 100;
	case 2:
		return wide & 0x1f001f001f001f;
	default:
		return BASE + (uint64_t)random() % NONSENSE_SIZE / 8 * 8;
	}
}

static size_t read_nonsense(UNUSED void *context, uint64_t address, void *bytes, size_t size)
{
	uint64_t offset = address - BASE;

	if (offset >= NONSENSE_SIZE)
		return 0;
	size = LESSER(size, NONSENSE_SIZE - offset);
	memcpy(bytes, (const char *)nonsense + offset, size);
	return size;
}

static bool always(UNUSED void *context, UNUSED int fd)
{
	return true;
}

static char *odd_name(UNUSED void *context, int fd)
{
	return fd % 2 ? xstrdup("/a>\"\n (deleted)") : NULL;
}

static void check_json_is_balanced(const char *text)
{
	int depth = 0;

	for (bool is_quoted = false; *text; text++) {
		assert_true((unsigned char)*text >= ' ');
		if (is_quoted && *text == '\\')
			text++;
		else if (*text == '"')
			is_quoted = !is_quoted;
		else if (!is_quoted && !strchr("0123456789-:,nulltrue", *text))
			depth += strchr("{[", *text) ? 1 : strchr("]}", *text) ? -1 : 1000;
	}
	assert_int_equal(depth, 0);
}

static void decode_once(const struct call_host *host, const char *name, const struct choice *choice)
{
	static const int64_t results[] = { 0, 1, 3, 200, 1 << 30, -EINTR, -EBADF, -512, -4000 };
	AUTO_BUFFER struct buffer start = { 0 }, whole = { 0 }, json = { 0 };
	struct decoded_call call = { 0 };
	uint64_t arguments[ARCH_SYSCALL_ARGUMENTS];

	for (size_t i = 0; i < COUNT_OF(arguments); i++)
		arguments[i] = odd_word();
	if (choice)
		arguments[decoder_form(host->decoder, name)->selector] = choice->value;
	call_enter(&call, host, name, arguments);
	call_append_text(&call, &start);
	call_return(&call, results[random() % COUNT_OF(results)]);
	call_append_text(&call, &whole);
	call_append_result(&call, &whole);
	call_append_json(&call, &json);
	assert_true(text_starts_with(whole.bytes, start.bytes));
	for (size_t i = 0; i < whole.length; i++)
		assert_in_range(whole.bytes[i], ' ', '~');
	check_json_is_balanced(json.bytes);
	call_deinit(&call);
}

static void every_call_has_a_row_that_shows_nonsense_safely(UNUSED void **state)
{
	struct decoder *decoder = decoder_create();
	struct call_host host = { decoder, 32, NULL, read_nonsense, always, odd_name };

	for (size_t i = 0; i < COUNT_OF(nonsense); i++)
		nonsense[i] = odd_word();
	for (int number = 0; number < CALL_NUMBERS; number++) {
		AUTO_FREE char *name = seccomp_syscall_resolve_num_arch(SCMP_ARCH_NATIVE, number);

		if (name && !decoder_knows(decoder, name))
			fail_msg("%s has no row in tracer/probe/decode/table.c", name);
		for (int round = 0; name && round < ROUNDS; round++) {
			const struct choice *choice = decoder_form(decoder, name)->choices;

			host.limit = round == 0 ? 0 : round == 1 ? 1 << 20 : 32;
			decode_once(&host, name, NULL);
			for (; choice; choice = choice->next)
				decode_once(&host, name, choice);
		}
	}
	decoder_destroy(decoder);
}

static void classes_hold_the_right_calls(UNUSED void **state)
{
	struct decoder *decoder = decoder_create();

	assert_true(decoder_classifies(decoder, "%file", "renameat2"));
	assert_false(decoder_classifies(decoder, "%file", "read"));
	assert_true(decoder_classifies(decoder, "%desc", "read"));
	assert_true(decoder_classifies(decoder, "%desc", "pipe2"));
	assert_true(decoder_classifies(decoder, "%network", "getpeername"));
	assert_true(decoder_classifies(decoder, "%creds", "setresgid"));
	assert_false(decoder_classifies(decoder, "%creds", "setpgid"));
	assert_false(decoder_classifies(decoder, "%nothing", "read"));
	decoder_destroy(decoder);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_call_has_a_row_that_shows_nonsense_safely),
		cmocka_unit_test(classes_hold_the_right_calls),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
