/*
 * The virtual bases of a C++ class.
 *
 * An ordinary base is an anonymous member. A virtual one is shared by all the classes in an object
 * that derive from it, so only the object's vtable knows where it is.
 */
#include "base/map.h"
#include "dlang/compile/check/checker.h"
#include "dlang/compile/import.h"

struct base_search {
	struct checker *checker;
	const char *name;
	struct map seen;    /* the classes, which several paths may lead to */
	struct node *found; /* a pointer to the base */
};

static struct error *search_class(struct base_search *search, const struct type *class,
				  struct node *object);

static struct error *search_virtual_base(struct base_search *search,
					 const struct native_virtual_base *base,
					 struct node *object)
{
	struct checker *checker = search->checker;
	const struct type *type;
	struct member member;

	TRY(import_type(checker->program, base->type, &type));
	TRY(import_members(checker->program, type));
	if (!type_is_record(type) || !type_is_complete(type))
		return NULL;
	object = node_with_immediate(checker, OP_VIRTUAL_BASE, pointer_to(checker, type), object,
				     base->vtable_distance);
	if (!type_find_member(type, search->name, &member))
		return search_class(search, type, object);
	search->found = object;
	return NULL;
}

static struct error *search_class(struct base_search *search, const struct type *class,
				  struct node *object)
{
	const struct native_type *native = class->body->native;

	if (!native || map_get(&search->seen, (uintptr_t)native))
		return NULL;
	map_put(&search->seen, (uintptr_t)native, search);

	for (size_t i = native->virtual_base_count; !search->found && i-- > 0;)
		TRY(search_virtual_base(search, &native->virtual_bases[i], object));
	for (size_t i = 0; !search->found && i < class->body->count; i++) {
		const struct member *member = &class->body->members[i];

		if (!member->name && type_is_record(member->type))
			TRY(search_class(search, member->type,
					 node_memory(search->checker, member->type, object,
						     member->bit_offset / 8)));
	}
	return NULL;
}

struct error *enter_virtual_base(struct checker *checker, const char *name, struct node **object,
				 const struct type **record)
{
	struct base_search search = { checker, .name = name };
	struct error *error = search_class(&search, *record, *object);

	map_deinit(&search.seen);
	if (search.found) {
		*object = search.found;
		*record = search.found->type->target;
	}
	return error;
}
