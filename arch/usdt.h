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

/* A comparison of a semaphore with 0, and a branch on the outcome. Addresses are as linked. */
struct usdt_test {
	uint64_t zero; /* the byte of the code that holds the 0 */
	uint64_t way_if_raised;
};

/* Whether the code at the start of `range` is such a test. */
bool usdt_test_decode(const uint8_t *code, struct range range, uint64_t semaphore,
		      struct usdt_test *out);

/* The whole of a general register, by its DWARF number. Its size is 0 if there is none such. */
struct usdt_operand usdt_register_operand(unsigned number);

/* These have 64 bits. */
struct usdt_operand usdt_word_operand(unsigned word);    /* of struct registers */
struct usdt_operand usdt_stack_operand(uint64_t offset); /* from the stack pointer */
struct usdt_operand usdt_constant_operand(uint64_t value);

/* Where call_argument() and call_result() find their values. */
struct usdt_operand call_argument_operand(unsigned index);
struct usdt_operand call_result_operand(void);
