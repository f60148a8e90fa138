/* Takes any bytes for the code of a function: each instruction by itself, then the whole. */
#include <dwarf.h>
#include <elf.h>
#include <string.h>

#include "arch/effect.h"
#include "base/error.h"
#include "tests/unit/support/objects.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { BASE = 0x400000, LONGEST_CODE = 1024 };

/* The least that makes a file with one function of known bounds. */
struct __attribute__((packed)) file {
	Elf64_Ehdr header;
	Elf64_Phdr segments[2];
	uint8_t index_encodings[4];
	uint64_t first_record, record_count;
	uint32_t cie[4];
	uint32_t fde_length, back_to_cie;
	uint64_t start, size;
	uint8_t code[LONGEST_CODE];
};

#define ADDRESS_OF(field) (BASE + offsetof(struct file, field))

static struct file file_around(const uint8_t *code, size_t size)
{
	struct file file = {
		.header = { .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
					 ELFDATA2LSB, EV_CURRENT },
			    .e_type = ET_EXEC,
			    .e_phoff = offsetof(struct file, segments),
			    .e_phentsize = sizeof(Elf64_Phdr),
			    .e_phnum = COUNT_OF(file.segments) },
		.segments = { { PT_LOAD, PF_X, 0, BASE, 0, sizeof file, sizeof file, 1 },
			      { PT_GNU_EH_FRAME, .p_vaddr = ADDRESS_OF(index_encodings),
				.p_filesz = 1 } },
		.index_encodings = { 1, DW_EH_PE_udata8, DW_EH_PE_udata8, DW_EH_PE_omit },
		.first_record = ADDRESS_OF(cie),
		.record_count = 1,
		.cie = { sizeof file.cie - sizeof(uint32_t), 0, 1 },
		.fde_length = ADDRESS_OF(code) - ADDRESS_OF(back_to_cie),
		.back_to_cie = ADDRESS_OF(back_to_cie) - ADDRESS_OF(cie),
		.start = ADDRESS_OF(code),
		.size = size,
	};

	memcpy(file.code, code, size);
	return file;
}

static bool read_zeros(UNUSED void *context, UNUSED uint64_t address, void *bytes, size_t size)
{
	memset(bytes, 0, size);
	return true;
}

static bool write_nowhere(UNUSED void *context, UNUSED uint64_t address, UNUSED const void *bytes,
			  UNUSED size_t size)
{
	return true;
}

static void try_instruction(const struct instruction *instruction)
{
	const struct memory_access memory = { read_zeros, write_nowhere, NULL };
	struct registers registers = { 0 };
	struct relocation relocation;
	struct effect effect;
	uint64_t destination = 0;

	instruction_effect(instruction, &effect);
	instruction_is_best_emulated(instruction);
	if (instruction_relocate(instruction, BASE / 2, &memory, &relocation))
		INVARIANT(relocation.size <= ARCH_SLOT_SIZE);
	instruction_destination(instruction, &registers, &memory, &destination);
	if (instruction_emulate(instruction, &registers, &memory))
		INVARIANT(registers_pc(&registers) == destination);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_OBJECT struct object *object = NULL;
	struct instruction instruction;

	if (size == 0 || size > LONGEST_CODE)
		return 0;
	for (size_t at = 0;
	     at < size && instruction_decode(data + at, size - at, BASE + at, &instruction);
	     at += instruction.size)
		try_instruction(&instruction);

	struct file file = file_around(data, size);
	INVARIANT(!open_bytes(&file, sizeof file, &object));
	INVARIANT(object_frame_at(object, file.start));
	exercise_object(object);
	return 0;
}
