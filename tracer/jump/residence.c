/*
 * The resident's image is part of this executable; mk/resident.mk makes it. Loading it is what a
 * dynamic linker does, at its smallest: copy it, and add its address to each pointer in it.
 */
#include "tracer/jump/residence.h"

#include <elf.h>
#include <string.h>

#include "dlang/runtime/bytes.h"
#include "tracer/jump/annex.h"

__asm__(".pushsection .rodata\n"
	"resident_image: .incbin \"" RESIDENT_IMAGE "\"\n"
	"resident_image_end:\n"
	".popsection");

__attribute__((visibility("hidden"))) extern const uint8_t resident_image[], resident_image_end[];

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

bool residence_load(struct residence *residence, struct annexes *annexes)
{
	enum { CACHE_LINE = 64 };
	size_t size = (uintptr_t)resident_image_end - (uintptr_t)resident_image;
	struct annex *annex = annex_with_room(annexes, 0, size + CACHE_LINE);

	if (!annex)
		return false;
	residence->start = align_up(annex_next(annex), CACHE_LINE);
	buffer_repeat(&annex->pending, 0, residence->start - annex_next(annex));
	buffer_append(&annex->pending, resident_image, size);

	char *copy = annex->pending.bytes + annex->pending.length - size;
	relocate(copy, residence->start);
	memcpy(&residence->at, copy, sizeof residence->at);
	return true;
}
