/*
 * symbols/dwarf/info.h: the debug information of one object.
 *
 * Addresses are as linked. The file is untrusted, so whatever reads it can fail. Nothing is read
 * before it is asked for, and all results live as long as the debug_info.
 */
#pragma once

#include "base/error.h"

struct debug_info;
struct debuginfod;
struct object;

/*
 * Borrows the object, and `servers`, which may be NULL. If the object has no debug information, the
 * error says how to get some.
 */
struct error *debug_info_open(struct object *object, struct debuginfod *servers,
			      struct debug_info **out) MUST_CHECK;
void debug_info_close(struct debug_info *info);

/* For a search that has found nothing: fails if the description of some source file is missing. */
struct error *debug_info_check_whole(struct debug_info *info) MUST_CHECK;
