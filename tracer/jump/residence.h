/* tracer/jump/residence.h: the resident, as one address space has it. */
#pragma once

#include "arch/jump.h"

struct annexes;

struct residence {
	uint64_t start;           /* 0 if it is not there */
	struct jump_landmarks at; /* as addresses in the target */
};

/* The annexes are open. False if there is no room. */
bool residence_load(struct residence *residence, struct annexes *annexes);
