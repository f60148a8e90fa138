/* symbols/objc.h: the Objective-C methods of a file that gcc or clang compiled. */
#pragma once

#include "base/arena.h"

struct object;
struct symbol;

struct objc_method {
	const char *class_name; /* My_View */
	const char *owner;      /* the same, or My_View(Printing) in a category */
	const char *name;       /* -drawRect:with_x: */
	const struct symbol *symbol;
};

/* By address, in the arena. A stripped file has none. */
const struct objc_method *objc_methods(struct object *object, struct arena *arena, size_t *count);
