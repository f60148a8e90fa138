/* A kill can end a write to a target's memory at each 4,096 bytes from its start. */
#include <unistd.h>

#include "base/bits.h"
#include "tests/unit/support/unit.h"
#include "tracer/os/memory.h"

enum { FIRST_ADDRESS = 1 << 20 };

static uint8_t source[3 * SMALLEST_PAGE];
static uint64_t next_address;
static const uint8_t *next_byte;

/* It stands in for libc's. */
ssize_t pwrite(UNUSED int fd, const void *buf, size_t n, off_t offset)
{
	assert_true(n <= SMALLEST_PAGE || offset % SMALLEST_PAGE == 0);
	assert_int_equal(offset, next_address);
	assert_ptr_equal(buf, next_byte);
	next_address += n;
	next_byte += n;
	return (ssize_t)n;
}

static void no_write_can_end_inside_a_page(UNUSED void **state)
{
	const size_t sizes[] = { 1, SMALLEST_PAGE, SMALLEST_PAGE + 1, sizeof source };

	for (uint64_t offset = 0; offset < SMALLEST_PAGE; offset += 273) {
		for (size_t i = 0; i < COUNT_OF(sizes); i++) {
			next_address = FIRST_ADDRESS + offset;
			next_byte = source;
			assert_true(memory_poke(0, next_address, source, sizes[i]));
			assert_ptr_equal(next_byte, source + sizes[i]);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(no_write_can_end_inside_a_page) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
