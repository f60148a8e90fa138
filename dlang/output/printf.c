/*
 * The compiler has checked each value against its conversion. Even so no conversion relies on
 * that: given a value that it has no meaning for, it shows it as trace() would.
 */
#include "dlang/output/printf.h"

#include <string.h>
#include <time.h>

#include "dlang/output/histogram.h"
#include "dlang/output/show.h"
#include "dlang/runtime/bucket.h"
#include "dlang/runtime/pack.h"

enum { NS_PER_SECOND = 1000000000 };

struct conversion {
	char letter;
	unsigned flags;
	int width;     /* negative to justify left */
	int precision; /* negative if there is none */
};

/* The same conversion in C, which takes the width and the precision as arguments. */
struct c_format {
	char text[sizeof "%#0+ *.*lld"];
};

static struct c_format c_format_for(const struct conversion *conversion, const char *prefix,
				    char letter)
{
	struct c_format format = { "%" };
	char *end = format.text + 1;

	end = stpcpy(end, conversion->flags & FORMAT_ALTERNATE ? "#" : "");
	end = stpcpy(end, conversion->flags & FORMAT_ZEROS ? "0" : "");
	end = stpcpy(end, conversion->flags & FORMAT_PLUS ? "+" : "");
	end = stpcpy(end, conversion->flags & FORMAT_BLANK ? " " : "");
	*stpcpy(stpcpy(end, "*.*"), prefix) = letter;
	return format;
}

static uint64_t number_of(const struct output *output, const struct value *value)
{
	struct symbol_id_name name = { 0 };

	if (!field_is_symbol_id(value->field))
		return value_unsigned(value);
	if (value->word)
		output->namer.name(output->namer.context, value->word, &name);
	return name.address;
}

static void convert_integer(const struct output *output, const struct conversion *conversion,
			    const struct value *value)
{
	char letter = conversion->letter;
	uint64_t number = number_of(output, value);

	if (letter == 'p')
		letter = 'x';
	else if ((letter == 'd' || letter == 'i') && !value->field->is_signed && number > INT64_MAX)
		letter = 'u';
	else if ((letter == 'd' || letter == 'i') && value->field->is_signed &&
		 !field_is_symbol_id(value->field))
		number = value_signed(value);
	buffer_printf(output->text, c_format_for(conversion, "ll", letter).text, conversion->width,
		      conversion->precision, (unsigned long long)number);
}

static void convert_time(struct buffer *out, int64_t ns, const char *layout)
{
	time_t seconds = ns / NS_PER_SECOND;
	struct tm local;
	char text[64];

	tzset();
	if (localtime_r(&seconds, &local))
		buffer_append(out, text, strftime(text, sizeof text, layout, &local));
}

/* The conversions whose result is text, before its precision and width are applied. */
static void convert_to_text(const struct output *output, char letter, const struct value *value)
{
	char c = (char)value->word;

	if (letter == 's' && value->bytes)
		buffer_append_text(output->text, value->bytes);
	else if (letter == 'S' && value->bytes)
		show_escaped(output->text, value->bytes,
			     LESSER(strlen(value->bytes) + 1,
				    value->word + (value->field->kind == FIELD_STRING)));
	else if (letter == 'c')
		buffer_append_char(output->text, c);
	else if (letter == 'C')
		show_escaped(output->text, &c, 1);
	else if (letter == 'Y')
		convert_time(output->text, value_signed(value), "%Y %b %e %T");
	else if (letter == 'T')
		convert_time(output->text, value_signed(value), "%a, %d %b %Y %T %Z");
	else if ((letter == 'a' || letter == 'A') && value->field->kind == FIELD_INTEGER)
		buffer_printf(output->text, "0x%jx", (uintmax_t)value_unsigned(value));
	else
		show_value(output, value);
}

static void convert_text(const struct output *output, const struct conversion *conversion,
			 const struct value *value)
{
	AUTO_BUFFER struct buffer text = { 0 };
	struct output plain = output_into(output, &text);
	size_t start = output->text->length;

	convert_to_text(&plain, conversion->letter, value);
	show_text(output, buffer_text(&text), LESSER(text.length, (size_t)conversion->precision));
	show_padding(output, start, conversion->width);
}

static void convert(const struct output *output, const struct conversion *conversion,
		    const struct value *value)
{
	char letter = conversion->letter;
	int width = conversion->width;

	if (value_is_stack(value))
		show_stack(output, value, GREATER(-width, 0), GREATER(width, 0));
	else if (strchr("diouxXp", letter) && !value->bytes)
		convert_integer(output, conversion, value);
	else if (strchr("eEfgG", letter))
		buffer_printf(output->text, c_format_for(conversion, "L", letter).text, width,
			      conversion->precision, value_float(value));
	else
		convert_text(output, conversion, value);
}

/* What the conversions of one format draw on. */
struct value_supply {
	const struct value *values, *end;
	const struct rows *rows; /* NULL for printf() */
	const struct row *row;
	size_t column;
};

static int take_amount(struct value_supply *supply)
{
	int64_t amount = supply->values < supply->end ? value_signed(supply->values++) : 0;

	return (int)GREATER(LESSER(amount, FORMAT_WIDTH_LIMIT), -FORMAT_WIDTH_LIMIT);
}

static struct conversion resolve(const struct format_piece *piece, struct value_supply *supply)
{
	int width = piece->flags & FORMAT_WIDTH_STAR ? take_amount(supply) : piece->width;
	int precision =
		piece->flags & FORMAT_PRECISION_STAR ? take_amount(supply) : piece->precision;

	/* DTrace takes a precision of 0 for none. */
	return (struct conversion){ .letter = piece->letter,
				    .flags = piece->flags,
				    .width = piece->flags & FORMAT_LEFT ? -abs(width) : width,
				    .precision = precision > 0 ? precision : -1 };
}

/* After the last column, that one repeats. */
static void convert_column(const struct output *output, const struct conversion *conversion,
			   struct value_supply *supply)
{
	static const struct field result = { .kind = FIELD_INTEGER, .size = 8, .is_signed = true };
	const struct column *column = &supply->rows->columns[supply->column];
	const struct measure *measure = &supply->row->measures[supply->column];

	if (aggregation_is_histogram(column->aggregation))
		histogram_append(output, column, measure);
	else
		convert(output, conversion,
			&(struct value){ &result, column_scale(column, measure->value), NULL });
	if (supply->column + 1 < supply->rows->column_count)
		supply->column++;
}

/* printf("%c[1m", 27) is an old way to write an escape sequence, and so is the script's own. */
static bool begins_sequence(const struct format *format, size_t index, const struct value *value)
{
	return format->pieces[index].letter == 'c' && value->word == '\033' &&
	       index + 1 < format->count && format->pieces[index + 1].text[0] == '[';
}

static void append(const struct output *output, const struct format *format,
		   struct value_supply supply)
{
	struct output plain = output_into(output, output->text);

	for (size_t i = 0; i < format->count; i++) {
		const struct format_piece *piece = &format->pieces[i];
		struct conversion conversion = resolve(piece, &supply);

		buffer_append_text(output->text, piece->text);
		if ((piece->flags & FORMAT_AGGREGATION) && supply.rows) {
			convert_column(output, &conversion, &supply);
		} else if (piece->letter && supply.values < supply.end) {
			const struct value *value = supply.values++;

			convert(begins_sequence(format, i, value) ? &plain : output, &conversion,
				value);
		}
	}
}

void printf_append(const struct output *output, const struct format *format,
		   const struct value *values, size_t count)
{
	append(output, format, (struct value_supply){ .values = values, .end = values + count });
}

void printf_convert(const struct output *output, const struct datum *datum, struct arena *arena,
		    struct text_list *out)
{
	const struct format *format = datum->action->format;
	struct value_supply supply = { .values = datum->values,
				       .end = datum->values + datum->count };

	for (size_t i = 0; i < format->count && format->pieces[i].letter; i++) {
		AUTO_BUFFER struct buffer text = { 0 };
		struct output plain = output_into(output, &text);
		struct conversion conversion = resolve(&format->pieces[i], &supply);

		if (supply.values < supply.end)
			convert(&plain, &conversion, supply.values++);
		vector_push(out, arena_strdup(arena, buffer_text(&text)));
	}
}

void printf_append_row(const struct output *output, const struct format *format,
		       const struct rows *rows, const struct row *row)
{
	append(output, format,
	       (struct value_supply){ row->keys, row->keys + rows->key_count, rows, row, 0 });
	output_spill(output);
}
