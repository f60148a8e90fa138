/*
 * The format of pprof: one message of Protocol Buffers, compressed with gzip.
 *
 *	sample -> locations -> lines -> function
 *	                    -> mapping
 *
 * Each aggregation that has a stack or a function among its keys is a sample type, each of its rows
 * a sample, and its other keys are the sample's labels. Fields may come in any order, so a string,
 * mapping, function or location is written when it is first used. Only the samples wait for the
 * end, since each has a value for every type.
 */
#include <inttypes.h>
#include <stdio.h>
#include <zlib.h>

#include "base/clock.h"
#include "base/map.h"
#include "base/sink.h"
#include "base/text.h"
#include "dlang/output/protobuf.h"
#include "dlang/output/show.h"

/* The numbers of the fields, from profile.proto. */
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE = 2,
	PROFILE_MAPPING = 3,
	PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5,
	PROFILE_STRING = 6,
	PROFILE_TIME_NS = 9,
	PROFILE_DURATION_NS = 10,
	PROFILE_PERIOD_TYPE = 11,
	PROFILE_PERIOD = 12,
	PROFILE_DEFAULT_TYPE = 14,
};
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATION = 1, SAMPLE_VALUE, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT };
enum { MAPPING_ID = 1, MAPPING_FILE = 5, MAPPING_HAS_FUNCTIONS = 7 };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_FILE = 4 };

enum { GZIP_WINDOW_BITS = 16 + MAX_WBITS, GZIP_MEMORY_LEVEL = 8 };

struct sample {
	const char *identity; /* its locations and labels, encoded. No number in them is 0 */
	VECTOR(int64_t) values;
};

/* Whatever the maps hold but samples is a number in the profile, counted from 1. */
struct pprof_state {
	struct arena arena;
	struct buffer profile;
	struct map strings, mappings, functions, locations, samples_by_identity;
	VECTOR(struct sample *) samples;
	VECTOR(const char *) types; /* the aggregations' names */
	uint64_t start_ns;
};

/* Gives a name the next number if it has none yet, and says whether it did. */
static bool number_name(struct pprof_state *state, struct map *map, const char *name,
			uint64_t *number)
{
	*number = (uintptr_t)map_get_name(map, name);
	if (*number)
		return false;
	*number = map->count + 1;
	map_put_name(map, arena_strdup(&state->arena, name), (void *)(uintptr_t)*number);
	return true;
}

/* A string must be UTF-8, and pprof prints it on a terminal as it is. */
static uint64_t string_number(struct pprof_state *state, const char *text)
{
	AUTO_BUFFER struct buffer escaped = { 0 };
	uint64_t number;

	if (number_name(state, &state->strings, text, &number)) {
		text_append_escaped(&escaped, text, strlen(text));
		protobuf_message(&state->profile, PROFILE_STRING, &escaped);
	}
	return number;
}

static uint64_t mapping_number(struct pprof_state *state, const char *module)
{
	AUTO_BUFFER struct buffer mapping = { 0 };
	uint64_t number;

	if (number_name(state, &state->mappings, module, &number)) {
		protobuf_number(&mapping, MAPPING_ID, number);
		protobuf_number(&mapping, MAPPING_FILE, string_number(state, module));
		protobuf_number(&mapping, MAPPING_HAS_FUNCTIONS, true);
		protobuf_message(&state->profile, PROFILE_MAPPING, &mapping);
	}
	return number;
}

static uint64_t function_number(struct pprof_state *state, const char *name, const char *file)
{
	AUTO_FREE char *identity = xasprintf("%s\n%s", name, file);
	AUTO_BUFFER struct buffer function = { 0 };
	uint64_t number;

	if (number_name(state, &state->functions, identity, &number)) {
		protobuf_number(&function, FUNCTION_ID, number);
		protobuf_number(&function, FUNCTION_NAME, string_number(state, name));
		protobuf_number(&function, FUNCTION_FILE, string_number(state, file));
		protobuf_message(&state->profile, PROFILE_FUNCTION, &function);
	}
	return number;
}

static void append_line(struct pprof_state *state, struct buffer *location, const char *function,
			const struct symbol_id_source *source)
{
	AUTO_BUFFER struct buffer line = { 0 };
	const char *file = source && source->path ? source->path : "";

	protobuf_number(&line, LINE_FUNCTION, function_number(state, function, file));
	protobuf_number(&line, LINE_NUMBER, source ? source->line : 0);
	protobuf_message(location, LOCATION_LINE, &line);
}

/* Code with no symbol goes by where its function starts, so that the samples in it add up. */
static char *function_name(const struct symbol_id_name *name)
{
	if (name->symbol)
		return xstrdup(name->symbol);
	if (name->module)
		return xasprintf("%s:0x%" PRIx64, name->module,
				 name->module_offset - name->symbol_offset);
	return name->address ? xasprintf("0x%" PRIx64, name->address) : xstrdup("(no stack)");
}

static void write_location(const struct output *output, uint64_t symbol_id, uint64_t number)
{
	const struct symbol_id_namer *namer = &output->namer;
	struct pprof_state *state = output->state;
	AUTO_BUFFER struct buffer location = { 0 };
	struct symbol_id_name name;
	size_t count;

	namer->name(namer->context, symbol_id, &name);
	protobuf_number(&location, LOCATION_ID, number);
	protobuf_number(&location, LOCATION_MAPPING,
			mapping_number(state, name.module ? name.module : "[anon]"));
	protobuf_number(&location, LOCATION_ADDRESS, name.address);

	const struct symbol_id_source *sources = namer->sources(namer->context, symbol_id, &count);
	AUTO_FREE char *outermost = function_name(&name);

	for (size_t i = 0; i + 1 < count; i++)
		append_line(state, &location, sources[i].function, &sources[i]);
	append_line(state, &location, outermost, count ? &sources[count - 1] : NULL);
	protobuf_message(&state->profile, PROFILE_LOCATION, &location);
}

static uint64_t location_number(const struct output *output, uint64_t symbol_id)
{
	struct map *locations = &((struct pprof_state *)output->state)->locations;
	uint64_t number = (uintptr_t)map_get(locations, symbol_id);

	if (!number) {
		number = locations->count + 1;
		map_put(locations, symbol_id, (void *)(uintptr_t)number);
		write_location(output, symbol_id, number);
	}
	return number;
}

static void append_stack(const struct output *output, struct buffer *sample,
			 const struct value *stack)
{
	size_t count = value_frame_count(stack);

	/* pprof takes the first mapping for the program's, which is where a stack begins. */
	location_number(output, count ? value_frame(stack, count - 1) : 0);
	for (size_t i = 0; i < GREATER(count, 1); i++)
		protobuf_number(sample, SAMPLE_LOCATION,
				location_number(output, count ? value_frame(stack, i) : 0));
}

static void append_label(const struct output *output, struct buffer *sample,
			 const struct value *key, size_t position)
{
	AUTO_FREE char *name = xasprintf("key%zu", position);
	AUTO_BUFFER struct buffer text = { 0 };
	AUTO_BUFFER struct buffer label = { 0 };
	struct output plain = output_into(output, &text);

	show_value(&plain, key);
	protobuf_number(&label, LABEL_KEY, string_number(output->state, name));
	protobuf_number(&label, LABEL_TEXT, string_number(output->state, buffer_text(&text)));
	protobuf_message(sample, SAMPLE_LABEL, &label);
}

/* The key that gives a row's locations: its first stack, or else its first function or address. */
static const struct value *place_of(const struct rows *rows, const struct row *row)
{
	const struct value *place = NULL;

	for (const struct value *key = row->keys; key < row->keys + rows->key_count; key++) {
		if (key->field->kind == FIELD_STACK)
			return key;
		if (!place &&
		    (key->field->kind == FIELD_SYMBOL || key->field->kind == FIELD_ADDRESS))
			place = key;
	}
	return place;
}

static struct sample *sample_of(const struct output *output, const struct rows *rows,
				const struct row *row, const struct value *place)
{
	struct pprof_state *state = output->state;
	AUTO_BUFFER struct buffer identity = { 0 };

	if (value_is_stack(place))
		append_stack(output, &identity, place);
	else
		protobuf_number(&identity, SAMPLE_LOCATION, location_number(output, place->word));
	for (size_t i = 0; i < rows->key_count; i++)
		if (&row->keys[i] != place && row->keys[i].field->kind != FIELD_KERNEL_STACK)
			append_label(output, &identity, &row->keys[i], i + 1);

	struct sample *sample = map_get_name(&state->samples_by_identity, identity.bytes);
	if (!sample) {
		sample = ARENA_NEW(&state->arena, struct sample);
		sample->identity = arena_strdup(&state->arena, identity.bytes);
		map_put_name(&state->samples_by_identity, sample->identity, sample);
		vector_push(&state->samples, sample);
	}
	return sample;
}

static size_t type_of(struct pprof_state *state, const struct aggregation *aggregation)
{
	const char *name = *aggregation->name && !text_equal(aggregation->name, "_")
				   ? aggregation->name
				   : "samples";

	for (size_t i = 0; i < state->types.count; i++)
		if (text_equal(state->types.items[i], name))
			return i;
	vector_push(&state->types, name);
	return state->types.count - 1;
}

static void add_rows(struct output *output, const struct rows *rows,
		     UNUSED const struct action *printa)
{
	VECTOR_EACH(row, rows) {
		const struct value *place = place_of(rows, row);
		struct sample *sample = place ? sample_of(output, rows, row, place) : NULL;

		for (size_t i = 0; sample && i < rows->column_count; i++) {
			size_t type = type_of(output->state, rows->columns[i].aggregation);

			while (sample->values.count <= type)
				vector_push(&sample->values, 0);
			sample->values.items[type] +=
				column_scale(&rows->columns[i], row->measures[i].value);
		}
	}
}

/* The last word of an aggregation's name may give its unit, as in @bytes and @wait_ns. */
static const char *unit_of(const char *name)
{
	static const char *const units[][2] = { { "bytes", "bytes" },
						{ "ns", "nanoseconds" },
						{ "us", "microseconds" },
						{ "ms", "milliseconds" } };
	const char *word = strrchr(name, '_') ? strrchr(name, '_') + 1 : name;

	for (size_t i = 0; i < COUNT_OF(units); i++)
		if (text_equal(word, units[i][0]))
			return units[i][1];
	return "count";
}

static void write_type(struct pprof_state *state, unsigned field, const char *name)
{
	AUTO_BUFFER struct buffer type = { 0 };

	protobuf_number(&type, TYPE_NAME, string_number(state, name));
	protobuf_number(&type, TYPE_UNIT, string_number(state, unit_of(name)));
	protobuf_message(&state->profile, field, &type);
}

static void write_sample(struct pprof_state *state, const struct sample *sample)
{
	AUTO_BUFFER struct buffer message = { 0 };

	buffer_append_text(&message, sample->identity);
	for (size_t i = 0; i < state->types.count; i++)
		protobuf_number(&message, SAMPLE_VALUE,
				i < sample->values.count ? sample->values.items[i] : 0);
	protobuf_message(&state->profile, PROFILE_SAMPLE, &message);
}

static void append_gzip(struct buffer *out, const struct buffer *plain)
{
	z_stream stream = { .next_in = (Bytef *)plain->bytes, .avail_in = plain->length };
	Bytef piece[BUFSIZ];

	if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS,
			 GZIP_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
		fatal("out of memory");
	for (int result = Z_OK; result == Z_OK;) {
		stream.next_out = piece;
		stream.avail_out = sizeof piece;
		result = deflate(&stream, Z_FINISH);
		buffer_append(out, piece, sizeof piece - stream.avail_out);
	}
	deflateEnd(&stream);
}

/* String 0 must be the empty one. */
static void start(struct output *output)
{
	struct pprof_state *state = output->state;

	state->start_ns = clock_now_ns(CLOCK_MONOTONIC);
	protobuf_bytes(&state->profile, PROFILE_STRING, "", 0);
	protobuf_number(&state->profile, PROFILE_TIME_NS, clock_now_ns(CLOCK_REALTIME));
}

static void finish(struct output *output)
{
	struct pprof_state *state = output->state;
	struct buffer *profile = &state->profile;

	if (state->types.count == 0) {
		log_message(output->log, "the profile is empty: it is made from an aggregation "
					 "such as @[ustack()] = count()");
		vector_push(&state->types, "samples");
	}
	VECTOR_EACH(name, &state->types)
		write_type(state, PROFILE_SAMPLE_TYPE, *name);
	VECTOR_EACH(sample, &state->samples)
		write_sample(state, *sample);
	write_type(state, PROFILE_PERIOD_TYPE, state->types.items[0]);
	protobuf_number(profile, PROFILE_PERIOD, 1);
	protobuf_number(profile, PROFILE_DEFAULT_TYPE, string_number(state, state->types.items[0]));
	protobuf_number(profile, PROFILE_DURATION_NS,
			clock_now_ns(CLOCK_MONOTONIC) - state->start_ns);
	append_gzip(output->text, profile);
}

static void deinit(struct output *output)
{
	struct pprof_state *state = output->state;

	VECTOR_EACH(sample, &state->samples)
		vector_deinit(&(*sample)->values);
	vector_deinit(&state->samples);
	vector_deinit(&state->types);
	map_deinit(&state->strings);
	map_deinit(&state->mappings);
	map_deinit(&state->functions);
	map_deinit(&state->locations);
	map_deinit(&state->samples_by_identity);
	buffer_deinit(&state->profile);
	arena_deinit(&state->arena);
}

const struct output_format pprof_format = {
	.name = "pprof",
	.state_size = sizeof(struct pprof_state),
	.is_binary = true,
	.start = start,
	.rows = add_rows,
	.finish = finish,
	.deinit = deinit,
};
