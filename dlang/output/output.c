#include "dlang/output/output.h"

#include "base/sink.h"
#include "base/text.h"

enum { SPILL_SIZE = 64 << 10 };

static const struct output_format *const formats[] = {
	&text_format,     &json_format, &folded_format, &flamegraph_format,
	&perfetto_format, &dot_format,  &pprof_format,  &plain_format,
};

const struct output_format *output_format_at(size_t index)
{
	return index < COUNT_OF(formats) ? formats[index] : NULL;
}

const struct output_format *output_format_named(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(formats); i++)
		if (text_equal(formats[i]->name, name))
			return formats[i];
	return NULL;
}

void output_spill(const struct output *output)
{
	if (output->sink && output->text->length >= SPILL_SIZE)
		sink_flush(output->sink);
}
