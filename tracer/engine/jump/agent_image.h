/* tracer/engine/jump/agent_image.h: the agent, as one address space has it. */
#pragma once

#include "arch/jump.h"

struct buffer;
struct code_arenas;
struct space;

struct agent_image {
	uint64_t start;           /* 0 if it is not there */
	struct jump_landmarks at; /* as addresses in the target */
};

size_t agent_image_size(void);

/* Appends the image as it has to be at an address. */
struct jump_landmarks agent_image_append(struct buffer *out, uint64_t address);

/* The code arenas are open. False if there is no room. */
bool agent_image_load(struct agent_image *agent, struct space *space, struct code_arenas *arenas);
