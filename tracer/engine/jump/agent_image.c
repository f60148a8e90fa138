/*
 * The agent's image is part of this executable; mk/agent.mk makes it. Loading it is what a
 * dynamic linker does, at its smallest: copy it, and add its address to each pointer in it.
 */
#include "tracer/engine/jump/agent_image.h"

#include <elf.h>
#include <string.h>

#include "dlang/runtime/bytes.h"
#include "tracer/engine/jump/code_arena.h"
#include "tracer/engine/jump/trampoline.h"
#include "tracer/space/space.h"

__asm__(".pushsection .rodata\n"
	"agent_bytes: .incbin \"" AGENT_IMAGE "\"\n"
	"agent_bytes_end:\n"
	".popsection");

__attribute__((visibility("hidden"))) extern const uint8_t agent_bytes[], agent_bytes_end[];

static void add_to_word(char *word, uint64_t addend)
{
	word_store(word, word_load(word) + addend);
}

static void relocate(char *image, uint64_t address)
{
	struct jump_landmarks offsets;
	Elf64_Rela relocation;

	memcpy(&offsets, image, sizeof offsets);
	for (size_t at = offsets.relocations.start; at < offsets.relocations.end;
	     at += sizeof relocation) {
		memcpy(&relocation, image + at, sizeof relocation);
		word_store(image + relocation.r_offset, address + relocation.r_addend);
	}
	for (size_t at = 0; at < sizeof offsets; at += WORD)
		add_to_word(image + at, address);
}

size_t agent_image_size(void)
{
	return (uintptr_t)agent_bytes_end - (uintptr_t)agent_bytes;
}

struct jump_landmarks agent_image_append(struct buffer *out, uint64_t address)
{
	struct jump_landmarks landmarks;

	buffer_append(out, agent_bytes, agent_image_size());

	char *copy = out->bytes + out->length - agent_image_size();
	relocate(copy, address);
	memcpy(&landmarks, copy, sizeof landmarks);
	return landmarks;
}

bool agent_image_load(struct agent_image *agent, struct space *space, struct code_arenas *arenas)
{
	enum { CACHE_LINE = 64 };
	size_t size = agent_image_size();
	struct code_arena *arena = code_arena_with_room(arenas, 0, size + CACHE_LINE);

	if (!arena)
		return false;
	agent->start = align_up(code_arena_next(arena), CACHE_LINE);
	buffer_repeat(&arena->pending, 0, agent->start - code_arena_next(arena));
	agent->at = agent_image_append(&arena->pending, agent->start);

	char *copy = arena->pending.bytes + arena->pending.length - size;
	trampoline_arm_rescue_trap(space, agent->at.rescue_trap,
				   (uint8_t *)copy + (agent->at.rescue_trap - agent->start));
	RESCUE_TELL(&space->vm, agent_load, &agent->at.load);
	return true;
}
