/*
 * Call frame information, from .eh_frame or else .debug_frame. Go has a table of its own.
 *
 * For each instruction it has a row of rules: one for the canonical frame address (CFA), which is
 * the sp before the call, and one for each register that the function has saved. libdw finds a row
 * by replaying the function's history from its start, and gives each rule as a DWARF expression.
 * The same return addresses come up again and again, so rows are kept.
 */
#include "symbols/cfi.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gelf.h>
#include <string.h>

#include "base/arena.h"
#include "base/map.h"
#include "base/text.h"
#include "symbols/dwarf/expression.h"
#include "symbols/flatten.h"
#include "symbols/go/unwind.h"
#include "symbols/object_elf.h"

struct rule {
	unsigned number;    /* of the register that it recovers */
	int32_t cfa_offset; /* if it only says "saved there", as nearly every rule does; or 0 */
	struct expression expression; /* empty if there is no rule */
};

struct cfi_row {
	struct go_frame_rule go; /* if it is known, nothing else is */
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
	Dwarf_Op *copy = arena_copy(&cfi->arena, operations, length * sizeof *operations);
	bool is_plain = length == 2 && copy[0].atom == DW_OP_call_frame_cfa &&
			copy[1].atom == DW_OP_plus_uconst &&
			(uint64_t)(int32_t)copy[1].number == copy[1].number;

	return (struct rule){ number,
			      is_plain ? (int32_t)copy[1].number : 0,
			      { .operations = copy, .count = length } };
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

static void read_row(struct cfi *cfi, Dwarf_Frame *source, struct cfi_row *row)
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
		row->saved_count += saved[row->saved_count].expression.count > 0;
	}
	row->saved = arena_copy(&cfi->arena, saved, row->saved_count * sizeof *saved);
}

static const struct cfi_row *row_at(struct cfi *cfi, uint64_t address)
{
	struct cfi_row *row = map_get(&cfi->rows, address);
	if (row)
		return row;

	AUTO_FREE Dwarf_Frame *source = NULL;
	row = ARENA_NEW(&cfi->arena, struct cfi_row);
	row->go = go_frame_rule_at(cfi->object, address);
	if (row->go.kind == GO_FRAME_UNKNOWN &&
	    (dwarf_cfi_addrframe(cfi->eh_frame, address, &source) == 0 ||
	     dwarf_cfi_addrframe(debug_frame(cfi), address, &source) == 0))
		read_row(cfi, source, row);
	map_put(&cfi->rows, address, row);
	return row;
}

/* --- Applying rules --- */

/* The frame that is being left, as the expressions of its row see it. */
struct callee {
	const struct cfi *cfi;
	const struct cfi_frame *frame;
	struct cfi_stack *stack;
};

/* The number after the last general register's is the pc's, which rules for the PLT use. */
static bool read_register(void *context, unsigned number, uint8_t bytes[WIDEST_REGISTER])
{
	const struct callee *callee = context;
	const struct cfi_frame *frame = callee->frame;
	unsigned count = callee->cfi->register_count;

	memcpy(bytes, number < count ? &frame->registers[number] : &frame->pc, sizeof frame->pc);
	return number <= count;
}

static bool read_memory(void *context, uint64_t address, void *bytes, size_t size)
{
	const struct callee *callee = context;
	uint64_t word = 0;
	bool is_read = callee->stack->read_word(callee->stack, address, &word);

	memcpy(bytes, &word, LESSER(size, sizeof word));
	return is_read;
}

static struct spot locate(const struct rule *rule, const struct expression_setting *setting)
{
	if (rule->cfa_offset)
		return (struct spot){ SPOT_MEMORY,
				      .number = *setting->known_frame_address + rule->cfa_offset };
	if (rule->expression.count == 0)
		return (struct spot){ SPOT_REGISTER, .number = rule->number };
	return expression_evaluate(&rule->expression, setting);
}

/* What a register held in the caller. Without a rule, it has not changed. */
static bool recover(const struct rule *rule, const struct expression_setting *setting,
		    uint64_t *out)
{
	struct callee *callee = setting->machine->context;
	struct spot spot = locate(rule, setting);
	uint8_t bytes[WIDEST_REGISTER];

	*out = 0;
	if (spot.kind == SPOT_MEMORY)
		return callee->stack->read_word(callee->stack, spot.number, out);
	if (spot.kind == SPOT_NUMBER)
		*out = spot.number;
	else if (spot.kind == SPOT_REGISTER && read_register(callee, spot.number, bytes))
		memcpy(out, bytes, sizeof *out);
	else
		return false;
	return true;
}

/* A call that never returns can be the last instruction: its row is the one that counts. */
static const struct cfi_row *row_of(struct cfi *cfi, uint64_t bias, const struct cfi_frame *frame)
{
	return row_at(cfi, frame->pc - bias - !frame->interrupted);
}

enum cfi_outcome cfi_step(struct cfi *cfi, uint64_t bias, struct cfi_stack *stack,
			  struct cfi_frame *frame)
{
	const struct cfi_row *row = row_of(cfi, bias, frame);
	if (row->go.kind != GO_FRAME_UNKNOWN)
		return go_step(row->go, stack, frame);
	if (!row->is_known)
		return CFI_UNKNOWN;
	if (row->is_outermost)
		return CFI_ENDED;

	struct callee callee = { cfi, frame, stack };
	struct machine_view machine = { read_register, read_memory, &callee, .bias = bias };
	struct expression_setting setting = { .machine = &machine };
	struct spot cfa = expression_evaluate(&row->cfa.expression, &setting);
	struct cfi_frame caller = *frame;

	setting.known_frame_address = &cfa.number;
	if (cfa.kind != SPOT_MEMORY || !recover(&row->return_address, &setting, &caller.pc))
		return CFI_ENDED;

	caller.interrupted = row->is_signal_frame;
	caller.registers[cfi->sp_number] = cfa.number;
	for (size_t i = 0; i < row->saved_count; i++)
		recover(&row->saved[i], &setting, &caller.registers[row->saved[i].number]);
	*frame = caller;
	return CFI_STEPPED;
}

/* --- Flattening rules --- */

static struct expression expression_for(const struct cfi_row *row, unsigned number)
{
	for (size_t i = 0; i < row->saved_count; i++)
		if (row->saved[i].number == number)
			return row->saved[i].expression;
	return (struct expression){ .count = 0 };
}

enum cfi_outcome cfi_flatten(struct cfi *cfi, uint64_t bias, const struct cfi_frame *frame,
			     unsigned fp_number, struct flat_rule *out)
{
	const struct cfi_row *row = row_of(cfi, bias, frame);
	if (row->go.kind != GO_FRAME_UNKNOWN)
		return go_flatten(row->go, frame, out);
	if (!row->is_known)
		return CFI_UNKNOWN;

	struct flat_setting setting = { cfi->sp_number, fp_number, cfi->register_count, frame->pc };
	struct flat_source source = { .cfa = row->cfa.expression,
				      .pc = row->return_address.expression,
				      .sp = expression_for(row, cfi->sp_number),
				      .fp = expression_for(row, fp_number),
				      .is_signal_frame = row->is_signal_frame };

	*out = row->is_outermost ? (struct flat_rule){ .kind = FLAT_OUTERMOST }
				 : flatten_row(&setting, &source);
	return CFI_STEPPED;
}
