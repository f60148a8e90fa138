/* The ELF reader, on sound files, on images in memory and on damaged files. */
#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "symbols/object_elf.h"
#include "tests/unit/support/objects.h"
#include "tests/unit/support/stepper.h"
#include "tests/unit/support/unit.h"

/* libelf leaks the sections that it has read of some files with a damaged section table. */
const char *__lsan_default_suppressions(void)
{
	return "leak:libelf.so";
}

static void write_file(const char *path, const struct buffer *contents)
{
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0644);

	assert_int_equal(write(fd, contents->bytes, contents->length), contents->length);
}

static void assert_complains(struct object *object, const char *text)
{
	AUTO_ERROR struct error *complaint = object_take_complaint(object);

	assert_non_null(strstr(complaint ? complaint->message : "", text));
}

static void aliases_have_one_preferred_name(UNUSED void **state)
{
	AUTO_OBJECT struct object *object = open_object("symbols");
	const struct symbol *counters = symbol_named(object, "counters");

	assert_string_equal(symbol_named(object, "__shown")->preferred->name, "shown");
	assert_string_equal(symbol_named(object, "also_shown")->preferred->name, "shown");
	assert_string_equal(symbol_named(object, "hidden")->preferred->name, "_exported");
	assert_null(object_symbol_named(object, "shown", symbol_named(object, "shown")));
	assert_int_equal(counters->kind, SYMBOL_DATA);
	assert_ptr_equal(object_symbol_at(object, counters->address + counters->size - 1),
			 counters);
	assert_ptr_not_equal(object_symbol_at(object, counters->address + counters->size),
			     counters);
	assert_false(object_is_stripped(object));
	assert_null(object_take_complaint(object));
}

static void the_c_library_has_versions_ifuncs_and_a_debug_file(UNUSED void **state)
{
	AUTO_FREE char *path = library_path("libc.so.6");
	AUTO_OBJECT struct object *libc = open_object(path);
	const struct symbol *first = symbol_named(libc, "fmemopen");
	const struct symbol *second = object_symbol_named(libc, "fmemopen", first);

	assert_true(second && second->address != first->address);
	assert_null(object_symbol_named(libc, "fmemopen", second));
	assert_string_equal(symbol_named(libc, "cfree")->preferred->name, "free");
	assert_string_equal(symbol_named(libc, "__libc_malloc")->preferred->name, "malloc");
	assert_int_equal(symbol_named(libc, "strlen")->kind, SYMBOL_IFUNC);
	assert_int_equal(symbol_named(libc, "_int_malloc")->kind, SYMBOL_FUNCTION);
	assert_string_equal(object_soname(libc), "libc.so.6");
}

static void a_static_program_has_frames_without_an_index(UNUSED void **state)
{
	AUTO_OBJECT struct object *object = open_object("symbols-static");
	const struct symbol *shown = symbol_named(object, "shown");
	const struct frame_range *frame = object_frame_at(object, shown->address + 1);

	assert_null(object_interpreter(object));
	assert_true(frame && frame->range.start == shown->address &&
		    frame->range.end == shown->address + shown->size);
}

static void usdt_notes_are_read(UNUSED void **state)
{
	AUTO_OBJECT struct object *object = open_object("symbols");
	size_t count;
	const struct usdt_note *note = object_usdt_notes(object, &count);

	assert_int_equal(count, 1);
	assert_string_equal(note->provider, "sample");
	assert_string_equal(note->name, "two-words");
	assert_true(text_starts_with(note->operands, "-8@"));
	assert_string_equal(object_symbol_at(object, note->address)->name, "shown");
}

static void a_file_needs_no_section_headers(UNUSED void **state)
{
	static const char *const names[] = { "symbols", "symbols-sysv" };

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		AUTO_BUFFER struct buffer file = { 0 };
		AUTO_OBJECT struct object *object = NULL;

		read_object_file(names[i], &file);
		Elf64_Ehdr *header = (Elf64_Ehdr *)file.bytes;
		header->e_shoff = header->e_shnum = header->e_shstrndx = 0;

		assert_null(open_bytes(file.bytes, file.length, &object));
		assert_true(object_is_stripped(object));
		assert_non_null(object_frame_at(object, symbol_named(object, "shown")->address));
		assert_null(object_take_complaint(object));
	}
}

static struct object *open_image(uint64_t address)
{
	struct object *object = NULL;

	assert_null(object_open_image((struct image_reader){ own_memory.read, NULL }, address,
				      "/gone/image", "/", &object));
	return object;
}

static void a_relocated_image_gives_what_its_file_does(UNUSED void **state)
{
	Dl_info libc;
	size_t in_file, in_image;

	assert_true(dladdr(dlsym(RTLD_DEFAULT, "gnu_get_libc_version"), &libc));
	AUTO_OBJECT struct object *file = open_object(libc.dli_fname);
	AUTO_OBJECT struct object *image = open_image((uint64_t)libc.dli_fbase);

	assert_string_equal(object_soname(image), "libc.so.6");
	assert_string_equal(object_build_id(image), object_build_id(file));
	object_symbols(file, &in_file);
	object_symbols(image, &in_image);

	/* aarch64's has a bare label on constants that only a section header tells from code. */
	assert_in_range(in_image, in_file - 1, in_file);
	object_frame_ranges(file, &in_file);
	object_frame_ranges(image, &in_image);
	assert_int_equal(in_image, in_file);
	assert_null(object_take_complaint(image));
}

static void the_vdso_has_symbols(UNUSED void **state)
{
	AUTO_OBJECT struct object *vdso = open_image(getauxval(AT_SYSINFO_EHDR));

	assert_true(object_symbol_named(vdso, "__vdso_clock_gettime", NULL) ||
		    object_symbol_named(vdso, "__kernel_clock_gettime", NULL));
}

static void a_debug_link_is_followed_only_to_the_same_build(UNUSED void **state)
{
	AUTO_BUFFER struct buffer library = { 0 };
	AUTO_BUFFER struct buffer debug = { 0 };
	AUTO_OBJECT struct object *linked = open_object("libsymbols-linked.so");

	assert_non_null(object_symbol_named(linked, "hidden", NULL));

	read_object_file("libsymbols-linked.so", &library);
	read_object_file("libsymbols.debug", &debug);
	buffer_append_text(&debug, "another build");
	write_file("library.so", &library);
	write_file("libsymbols.debug", &debug);

	AUTO_FREE char *path = realpath("library.so", NULL);
	AUTO_OBJECT struct object *mismatched = open_object(path);
	assert_null(object_symbol_named(mismatched, "hidden", NULL));
	assert_complains(mismatched, "from another build");
}

static void a_file_may_be_truncated_while_it_is_open(UNUSED void **state)
{
	AUTO_BUFFER struct buffer file = { 0 };

	read_object_file("symbols-static", &file);
	write_file("shrinking", &file);

	AUTO_OBJECT struct object *object = open_object("./shrinking");
	assert_int_equal(truncate("shrinking", 100), 0);
	exercise_object(object);
	assert_complains(object, "truncated");
}

static void every_truncation_gets_a_message(UNUSED void **state)
{
	AUTO_BUFFER struct buffer file = { 0 };

	read_object_file("flows", &file);
	for (size_t size = 0; size < file.length; size += 1 + size / 16) {
		AUTO_OBJECT struct object *object = NULL;
		AUTO_ERROR struct error *error = open_bytes(file.bytes, size, &object);

		if (error) {
			assert_true(
				text_starts_with(error->message, "cannot read /nowhere/object: "));
			continue;
		}
		exercise_object(object);
		assert_complains(object, "/nowhere/object: ");
	}
}

static void damage_anywhere_is_survived(UNUSED void **state)
{
	AUTO_BUFFER struct buffer file = { 0 };
	uint64_t seed = 1;
	size_t opened = 0;

	read_object_file("flows-O0", &file);
	for (int round = 0; round < 300; round++) {
		AUTO_FREE uint8_t *damaged = memcpy(xmalloc(file.length), file.bytes, file.length);
		AUTO_OBJECT struct object *object = NULL;

		for (int i = 0; i <= round; i++)
			damaged[next_random(&seed) % file.length] = (uint8_t)next_random(&seed);

		AUTO_ERROR struct error *error = open_bytes(damaged, file.length, &object);
		if (!error)
			exercise_object(object);
		opened += !error;
	}
	assert_in_range(opened, 150, 300);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(aliases_have_one_preferred_name),
		cmocka_unit_test(the_c_library_has_versions_ifuncs_and_a_debug_file),
		cmocka_unit_test(a_static_program_has_frames_without_an_index),
		cmocka_unit_test(usdt_notes_are_read),
		cmocka_unit_test(a_file_needs_no_section_headers),
		cmocka_unit_test(a_relocated_image_gives_what_its_file_does),
		cmocka_unit_test(the_vdso_has_symbols),
		cmocka_unit_test(a_debug_link_is_followed_only_to_the_same_build),
		cmocka_unit_test(a_file_may_be_truncated_while_it_is_open),
		cmocka_unit_test(every_truncation_gets_a_message),
		cmocka_unit_test(damage_anywhere_is_survived),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
