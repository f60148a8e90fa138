#include "tests/unit/support/objects.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "arch/arch.h"
#include "arch/jump.h"
#include "base/error.h"
#include "symbols/cfi.h"
#include "symbols/objc.h"
#include "tests/unit/support/unit.h"
#include "tracer/image/basic_block.h"
#include "tracer/image/survey.h"

static char *path_of(const char *name)
{
	return strchr("./", name[0]) ? xstrdup(name) : xasprintf("%s/%s", getenv("TARGETS"), name);
}

static void succeed(struct error *error)
{
	if (error)
		fail_msg("%s", error->message);
}

struct object *open_object(const char *name)
{
	AUTO_FREE char *path = path_of(name);
	struct object *object = NULL;

	succeed(object_open(open(path, O_RDONLY), path, "/", &object));
	return object;
}

void read_object_file(const char *name, struct buffer *out)
{
	AUTO_FREE char *path = path_of(name);

	succeed(buffer_read_file(out, path, SIZE_MAX / 2));
}

const struct symbol *symbol_named(struct object *object, const char *name)
{
	const struct symbol *symbol = object_symbol_named(object, name, NULL);

	if (!symbol)
		fail_msg("there is no symbol %s", name);
	return symbol;
}

char *library_path(const char *soname)
{
	void *library = dlopen(soname, RTLD_LAZY);
	struct link_map *map = NULL;

	if (library && dlinfo(library, RTLD_DI_LINKMAP, &map) == 0)
		return xstrdup(map->l_name);
	fail_msg("%s", dlerror());
	return NULL;
}

struct error *open_bytes(const void *bytes, size_t size, struct object **out)
{
	int fd = memfd_create("object", 0);

	INVARIANT(write(fd, bytes, size) == (ssize_t)size);
	return object_open(fd, "/nowhere/object", "/", out);
}

static void exercise_function(struct survey *survey, uint64_t address)
{
	AUTO_VECTOR struct address_list instructions = { 0 };
	const struct function_shape *shape = survey_function(survey, address);

	survey_instructions(survey, shape, &instructions);
	survey_refuse_trap(survey, address + arch.instruction_alignment);
	VECTOR_EACH(exit, &shape->exits) {
		struct basic_block block;

		INVARIANT(function_shape_contains(shape, *exit));
		if (jump_refuse_cpu())
			break;
		survey_basic_block(survey, *exit, &block);
	}
}

static bool read_own_address(UNUSED struct cfi_stack *stack, uint64_t address, uint64_t *word)
{
	*word = address;
	return true;
}

static void exercise_unwinding(struct cfi *cfi, struct range function)
{
	struct cfi_frame frame = { .pc = function.start + (function.end - function.start) / 2 };

	cfi_step(cfi, 0, &(struct cfi_stack){ .read_word = read_own_address }, &frame);
}

static void exercise_notes(struct object *object)
{
	size_t count;
	const struct usdt_note *notes = object_usdt_notes(object, &count);
	struct usdt_operand operand;

	for (size_t i = 0; i < count; i++)
		for (const char *text = notes[i].operands; *text;)
			usdt_operand_parse(&text, &operand);
}

void exercise_object(struct object *object)
{
	enum { MOST_FUNCTIONS = 200 };
	struct survey *survey = survey_create(object);
	struct cfi *cfi = cfi_create(object, frame_convention.register_count, frame_convention.sp);
	struct arena arena = { 0 };
	size_t count;

	const struct symbol *symbols = object_symbols(object, &count);
	for (size_t i = 0; i < LESSER(count, MOST_FUNCTIONS); i++) {
		INVARIANT(object_symbol_named(object, symbols[i].name, NULL));
		INVARIANT(object_symbol_at(object, symbols[i].address));
		object_copy_of(object, symbols[i].name);
		exercise_function(survey, symbols[i].address);
	}

	const struct frame_range *frames = object_frame_ranges(object, &count);
	for (size_t i = 0; i < LESSER(count, MOST_FUNCTIONS); i++) {
		exercise_function(survey, frames[i].range.start);
		exercise_unwinding(cfi, frames[i].range);
	}

	survey_syscalls(survey, &count);
	survey_imports(survey, &count);
	objc_methods(object, &arena, &count);
	exercise_notes(object);
	arena_deinit(&arena);
	cfi_destroy(cfi);
	survey_destroy(survey);
}

void close_object_at_scope_end(struct object **object)
{
	object_close(*object);
}

/* SplitMix64. */
uint64_t next_random(uint64_t *state)
{
	uint64_t value = *state += 0x9e3779b97f4a7c15;

	value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
	value = (value ^ value >> 27) * 0x94d049bb133111eb;
	return value ^ value >> 31;
}
