/* dlang/compile/layout.h: where the C compiler puts the members of a struct or union. */
#pragma once

#include "base/vector.h"
#include "dlang/compile/type.h"

/* What attributes ask of a declaration or a type. */
struct layout_request {
	bool is_packed;
	uint32_t alignment;   /* at least this, or 0 */
	uint32_t mode_size;   /* of the integer that replaces the declared one, or 0 */
	uint32_t vector_size; /* of the vector that replaces the declared type, or 0 */
};

struct declared_member {
	struct member member; /* without its offset */
	bool is_bit_field;    /* also if its width is 0 */
	struct layout_request request;
};

struct declared_member_list {
	VECTOR_FIELDS(struct declared_member);
};

/* Completes the record's body. `pack` is the value of #pragma pack, or 0. */
void layout_record(struct arena *arena, const struct type *record,
		   const struct declared_member_list *members, struct layout_request request,
		   uint32_t pack);
