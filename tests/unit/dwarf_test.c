/* The DWARF reader on one program, as each compiler and each way of packaging describes it. */
#include <fcntl.h>

#include "base/buffer.h"
#include "base/text.h"
#include "symbols/dwarf/lines.h"
#include "symbols/dwarf/names.h"
#include "symbols/dwarf/variables.h"
#include "symbols/object.h"
#include "tests/unit/support/unit.h"

struct subject {
	struct object *object;
	struct debug_info *info;
};

static void succeed(struct error *error)
{
	if (error)
		fail_msg("%s", error->message);
}

static int open_subject(void **state)
{
	AUTO_FREE char *path = xasprintf("%s/%s", getenv("TARGETS"), (const char *)*state);
	struct subject *subject = xcalloc(1, sizeof *subject);

	succeed(object_open(open(path, O_RDONLY), path, "/", &subject->object));
	succeed(debug_info_open(subject->object, NULL, &subject->info));
	*state = subject;
	return 0;
}

static int close_subject(void **state)
{
	struct subject *subject = *state;

	debug_info_close(subject->info);
	object_close(subject->object);
	free(subject);
	return 0;
}

static void assert_declares(const struct native_type *type, const char *name, const char *expected)
{
	AUTO_BUFFER struct buffer text = { 0 };

	native_type_declare(type, name, &text);
	assert_string_equal(buffer_text(&text), expected);
}

static void check_function(const struct subject *subject)
{
	uint64_t address = object_symbol_named(subject->object, "ship", NULL)->address;
	const struct debug_signature *signature;
	struct debug_function *ship;

	succeed(debug_function_at(subject->info, address + 1, &ship));
	assert_int_equal(ship->entry, address);
	assert_string_equal(path_basename(debug_function_position(ship).file), "orders.c");
	succeed(debug_function_signature(ship, &signature));
	assert_declares(&signature->type, ship->name,
			"int ship(double weight, struct order *order, int discount)");
}

static void check_types(struct debug_info *info)
{
	const struct native_type *type;
	int64_t value;

	succeed(debug_type_named(info, NATIVE_TYPEDEF, &(struct name_query){ .name = "customer_t" },
				 &type));
	succeed(native_type_complete(type));
	assert_int_equal(native_type_size(type), 16);

	const struct native_member *rating = &native_type_resolve(type)->members[2];
	assert_int_equal(rating->bit_offset, 65);
	assert_int_equal(rating->bit_size, 5);

	succeed(debug_enumerator_named(info, &(struct name_query){ .name = "LOST" }, &type,
				       &value));
	assert_declares(type, "", "enum state");
	assert_int_equal(value, -1);

	succeed(debug_type_named(info, NATIVE_UNION, &(struct name_query){ .name = "order" },
				 &type));
	assert_null(type);
}

static void check_globals(const struct subject *subject)
{
	const struct debug_variable *global;

	succeed(debug_global_named(subject->info, &(struct name_query){ .name = "motto" },
				   &global));
	assert_declares(global->type, "motto", "const char *volatile motto");
	assert_int_equal(global->address,
			 object_symbol_named(subject->object, "motto", NULL)->address);
	succeed(debug_global_named(subject->info, &(struct name_query){ .name = "grid" }, &global));
	assert_int_equal(native_type_size(global->type), 12);
	assert_int_equal(native_type_size(global->type->target), 6);
}

static void check_inlining(struct debug_info *info)
{
	AUTO_VECTOR struct debug_function_list copies = { 0 };
	AUTO_VECTOR struct line_start_list starts = { 0 };
	AUTO_VECTOR struct source_frame_list frames = { 0 };

	succeed(debug_inlined_copies(info, SIZE_MAX, &copies));
	assert_int_equal(copies.count, 2);
	assert_string_equal(copies.items[0]->name, "book");

	AUTO_FREE char *line = xasprintf("%u", debug_function_position(copies.items[0]).line + 2);
	succeed(debug_line_starts(info, "targets/ord*.c", line, &starts));
	assert_int_equal(starts.count, 2);
	assert_string_equal(starts.items[1].function->name, "book");

	succeed(debug_frames_at(info, starts.items[1].address, &frames));
	assert_string_equal(vector_last(&frames).function->name, "ship");
}

static void describes_the_program(void **state)
{
	const struct subject *subject = *state;

	check_function(subject);
	check_types(subject->info);
	check_globals(subject);
	check_inlining(subject->info);
}

#define BUILT_AS(name)                                                                             \
	{                                                                                          \
		name, describes_the_program, open_subject, close_subject, name                     \
	}

int main(void)
{
	const struct CMUnitTest tests[] = {
		BUILT_AS("orders"),          BUILT_AS("orders-gcc-O0"),
		BUILT_AS("orders-clang-O0"), BUILT_AS("orders-clang-O2"),
		BUILT_AS("orders-dwarf4"),   BUILT_AS("orders-compressed"),
		BUILT_AS("orders-lto"),      BUILT_AS("orders-linked"),
		BUILT_AS("orders-dwz"),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
