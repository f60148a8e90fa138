/* Reads and surveys an ELF file whose every byte may be wrong, as a file and as an image. */
#include <string.h>

#include "base/error.h"
#include "tests/unit/support/objects.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct input {
	const uint8_t *bytes;
	size_t size;
};

static bool read_input(void *context, uint64_t address, void *bytes, size_t size)
{
	const struct input *input = context;

	if (address > input->size || size > input->size - address)
		return false;
	memcpy(bytes, input->bytes + address, size);
	return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct image_reader reader = { read_input, &(struct input){ data, size } };
	AUTO_OBJECT struct object *object = NULL;
	AUTO_ERROR struct error *error =
		size % 8 == 1 ? object_open_image(reader, 0, "/input", "/", &object)
			      : open_bytes(data, size, &object);

	if (!error)
		exercise_object(object);
	return 0;
}
