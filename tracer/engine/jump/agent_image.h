/* tracer/engine/jump/agent_image.h: the agent, as one address space has it. */
#pragma once

#include "arch/jump.h"

struct code_arenas;

struct agent_image {
	uint64_t start;           /* 0 if it is not there */
	struct jump_landmarks at; /* as addresses in the target */
};

/* The code arenas are open. False if there is no room. */
bool agent_image_load(struct agent_image *agent, struct code_arenas *arenas);
