#include "tracer/os/clock_source.h"

#include "base/buffer.h"
#include "base/error.h"
#include "base/text.h"

bool clock_source_is_counter(void)
{
	static const char path[] =
		"/sys/devices/system/clocksource/clocksource0/current_clocksource";
	enum { LONGEST_NAME = 64 };
	AUTO_BUFFER struct buffer name = { 0 };

	error_free(buffer_read_file(&name, path, LONGEST_NAME));
	return text_equal(buffer_text(&name), "tsc\n");
}
