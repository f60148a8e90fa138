/* Formats: each conversion of printf() against its argument, and of printa() against its key. */
#include "dlang/format.h"

#include "base/text.h"
#include "dlang/compile/check/builtin.h"

/* What a format consumes, in turn: the arguments of printf(), or the keys under printa(). */
struct argument_supply {
	const char *noun;
	struct position position; /* of the format */
	struct node **values;     /* NULL for keys */
	const struct type *const *types;
	struct field *fields;
	size_t count, used;
};

static bool takes(char letter, const struct type *type, enum field_kind kind)
{
	if (type->kind == TYPE_SYMBOLIC && (kind == FIELD_STACK || kind == FIELD_KERNEL_STACK))
		return letter == 'k';
	if (type->kind == TYPE_SYMBOLIC)
		return letter == 'A' || letter == 'a';
	if (strchr("sS", letter))
		return type_is_text(type) && type->kind != TYPE_POINTER;
	if (strchr("eEfgG", letter))
		return type->kind == TYPE_FLOAT;
	if (strchr("cCYT", letter))
		return type_is_integer(type);
	return letter != 'k' && type_is_scalar(type);
}

static struct position position_of_next(const struct argument_supply *supply)
{
	return supply->values && supply->used < supply->count
		       ? supply->values[supply->used]->position
		       : supply->position;
}

static struct error *consume_star(struct checker *checker, struct argument_supply *supply)
{
	if (supply->used == supply->count)
		return error_at(supply->position, "D_PRINTF_DYN_PROTO",
				"a * in the format has no %s", supply->noun);
	if (!type_is_integer(supply->types[supply->used]))
		return error_at(position_of_next(supply), "D_PRINTF_DYN_TYPE",
				"a * in the format takes an integer, not %s",
				name_of(checker, supply->types[supply->used]));
	supply->used++;
	return NULL;
}

static const char *advice_on_conversion(char letter, const struct type *type)
{
	if (type == &type_aggregation)
		return "; printa() prints one, with %@d for its value";
	if (strchr("sS", letter) && type_is_scalar(type))
		return "; stringof() or copyinstr() reads the text at an address";
	if (type->kind == TYPE_STRING)
		return "; write %s";
	if (type->kind == TYPE_FLOAT)
		return "; write %g";
	return strchr("eEfgG", letter) && type_is_integer(type)
		       ? "; write %d, or for a floating-point parameter args.NAME"
		       : "";
}

static struct error *consume_value(struct checker *checker, struct argument_supply *supply,
				   char letter)
{
	if (supply->used == supply->count)
		return error_at(supply->position, "D_PRINTF_ARG_PROTO",
				"the format's %%%c has no %s; it needs more than the %zu given",
				letter, supply->noun, supply->count);

	const struct type *type = supply->types[supply->used];
	struct field *field = &supply->fields[supply->used];

	if (supply->values && strchr("sS", letter) && has_contents(type)) {
		struct node **value = &supply->values[supply->used];

		*value = contents_as_string(checker, *value);
		*field = field_of(*value);
		type = &type_string;
	}
	if (!takes(letter, type, field->kind))
		return error_at(position_of_next(supply), "D_PRINTF_ARG_TYPE",
				"%%%c cannot print %s%s", letter, name_of(checker, type),
				advice_on_conversion(letter, type));
	if (letter == 'A' && field->kind == FIELD_INTEGER)
		field->kind = FIELD_ADDRESS;
	supply->used++;
	return NULL;
}

static struct error *check_piece(struct checker *checker, const struct format_piece *piece,
				 struct argument_supply *supply)
{
	if (piece->flags & FORMAT_WIDTH_STAR)
		TRY(consume_star(checker, supply));
	if (piece->flags & FORMAT_PRECISION_STAR)
		TRY(consume_star(checker, supply));
	if (!(piece->flags & FORMAT_AGGREGATION))
		return consume_value(checker, supply, piece->letter);
	if (supply->values)
		return error_at(supply->position, "D_PRINTF_AGG_CONV", "%%@ is for printa() only");
	if (!takes(piece->letter, &type_long, FIELD_INTEGER))
		return error_at(supply->position, "D_PRINTF_ARG_TYPE",
				"%%@%c cannot print an aggregation's value, an integer",
				piece->letter);
	return NULL;
}

static struct error *check_format(struct checker *checker, const char *text,
				  struct argument_supply *supply, const struct format **out)
{
	AUTO_ERROR struct error *error = format_parse(&checker->program->arena, text, out);

	if (error)
		return error_at(supply->position, "D_SYNTAX", "%s", error->message);
	for (size_t i = 0; i < (*out)->count; i++)
		if ((*out)->pieces[i].letter)
			TRY(check_piece(checker, &(*out)->pieces[i], supply));
	return NULL;
}

static struct error *require_format(const struct builtin_call *call)
{
	const struct node *format = call->arguments.items[0];
	bool is_freopen = call->builtin->code == ACTION_FREOPEN;

	if (format->kind != NODE_STRING)
		return error_at(format->position, "D_PRINTF_ARG_FMT",
				"the format of %s() must be a constant; \"%%s\" prints a string",
				call->builtin->name);
	if (!*format->text && !is_freopen)
		return error_at(format->position, "D_PRINTF_FMT_EMPTY", "the format is empty");
	if (is_freopen && text_equal(format->text, "."))
		return error_at(format->position, "D_FREOPEN_INVALID",
				"\".\" is no file; \"\" restores the first output");
	return NULL;
}

/* printf(), system() and freopen() */
CALL_RULE(check_printf)
{
	const struct node *format = call->arguments.items[0];
	struct node_list values = { call->arguments.items + 1, call->arguments.count - 1 };

	TRY(require_format(call));
	for (size_t i = 0; i < values.count; i++) {
		struct node **value = &values.items[i];

		if ((*value)->type->kind == TYPE_ARRAY)
			*value = type_is_text((*value)->type) ? convert_to_string(checker, *value)
							      : decay(checker, *value);
	}

	struct argument_supply supply = {
		"argument",
		format->position,
		values.items,
		keys_of_nodes(checker->scratch, values).types,
		.count = values.count,
	};

	*out = node_record(checker, call->builtin->code, values, &supply.fields);
	TRY(check_format(checker, format->text, &supply, &(*out)->action.format));
	if (supply.used < supply.count)
		return error_at(position_of_next(&supply), "D_PRINTF_ARG_EXTRA",
				"the format has no conversion for this argument");
	return NULL;
}

static struct error *list_aggregations(struct checker *checker, struct node_list subjects,
				       struct action *action)
{
	uint32_t *indices = arena_alloc(&checker->program->arena, subjects.count * sizeof *indices);

	if (subjects.count == 0)
		return error_at(checker->position, "D_PRINTA_PROTO",
				"printa() needs an aggregation after its format");
	for (size_t i = 0; i < subjects.count; i++) {
		const struct node *subject = subjects.items[i];

		if (subject->kind != NODE_AGGREGATION || !subject->aggregation)
			return error_at(
				subject->position, "D_PRINTA_AGGARG",
				"printa() takes a constant format and aggregations, without keys");
		TRY(require_same_keys(checker, subjects.items[0], subject));
		indices[i] = subject->aggregation->index;
	}
	action->aggregations = indices;
	action->aggregation_count = subjects.count;
	return NULL;
}

CALL_RULE(check_printa)
{
	const struct node *format = call->arguments.items[0];
	bool has_format = format->kind == NODE_STRING;
	struct node_list subjects = { call->arguments.items + has_format,
				      call->arguments.count - has_format };

	*out = node_record(checker, ACTION_PRINTA, (struct node_list){ 0 }, NULL);
	TRY(list_aggregations(checker, subjects, &(*out)->action));
	if (!has_format)
		return NULL;
	TRY(require_format(call));

	/* The fields are the catalog's, so that %A makes a key keep its meaning as an address. */
	for (size_t i = 0; i < subjects.count; i++) {
		const struct aggregation_definition *aggregation = subjects.items[i]->aggregation;
		struct argument_supply supply = {
			"key",
			format->position,
			NULL,
			aggregation->keys.types,
			cataloged_keys(checker, aggregation),
			aggregation->keys.count,
			0,
		};

		TRY(check_format(checker, format->text, &supply, &(*out)->action.format));
	}
	return NULL;
}
