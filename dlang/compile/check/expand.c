/*
 * Inlines and translators. Their bodies are kept as syntax and checked anew at each use, with the
 * names of their parameters bound to the arguments, each of which is evaluated once.
 */
#include "base/text.h"
#include "dlang/compile/check/checker.h"

/* An expression from a definition, and all that it takes to check it somewhere else. */
struct body {
	const struct syntax *syntax;
	const struct type *type;
	struct scope *scope;
	const struct binding *bindings;
	const char *mismatch_tag;
};

static bool translates_to(const struct node *node, const struct type *type)
{
	if (node->kind != NODE_TRANSLATION || node->is_pointer != (type->kind == TYPE_POINTER))
		return false;
	return type_equal(node->translator->output, node->is_pointer ? type->target : type);
}

static bool is_character_array(const struct type *type)
{
	return type->kind == TYPE_ARRAY && type_is_text(type) && type->length > 1;
}

/* A translation stays one, and an array of characters is given as the string that would fit it. */
static struct error *fit(struct checker *checker, const struct body *body, struct node **node)
{
	const struct type *type = body->type;

	if (translates_to(*node, type))
		return NULL;
	if (is_character_array(type) && type_is_text((*node)->type)) {
		*node = node_with_immediate(checker, OP_STRINGOF, &type_string, *node,
					    type->length - 1);
		return NULL;
	}
	if (!is_assignable(*node, type) || (type_is_record(type) && node_is_null(*node)) ||
	    type->kind == TYPE_SYMBOLIC)
		return error_at(body->syntax->position, body->mismatch_tag,
				"this gives %s, where %s is declared",
				name_of(checker, (*node)->type), name_of(checker, type));
	return convert(checker, node, type);
}

static struct error *check_body(struct checker *checker, const struct body *body, struct node **out)
{
	struct scope *outer_scope = checker->scope;
	const struct binding *outer_bindings = checker->bindings;

	checker->scope = body->scope;
	checker->bindings = body->bindings;

	struct error *error = check_expression(checker, body->syntax, out);

	checker->scope = outer_scope;
	checker->bindings = outer_bindings;
	return error ? error : fit(checker, body, out);
}

static struct binding *bind(struct checker *checker, const char *name, struct node *value,
			    const struct binding *next)
{
	struct binding binding = { name, node_hold(checker, value), next };

	return arena_copy(checker->scratch, &binding, sizeof binding);
}

static struct error *expand(struct checker *checker, const struct body *body, struct node **out)
{
	TRY(check_body(checker, body, out));
	for (const struct binding *binding = body->bindings; binding; binding = binding->next)
		*out = node_release(checker, binding->value, *out);

	/* Assigning to the result is to be refused as a write, and not as a write to no lvalue. */
	if ((*out)->kind != NODE_INTEGER && (*out)->kind != NODE_STRING &&
	    (*out)->kind != NODE_TRANSLATION) {
		*out = node_retype(checker, *out, (*out)->type);
		(*out)->is_lvalue = true;
	}
	return NULL;
}

static struct body body_of_inline(const struct inline_definition *expansion)
{
	return (struct body){ expansion->body, expansion->type, expansion->scope, NULL,
			      "D_OP_INCOMPAT" };
}

static struct body body_of_member(const struct translator *translator,
				  const struct translator_member *member)
{
	return (struct body){ member->body, member->member.type, translator->scope, NULL,
			      "D_XLATE_INCOMPAT" };
}

struct error *expand_inline(struct checker *checker, const char *name,
			    const struct inline_definition *expansion,
			    const struct syntax *arguments, struct node **out)
{
	struct key_signature signature =
		keys_of_parameters(checker->scratch, expansion->parameters);
	struct body body = body_of_inline(expansion);
	struct node_list values;

	TRY(check_list(checker, arguments, &values));
	TRY(match_keys(checker, name, &signature, true, values));
	for (size_t i = 0; i < values.count; i++)
		body.bindings = bind(checker, expansion->parameters.items[i].name, values.items[i],
				     body.bindings);
	return expand(checker, &body, out);
}

static bool accepts(const struct translator *translator, const struct node *input, bool exactly)
{
	const struct type *type = translator->input.type;

	if (translates_to(input, type))
		return true;
	if (exactly)
		return type_equal(input->type, type);
	return is_assignable(input, type) && !(type_is_record(type) && node_is_null(input));
}

static const struct translator *find_translator(struct checker *checker, const struct type *output,
						const struct node *input, bool exactly)
{
	for (const struct translator *translator = checker->program->last_translator; translator;
	     translator = translator->previous)
		if ((checker->scope->outer || !translator->scope->outer) &&
		    type_equal(translator->output, output) && accepts(translator, input, exactly))
			return translator;
	return NULL;
}

struct node *translate(struct checker *checker, const struct type *type, struct node *input)
{
	const struct type *output = type->kind == TYPE_POINTER ? type->target : type;
	const struct translator *translator = find_translator(checker, output, input, true);

	if (!translator)
		translator = find_translator(checker, output, input, false);
	if (!translator)
		return NULL;

	struct node *node = node_create(checker, NODE_TRANSLATION, &type_translation);

	node->translator = translator;
	node->is_pointer = type->kind == TYPE_POINTER;
	node->left = input;
	return node;
}

CHECK_RULE(check_xlate)
{
	struct node *input = NULL;

	TRY(check_expression(checker, syntax->left, &input));
	*out = translate(checker, syntax->type, input);
	if (!*out)
		return error_at(syntax->position, "D_XLATE_NONE",
				"there is no translator from %s to %s",
				name_of(checker, input->type), name_of(checker, syntax->type));
	return NULL;
}

static struct error *bind_input(struct checker *checker, const struct node *translation,
				struct binding **out)
{
	const struct parameter *parameter = &translation->translator->input;
	struct node *input = translation->left;

	if (input->kind != NODE_TRANSLATION)
		TRY(convert(checker, &input, parameter->type));
	*out = bind(checker, parameter->name, input, NULL);
	return NULL;
}

struct error *translate_member(struct checker *checker, const struct node *translation,
			       const struct syntax *name, struct node **out)
{
	const struct translator *translator = translation->translator;
	const struct translator_member *member = translator->members;
	struct binding *input = NULL;
	struct member declared;

	TRY(check_find_member(checker->scratch, translator->output, name, "D_TYPE_MEMBER",
			      &declared));
	while (member && !text_equal(member->member.name, name->text))
		member = member->next;
	if (!member)
		return error_at(name->position, "D_XLATE_NOCONV",
				"the translator to %s leaves out %s",
				name_of(checker, translator->output), name->text);

	struct body body = body_of_member(translator, member);

	TRY(bind_input(checker, translation, &input));
	body.bindings = input;
	return expand(checker, &body, out);
}

/* An array is copied whole here, which no assignment in a script can do. */
static struct error *fill_member(struct checker *checker, struct node *target, struct node *value,
				 struct node **out)
{
	if (value->type->kind != TYPE_ARRAY)
		return assign_value(checker, target, value, out);
	*out = node_create(checker, NODE_ASSIGN, target->type);
	(*out)->left = target;
	(*out)->right = value;
	return NULL;
}

/* Members are listed last first, so the statements are filled in from the end. */
static struct error *fill_members(struct checker *checker, const struct translator *translator,
				  const struct binding *input, struct node *record,
				  struct node_list statements)
{
	struct node **next = &statements.items[statements.count - 1];

	*next = record;
	for (const struct translator_member *member = translator->members; member;
	     member = member->next) {
		struct body body = body_of_member(translator, member);
		struct node *target = NULL, *value = NULL;

		body.bindings = input;
		TRY(check_body(checker, &body, &value));
		TRY(select_member(checker, record, &member->member, &target));
		TRY(fill_member(checker, target, value, --next));
	}
	return NULL;
}

struct error *translate_whole(struct checker *checker, struct node **translation)
{
	const struct translator *translator = (*translation)->translator;
	const struct type *type = translator->output;
	struct node *record = node_hold(
		checker, node_with_immediate(checker, OP_TEMPORARY, type, NULL, type_size(type)));
	struct node *sequence = node_create(checker, NODE_SEQUENCE, type);
	struct binding *input = NULL;
	size_t count = 1;

	for (const struct translator_member *member = translator->members; member;
	     member = member->next)
		count++;
	sequence->list = node_list_create(checker, count);
	record->is_writable = true;
	TRY(bind_input(checker, *translation, &input));

	/* A member can be a translation that leads back here. */
	checker->depth++;
	TRY(fill_members(checker, translator, input, record, sequence->list));
	checker->depth--;
	*translation = node_release(checker, input->value, node_release(checker, record, sequence));
	return NULL;
}

/*
 * Checks a definition where it stands, with values of the right types for its parameters. What it
 * reads of args[] has to wait for a use. The library is taken on trust, for a quick start.
 */
static struct error *check_definition(struct checker *checker, struct body body,
				      struct parameter_list parameters, struct node **out)
{
	*out = NULL;
	if (!checker->scope->outer)
		return NULL;
	checker->position = body.syntax->position;
	for (size_t i = 0; i < parameters.count; i++)
		body.bindings = bind(checker, parameters.items[i].name,
				     node_create(checker, NODE_HELD, parameters.items[i].type),
				     body.bindings);

	struct error *error = check_body(checker, &body, out);

	if (!error || !checker->lacks_probe)
		return error;
	error_free(error);
	*out = NULL;
	return NULL;
}

struct error *check_inline(struct environment environment,
			   const struct inline_definition *expansion, struct definition *out)
{
	AUTO_ARENA struct arena scratch = { 0 };
	struct checker checker = checker_create(environment, &scratch);
	struct node *node = NULL;

	TRY(check_definition(&checker, body_of_inline(expansion), expansion->parameters, &node));
	if (node && node_is_constant(node) && !expansion->parameters.count)
		*out = (struct definition){ DEFINITION_CONSTANT,
					    .constant = { node->type, node->value } };
	else
		*out = (struct definition){ DEFINITION_INLINE, .expansion = expansion };
	return NULL;
}

struct error *check_translator_member(struct environment environment,
				      const struct translator *translator,
				      const struct translator_member *member)
{
	AUTO_ARENA struct arena scratch = { 0 };
	struct checker checker = checker_create(environment, &scratch);
	struct node *node = NULL;

	return check_definition(&checker, body_of_member(translator, member),
				(struct parameter_list){ &translator->input, 1 }, &node);
}
