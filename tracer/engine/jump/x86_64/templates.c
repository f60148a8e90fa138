/*
 * The machine code of each opcode. The interpreter defines what they mean, and
 * tests/unit/x86_64/translate_test.c holds these to it.
 *
 * An opcode without a row in the table has the interpreter run that one instruction. So does a
 * template for whatever is rare, such as a fault.
 */
#include <linux/futex.h>
#include <string.h>

#include "dlang/catalog.h"
#include "dlang/runtime/bucket.h"
#include "dlang/runtime/memory.h"
#include "dlang/runtime/variable.h"
#include "tracer/engine/jump/constant_key.h"
#include "tracer/engine/jump/counters.h"
#include "tracer/engine/jump/x86_64/translator.h"
#include "tracer/probe/source/source.h"
#include "tracer/probe/variable_plan.h"

struct template
{
	void (*write)(struct native_translator * t, const struct template *row);
	enum mnemonic mnemonic;
	enum condition condition;
};

#define TEMPLATE(name) void name(struct native_translator *t, UNUSED const struct template *row)

static struct place home_of(const struct native_translator *t, uint8_t index)
{
	return beyond(t->registers, index * (int64_t)WORD);
}

static struct place bytecode_register(struct native_translator *t, uint8_t index)
{
	t->needs_agent |= index >= SHORTCUT_REGISTERS;
	return index < HELD_REGISTERS && !t->is_shortcut ? in_register(R8 + index)
							 : home_of(t, index);
}

/* The names that bytecode.h uses. */
#define A bytecode_register(t, t->instruction->a)
#define B bytecode_register(t, t->instruction->b)
#define C bytecode_register(t, t->instruction->c)
#define I (t->instruction->immediate)

static size_t present_index(const struct native_translator *t)
{
	return t->instruction - t->clause->routine->code;
}

/* Whether the instruction before this one is sure to have put a number in a register. */
static bool is_constant(const struct native_translator *t, uint8_t index, int32_t *value)
{
	if (t->is_jump_target || present_index(t) == 0)
		return false;
	*value = t->instruction[-1].immediate;
	return t->instruction[-1].opcode == OP_INTEGER && t->instruction[-1].a == index;
}

static void call(struct native_translator *t, uint64_t function)
{
	t->needs_agent = true;
	ASM(MOV, rax, number((int64_t)function));
	ASM(CALL, rax);
}

/* A function in C gets the machine as its first argument, and finds all registers at home. */
static void call_agent(struct native_translator *t, uint64_t function)
{
	for (int i = 0; i < HELD_REGISTERS; i++)
		ASM(MOV, home_of(t, i), in_register(R8 + i));
	ASM(MOV, in_register(RDI), in_register(RBX));
	call(t, function);
	for (int i = 0; i < HELD_REGISTERS; i++)
		ASM(MOV, in_register(R8 + i), home_of(t, i));
}

static void interpret(struct native_translator *t)
{
	ASM(MOV, in_register(RSI), in_register(RBP));
	ASM(MOV, rdx, number((int64_t)present_index(t)));
	call_agent(t, t->setting->agent->machine_step);
	ASM(CMP, narrow(rax), number(MACHINE_GOES_ON));
	JUMP_IF(IF_NOT_EQUAL, &t->leave);
}

/* Ends a template whose rare case has jumped to the label. */
static void add_detour(struct native_translator *t, struct label rare,
		       void (*write)(struct native_translator *t))
{
	t->needs_agent = true;
	vector_push(&t->detours,
		    (struct detour){ write, rare, t->instruction, t->assembler.code.length });
}

static void interpret_if(struct native_translator *t, enum condition condition)
{
	struct label rare = { 0 };

	JUMP_IF(condition, &rare);
	add_detour(t, rare, interpret);
}

/* A detour may have one of its own. */
void write_detours(struct native_translator *t)
{
	for (size_t i = 0; i < t->detours.count; i++) {
		struct detour detour = t->detours.items[i];

		t->instruction = detour.instruction;
		LABEL(&detour.start);
		detour.write(t);
		assemble_jump_back(&t->assembler, detour.way_back);
	}
}

/* --- Control --- */

static TEMPLATE(end)
{
	size_t length = t->clause->routine->length;

	if (present_index(t) + 1 < length)
		JUMP(&t->labels[length]);
}

static TEMPLATE(body)
{
	if (t->clause->extent == RUN_PREDICATE) {
		ASM(MOV, rax, number(MACHINE_AT_BODY));
		JUMP(&t->leave);
	}
}

static TEMPLATE(jump)
{
	JUMP(&t->labels[I]);
}

static TEMPLATE(branch)
{
	ASM(CMP, A, number(0));
	JUMP_IF(row->condition, &t->labels[I]);
}

static TEMPLATE(check_index)
{
	ASM(CMP, A, number(I));
	interpret_if(t, IF_ABOVE_OR_EQUAL);
}

static TEMPLATE(check_string)
{
	ASM(CMP, A, number(0));
	interpret_if(t, IF_EQUAL);
}

/* --- Arithmetic --- */

static void copy(struct native_translator *t, struct place to, struct place from)
{
	if (to.kind == IN_REGISTER && from.kind == IN_REGISTER && to.base == from.base)
		return;
	if (to.kind != IN_REGISTER && from.kind != IN_REGISTER) {
		ASM(MOV, rax, from);
		from = rax;
	}
	ASM(MOV, to, from);
}

/* Where to work out A: in place if that is a register of the CPU, and if C is not lost by it. */
static struct place workplace(struct native_translator *t)
{
	return A.kind == IN_REGISTER && (t->instruction->a == t->instruction->b ||
					 t->instruction->a != t->instruction->c)
		       ? A
		       : rax;
}

static TEMPLATE(move)
{
	copy(t, A, B);
}

static TEMPLATE(integer)
{
	ASM(MOV, A, number(I));
}

static TEMPLATE(integer_high)
{
	ASM(MOV, rax, number((int64_t)((uint64_t)I << 32)));
	ASM(MOV, rcx, narrow(A));
	ASM(OR, rax, rcx);
	ASM(MOV, A, rax);
}

static TEMPLATE(constant)
{
	copy(t, A, number((int64_t)memory_address(AREA_CONSTANTS, I)));
}

static TEMPLATE(unary)
{
	copy(t, workplace(t), B);
	ASM(row->mnemonic, workplace(t));
	copy(t, A, workplace(t));
}

static void combine(struct native_translator *t, enum mnemonic mnemonic, struct place right)
{
	copy(t, workplace(t), B);
	ASM(mnemonic, workplace(t), right);
	copy(t, A, workplace(t));
}

static TEMPLATE(binary)
{
	combine(t, row->mnemonic, C);
}

static TEMPLATE(shift)
{
	ASM(MOV, rcx, C);
	combine(t, row->mnemonic, rcx);
}

static TEMPLATE(add_immediate)
{
	combine(t, ADD, number(I));
}

/* Sets A to the low bits of a number. SAR extends them with their sign, and SHR with zeros. */
static void extend_into_a(struct native_translator *t, struct place from, enum mnemonic shift,
			  int bits)
{
	copy(t, workplace(t), from);
	if (bits < 64) {
		ASM(SHL, workplace(t), number(64 - bits));
		ASM(shift, workplace(t), number(64 - bits));
	}
	copy(t, A, workplace(t));
}

static TEMPLATE(extend)
{
	extend_into_a(t, B, row->mnemonic, I);
}

static void compare_with(struct native_translator *t, enum condition condition, struct place right)
{
	ASM(XOR, rax, rax);
	ASM(CMP, B, right);
	SET_IF(condition, rax);
	ASM(MOV, A, rax);
}

static TEMPLATE(test)
{
	compare_with(t, row->condition, number(0));
}

static TEMPLATE(compare)
{
	if (B.kind == IN_REGISTER) {
		compare_with(t, row->condition, C);
	} else {
		ASM(MOV, rcx, C);
		compare_with(t, row->condition, rcx);
	}
}

/* The CPU would trap on a divisor of 0, and on one of -1 if the quotient overflows. */
static void divide(struct native_translator *t, enum mnemonic mnemonic, struct place result)
{
	struct label rare = { 0 };
	int32_t divisor;
	bool is_safe = is_constant(t, t->instruction->c, &divisor) && divisor > 0;

	if (!is_safe) {
		ASM(MOV, rax, C);
		ASM(ADD, rax, number(1));
		ASM(CMP, rax, number(1));
		JUMP_IF(IF_BELOW_OR_EQUAL, &rare);
	}
	ASM(MOV, rax, B);
	if (mnemonic == IDIV)
		ASM(CQO);
	else
		ASM(XOR, rdx, rdx);
	ASM(mnemonic, C);
	ASM(MOV, A, result);
	if (!is_safe)
		add_detour(t, rare, interpret);
}

static TEMPLATE(quotient)
{
	divide(t, row->mnemonic, rax);
}

static TEMPLATE(remainder_of)
{
	divide(t, row->mnemonic, rdx);
}

/* --- Variables --- */

/* Where a self-> or this-> scalar without keys has its stamp, which its value follows. */
static bool find_local(const struct native_translator *t, const struct variable *variable,
		       struct place *stamp)
{
	enum area_id id = variable->scope == SCOPE_THREAD ? AREA_THREAD_LOCALS : AREA_CLAUSE_LOCALS;
	struct range area = t->setting->areas[id];

	*stamp = in_area(t, id, variable->offset);
	return variable->scope != SCOPE_GLOBAL && variable->kind == VARIABLE_SCALAR &&
	       variable->keys.count == 0 &&
	       area.start + variable->offset + VARIABLE_STAMP_SIZE + WORD <= area.end;
}

/* Any other variable. A plain word is found as variable_word() finds it. */
static void reach_variable(struct native_translator *t, const struct variable *variable,
			   bool stores)
{
	int32_t offset = (int32_t)variable->offset + VARIABLE_STAMP_SIZE;
	struct place word = in_memory(RCX, offset);
	struct label rare = { 0 };

	if (!variable->word_area) {
		interpret(t);
		return;
	}
	ASM(MOV, rcx, beyond(SHARED(machine.areas), variable->word_area * (int64_t)WORD));
	ASM(CMP, in_memory(RCX, offsetof(struct area, size)), number(offset + WORD));
	JUMP_IF(IF_BELOW, &rare);
	ASM(MOV, rcx, in_memory(RCX, offsetof(struct area, bytes)));
	copy(t, stores ? word : A, stores ? A : word);
	add_detour(t, rare, interpret);
}

static TEMPLATE(load_variable)
{
	const struct variable *variable = &t->setting->catalog->variables.items[I];
	struct place stamp;

	if (!find_local(t, variable, &stamp)) {
		reach_variable(t, variable, false);
	} else if (variable->scope == SCOPE_THREAD) {
		copy(t, A, beyond(stamp, VARIABLE_STAMP_SIZE));
	} else {
		ASM(XOR, rax, rax);
		ASM(MOV, rcx, SHARED(state.firing_count));
		ASM(CMP, rcx, stamp);
		MOVE_IF(IF_EQUAL, rax, beyond(stamp, VARIABLE_STAMP_SIZE));
		ASM(MOV, A, rax);
	}
}

static TEMPLATE(store_variable)
{
	const struct variable *variable = &t->setting->catalog->variables.items[I];
	struct place stamp;

	if (!find_local(t, variable, &stamp)) {
		reach_variable(t, variable, true);
		return;
	}
	if (variable->scope == SCOPE_CLAUSE)
		copy(t, stamp, SHARED(state.firing_count));
	copy(t, beyond(stamp, VARIABLE_STAMP_SIZE), A);
}

/* --- Memory --- */

/*
 * The member of a struct that is an element of a self-> array, which scripts link by pointers. For
 * an address anywhere else the code goes to the label. False if no code is written.
 */
static bool find_member(struct native_translator *t, int64_t offset, size_t size,
			struct place *member, struct label *elsewhere)
{
	struct range area = t->setting->areas[AREA_THREAD_ELEMENTS];

	if (area.end - area.start < size || (size != sizeof(uint32_t) && size != WORD))
		return false;
	ASM(MOV, rcx, number((int64_t)(offset - memory_address(AREA_THREAD_ELEMENTS, 0))));
	ASM(ADD, rcx, B);
	ASM(CMP, rcx, number((int64_t)(area.end - area.start - size)));
	JUMP_IF(IF_ABOVE, elsewhere);

	struct place first = in_area(t, AREA_THREAD_ELEMENTS, 0);
	ASM(ADD, rcx, in_register(first.base));
	*member = in_memory(RCX, (int32_t)first.value);
	member->is_narrow = size < WORD;
	return true;
}

static void extend_loaded(struct native_translator *t, struct place from)
{
	extend_into_a(t, from, t->instruction->opcode == OP_LOAD_SIGNED ? SAR : SHR,
		      8 * t->instruction->c);
}

/* Whenever read_target() would use a plain load. */
static void load_from_program(struct native_translator *t)
{
	struct label rare = { 0 };

	ASM(MOV, rcx, B);
	ASM(ADD, rcx, number(I));
	ASM(CMP, rcx, number(0));
	JUMP_IF(IF_LESS, &rare); /* it has a tag */
	ASM(CMP, SHARED(may_load), number(false));
	JUMP_IF(IF_EQUAL, &rare);
	ASM(MOV, rax, SHARED(anchor.liveness));
	ASM(AND, rax, number(FUTEX_TID_MASK));
	JUMP_IF(IF_EQUAL, &rare);

	call(t, t->setting->agent->load_number[__builtin_ctz(t->instruction->c)]);
	ASM(CMP, rax, number(false));
	JUMP_IF(IF_EQUAL, &rare);
	extend_loaded(t, rdx);
	add_detour(t, rare, interpret);
}

static TEMPLATE(load)
{
	uint8_t size = t->instruction->c;
	struct label elsewhere = { 0 };
	struct place member;

	if (size > WORD || __builtin_popcount(size) != 1) {
		interpret(t);
	} else if (find_member(t, I, size, &member, &elsewhere)) {
		extend_loaded(t, member);
		add_detour(t, elsewhere, load_from_program);
	} else {
		load_from_program(t);
	}
}

/* A member's string that is neither empty nor NULL stands for itself. */
static TEMPLATE(load_string)
{
	struct label rare = { 0 };
	struct place member;

	if (!find_member(t, 0, sizeof(uint32_t), &member, &rare)) {
		interpret(t);
		return;
	}
	ASM(MOV, rax, member);
	ASM(AND, rax, number(UINT8_MAX));
	JUMP_IF(IF_EQUAL, &rare);
	copy(t, A, B);
	add_detour(t, rare, interpret);
}

static TEMPLATE(store)
{
	struct label elsewhere = { 0 };
	struct place member;

	if (!find_member(t, I, t->instruction->c, &member, &elsewhere)) {
		interpret(t);
		return;
	}
	copy(t, member, A);
	add_detour(t, elsewhere, interpret);
}

/* --- Facts --- */

static struct place program_register(struct native_translator *t, enum word word)
{
	for (enum general_register which = 0; which < GENERAL_REGISTERS; which++)
		t->arguments_read |= (word_of_register[which] == word) << which;
	return saved_word(t, word);
}

/* Does a constant, and a register or a part of one. False for an argument of any other kind. */
static bool read_argument(struct native_translator *t, int32_t index)
{
	if (index < 0 || (size_t)index >= t->clause->argument_count)
		return false;

	const struct usdt_operand *operand = &t->clause->arguments[index];
	if (operand->size == 0 || operand->in_memory || operand->index >= 0 ||
	    (operand->base >= 0 && operand->displacement))
		return false;
	ASM(MOV, rax,
	    operand->base < 0 ? number(operand->displacement) : program_register(t, operand->base));
	if (operand->base >= 0 && operand->shift)
		ASM(SHR, rax, number(operand->shift));
	extend_into_a(t, rax, operand->size < 0 ? SAR : SHR, 8 * abs(operand->size));
	return true;
}

/* The register that is the whole of what these read from the program's variable; or -1. */
static int register_read_by(const struct native_translator *t, const struct operation *locate,
			    const struct operation *load)
{
	struct variable_plan plan;

	if (!t->clause->recipe || locate->opcode != OP_LOCATE ||
	    (load->opcode != OP_LOAD_SIGNED && load->opcode != OP_LOAD_UNSIGNED) ||
	    load->a != locate->a || load->b != locate->a || load->immediate != 0 ||
	    !source_plan_variable(t->clause->recipe, locate->immediate, &plan) ||
	    plan.part_count != 1)
		return -1;

	const struct variable_part *part = plan.parts;
	return part->offset == 0 && load->c <= part->size && !part->operand.in_memory &&
			       jump_operand_is_saved(&part->operand)
		       ? part->operand.base
		       : -1;
}

/*
 * Reading such a variable takes four instructions: room for a copy, its name, OP_LOCATE and
 * a load.
 */
static TEMPLATE(temporary)
{
	enum { NAME = 1, LOCATE, LOAD, LENGTH };
	const struct operation *first = t->instruction;
	const struct routine *routine = t->clause->routine;
	bool is_room = first + LENGTH < routine->code + routine->length &&
		       first[NAME].opcode == OP_CONSTANT && first[LOCATE].a == first->a;
	int word = is_room ? register_read_by(t, &first[LOCATE], &first[LOAD]) : -1;

	if (word < 0) {
		interpret(t);
		return;
	}
	extend_into_a(t, program_register(t, word),
		      first[LOAD].opcode == OP_LOAD_SIGNED ? SAR : SHR, 8 * first[LOAD].c);
	t->done_up_to = first + LENGTH;
}

static TEMPLATE(fact)
{
	int32_t subject;

	if (I == FACT_PID)
		copy(t, A, SHARED(pid));
	else if (I == FACT_TID)
		copy(t, A, SHARED(tid));
	else if (I == FACT_REGISTER && is_constant(t, t->instruction->b, &subject) &&
		 subject == WORD_RSP)
		copy(t, A, program_register(t, WORD_RSP));
	else if (I != FACT_ARGUMENT || !is_constant(t, t->instruction->b, &subject) ||
		 !read_argument(t, subject))
		interpret(t);
}

/* Copies the whole of the thread's execname into the temporaries, if no strsize can cut it. */
static TEMPLATE(text_fact)
{
	struct range area = t->setting->areas[AREA_TEMPORARIES];
	struct place used = SHARED(machine.temporaries_used);

	if (I != TEXT_EXECNAME || t->setting->strsize < TASK_NAME_SIZE ||
	    area.end - area.start < t->setting->strsize + 2) {
		interpret(t);
		return;
	}

	struct place name = SHARED(execnames), first = in_area(t, AREA_TEMPORARIES, 0);
	struct label rare = { 0 };

	ASM(MOV, rcx, used);
	ASM(CMP, rcx, number((int64_t)(area.end - area.start - t->setting->strsize - 2)));
	JUMP_IF(IF_ABOVE, &rare);
	ASM(ADD, used, number(TASK_NAME_SIZE));
	ASM(MOV, rax, number((int64_t)memory_address(AREA_TEMPORARIES, 0)));
	ASM(ADD, rax, rcx);
	ASM(MOV, A, rax);

	ASM(ADD, rcx, in_register(first.base));
	ASM(MOV, rdx, SHARED(execname_in_use));
	ASM(AND, rdx, number(1));
	ASM(SHL, rdx, number(__builtin_ctz(TASK_NAME_SIZE)));
	ASM(ADD, rdx, in_register(name.base));
	for (int32_t at = 0; at < TASK_NAME_SIZE; at += WORD)
		copy(t, in_memory(RCX, (int32_t)first.value + at),
		     in_memory(RDX, (int32_t)name.value + at));
	add_detour(t, rare, interpret);
}

/* A shortcut reads no string, so it needs no copy of the name unless a cut has to be counted. */
static TEMPLATE(probe_name)
{
	if (t->is_shortcut && strlen(t->clause->names[I]) <= t->setting->strsize)
		copy(t, A, number((int64_t)memory_address(AREA_TEMPORARIES, 0)));
	else
		interpret(t);
}

/* A thread that may not read the counter has no lease. agent/clock.c explains the rest. */
void read_counter(struct native_translator *t, struct label *lease_is_over)
{
	ASM(CMP, SHARED(clock.lease_ticks), number(0));
	JUMP_IF(IF_EQUAL, lease_is_over);
	ASM(RDTSC);
	ASM(SHL, rdx, number(32));
	ASM(OR, rax, rdx);
	ASM(SUB, rax, SHARED(clock.start.ticks));
	ASM(CMP, rax, SHARED(clock.lease_ticks));
	JUMP_IF(IF_ABOVE_OR_EQUAL, lease_is_over);
	ASM(IMUL, rax, SHARED(clock.lease_rate));
	ASM(SHR, rax, number(CLOCK_RATE_BITS));
	ASM(ADD, rax, SHARED(clock.start.ns));
	ASM(CMP, rax, SHARED(clock.now_ns));
	MOVE_IF(IF_BELOW, rax, SHARED(clock.now_ns));
	ASM(MOV, SHARED(clock.now_ns), rax);
}

static void renew_clock(struct native_translator *t)
{
	call_agent(t, t->setting->agent->renew_clock);
}

static void read_clock_once(struct native_translator *t)
{
	struct label renew = { 0 }, known = { 0 };

	ASM(MOV, rax, SHARED(machine.timestamp));
	ASM(CMP, rax, number(0));
	JUMP_IF(IF_NOT_EQUAL, &known);
	read_counter(t, &renew);
	add_detour(t, renew, renew_clock);
	LABEL(&known);
	ASM(MOV, SHARED(machine.timestamp), rax);
	ASM(MOV, A, rax);
}

/* A time that may be printed, or compared with another thread's, comes from the kernel's clock. */
static TEMPLATE(timestamp)
{
	if (!t->setting->clock_follows_counter || !t->clause->is_plain)
		interpret(t);
	else if (t->is_shortcut)
		copy(t, A, SHARED(clock.now_ns));
	else
		read_clock_once(t);
}

/* --- Aggregations --- */

/* These two leave in rcx which of a histogram's counters takes A; counters.h numbers them. */
static void choose_power_of_two(struct native_translator *t)
{
	struct label chosen = { 0 };

	ASM(MOV, rax, A);
	ASM(MOV, rcx, rax);
	ASM(NEG, rcx);
	JUMP_IF(IF_EQUAL, &chosen);
	MOVE_IF(IF_NEGATIVE, rcx, rax);
	ASM(BSR, rcx, rcx);
	ASM(ADD, rax, rax); /* carries the sign */
	ASM(ADC, rcx, rcx);
	ASM(ADD, rcx, number(1));
	LABEL(&chosen);
}

static void choose_step(struct native_translator *t, const struct aggregation *aggregation)
{
	struct label chosen = { 0 };

	ASM(XOR, rcx, rcx);
	ASM(CMP, A, number(aggregation->low));
	JUMP_IF(IF_LESS, &chosen);
	ASM(MOV, rax, number(aggregation->high));
	ASM(CMP, rax, A);
	MOVE_IF(IF_GREATER, rax, A);
	ASM(SUB, rax, number(aggregation->low));
	ASM(XOR, rdx, rdx);
	ASM(MOV, rcx, number(aggregation->step));
	ASM(DIV, rcx);
	ASM(MOV, rcx, rax);
	ASM(ADD, rcx, number(1));
	LABEL(&chosen);
}

static struct place choose_counter(struct native_translator *t,
				   const struct aggregation *aggregation, struct place first)
{
	if (!aggregation_is_histogram(aggregation))
		return first;
	if (aggregation->function == AGGREGATE_QUANTIZE)
		choose_power_of_two(t);
	else
		choose_step(t, aggregation);
	ASM(SHL, rcx, number(__builtin_ctz(sizeof(struct counter))));
	ASM(ADD, rcx, in_register(first.base));
	return in_memory(RCX, (int32_t)first.value);
}

static void add_to_row(struct native_translator *t, const struct counter_row *row)
{
	const struct aggregation *aggregation = &row->aggregation;
	size_t first = offsetof(struct counters, items) + row->first * sizeof(struct counter);
	size_t has_news = row->first / COUNTERS_IN_GROUP * sizeof(uint32_t);
	struct place counter = choose_counter(t, aggregation, in_area(t, AREA_COUNTERS, first));

	if (aggregation->function != AGGREGATE_COUNT) {
		ASM(MOV, rax, aggregation_is_histogram(aggregation) ? C : A);
		ASM(ADD, beyond(counter, offsetof(struct counter, now.sum)), rax);
	}
	ASM(ADD, beyond(counter, offsetof(struct counter, now.count)), number(1));
	ASM(MOV, narrow(in_area(t, AREA_COUNTERS, has_news)), number(true));
}

static TEMPLATE(aggregate)
{
	const struct counter_row *counters = NULL;
	AUTO_BUFFER struct buffer key = { 0 };

	if (t->setting->areas[AREA_COUNTERS].end &&
	    constant_key(t->setting, t->clause, t->instruction, &key))
		counters = counters_row(t->setting->counter_rows,
					&t->setting->catalog->aggregations.items[I],
					(struct table_key){ (uint8_t *)key.bytes, key.length });
	if (counters)
		add_to_row(t, counters);
	else
		interpret(t);
}

/* clang-format off */
static const struct template templates[OPCODE_COUNT] = {
	[OP_END]                  = { .write = end },
	[OP_BODY]                 = { .write = body },
	[OP_JUMP]                 = { .write = jump },
	[OP_JUMP_IF]              = { .write = branch,       .condition = IF_NOT_EQUAL },
	[OP_JUMP_UNLESS]          = { .write = branch,       .condition = IF_EQUAL },
	[OP_CHECK_INDEX]          = { .write = check_index },
	[OP_CHECK_STRING]         = { .write = check_string },

	[OP_MOVE]                 = { .write = move },
	[OP_INTEGER]              = { .write = integer },
	[OP_INTEGER_HIGH]         = { .write = integer_high },
	[OP_CONSTANT]             = { .write = constant },
	[OP_TEMPORARY]            = { .write = temporary },

	[OP_ADD]                  = { .write = binary,       .mnemonic = ADD },
	[OP_ADD_IMMEDIATE]        = { .write = add_immediate },
	[OP_SUBTRACT]             = { .write = binary,       .mnemonic = SUB },
	[OP_MULTIPLY]             = { .write = binary,       .mnemonic = IMUL },
	[OP_DIVIDE_SIGNED]        = { .write = quotient,     .mnemonic = IDIV },
	[OP_DIVIDE_UNSIGNED]      = { .write = quotient,     .mnemonic = DIV },
	[OP_REMAINDER_SIGNED]     = { .write = remainder_of, .mnemonic = IDIV },
	[OP_REMAINDER_UNSIGNED]   = { .write = remainder_of, .mnemonic = DIV },
	[OP_AND]                  = { .write = binary,       .mnemonic = AND },
	[OP_OR]                   = { .write = binary,       .mnemonic = OR },
	[OP_XOR]                  = { .write = binary,       .mnemonic = XOR },
	[OP_SHIFT_LEFT]           = { .write = shift,        .mnemonic = SHL },
	[OP_SHIFT_RIGHT_SIGNED]   = { .write = shift,        .mnemonic = SAR },
	[OP_SHIFT_RIGHT_UNSIGNED] = { .write = shift,        .mnemonic = SHR },
	[OP_NEGATE]               = { .write = unary,        .mnemonic = NEG },
	[OP_COMPLEMENT]           = { .write = unary,        .mnemonic = NOT },
	[OP_NOT]                  = { .write = test,         .condition = IF_EQUAL },
	[OP_TEST]                 = { .write = test,         .condition = IF_NOT_EQUAL },
	[OP_SIGN_EXTEND]          = { .write = extend,       .mnemonic = SAR },
	[OP_ZERO_EXTEND]          = { .write = extend,       .mnemonic = SHR },

	[OP_EQUAL]                = { .write = compare,      .condition = IF_EQUAL },
	[OP_NOT_EQUAL]            = { .write = compare,      .condition = IF_NOT_EQUAL },
	[OP_LESS_SIGNED]          = { .write = compare,      .condition = IF_LESS },
	[OP_LESS_UNSIGNED]        = { .write = compare,      .condition = IF_BELOW },
	[OP_LESS_EQUAL_SIGNED]    = { .write = compare,      .condition = IF_LESS_OR_EQUAL },
	[OP_LESS_EQUAL_UNSIGNED]  = { .write = compare,      .condition = IF_BELOW_OR_EQUAL },

	[OP_LOAD_SIGNED]          = { .write = load },
	[OP_LOAD_UNSIGNED]        = { .write = load },
	[OP_LOAD_STRING]          = { .write = load_string },
	[OP_STORE]                = { .write = store },

	[OP_LOAD_VARIABLE]        = { .write = load_variable },
	[OP_STORE_VARIABLE]       = { .write = store_variable },
	[OP_FACT]                 = { .write = fact },
	[OP_TEXT_FACT]            = { .write = text_fact },
	[OP_TIMESTAMP]            = { .write = timestamp },
	[OP_PROBE_NAME]           = { .write = probe_name },
	[OP_AGGREGATE]            = { .write = aggregate },
};
/* clang-format on */

void apply_template(struct native_translator *t)
{
	const struct template *row = &templates[t->instruction->opcode];

	if (row->write)
		row->write(t, row);
	else
		interpret(t);
}
