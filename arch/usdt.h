/* arch/usdt.h: operands, which say where the arguments of a static probe are. */
#pragma once

#include "arch/arch.h"

/* What a symbol in an operand stands for. The assembler writes it as a suffix: errno@tpoff. */
enum usdt_symbol_use {
	USDT_ADDRESS,
	USDT_GOT_SLOT,      /* the place where its address is stored */
	USDT_THREAD_OFFSET, /* its place among thread-local variables */
};

struct usdt_operand {
	int8_t size; /* in bytes; negative if signed */
	bool is_float;
	bool in_memory;
	int8_t base, index; /* words of struct registers; -1 for none */
	int8_t index_size;
	uint8_t scale;
	uint8_t shift;        /* of a register that is part of another */
	int64_t displacement; /* or the constant */

	/* The caller adds the values of these to the displacement, before it reads the operand. */
	bool adds_thread_pointer;
	uint8_t vector_register; /* by its DWARF number; 0 for none */
	const char *symbol;      /* or NULL */
	size_t symbol_length;
	enum usdt_symbol_use symbol_use;
};

/* Parses one SIZE@OPERAND, and moves *text on to the next even if it fails. */
bool usdt_operand_parse(const char **text, struct usdt_operand *out);

/* False if its memory cannot be read, and *out is then the address. */
bool usdt_operand_read(const struct usdt_operand *operand, const struct registers *registers,
		       const struct memory_access *memory, uint64_t *out);

/* The whole of a general register, by its DWARF number. Its size is 0 if there is none such. */
struct usdt_operand usdt_register_operand(unsigned number);
