/* dlang/store/value.h: reading packed values (dlang/runtime/pack.h), which may be damaged. */
#pragma once

#include "dlang/runtime/descriptor.h"

/* It points into the packed bytes. */
struct value {
	const struct field *field;
	uint64_t word;     /* a number or a symbol ID; otherwise the size of `bytes` */
	const char *bytes; /* NULL for a word; otherwise a NUL follows them */
};

struct unpacker {
	const uint8_t *next, *end;
};

/* These fail if the bytes are not what the packer would have written. */
bool unpack_word(struct unpacker *unpacker, uint64_t *word);
bool unpack_values(struct unpacker *unpacker, const struct field *fields, size_t count,
		   struct value *values);

/* In bytes: that of its field, or a word if arithmetic on int has outgrown that. */
size_t value_integer_size(const struct value *value);

/* An integer cut to that size, then extended. */
int64_t value_signed(const struct value *value);
uint64_t value_unsigned(const struct value *value);

/* A floating-point number of 4 or 8 bytes, or else the platform's long double. */
long double float_from_bytes(const void *bytes, size_t size);
long double value_float(const struct value *value);

bool value_is_stack(const struct value *value);
size_t value_frame_count(const struct value *value);
uint64_t value_frame(const struct value *value, size_t index);

/* The order of keys: numbers by value, strings by their bytes, stacks frame by frame. */
int value_compare(const struct value *a, const struct value *b);

/* A number whose order is that of the values wherever two such numbers differ. */
uint64_t value_prefix(const struct value *value);
