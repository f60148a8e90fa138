/*
 * The code around the templates, which makes a function of one clause or a shortcut of a site's.
 * Under --under, a shortcut runs no clause, and only ends the hits that come outside that function.
 *
 * A shortcut runs on the agent's stack, just below the anchor, and reaches the whole thread buffer
 * from there. It follows no pointer, so it cannot fault, whatever the program has done to that
 * buffer. It has two ways out, both through the agent's image:
 *
 *	call-out --> save --> is this hit a usual one? --> clauses --> restore --> shortcut_done
 *	                                 | no
 *	                                 +--> restore --> shortcut_refused --> the agent does it
 */
#include "tracer/engine/jump/x86_64/translator.h"

#include "dlang/runtime/bytes.h"

/* Instructions `first` up to `end` of the present clause. */
static void translate_span(struct native_translator *t, size_t first, size_t end)
{
	for (size_t i = first; i < end; i++) {
		t->instruction = &t->clause->routine->code[i];
		t->is_jump_target = t->labels[i].last_jump;
		LABEL(&t->labels[i]);
		if (t->instruction >= t->done_up_to)
			apply_template(t);
	}
}

static void begin_clause(struct native_translator *t, const struct clause_source *clause)
{
	t->clause = clause;
	t->done_up_to = clause->routine->code;
	t->labels = xcalloc(clause->routine->length + 1, sizeof *t->labels);
}

static void end_clause(struct native_translator *t)
{
	LABEL(&t->labels[t->clause->routine->length]);
	free(t->labels);
}

static void move_code(struct native_translator *t, struct buffer *out)
{
	buffer_append(out, t->assembler.code.bytes, t->assembler.code.length);
	buffer_deinit(&t->assembler.code);
	vector_deinit(&t->detours);
}

/* --- A function, with the machine in rbx and the registers at rbp --- */

static void leave_function(struct native_translator *t)
{
	ASM(POP, rcx);
	ASM(POP, in_register(RBP));
	ASM(POP, in_register(RBX));
	ASM(RET);
}

void translate_clause(const struct translation_setting *setting, const struct clause_source *clause,
		      struct buffer *out)
{
	struct native_translator *t = &(struct native_translator){
		.setting = setting,
		.anchor = in_memory(RBX, -(int)offsetof(struct shared_thread_buffer, machine)),
		.registers = in_memory(RBP, 0),
	};

	ASM(PUSH, in_register(RBX));
	ASM(PUSH, in_register(RBP));
	ASM(PUSH, rcx); /* to align the stack */
	ASM(MOV, in_register(RBX), in_register(RDI));
	ASM(MOV, in_register(RBP), in_register(RSI));

	begin_clause(t, clause);
	translate_span(t, 0, clause->routine->length);
	end_clause(t);

	ASM(MOV, rax, number(MACHINE_DONE));
	leave_function(t);
	write_detours(t);
	LABEL(&t->leave);
	leave_function(t);
	move_code(t, out);
}

/* --- A shortcut --- */

/* The index of the first such instruction, or the routine's length. */
static size_t find(const struct routine *routine, enum opcode opcode)
{
	size_t index = 0;

	while (index < routine->length && routine->code[index].opcode != opcode)
		index++;
	return index;
}

static bool any_has(const struct clause_source *clauses, size_t count, enum opcode opcode)
{
	for (size_t i = 0; i < count; i++)
		if (find(clauses[i].routine, opcode) < clauses[i].routine->length)
			return true;
	return false;
}

/*
 * The clock is read once in a hit. That can fail, so it has to come before anything is changed.
 * This gives how many instructions can run first: the predicate of a lone clause, if it is
 * harmless.
 */
static size_t count_before_clock(const struct clause_source *clauses, size_t count)
{
	const struct routine *routine = clauses[0].routine;
	size_t body = find(routine, OP_BODY);

	return count == 1 && body < find(routine, OP_TIMESTAMP) &&
			       body < find(routine, OP_STORE_VARIABLE)
		       ? body
		       : 0;
}

static void refuse_if_unusual(struct native_translator *t, bool aggregates, struct label *refuse)
{
	ASM(CMP, SHARED(fires), number(false));
	JUMP_IF(IF_EQUAL, refuse);
	if (aggregates) {
		ASM(CMP, SHARED(wants_deltas), number(false));
		JUMP_IF(IF_NOT_EQUAL, refuse);
	}
	if (t->setting->is_timed) {
		ASM(MOV, rax, SHARED(tally.hits));
		ASM(ADD, rax, number(1));
		ASM(AND, rax, number(TIMING_PERIOD - 1));
		JUMP_IF(IF_EQUAL, refuse);
	}
}

/* Unlike the agent, this claims the deltas with no fence: counters.c says why that is enough. */
static void translate_hit(struct native_translator *t, const struct clause_source *clauses,
			  size_t count, struct label *refuse)
{
	bool aggregates = any_has(clauses, count, OP_AGGREGATE);

	refuse_if_unusual(t, aggregates, refuse);
	for (size_t i = 0; i < count; i++) {
		size_t early = i == 0 ? count_before_clock(clauses, count) : 0;

		t->needs_agent |= !clauses[i].is_plain || clauses[i].extent != RUN_WHOLE_CLAUSE;
		begin_clause(t, &clauses[i]);
		if (clauses[i].is_first)
			ASM(ADD, SHARED(state.firing_count), number(1));
		translate_span(t, 0, early);
		LABEL(&t->labels[early]);
		if (i == 0 && any_has(clauses, count, OP_TIMESTAMP))
			read_counter(t, refuse);
		if (i == 0 && aggregates)
			ASM(MOV, SHARED(uses_deltas), number(true));
		translate_span(t, early, clauses[i].routine->length);
		end_clause(t);
	}
	if (aggregates)
		ASM(MOV, SHARED(uses_deltas), number(false));
	ASM(ADD, SHARED(tally.hits), number(1));
}

/* The call-out has saved the other two. */
static bool is_among(enum general_register which, uint16_t registers)
{
	return registers >> which & 1 && which != RAX && which != RSP;
}

static void save(struct native_translator *t, uint16_t registers)
{
	for (enum general_register which = 0; which < GENERAL_REGISTERS; which++)
		if (is_among(which, registers))
			ASM(MOV, saved_word(t, word_of_register[which]), in_register(which));
	ASM(LAHF);
	SET_IF(IF_OVERFLOW, rax);
	ASM(MOV, SHARED(anchor.shortcut_flags), rax);
}

static void restore_and_go(struct native_translator *t, uint16_t registers, uint64_t address)
{
	for (enum general_register which = 0; which < GENERAL_REGISTERS; which++)
		if (is_among(which, registers))
			ASM(MOV, in_register(which), saved_word(t, word_of_register[which]));
	ASM(MOV, rax, number((int64_t)address));
	ASM(JMP, rax);
}

bool translate_shortcut(const struct translation_setting *setting,
			const struct clause_source *clauses, size_t count, struct buffer *out)
{
	struct native_translator *t = &(struct native_translator){
		.setting = setting,
		.anchor = in_memory(RSP, WORD), /* above the return address */
		.registers = in_memory(RSP, -SHORTCUT_REGISTERS * WORD),
		.is_shortcut = true,
	};
	AUTO_BUFFER struct buffer hit = { 0 };
	struct label refuse = { 0 };

	translate_hit(t, clauses, count, &refuse);

	uint16_t changed = t->assembler.registers_used;
	restore_and_go(t, changed, setting->agent->shortcut_done);
	LABEL(&refuse);
	restore_and_go(t, changed, setting->agent->shortcut_refused);
	move_code(t, &hit);
	if (t->needs_agent)
		return false;

	/* Only now is it known what the start has to save. */
	save(t, changed | t->arguments_read);
	move_code(t, out);
	buffer_append(out, hit.bytes, hit.length);
	return true;
}

/* narrowing_is_under() tests the same two words. */
void translate_outside_under(const struct translation_setting *setting, struct buffer *out)
{
	struct native_translator *t = &(struct native_translator){
		.setting = setting,
		.anchor = in_memory(RSP, WORD),
		.is_shortcut = true,
	};
	struct place state = beyond(t->anchor, (int64_t)setting->hit_state);
	struct label refuse = { 0 };

	save(t, 0);
	refuse_if_unusual(t, false, &refuse);
	ASM(CMP, beyond(state, offsetof(struct hit_state, narrowing.resume_pc)), number(0));
	JUMP_IF(IF_NOT_EQUAL, &refuse);
	ASM(CMP, narrow(beyond(state, offsetof(struct hit_state, narrowing.is_under_script))),
	    number(false));
	JUMP_IF(IF_NOT_EQUAL, &refuse);
	ASM(ADD, SHARED(tally.hits), number(1));
	restore_and_go(t, 0, setting->agent->shortcut_done);
	LABEL(&refuse);
	restore_and_go(t, 0, setting->agent->shortcut_refused);
	move_code(t, out);
}
