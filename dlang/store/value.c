#include "dlang/store/value.h"

#include <endian.h>
#include <math.h>
#include <string.h>

#include "dlang/runtime/pack.h"

bool unpack_word(struct unpacker *unpacker, uint64_t *word)
{
	if (unpacker->end - unpacker->next < WORD)
		return false;
	*word = word_load(unpacker->next);
	unpacker->next += WORD;
	return true;
}

static bool unpack_value(struct unpacker *unpacker, const struct field *field, struct value *value)
{
	*value = (struct value){ .field = field };
	if (!unpack_word(unpacker, &value->word))
		return false;
	if (field_is_word(field))
		return true;

	size_t left = unpacker->end - unpacker->next;
	if (value->word >= left || pack_padded_size(value->word) > left ||
	    unpacker->next[value->word] != '\0')
		return false;
	value->bytes = (const char *)unpacker->next;
	unpacker->next += pack_padded_size(value->word);
	return true;
}

bool unpack_values(struct unpacker *unpacker, const struct field *fields, size_t count,
		   struct value *values)
{
	for (size_t i = 0; i < count; i++)
		if (!unpack_value(unpacker, &fields[i], &values[i]))
			return false;
	return true;
}

size_t value_integer_size(const struct value *value)
{
	unsigned size = value->field->size;

	if (value->field->kind != FIELD_INTEGER || size == 0 || size >= WORD)
		return WORD;

	uint64_t cut = value->field->is_signed ? sign_extend(value->word, 8 * size)
					       : zero_extend(value->word, 8 * size);
	return cut == value->word ? size : WORD;
}

int64_t value_signed(const struct value *value)
{
	return (int64_t)sign_extend(value->word, 8 * value_integer_size(value));
}

uint64_t value_unsigned(const struct value *value)
{
	return zero_extend(value->word, 8 * value_integer_size(value));
}

long double float_from_bytes(const void *bytes, size_t size)
{
	union {
		float single;
		double twice;
		long double extended;
	} number = { .extended = 0 };

	memcpy(&number, bytes, LESSER(size, sizeof number));
	if (size == sizeof number.single)
		return number.single;
	return size == sizeof number.twice ? number.twice : number.extended;
}

long double value_float(const struct value *value)
{
	if (value->field->kind != FIELD_FLOAT)
		return value_signed(value);
	return value->bytes ? float_from_bytes(value->bytes, value->word)
			    : float_from_bytes(&value->word, value->field->size);
}

bool value_is_stack(const struct value *value)
{
	return value->field->kind == FIELD_STACK || value->field->kind == FIELD_KERNEL_STACK;
}

size_t value_frame_count(const struct value *value)
{
	return value->word / WORD;
}

uint64_t value_frame(const struct value *value, size_t index)
{
	return word_load(value->bytes + index * WORD);
}

static bool is_negative(const struct value *value)
{
	return value->field->kind == FIELD_INTEGER && value->field->is_signed &&
	       (int64_t)value->word < 0;
}

/* What is not a number comes last. */
static int compare_floats(long double a, long double b)
{
	return isnan(a) || isnan(b) ? COMPARE(!!isnan(a), !!isnan(b)) : COMPARE(a, b);
}

int value_compare(const struct value *a, const struct value *b)
{
	int order = COMPARE(is_negative(b), is_negative(a));

	if (a->field->kind == FIELD_FLOAT) {
		order = compare_floats(value_float(a), value_float(b));
	} else if (value_is_stack(a) && value_is_stack(b)) {
		size_t count = LESSER(value_frame_count(a), value_frame_count(b));

		for (size_t i = 0; i < count && order == 0; i++)
			order = COMPARE(value_frame(a, i), value_frame(b, i));
	} else if (a->bytes && b->bytes) {
		order = memcmp(a->bytes, b->bytes, LESSER(a->word, b->word));
	}
	return order ? order : COMPARE(a->word, b->word);
}

/* Packed bytes are followed by zeros up to a whole word. */
uint64_t value_prefix(const struct value *value)
{
	if (value->field->kind == FIELD_FLOAT)
		return 0;
	if (!value->bytes)
		return (uint64_t)!is_negative(value) << 63 | value->word >> 1;
	return value_is_stack(value) ? value_frame(value, 0) : be64toh(word_load(value->bytes));
}
