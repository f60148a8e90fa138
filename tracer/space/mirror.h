/* tracer/space/mirror.h: the copy of a space's undo log that is in the rescue's tables. */
#pragma once

#include "base/common.h"
#include "base/vector.h"
#include "tracer/task/rescue_tables.h"

struct space;

struct record_list {
	VECTOR_FIELDS(struct rescue_record);
};

/* How much of the undo log the tables have. */
struct log_mirror {
	uint64_t logs[2]; /* the one in use is added to, and the other is written afresh */
	size_t capacity;  /* of each, in records */
	bool is_frozen;   /* the space is about to be left, and the tables can stay as they are */
	bool is_current;  /* if not, all that follows is unknown */
	uint64_t in_use, revision;
	size_t record_count, write_count, mapping_count;
};

/* These are false if there is no room. The first writes to a log that is not in use. */
bool mirror_write_afresh(const struct space *space, struct log_mirror *mirror, uint64_t log);
bool mirror_update(struct space *space);
