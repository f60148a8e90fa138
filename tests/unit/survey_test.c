/* What the survey finds and a trace cannot show. tests/exits/ and tests/hazards/ have the rest. */
#include <sys/syscall.h>

#include "arch/arch.h"
#include "base/error.h"
#include "base/text.h"
#include "symbols/object_elf.h"
#include "tests/unit/support/objects.h"
#include "tests/unit/support/unit.h"
#include "tracer/image/survey.h"

static struct instruction instruction_at(const struct object *object, uint64_t address)
{
	struct instruction instruction;
	size_t size;
	const uint8_t *bytes = object_bytes(object, address, &size);

	assert_true(instruction_decode(bytes, size, address, &instruction));
	return instruction;
}

static void check_dispatchers(const char *file, const char *prefix)
{
	AUTO_OBJECT struct object *object = open_object(file);
	struct survey *survey = survey_create(object);
	size_t count, checked = 0;
	const struct symbol *symbols = object_symbols(object, &count);

	for (const struct symbol *symbol = symbols; symbol < symbols + count; symbol++) {
		if (symbol->kind != SYMBOL_FUNCTION || !text_starts_with(symbol->name, prefix))
			continue;

		const struct function_shape *shape = survey_function(survey, symbol->address);
		checked += shape->exits.count > 0;
		VECTOR_EACH(exit, &shape->exits)
			if (instruction_at(object, *exit).indirect)
				fail_msg("%s of %s would trap at each dispatch", symbol->name,
					 file);
	}
	survey_destroy(survey);
	assert_true(checked > 0);
}

static void a_dispatch_is_no_exit(UNUSED void **state)
{
	static const char *const files[] = { "flows",         "flows-O0",       "flows-fixed",
					     "flows-clang",   "flows-clang-Os", "flows-lld",
					     "flows-stripped" };

	for (size_t i = 0; i < COUNT_OF(files); i++)
		check_dispatchers(files[i], "dispatch_");
	check_dispatchers("/usr/bin/python3", "_PyEval_EvalFrameDefault");
	check_dispatchers("/usr/bin/php", "execute_ex");
	check_dispatchers("hazards/go_recover/target", "main.choose");
}

/* With another build-id and no checksum to match, no debug file is taken. */
static struct object *open_without_debug_file(const char *path)
{
	static const char note_start[] = "\x03\0\0\0GNU";
	AUTO_BUFFER struct buffer file = { 0 };
	struct object *object = NULL;

	read_object_file(path, &file);
	((char *)memmem(file.bytes, file.length, note_start,
			sizeof note_start))[sizeof note_start]++;
	assert_null(open_bytes(file.bytes, file.length, &object));
	assert_true(object_is_stripped(object));
	return object;
}

static bool same_addresses(const struct address_list *a, const struct address_list *b)
{
	return a->count == b->count &&
	       (a->count == 0 || memcmp(a->items, b->items, a->count * sizeof *a->items) == 0);
}

static void stripping_changes_no_exit(UNUSED void **state)
{
	AUTO_FREE char *path = library_path("libc.so.6");
	AUTO_OBJECT struct object *whole = open_object(path);
	AUTO_OBJECT struct object *stripped = open_without_debug_file(path);
	struct survey *informed = survey_create(whole), *blind = survey_create(stripped);
	size_t count, compared = 0, differing = 0;
	const struct symbol *symbols = object_symbols(whole, &count);

	for (const struct symbol *symbol = symbols; symbol < symbols + count; symbol++) {
		const struct frame_range *frame = object_frame_at(whole, symbol->address);

		if (symbol->kind != SYMBOL_FUNCTION || symbol->preferred != symbol || !frame ||
		    frame->range.start != symbol->address ||
		    frame->range.end != symbol->address + symbol->size)
			continue;
		compared++;
		if (!same_addresses(&survey_function(informed, symbol->address)->exits,
				    &survey_function(blind, symbol->address)->exits)) {
			print_message("%s differs\n", symbol->name);
			differing++;
		}
	}
	survey_destroy(informed);
	survey_destroy(blind);
	assert_true(compared > 3000);
	assert_int_equal(differing, 0);
}

static long syscall_number_in(struct object *object, struct survey *survey, const char *function)
{
	size_t count;
	const struct syscall_site *sites = survey_syscalls(survey, &count);

	for (size_t i = 0; i < count; i++)
		if (object_symbol_at(object, sites[i].address) ==
		    symbol_named(object, function)->preferred)
			return sites[i].number;
	fail_msg("%s makes no system call", function);
	return 0;
}

static void system_calls_have_their_numbers(UNUSED void **state)
{
	AUTO_FREE char *path = library_path("libc.so.6");
	AUTO_OBJECT struct object *libc = open_object(path);
	struct survey *survey = survey_create(libc);
	size_t count, unknown = 0;
	const struct syscall_site *sites = survey_syscalls(survey, &count);

	for (size_t i = 0; i < count; i++) {
		assert_int_equal(instruction_at(libc, sites[i].address).flow, FLOW_SYSCALL);
		unknown += sites[i].number < 0;
	}
	assert_in_range(unknown, 1, count / 50);
	assert_int_equal(syscall_number_in(libc, survey, "execve"), SYS_execve);
	assert_int_equal(syscall_number_in(libc, survey, "pthread_sigmask"), SYS_rt_sigprocmask);
	assert_int_equal(syscall_number_in(libc, survey, "__lll_lock_wait"), SYS_futex);
	assert_int_equal(syscall_number_in(libc, survey, "syscall"), -1);
	survey_destroy(survey);
}

static void a_call_that_two_numbers_reach_has_none(UNUSED void **state)
{
	AUTO_OBJECT struct object *object = open_object("shared_site");
	struct survey *survey = survey_create(object);

	assert_int_equal(syscall_number_in(object, survey, "own_or_parent"), -1);
	survey_destroy(survey);
}

static void a_trap_goes_only_where_an_instruction_starts(UNUSED void **state)
{
	AUTO_OBJECT struct object *object = open_object("hazards/data_in_code/target");
	struct survey *survey = survey_create(object);
	uint64_t entry = symbol_named(object, "holds_constant")->address;
	struct instruction jump = instruction_at(object, entry);

	assert_null(survey_refuse_trap(survey, entry));
	assert_null(survey_refuse_trap(survey, jump.target));
	assert_non_null(strstr(survey_refuse_trap(survey, entry + 1), "middle of an instruction"));
	assert_non_null(strstr(survey_refuse_trap(survey, entry + jump.size), "as data"));
	assert_non_null(survey_refuse_trap(survey, entry + jump.size + 4));
	assert_non_null(strstr(survey_refuse_trap(survey, UINT64_C(1) << 40), "not in the file"));
	survey_destroy(survey);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_dispatch_is_no_exit),
		cmocka_unit_test(stripping_changes_no_exit),
		cmocka_unit_test(system_calls_have_their_numbers),
		cmocka_unit_test(a_call_that_two_numbers_reach_has_none),
		cmocka_unit_test(a_trap_goes_only_where_an_instruction_starts),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
