/* dlang/store/storage.h: an area on the tracer's heap, which grows as far as a budget allows. */
#pragma once

#include "dlang/runtime/area.h"

/* How many more bytes some areas may take between them. */
struct budget {
	uint64_t left;
};

struct storage {
	struct area area;
	struct budget *budget;
};

/* It takes no memory until it is used. */
void storage_init(struct storage *storage, struct budget *budget);

/* Gives the memory back and leaves it empty and ready. */
void storage_release(struct storage *storage);
