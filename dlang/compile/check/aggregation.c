/* Aggregations: @name[keys] = function(...). The first use fixes the function and the keys. */
#include "base/text.h"
#include "dlang/compile/check/builtin.h"

enum { MOST_BUCKETS = UINT16_MAX };

/* A constant argument of a histogram. Its tags are the stem and TYPE or VAL. */
struct parameter_rule {
	const char *name, *tag_stem;
	int64_t least, most;
};

static struct error *read_parameter(struct checker *checker, const struct node *argument,
				    struct parameter_rule rule, int32_t *out)
{
	int64_t value = (int64_t)argument->value;
	bool is_step = text_ends_with(rule.tag_stem, "STEP");
	bool has_right_type = node_is_constant(argument) && !(is_step && value <= 0);

	if (!has_right_type || value < rule.least || value > rule.most)
		return error_at(argument->position,
				arena_printf(checker->scratch, "%s%s", rule.tag_stem,
					     has_right_type ? "VAL" : "TYPE"),
				"the %s must be a constant from %ld to %ld", rule.name,
				(long)rule.least, (long)rule.most);
	*out = value;
	return NULL;
}

static struct error *read_linear(struct checker *checker, struct node_list arguments,
				 struct aggregation *function)
{
	static const struct parameter_rule low = { "lower bound", "D_LQUANT_BASE", INT32_MIN,
						   INT32_MAX },
					   high = { "upper bound", "D_LQUANT_LIM", INT32_MIN,
						    INT32_MAX },
					   step = { "step", "D_LQUANT_STEP", 1, UINT16_MAX };

	function->step = 1;
	TRY(read_parameter(checker, arguments.items[1], low, &function->low));
	TRY(read_parameter(checker, arguments.items[2], high, &function->high));
	if (function->low >= function->high)
		return error_at(checker->position, "D_LQUANT_MISMATCH",
				"the lower bound must be below the upper");
	if (arguments.count > 3)
		TRY(read_parameter(checker, arguments.items[3], step, &function->step));

	int64_t buckets = ((int64_t)function->high - function->low) / function->step;

	if (buckets == 0)
		return error_at(checker->position, "D_LQUANT_STEPLARGE",
				"the step is larger than the whole range");
	if (buckets > MOST_BUCKETS)
		return error_at(checker->position, "D_LQUANT_STEPSMALL",
				"this makes %ld buckets, over the limit of %d; take a larger step",
				(long)buckets, MOST_BUCKETS);
	return NULL;
}

/* 0 if it does not fit in 63 bits. */
static int64_t power(int64_t base, int32_t exponent)
{
	int64_t result = 1;

	while (exponent-- > 0)
		if (__builtin_mul_overflow(result, base, &result))
			return 0;
	return result;
}

static bool steps_fit_factor(const struct aggregation *function)
{
	int64_t factor = function->factor, steps = function->step;

	if (steps <= factor)
		return factor % steps == 0;
	return steps % factor == 0 && power(factor, GREATER(function->low, 1) + 1) % steps == 0;
}

static struct error *read_log_linear(struct checker *checker, struct node_list arguments,
				     struct aggregation *function)
{
	static const struct parameter_rule rules[] = {
		{ "factor", "D_LLQUANT_FACTOR", 2, UINT16_MAX },
		{ "low magnitude", "D_LLQUANT_LMAG", 0, UINT16_MAX },
		{ "high magnitude", "D_LLQUANT_HMAG", 0, UINT16_MAX },
		{ "number of steps", "D_LLQUANT_STEP", 1, UINT16_MAX },
	};
	int32_t *const values[] = { &function->factor, &function->low, &function->high,
				    &function->step };

	for (size_t i = 0; i < COUNT_OF(rules); i++)
		TRY(read_parameter(checker, arguments.items[i + 1], rules[i], values[i]));
	if (function->high < function->low || !power(function->factor, function->high + 1))
		return error_at(
			arguments.items[3]->position, "D_LLQUANT_HMAGVAL",
			"the high magnitude must be at least the low, and keep the last bucket "
			"within 64 bits");
	if (!steps_fit_factor(function))
		return error_at(
			arguments.items[4]->position, "D_LLQUANT_STEPVAL",
			"the number of steps must divide the factor, or be a multiple of it "
			"that divides the first magnitude evenly");
	return NULL;
}

/* Which argument is the weight; 0 for a function that takes none. */
static size_t weight_index(enum aggregating_function function)
{
	return function == AGGREGATE_QUANTIZE     ? 1
	       : function == AGGREGATE_LQUANTIZE  ? 4
	       : function == AGGREGATE_LLQUANTIZE ? 5
						  : 0;
}

static CALL_RULE(check_function)
{
	enum aggregating_function function = call->builtin->code;
	struct node_list arguments = call->arguments;
	struct node *node = *out = node_create(checker, NODE_AGGREGATING, &type_void);
	size_t weight = weight_index(function);

	node->function.function = function;
	node->left = arguments.count ? arguments.items[0] : NULL;
	if (node->left && !type_is_scalar(node->left->type))
		return error_at(node->left->position, "D_AGG_SCALAR",
				"%s() takes an integer, not %s", call->builtin->name,
				name_of(checker, node->left->type));
	if (weight)
		node->right = weight < arguments.count ? arguments.items[weight]
						       : node_integer(checker, &type_long, 1);
	if (function == AGGREGATE_LQUANTIZE)
		return read_linear(checker, arguments, &node->function);
	return function == AGGREGATE_LLQUANTIZE
		       ? read_log_linear(checker, arguments, &node->function)
		       : NULL;
}

/* In the order of enum aggregating_function. */
const struct builtin builtin_aggregating_functions[] = {
	{ "count", "void ()", check_function, AGGREGATE_COUNT, 0 },
	{ "sum", "void (@)", check_function, AGGREGATE_SUM, 0 },
	{ "min", "void (@)", check_function, AGGREGATE_MIN, 0 },
	{ "max", "void (@)", check_function, AGGREGATE_MAX, 0 },
	{ "avg", "void (@)", check_function, AGGREGATE_AVG, 0 },
	{ "stddev", "void (@)", check_function, AGGREGATE_STDDEV, 0 },
	{ "quantize", "void (@, [int64_t])", check_function, AGGREGATE_QUANTIZE, 0 },
	{ "lquantize", "void (@, long, long, [@], [int64_t])", check_function, AGGREGATE_LQUANTIZE,
	  0 },
	{ "llquantize", "void (@, long, long, long, long, [int64_t])", check_function,
	  AGGREGATE_LLQUANTIZE, 0 },
	{ 0 },
};

const char *builtin_aggregating_name(enum aggregating_function function)
{
	return builtin_aggregating_functions[function].name;
}

CHECK_RULE(check_aggregation)
{
	struct suggestions suggestions = { .misspelt = syntax->text };

	*out = node_create(checker, NODE_AGGREGATION, &type_aggregation);
	(*out)->text = syntax->text;
	(*out)->aggregation = map_get_name(&checker->program->aggregations, syntax->text);
	if ((*out)->aggregation)
		return NULL;

	TRY(explain_untyped(checker, syntax));
	MAP_EACH(entry, &checker->program->aggregations)
		suggestions_offer(&suggestions, entry->name);
	return error_at_misspelling(syntax->position, "D_IDENT_UNDEF",
				    "nothing before this aggregates into @", &suggestions);
}

struct field *cataloged_keys(struct checker *checker,
			     const struct aggregation_definition *aggregation)
{
	struct catalog *catalog = &checker->program->catalog;
	struct tuple keys = catalog->aggregations.items[aggregation->index].keys;

	return keys.count ? &catalog->fields.items[keys.first] : NULL;
}

static struct aggregation_definition *define(struct program *program, const char *name,
					     struct aggregation descriptor, struct node_list keys)
{
	struct aggregation_definition *aggregation =
		ARENA_NEW(&program->arena, struct aggregation_definition);

	aggregation->index = program->catalog.aggregations.count;
	aggregation->keys = keys_of_nodes(&program->arena, keys);
	descriptor.name = name;
	descriptor.keys =
		catalog_add_tuple(&program->catalog, aggregation->keys.fields, keys.count);
	vector_push(&program->catalog.aggregations, descriptor);
	map_put_name(&program->aggregations, name, aggregation);
	return aggregation;
}

static struct error *require_same_function(const struct aggregation *first, const struct node *call)
{
	const struct aggregation *now = &call->function;
	bool is_linear = now->function == AGGREGATE_LQUANTIZE;
	const char *tag = NULL;

	if (first->function != now->function)
		return error_at(call->position, "D_AGG_REDEF", "@%s already aggregates with %s()",
				first->name, builtin_aggregating_name(first->function));
	if (first->factor != now->factor)
		tag = "D_LLQUANT_MATCHFACTOR";
	else if (first->low != now->low)
		tag = is_linear ? "D_LQUANT_MATCHBASE" : "D_LLQUANT_MATCHLMAG";
	else if (first->high != now->high)
		tag = is_linear ? "D_LQUANT_MATCHLIM" : "D_LLQUANT_MATCHHMAG";
	else if (first->step != now->step)
		tag = is_linear ? "D_LQUANT_MATCHSTEP" : "D_LLQUANT_MATCHSTEPS";
	return tag ? error_at(call->position, tag, "@%s already has other buckets", first->name)
		   : NULL;
}

/* An integer key is shown at the widest type that it is ever given, so that none is cut. */
static void widen_keys(struct checker *checker, struct aggregation_definition *aggregation,
		       struct node_list keys)
{
	struct field *fields = cataloged_keys(checker, aggregation);

	for (size_t i = 0; i < keys.count; i++) {
		uint64_t bit = UINT64_C(1) << i;
		const struct type **type = &aggregation->keys.types[i];

		if (fields[i].kind != FIELD_INTEGER)
			continue;
		if (may_be_negative(keys.items[i]))
			aggregation->negative_keys |= bit;
		*type = widen_type(*type, keys.items[i]->type, aggregation->negative_keys & bit);
		fields[i].size = type_size(*type);
		fields[i].is_signed = type_is_signed(*type) || (aggregation->negative_keys & bit);
	}
}

static struct error *check_function_call(struct checker *checker, const struct syntax *syntax,
					 struct node **out)
{
	TRY(check_expression(checker, syntax, out));
	if ((*out)->kind == NODE_AGGREGATING)
		return NULL;
	return error_at(
		syntax->position, "D_AGG_FUNC",
		"an aggregation is assigned count(), sum(), min(), max(), avg(), stddev() or a "
		"histogram function");
}

CHECK_RULE(check_aggregate)
{
	struct program *program = checker->program;
	const struct syntax *target = syntax->left;
	const char *name = (target->kind == SYNTAX_INDEX ? target->left : target)->text;
	struct node_list keys;
	struct node *call = NULL;

	TRY(check_keys(checker, target->list, &keys));
	TRY(check_function_call(checker, syntax->right, &call));

	struct aggregation_definition *aggregation = map_get_name(&program->aggregations, name);

	if (!aggregation)
		aggregation = define(program, name, call->function, keys);
	TRY(require_same_function(&program->catalog.aggregations.items[aggregation->index], call));
	TRY(match_keys(checker, arena_printf(checker->scratch, "@%s", name), &aggregation->keys,
		       false, keys));
	widen_keys(checker, aggregation, keys);

	*out = node_create(checker, NODE_AGGREGATE, &type_void);
	(*out)->value = aggregation->index;
	(*out)->list = keys;
	(*out)->left = call->left;
	(*out)->right = call->right;
	(*out)->is_action = true;
	return note_effects(checker, EFFECT_AGGREGATE);
}

struct error *require_same_keys(struct checker *checker, const struct node *first,
				const struct node *other)
{
	const struct key_signature *a = &first->aggregation->keys, *b = &other->aggregation->keys;

	if (a->count != b->count)
		return error_at(other->position, "D_PRINTA_AGGKEY",
				"@%s has %zu keys and @%s has %zu, so they cannot share a table",
				first->text, a->count, other->text, b->count);
	for (size_t i = 0; i < a->count; i++)
		if (a->fields[i].kind != b->fields[i].kind ||
		    (a->fields[i].kind == FIELD_BYTES && !type_equal(a->types[i], b->types[i])))
			return error_at(other->position, "D_PRINTA_AGGPROTO",
					"key %zu is %s in @%s and %s in @%s", i + 1,
					name_of(checker, a->types[i]), first->text,
					name_of(checker, b->types[i]), other->text);
	return NULL;
}

static bool aggregate_alike(const struct aggregation *a, const struct aggregation *b)
{
	return a->function == b->function && a->low == b->low && a->high == b->high &&
	       a->step == b->step && a->factor == b->factor;
}

CALL_RULE(check_aggregation_merge)
{
	const struct node *to = call->arguments.items[0], *from = call->arguments.items[1];
	const struct aggregation *all = checker->program->catalog.aggregations.items;

	if (to->kind != NODE_AGGREGATION || from->kind != NODE_AGGREGATION || !to->aggregation ||
	    !from->aggregation || to->aggregation == from->aggregation)
		return error_at(checker->position, "D_PROTO_ARG",
				"%s() takes two different aggregations, without keys",
				call->builtin->name);

	const uint32_t indices[] = { to->aggregation->index, from->aggregation->index };

	TRY(require_same_keys(checker, to, from));
	if (!aggregate_alike(&all[indices[0]], &all[indices[1]]))
		return error_at(from->position, "D_AGG_REDEF",
				"@%s and @%s must have the same function and buckets", to->text,
				from->text);
	*out = node_record(checker, call->builtin->code, (struct node_list){ 0 }, NULL);
	(*out)->action.aggregations = arena_copy(&checker->program->arena, indices, sizeof indices);
	(*out)->action.aggregation_count = COUNT_OF(indices);
	return NULL;
}
