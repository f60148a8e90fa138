/*
 * tracer/engine/jump/x86_64/translator.h: what the templates and the code around them share.
 *
 * The registers of the bytecode are in memory. A function keeps the first few, which do nearly all
 * the work, in r8 to r11; a shortcut would have to save those. A template works in rax, rcx and
 * rdx, and leaves nothing in them for the next.
 */
#pragma once

#include "arch/x86_64/assembler.h"
#include "base/vector.h"
#include "tracer/engine/jump/agent/shared.h"
#include "tracer/engine/jump/translate.h"

enum { HELD_REGISTERS = 4 };

struct native_translator;

/* What a template does in its rare case. It stands after all the rest, out of the CPU's way. */
struct detour {
	void (*write)(struct native_translator *t);
	struct label start;
	const struct operation *instruction;
	size_t way_back; /* the end of the template's code */
};

struct native_translator {
	struct assembler assembler;
	const struct translation_setting *setting;
	struct place anchor, registers; /* where the code finds these two */

	bool is_shortcut;
	bool needs_agent;        /* so it cannot be one after all */
	uint16_t arguments_read; /* a bit for each register of the program's */

	/* Of the clause. */
	const struct clause_source *clause;
	struct label *labels; /* one for each instruction, and one past the last */
	struct label leave;   /* returns the outcome in rax */
	VECTOR(struct detour) detours;

	/* Of the instruction. */
	const struct operation *instruction;
	bool is_jump_target;
	const struct operation *done_up_to; /* a template has stood for all before this one too */
};

/* templates.c: appends the code of t->instruction. */
void apply_template(struct native_translator *t);

/* Appends the detours of the templates so far. */
void write_detours(struct native_translator *t);

/* Sets the thread's clock by the counter, and leaves the time in rax; or goes to the label. */
void read_counter(struct native_translator *t, struct label *lease_is_over);

/* These take the translator to be `t`. */
#define ASM(mnemonic, ...) assemble(&t->assembler, mnemonic, (struct place[2]){ __VA_ARGS__ })
#define MOVE_IF(condition, to, from) assemble_move_if(&t->assembler, condition, to, from)
#define SET_IF(condition, to) assemble_set_if(&t->assembler, condition, to)
#define JUMP(label) assemble_jump(&t->assembler, label)
#define JUMP_IF(condition, label) assemble_jump_if(&t->assembler, condition, label)
#define LABEL(label) assemble_label(&t->assembler, label)

#define rax in_register(RAX)
#define rcx in_register(RCX)
#define rdx in_register(RDX)

static inline struct place beyond(struct place place, int64_t offset)
{
	place.value += offset;
	return place;
}

/* A member of the thread's struct shared_thread_buffer. */
#define SHARED(member)                                                                             \
	shared_member(t, offsetof(struct shared_thread_buffer, member),                            \
		      sizeof(((struct shared_thread_buffer *)NULL)->member))

static inline struct place shared_member(const struct native_translator *t, size_t offset,
					 size_t size)
{
	struct place place = beyond(t->anchor, (int64_t)offset);

	return size == sizeof(uint32_t) ? narrow(place) : place;
}

static inline struct place saved_word(const struct native_translator *t, enum word word)
{
	return beyond(SHARED(anchor.saved), word * (int64_t)sizeof(uint64_t));
}

static inline struct place in_area(const struct native_translator *t, enum area_id id,
				   size_t offset)
{
	return beyond(t->anchor, (int64_t)(t->setting->areas[id].start + offset));
}

/* A shortcut keeps the registers of the bytecode below its stack pointer, in the red zone. */
enum { SHORTCUT_REGISTERS = 16 };
