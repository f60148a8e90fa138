#include "dlang/compile/check/advice.h"

#include "base/sink.h"
#include "base/text.h"

/* Words of bpftrace, SystemTap and C. One with no replacement has only advice. */
struct foreign_word {
	const char *word, *replacement, *advice;
};

static const struct foreign_word foreign_variables[] = {
	{ "comm", "execname", NULL },
	{ "nsecs", "timestamp", NULL },
	{ "retval", "arg1", "at a return, the result is arg1" },
	{ "probe", "probefunc", NULL },
	{ "true", "1", NULL },
	{ "false", "0", NULL },
	{ "null", "NULL", NULL },
	{ "arg", "args", "the arguments are arg0, arg1 and so on, or with their types args[N]" },
	{ 0 },
};

static const struct foreign_word foreign_functions[] = {
	{ "hist", "quantize", NULL },
	{ "lhist", "lquantize", NULL },
	{ "stats", "avg", NULL },
	{ "str", "copyinstr", NULL },
	{ "user_string", "copyinstr", NULL },
	{ "zero", "clear", NULL },
	{ "puts", "trace", NULL },
	{ "println", "trace", NULL },
	{ "strcat", "strjoin", NULL },
	{ "atoi", "strtoll", NULL },
	{ "strerror", "errname", NULL },
	{ "strcmp", NULL, "== and != compare the contents of strings" },
	{ "strncmp", NULL, "substr(s, 0, n) == t compares the start of a string" },
	{ "delete", NULL, "assigning 0 to an element frees it" },
	{ "time", NULL, "printf(\"%Y\", walltimestamp) prints the time" },
	{ 0 },
};

static struct error *translate_word(const struct foreign_word *known, const struct syntax *name,
				    const char *tag, const char *what)
{
	while (known->word && !text_equal(known->word, name->text))
		known++;
	if (!known->word)
		return NULL;

	struct error *error = error_at(name->position, tag, "D has no %s %s; %s%s", what,
				       name->text, known->advice ? known->advice : "write ",
				       known->advice ? "" : known->replacement);
	return known->replacement ? error_with_fix(error, name->position, strlen(name->text),
						   known->replacement)
				  : error;
}

struct error *advise_on_variable(struct checker *checker, const struct syntax *name,
				 const char *tag)
{
	const char *meaning = NULL;
	const char *prefix = name->scope == SCOPE_GLOBAL
				     ? foreign_prefix_of(checker, name->text, &meaning)
				     : NULL;

	if (!prefix)
		return name->scope == SCOPE_GLOBAL
			       ? translate_word(foreign_variables, name, tag, "variable")
			       : NULL;
	return error_with_fix(error_at(name->position, tag,
				       "%s is %s of the traced program, so write %s%s", name->text,
				       meaning, prefix, name->text),
			      name->position, 0, prefix);
}

struct error *advise_on_function(struct checker *checker, const struct syntax *call)
{
	TRY(translate_word(foreign_functions, call, "D_FUNC_UNDEF", "function"));
	if (!foreign_has_symbol(checker, call->text))
		return NULL;
	return error_at(call->position, "D_FUNC_UNDEF",
			"a clause cannot call %s() or any other function of the traced program; "
			"pid$target::%s:entry fires when the program calls it",
			call->text, call->text);
}

const char *advice_on_unknown_name(struct checker *checker, const struct syntax *name)
{
	if (name->scope != SCOPE_GLOBAL)
		return "";
	if (name == checker->string_operand)
		return arena_printf(checker->scratch, "; a string is written \"%s\"", name->text);
	if (!foreign_lacks_parameters(checker))
		return "";
	return arena_printf(checker->scratch,
			    "; if it is a parameter, write arg0, arg1 and so on, or build with -g "
			    "and write args.%s",
			    name->text);
}

static const struct syntax *without_keys(const struct syntax *target)
{
	return target->kind == SYNTAX_INDEX ? target->left : target;
}

struct error *advise_on_plain_target(const struct syntax *assignment, const struct node *value)
{
	const struct syntax *name = without_keys(assignment->left);

	if (value->kind != NODE_AGGREGATING || name->kind != SYNTAX_NAME)
		return NULL;

	struct error *error = error_at(
		name->position, "D_CG_EXPR",
		"%s() gathers values in an aggregation, whose name starts with @: write @%s",
		builtin_aggregating_name(value->function.function), name->text);
	return name->scope == SCOPE_GLOBAL ? error_with_fix(error, name->position, 0, "@") : error;
}

struct error *advise_on_aggregation_update(const struct syntax *update)
{
	const struct syntax *name = without_keys(update->left);

	if (name->kind != SYNTAX_AGGREGATION)
		return NULL;
	return error_at(update->position, "D_OP_LVAL",
			"an aggregation changes only through its function: write @%s%s = %s",
			text_equal(name->text, "_") ? "" : name->text,
			name == update->left ? "" : "[...]",
			update->kind == SYNTAX_STEP ? "count()" : "sum(...)");
}

const char *advice_on_operands(const struct node *left, const struct node *right)
{
	const struct node *other = left->type->kind == TYPE_STRING ? right : left;

	if (left->kind == NODE_AGGREGATION || right->kind == NODE_AGGREGATION)
		return "; an aggregation can only be printed, so count in a plain variable too: "
		       "n++";
	if ((left->type->kind != TYPE_STRING && right->type->kind != TYPE_STRING) ||
	    !type_is_integer(other->type))
		return "";
	return node_is_constant(other) ? "; a string is written in double quotes"
				       : "; copyinstr() reads the string at an address";
}

/* An assignment can be meant, as in /this->fd = arg0/, but hardly that of a constant. */
struct error *advise_on_assigning_condition(struct checker *checker, const struct syntax *condition,
					    struct error *error)
{
	struct syntax comparison = *condition;
	struct node *unused;

	if (!error && condition->right->kind == SYNTAX_INTEGER)
		warn_at(checker, condition->position,
			"this = assigns, so the condition never varies; == compares");
	if (!error || checker->lacks_probe)
		return error;

	comparison.kind = SYNTAX_BINARY;
	comparison.sign = TOKEN_EQUAL;

	struct error *other_error = check_expression(checker, &comparison, &unused);
	error_free(error);
	return other_error
		       ?: error_with_fix(error_at(condition->position, "D_OP_WRITE",
						  "= assigns; to compare, write =="),
					 condition->position, 0, "=");
}

/* The N of a name such as arg1, or -1. */
static int raw_argument_number(const struct syntax *syntax)
{
	const char *text = syntax->text;

	if (syntax->kind != SYNTAX_NAME || syntax->scope != SCOPE_GLOBAL ||
	    !text_starts_with(text, "arg"))
		return -1;
	return text[3] >= '0' && text[3] <= '9' && !text[4] ? text[3] - '0' : -1;
}

void note_sign_test(struct checker *checker, const struct syntax *comparison,
		    const struct node *left, const struct node *right)
{
	bool is_mirrored = node_is_constant(left);
	const struct node *constant = is_mirrored ? left : right;
	int number = raw_argument_number(is_mirrored ? comparison->right : comparison->left);
	enum token_kind sign = comparison->sign;

	if (number < 0 || !checker->clause || !node_is_constant(constant) ||
	    (int64_t)constant->value > 0 || (int64_t)constant->value < INT32_MIN)
		return;
	if (constant->value == 0 && (sign == TOKEN_EQUAL || sign == TOKEN_NOT_EQUAL))
		return;

	struct clause *clause =
		&checker->program->clauses.items[checker->clause->clause.number]->clause;
	clause->tested_for_sign |= 1U << number;
	if (constant->value != 0 || sign != (is_mirrored ? TOKEN_LESS : TOKEN_GREATER))
		clause->tested_for_negative |= 1U << number;
}

void warn_at(struct checker *checker, struct position position, const char *text)
{
	struct program *program = checker->program;
	uint64_t place = (uintptr_t)(position.source->text + position.offset);
	AUTO_BUFFER struct buffer location = { 0 };

	if (!program->setting.log || map_get(&program->warned_places, place))
		return;
	map_put(&program->warned_places, place, program);
	position_append(&location, position);
	log_message(program->setting.log, "warning: %s: %s", location.bytes, text);
}
