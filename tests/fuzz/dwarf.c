/* Asks the DWARF reader for everything about a file whose every byte may be wrong. */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "arch/convention.h"
#include "base/buffer.h"
#include "symbols/dwarf/lines.h"
#include "symbols/dwarf/location.h"
#include "symbols/dwarf/names.h"
#include "symbols/dwarf/variables.h"
#include "symbols/object.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool succeeds(struct error *error)
{
	bool success = error == NULL;

	error_free(error);
	return success;
}

static bool read_register(UNUSED void *context, unsigned number, uint8_t bytes[WIDEST_REGISTER])
{
	memset(bytes, (int)number, WIDEST_REGISTER);
	return true;
}

static bool read_memory(UNUSED void *context, uint64_t address, void *bytes, size_t size)
{
	memset(bytes, 1, size);
	return address % 2 == 0;
}

static void try_type(const struct native_type *type)
{
	AUTO_BUFFER struct buffer text = { 0 };

	native_type_declare(type, "name", &text);
	if (succeeds(native_type_complete(type))) {
		struct convention convention = convention_start(type);

		convention_next_argument(&convention, type);
	}
	if (native_type_resolve(type)->kind == NATIVE_POINTER)
		error_free(native_type_complete(native_type_resolve(type)->target));
}

static void try_variable(struct debug_info *info, const struct debug_variable *variable,
			 const struct line_start *start)
{
	struct machine_view machine = { read_register, read_memory, NULL, 0, NULL };
	const struct debug_location *location;
	uint64_t address;

	try_type(variable->type);
	if (!succeeds(debug_location_prepare(info, variable, start->function, start->address,
					     &location)))
		return;

	uint64_t size = native_type_size(variable->type);
	AUTO_FREE void *buffer = size < 4096 ? xmalloc(size) : NULL;
	debug_location_find(location, &machine, buffer, &address);
}

static void try_line(struct debug_info *info, const struct line_start *start)
{
	AUTO_VECTOR struct debug_variable_list locals = { 0 };
	AUTO_VECTOR struct source_frame_list frames = { 0 };
	const struct debug_signature *signature;

	error_free(debug_frames_at(info, start->address, &frames));
	if (succeeds(debug_function_signature(start->function, &signature)))
		try_type(&signature->type);
	debug_passed_value(info, start->address, 5);
	error_free(debug_locals(info, start->function, start->address, &locals));
	VECTOR_EACH(local, &locals)
		try_variable(info, *local, start);
}

static void try_everything(struct debug_info *info)
{
	AUTO_VECTOR struct debug_function_list copies = { 0 };
	AUTO_VECTOR struct line_start_list starts = { 0 };
	const struct native_type *type;
	const struct debug_variable *global;
	int64_t value;

	if (succeeds(debug_type_named(info, NATIVE_TYPEDEF, &(struct name_query){ .name = "order" },
				      &type)) &&
	    type)
		try_type(type);
	error_free(debug_enumerator_named(info, &(struct name_query){ .name = "PAID" }, &type,
					  &value));
	error_free(debug_global_named(info, &(struct name_query){ .name = "count" }, &global));
	error_free(debug_inlined_copies(info, SIZE_MAX, &copies));
	error_free(debug_line_starts(info, "", "", &starts));
	VECTOR_EACH(start, &starts)
		try_line(info, start);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int fd = memfd_create("input", 0);
	struct debug_info *info;
	struct object *object;

	INVARIANT(write(fd, data, size) == (ssize_t)size);
	if (!succeeds(object_open(fd, "/input", "/", &object)))
		return 0;
	if (succeeds(debug_info_open(object, NULL, &info))) {
		try_everything(info);
		debug_info_close(info);
	}
	object_close(object);
	return 0;
}
