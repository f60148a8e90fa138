/*
 * Call frame information, from .eh_frame or else .debug_frame.
 *
 * For each instruction it has a row of rules: one for the canonical frame address (CFA), which is
 * the sp before the call, and one for each register that the function has put away. libdw finds a
 * row by replaying the function's history from its start, and gives each rule as a program for a
 * small stack machine. The same return addresses come up again and again, so rows are kept.
 */
#include "symbols/cfi.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gelf.h>

#include "base/arena.h"
#include "base/map.h"
#include "base/text.h"
#include "symbols/object_elf.h"

struct rule {
	unsigned number; /* of the register that it recovers */
	size_t length;   /* 0 if there is no rule */
	const Dwarf_Op *operations;
};

struct row {
	bool is_known;
	bool is_outermost;
	bool is_signal_frame;
	struct rule cfa, return_address;
	size_t saved_count;
	const struct rule *saved;
};

struct cfi {
	struct object *object;
	unsigned register_count, sp_number;
	Dwarf_CFI *eh_frame;
	Dwarf *debug; /* holds .debug_frame */
	bool debug_sought;
	struct map rows; /* by address as linked */
	struct arena arena;
};

struct cfi *cfi_create(struct object *object, unsigned register_count, unsigned sp_number)
{
	struct cfi *cfi = xmalloc(sizeof *cfi);

	INVARIANT(register_count <= CFI_REGISTERS);
	*cfi = (struct cfi){
		.object = object,
		.register_count = register_count,
		.sp_number = sp_number,
		.eh_frame = dwarf_getcfi_elf(object_elf(object)),
	};
	return cfi;
}

void cfi_destroy(struct cfi *cfi)
{
	if (!cfi)
		return;
	dwarf_cfi_end(cfi->eh_frame);
	dwarf_end(cfi->debug);
	map_deinit(&cfi->rows);
	arena_deinit(&cfi->arena);
	free(cfi);
}

/* --- Finding rows --- */

/* Opening DWARF reads and inflates all of it, so look first whether that is worth it. */
static Dwarf *open_if_it_has_frames(Elf *elf)
{
	size_t names = 0;

	if (!elf || elf_getshdrstrndx(elf, &names) != 0)
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		const char *name = gelf_getshdr(section, &header)
					   ? elf_strptr(elf, names, header.sh_name)
					   : NULL;

		if (name && text_ends_with(name, "debug_frame"))
			return dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	}
	return NULL;
}

static Dwarf_CFI *debug_frame(struct cfi *cfi)
{
	if (!cfi->debug_sought) {
		cfi->debug_sought = true;
		cfi->debug = open_if_it_has_frames(object_elf(cfi->object));
		if (!cfi->debug)
			cfi->debug = open_if_it_has_frames(object_debug_elf(cfi->object));
	}
	return cfi->debug ? dwarf_getcfi(cfi->debug) : NULL;
}

static struct rule keep_rule(struct cfi *cfi, unsigned number, const Dwarf_Op *operations,
			     size_t length)
{
	return (struct rule){ number, length,
			      arena_copy(&cfi->arena, operations, length * sizeof *operations) };
}

/* Without a rule, a register either keeps its value or, if *lost, cannot be recovered. */
static struct rule read_rule(struct cfi *cfi, Dwarf_Frame *source, unsigned number, bool *lost)
{
	Dwarf_Op room[3];
	Dwarf_Op *operations = room;
	size_t length = 0;

	if (dwarf_frame_register(source, (int)number, room, &operations, &length) != 0)
		length = 0;
	*lost = length == 0 && operations;
	return keep_rule(cfi, number, operations, length);
}

static void read_row(struct cfi *cfi, Dwarf_Frame *source, struct row *row)
{
	struct rule saved[CFI_REGISTERS];
	Dwarf_Op *cfa = NULL;
	size_t cfa_length = 0;
	int return_column = dwarf_frame_info(source, NULL, NULL, &row->is_signal_frame);

	if (return_column < 0 || dwarf_frame_cfa(source, &cfa, &cfa_length) != 0 || !cfa_length)
		return;
	row->is_known = true;
	row->cfa = keep_rule(cfi, 0, cfa, cfa_length);
	row->return_address = read_rule(cfi, source, (unsigned)return_column, &row->is_outermost);

	/* A lost register is left as it is: no caller's rule depends on one. */
	for (unsigned number = 0; number < cfi->register_count; number++) {
		bool lost = false;

		saved[row->saved_count] = read_rule(cfi, source, number, &lost);
		row->saved_count += saved[row->saved_count].length > 0;
	}
	row->saved = arena_copy(&cfi->arena, saved, row->saved_count * sizeof *saved);
}

static const struct row *row_at(struct cfi *cfi, uint64_t address)
{
	struct row *row = map_get(&cfi->rows, address);
	if (row)
		return row;

	AUTO_FREE Dwarf_Frame *source = NULL;
	row = ARENA_NEW(&cfi->arena, struct row);
	if (dwarf_cfi_addrframe(cfi->eh_frame, address, &source) == 0 ||
	    dwarf_cfi_addrframe(debug_frame(cfi), address, &source) == 0)
		read_row(cfi, source, row);
	map_put(&cfi->rows, address, row);
	return row;
}

/* --- The stack machine, as far as compilers, linkers and libc use it for frames --- */

struct machine {
	const struct cfi *cfi;
	const struct cfi_frame *frame;
	struct cfi_stack *stack;
	uint64_t cfa;
	uint64_t values[16];
	size_t depth;
	bool is_value; /* the result is the value itself, not where it is kept */
	bool failed;
};

static void push(struct machine *machine, uint64_t value)
{
	if (machine->depth < COUNT_OF(machine->values))
		machine->values[machine->depth++] = value;
	else
		machine->failed = true;
}

static uint64_t pop(struct machine *machine)
{
	machine->failed |= machine->depth == 0;
	return machine->depth ? machine->values[--machine->depth] : 0;
}

/* The number after the last general register's is the pc's, which rules for the PLT use. */
static uint64_t register_value(struct machine *machine, uint64_t number)
{
	if (number < machine->cfi->register_count)
		return machine->frame->registers[number];
	machine->failed |= number > machine->cfi->register_count;
	return machine->frame->pc;
}

static uint64_t load(struct machine *machine, uint64_t address)
{
	uint64_t word = 0;

	machine->failed |= !machine->stack->read_word(machine->stack, address, &word);
	return word;
}

static uint64_t combine(struct machine *machine, uint8_t atom)
{
	uint64_t right = pop(machine);
	uint64_t left = pop(machine);

	switch (atom) {
	case DW_OP_plus:
		return left + right;
	case DW_OP_minus:
		return left - right;
	case DW_OP_mul:
		return left * right;
	case DW_OP_and:
		return left & right;
	case DW_OP_shl:
		return left << (right & 63);
	case DW_OP_ge:
		return (int64_t)left >= (int64_t)right;
	default:
		machine->failed = true;
		return 0;
	}
}

static void execute(struct machine *machine, const Dwarf_Op *operation)
{
	uint8_t atom = operation->atom;

	switch (atom) {
	case DW_OP_call_frame_cfa:
		push(machine, machine->cfa);
		break;
	case DW_OP_lit0 ... DW_OP_lit31:
		push(machine, atom - DW_OP_lit0);
		break;
	case DW_OP_const1u ... DW_OP_consts:
		push(machine, operation->number);
		break;
	case DW_OP_breg0 ... DW_OP_breg31:
		push(machine, register_value(machine, atom - DW_OP_breg0) + operation->number);
		break;
	case DW_OP_bregx:
		push(machine, register_value(machine, operation->number) + operation->number2);
		break;
	case DW_OP_regx:
		push(machine, register_value(machine, operation->number));
		machine->is_value = true;
		break;
	case DW_OP_plus_uconst:
		push(machine, pop(machine) + operation->number);
		break;
	case DW_OP_deref:
		push(machine, load(machine, pop(machine)));
		break;
	case DW_OP_drop:
		pop(machine);
		break;
	case DW_OP_stack_value:
		machine->is_value = true;
		break;
	default:
		push(machine, combine(machine, atom));
	}
}

static uint64_t evaluate(struct machine *machine, const struct rule *rule)
{
	machine->depth = 0;
	machine->is_value = false;
	for (size_t i = 0; i < rule->length; i++)
		execute(machine, &rule->operations[i]);
	return pop(machine);
}

/* What a register held in the caller. */
static uint64_t recover(struct machine *machine, const struct rule *rule)
{
	if (rule->length == 0)
		return register_value(machine, rule->number);

	uint64_t result = evaluate(machine, rule);
	return machine->is_value ? result : load(machine, result);
}

enum cfi_outcome cfi_step(struct cfi *cfi, uint64_t bias, struct cfi_stack *stack,
			  struct cfi_frame *frame)
{
	/* A call that never returns can be the last instruction: its row is the one that counts. */
	const struct row *row = row_at(cfi, frame->pc - bias - !frame->interrupted);
	if (!row->is_known)
		return CFI_UNKNOWN;
	if (row->is_outermost)
		return CFI_ENDED;

	struct machine machine = { .cfi = cfi, .frame = frame, .stack = stack };
	struct cfi_frame caller = *frame;

	machine.cfa = evaluate(&machine, &row->cfa);
	caller.pc = recover(&machine, &row->return_address);
	if (machine.failed)
		return CFI_ENDED;

	caller.interrupted = row->is_signal_frame;
	caller.registers[cfi->sp_number] = machine.cfa;
	for (size_t i = 0; i < row->saved_count; i++)
		caller.registers[row->saved[i].number] = recover(&machine, &row->saved[i]);
	*frame = caller;
	return CFI_STEPPED;
}
