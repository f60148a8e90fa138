/* -S: bytecode for people to read, each instruction as the statement that it carries out. */
#include <ctype.h>

#include "dlang/compile/emit/emit.h"
#include "dlang/runtime/subroutine.h"

/*
 * %a, %b and %c are the registers, %i the immediate and %n the number c. The other letters look the
 * immediate up: see append_operand().
 */
static const char *const templates[OPCODE_COUNT] = {
	[OP_END] = "end",
	[OP_BODY] = "body",
	[OP_JUMP] = "goto %i",
	[OP_JUMP_IF] = "if %a goto %i",
	[OP_JUMP_UNLESS] = "unless %a goto %i",
	[OP_CHECK_INDEX] = "check 0 <= %a < %i",
	[OP_CHECK_STRING] = "check %a != NULL",
	[OP_MOVE] = "%a = %b",
	[OP_INTEGER] = "%a = %i",
	[OP_INTEGER_HIGH] = "upper half of %a = %i",
	[OP_CONSTANT] = "%a = %s",
	[OP_TEMPORARY] = "%a = %i temporary bytes",
	[OP_ADD] = "%a = %b + %c",
	[OP_ADD_IMMEDIATE] = "%a = %b + %i",
	[OP_SUBTRACT] = "%a = %b - %c",
	[OP_MULTIPLY] = "%a = %b * %c",
	[OP_DIVIDE_SIGNED] = "%a = %b / %c",
	[OP_DIVIDE_UNSIGNED] = "%a = %b / %c, unsigned",
	[OP_REMAINDER_SIGNED] = "%a = %b %% %c",
	[OP_REMAINDER_UNSIGNED] = "%a = %b %% %c, unsigned",
	[OP_AND] = "%a = %b & %c",
	[OP_OR] = "%a = %b | %c",
	[OP_XOR] = "%a = %b ^ %c",
	[OP_SHIFT_LEFT] = "%a = %b << %c",
	[OP_SHIFT_RIGHT_SIGNED] = "%a = %b >> %c",
	[OP_SHIFT_RIGHT_UNSIGNED] = "%a = %b >> %c, unsigned",
	[OP_NEGATE] = "%a = -%b",
	[OP_COMPLEMENT] = "%a = ~%b",
	[OP_NOT] = "%a = !%b",
	[OP_TEST] = "%a = %b != 0",
	[OP_SIGN_EXTEND] = "%a = (int%i)%b",
	[OP_ZERO_EXTEND] = "%a = (uint%i)%b",
	[OP_EQUAL] = "%a = %b == %c",
	[OP_NOT_EQUAL] = "%a = %b != %c",
	[OP_LESS_SIGNED] = "%a = %b < %c",
	[OP_LESS_UNSIGNED] = "%a = %b < %c, unsigned",
	[OP_LESS_EQUAL_SIGNED] = "%a = %b <= %c",
	[OP_LESS_EQUAL_UNSIGNED] = "%a = %b <= %c, unsigned",
	[OP_COMPARE_STRINGS] = "%a = strcmp(%b, %c)",
	[OP_LOAD_SIGNED] = "%a = %n bytes at %b + %i",
	[OP_LOAD_UNSIGNED] = "%a = %n bytes at %b + %i, unsigned",
	[OP_VIRTUAL_BASE] = "%a = the base of %b whose offset lies %i below its vtable",
	[OP_STORE] = "%n bytes at %b + %i = %a",
	[OP_COPY] = "%i bytes at %a = those at %b",
	[OP_LOAD_STRING] = "%a = string at %b",
	[OP_STORE_STRING] = "string of %i bytes at %a = %b",
	[OP_STRINGOF] = "%a = stringof(%b)",
	[OP_LOAD_VARIABLE] = "%a = %v",
	[OP_STORE_VARIABLE] = "%v = %a",
	[OP_VARIABLE_ADDRESS] = "%a = &%v",
	[OP_FACT] = "%a = %f(%b)",
	[OP_TIMESTAMP] = "%a = timestamp",
	[OP_TEXT_FACT] = "%a = %f(%b)",
	[OP_PROBE_ID] = "%a = probe ID",
	[OP_PROBE_NAME] = "%a = field %i of the probe's name",
	[OP_CALL] = "%a = %u",
	[OP_CONTENTS] = "%a = what the value at %b holds, as a string",
	[OP_LOCATE] = "%a = the address of the target's variable %i, copied to %b if need be",
	[OP_AGGREGATE] = "%g",
	[OP_RECORD] = "record %r",
	[OP_EXIT] = "exit(%a)",
	[OP_SPECULATE] = "speculate(%a)",
	[OP_COMMIT] = "commit(%a)",
	[OP_DISCARD] = "discard(%a)",
	[OP_INTERVENE] = "%t(%a)",
};

static void append_registers(struct buffer *out, const char *brackets, unsigned first,
			     unsigned count)
{
	if (count == 0 && brackets[0] == '[')
		return;
	buffer_append_char(out, brackets[0]);
	for (unsigned i = 0; i < count; i++)
		buffer_printf(out, "%sr%u", i ? ", " : "", first + i);
	buffer_append_char(out, brackets[1]);
}

static void append_string(struct buffer *out, const char *text)
{
	buffer_append_char(out, '"');
	for (const unsigned char *at = (const unsigned char *)text; *at; at++)
		buffer_printf(out,
			      !isprint(*at)               ? "\\%03o"
			      : *at == '"' || *at == '\\' ? "\\%c"
							  : "%c",
			      *at);
	buffer_append_char(out, '"');
}

static void append_variable(struct buffer *out, const struct variable *variable, unsigned first_key)
{
	buffer_printf(out, "%s%s", scope_prefix(variable->scope), variable->name);
	append_registers(out, "[]", first_key, variable->keys.count);
}

static void append_aggregate(struct buffer *out, const struct aggregation *aggregation,
			     const struct operation *instruction)
{
	buffer_printf(out, "@%s", aggregation->name);
	append_registers(out, "[]", instruction->b, aggregation->keys.count);
	buffer_printf(out, " = %s", builtin_aggregating_name(aggregation->function));
	append_registers(out, "()", instruction->a,
			 (aggregation->function != AGGREGATE_COUNT) +
				 (aggregation->function >= AGGREGATE_QUANTIZE));
}

static void append_action(struct buffer *out, const struct catalog *catalog,
			  const struct operation *instruction)
{
	static const char *const names[] = {
		[ACTION_DEFAULT] = "default",     [ACTION_TRACE] = "trace",
		[ACTION_TRACEMEM] = "tracemem",   [ACTION_PRINT] = "print",
		[ACTION_PRINTF] = "printf",       [ACTION_SYSTEM] = "system",
		[ACTION_FREOPEN] = "freopen",     [ACTION_FTRUNCATE] = "ftruncate",
		[ACTION_SETOPT] = "setopt",       [ACTION_PRINTA] = "printa",
		[ACTION_CLEAR] = "clear",         [ACTION_AGGADD] = "aggadd",
		[ACTION_AGGMOVE] = "aggmove",     [ACTION_TRUNC] = "trunc",
		[ACTION_NORMALIZE] = "normalize", [ACTION_DENORMALIZE] = "denormalize",
	};
	const struct action *action = &catalog->actions.items[instruction->immediate];

	buffer_append_text(out, names[action->kind]);
	append_registers(out, "()", instruction->b, action->values.count);
	for (uint32_t i = 0; i < action->aggregation_count; i++)
		buffer_printf(out, "%s @%s", i ? "," : " of",
			      catalog->aggregations.items[action->aggregations[i]].name);
}

static void append_operand(struct buffer *out, const struct catalog *catalog,
			   const struct operation *instruction, char letter)
{
	int32_t index = instruction->immediate;

	switch (letter) {
	case 'a':
		return buffer_printf(out, "r%u", instruction->a);
	case 'b':
		return buffer_printf(out, "r%u", instruction->b);
	case 'c':
		return buffer_printf(out, "r%u", instruction->c);
	case 'n':
		return buffer_printf(out, "%u", instruction->c);
	case 'i':
		return buffer_printf(out, "%d", index);
	case 's':
		return append_string(out, catalog->constants.bytes + index);
	case 'v':
		return append_variable(out, &catalog->variables.items[index], instruction->b);
	case 'f':
		return buffer_append_text(out, builtin_fact_name(instruction->opcode, index));
	case 'u':
		buffer_append_text(out, subroutine_at(index)->name);
		return append_registers(out, "()", instruction->b, instruction->c);
	case 'g':
		return append_aggregate(out, &catalog->aggregations.items[index], instruction);
	case 'r':
		return append_action(out, catalog, instruction);
	case 't':
		return buffer_append_text(out, (const char *[]){ "raise", "stop", "chill" }[index]);
	default:
		return buffer_append_char(out, letter);
	}
}

void program_list_routine(const struct program *program, const struct routine *routine,
			  struct buffer *out)
{
	const struct probe_name *name = &routine_clause(routine)->description;

	buffer_printf(out, "clause %u, %s:%s:%s:%s\n", routine->clause_number, name->provider,
		      name->module, name->function, name->name);
	for (uint32_t i = 0; i < routine->length; i++) {
		buffer_printf(out, "%5u  ", i);
		for (const char *at = templates[routine->code[i].opcode]; *at; at++) {
			if (*at == '%')
				append_operand(out, &program->catalog, &routine->code[i], *++at);
			else
				buffer_append_char(out, *at);
		}
		buffer_append_char(out, '\n');
	}
}
