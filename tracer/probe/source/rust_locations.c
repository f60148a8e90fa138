/*
 * How rustc passes the values that C does not have: enums, tuples, and what holds a String or the
 * like. It promises nothing, but these rules have held from release to release:
 *
 *	one number or pointer, as Option<&T> is    in a register
 *	two, as Option<i32> and &str are           each as an argument of its own
 *	anything of more than 16 bytes             by its address
 *
 * A plain struct is left alone, since nothing tells whether its function is `extern "C"`.
 */
#include "tracer/probe/source/wanted.h"

enum { WORD = 8, MOST_SCALARS = 256, MOST_STEPS = 256 };

static const struct native_type word = { NATIVE_INTEGER, "u64", .size = WORD };

/* The arguments that a value becomes. */
struct rust_passing {
	bool by_address;
	size_t count;
	struct native_scalar scalars[2];
};

static bool is_unlike_c(const struct native_type *type, unsigned *steps)
{
	type = native_type_resolve(type);
	if (type->kind != NATIVE_STRUCT || ++*steps > MOST_STEPS)
		return false;
	if (native_type_contents(type) || (type->name && *type->name == '('))
		return true;
	for (size_t i = 0; i < type->count; i++)
		if (is_unlike_c(type->members[i].type, steps))
			return true;
	return false;
}

static bool overlap(const struct native_scalar *a, const struct native_scalar *b)
{
	return a->offset < b->offset + b->size && b->offset < a->offset + a->size;
}

/* A tag that lies within a field is unsigned, whatever the field is. Variants must be alike. */
static bool add_scalar(struct rust_passing *passing, const struct native_scalar *scalar)
{
	for (struct native_scalar *known = passing->scalars;
	     known < passing->scalars + passing->count; known++)
		if (overlap(known, scalar))
			return known->offset == scalar->offset && known->size == scalar->size &&
			       known->type->is_signed == scalar->type->is_signed &&
			       (known->type->kind == NATIVE_FLOAT) ==
				       (scalar->type->kind == NATIVE_FLOAT);
	if (passing->count == COUNT_OF(passing->scalars))
		return false;
	passing->scalars[passing->count++] = *scalar;
	return true;
}

static bool holds_array(const struct native_type *type)
{
	type = native_type_resolve(type);
	for (size_t i = 0; native_type_is_record(type) && i < type->count; i++)
		if (holds_array(type->members[i].type))
			return true;
	return type->kind == NATIVE_ARRAY || type->kind == NATIVE_UNION;
}

/* False if releases differ about it, or may. */
static bool find_passing(const struct native_type *type, struct rust_passing *out)
{
	struct native_scalar scalars[MOST_SCALARS];
	uint64_t size = native_type_size(type);
	unsigned steps = 0;
	size_t count;

	*out = (struct rust_passing){ 0 };
	if (size == 0 || !is_unlike_c(type, &steps))
		return false;

	bool is_flat = native_type_flatten(type, scalars, MOST_SCALARS, &count),
	     is_simple = is_flat;
	for (size_t i = 0; i < count; i++) {
		if (scalars[i].size > WORD && size <= 4 * WORD)
			return false;
		is_simple = is_simple && (scalars[i].size == 0 || add_scalar(out, &scalars[i]));
	}
	if (size > 2 * WORD) {
		*out = (struct rust_passing){ true, 1, { { &word, 0, WORD, false } } };
		return true;
	}
	if (is_simple && out->count == 2 && out->scalars[0].offset > out->scalars[1].offset)
		*out = (struct rust_passing){ false, 2, { out->scalars[1], out->scalars[0] } };
	if (is_simple && out->count > 0 && !holds_array(type))
		return out->count == 2 || out->scalars->size == size;
	return false;
}

static bool add_part(struct placement *whole, struct placement part,
		     const struct native_scalar *scalar)
{
	bool is_on_stack = part.passing == PASSED_ON_STACK;

	if (is_on_stack ? whole->part_count > 0 && whole->parts->register_number == PART_ON_STACK
			: part.part_count != 1)
		return false;
	if (is_on_stack)
		whole->stack_offset = part.stack_offset;
	whole->parts[whole->part_count++] =
		(struct placement_part){ is_on_stack ? PART_ON_STACK : part.parts->register_number,
					 scalar->offset, scalar->size };
	return true;
}

bool location_of_rust_argument(struct convention *convention, const struct native_type *type,
			       struct placement *out)
{
	struct rust_passing passing;

	if (!find_passing(type, &passing))
		return false;

	struct placement first = convention_next_argument(convention, passing.scalars[0].type);
	struct placement last =
		passing.count == 2 ? convention_next_argument(convention, passing.scalars[1].type)
				   : first;

	*out = (struct placement){ .passing = PASSED_IN_REGISTERS };
	if (passing.count == 1 ||
	    (first.passing == PASSED_ON_STACK && last.passing == PASSED_ON_STACK &&
	     passing.scalars[1].offset == WORD))
		*out = first;
	else if (!add_part(out, first, &passing.scalars[0]) ||
		 !add_part(out, last, &passing.scalars[1]))
		*out = (struct placement){ .passing = PASSED_UNKNOWN };
	out->by_address = passing.by_address;
	return true;
}

/* Two numbers of one kind come back as C's struct of two such words does. */
bool location_of_rust_result(const struct native_type *type, struct placement *out)
{
	static const struct native_type real = { NATIVE_FLOAT, "f64", .size = WORD };
	struct rust_passing passing;

	if (!find_passing(type, &passing))
		return false;
	if (passing.by_address) {
		*out = convention_result(
			&(struct native_type){ NATIVE_ARRAY, .target = &word, .count = 3 });
		return true;
	}
	*out = (struct placement){ .passing = PASSED_IN_REGISTERS, .part_count = passing.count };
	for (size_t i = 0; i < passing.count; i++) {
		const struct native_scalar *scalar = &passing.scalars[i];
		bool is_float = scalar->type->kind == NATIVE_FLOAT;
		bool follows_its_like =
			i > 0 && is_float == (passing.scalars[0].type->kind == NATIVE_FLOAT);
		struct native_type pair = { NATIVE_ARRAY, .target = is_float ? &real : &word,
					    .count = 2 };

		out->parts[i] = (struct placement_part){
			convention_result(&pair).parts[follows_its_like].register_number,
			scalar->offset, scalar->size
		};
	}
	return true;
}
