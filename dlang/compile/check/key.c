/* The keys of associative arrays and aggregations, and how a value is stored as one. */
#include "dlang/compile/check/checker.h"
#include "dlang/compile/limits.h"

static struct field field_of_type(const struct type *type)
{
	struct field field = { .size = type_size(type), .is_signed = type_is_signed(type) };

	if (type_is_scalar(type))
		field.kind = FIELD_INTEGER;
	else if (type->kind == TYPE_FLOAT)
		field.kind = FIELD_FLOAT;
	else
		field.kind = type->kind == TYPE_STRING ? FIELD_STRING : FIELD_BYTES;
	return field;
}

struct field field_of(const struct node *node)
{
	return node->kind == NODE_SYMBOLIC ? node->field : field_of_type(node->type);
}

static struct key_signature signature_create(struct arena *arena, size_t count)
{
	return (struct key_signature){
		.count = count,
		.types = arena_alloc(arena, count * sizeof(const struct type *)),
		.fields = arena_alloc(arena, count * sizeof(struct field)),
	};
}

struct key_signature keys_of_parameters(struct arena *arena, struct parameter_list parameters)
{
	struct key_signature signature = signature_create(arena, parameters.count);

	for (size_t i = 0; i < parameters.count; i++) {
		signature.types[i] = parameters.items[i].type;
		signature.fields[i] = field_of_type(signature.types[i]);
	}
	return signature;
}

struct key_signature keys_of_nodes(struct arena *arena, struct node_list keys)
{
	struct key_signature signature = signature_create(arena, keys.count);

	for (size_t i = 0; i < keys.count; i++) {
		signature.types[i] = keys.items[i]->type;
		signature.fields[i] = field_of(keys.items[i]);
	}
	return signature;
}

struct error *check_keys(struct checker *checker, const struct syntax *first, struct node_list *out)
{
	TRY(check_list(checker, first, out));
	if (out->count > KEY_COUNT_LIMIT)
		return error_at(first->position, "D_PROTO_LEN", "the limit is %d keys",
				KEY_COUNT_LIMIT);
	for (size_t i = 0; i < out->count; i++) {
		struct node *key = out->items[i] =
			container_as_string(checker, characters_as_string(checker, out->items[i]));

		if (key->kind != NODE_SYMBOLIC && key->type->kind != TYPE_STRING &&
		    !type_size(key->type))
			return error_at(key->position, "D_KEY_TYPE",
					"a value of type %s cannot be a key",
					name_of(checker, key->type));
	}
	return NULL;
}

static bool suits(const struct node *key, const struct type *type, struct field field)
{
	if (key->kind == NODE_SYMBOLIC)
		return key->field.kind == field.kind;
	return is_assignable(key, type) && !(type_is_record(type) && node_is_null(key));
}

struct error *match_keys(struct checker *checker, const char *name,
			 const struct key_signature *signature, bool is_declared,
			 struct node_list keys)
{
	if (keys.count != signature->count)
		return error_at(checker->position, "D_PROTO_LEN", "%s takes %zu key%s, not %zu",
				name, signature->count, signature->count == 1 ? "" : "s",
				keys.count);
	for (size_t i = 0; i < keys.count; i++) {
		const struct type *type = signature->types[i];
		struct node **key = &keys.items[i];

		if (!suits(*key, type, signature->fields[i]))
			return error_at((*key)->position, "D_PROTO_ARG",
					"key %zu of %s is %s elsewhere, and %s here", i + 1, name,
					name_of(checker, type), name_of(checker, (*key)->type));
		if (is_declared || !type_is_integer(type))
			TRY(convert(checker, key, type));
	}
	return NULL;
}
