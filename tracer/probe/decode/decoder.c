/* table.h has the grammar. The table is our own, so a mistake in it is a broken invariant. */
#include "tracer/probe/decode/decoder.h"

#include <ctype.h>

#include "base/arena.h"
#include "base/map.h"
#include "base/text.h"
#include "tracer/probe/decode/kind.h"
#include "tracer/probe/decode/names.h"
#include "tracer/probe/decode/table.h"

struct decoder {
	struct arena arena;
	struct map kinds, forms; /* by name */
	struct form unknown;
	uint8_t *scratch;
};

/* --- Kinds --- */

static void add_kind(struct decoder *decoder, const struct kind *kind)
{
	INVARIANT(!map_get_name(&decoder->kinds, kind->name));
	map_put_name(&decoder->kinds, kind->name, (void *)kind);
}

static void add_sets(struct decoder *decoder, const struct names *sets)
{
	for (const struct names *set = sets; set->name; set++) {
		struct kind kind = { set->name, set->type, SHAPE_VALUE,
				     strstr(set->type, "long") ? 8 : 4, .names = set };

		add_kind(decoder, arena_copy(&decoder->arena, &kind, sizeof kind));
	}
}

static void add_kinds(struct decoder *decoder)
{
	const struct kind *const tables[] = { basic_kinds,   file_kinds,   socket_kinds,
					      waiting_kinds, signal_kinds, process_kinds };

	for (size_t i = 0; i < COUNT_OF(tables); i++)
		for (const struct kind *kind = tables[i]; kind->name; kind++)
			add_kind(decoder, kind);
	add_sets(decoder, kernel_names);
	add_sets(decoder, libc_names);
}

const struct kind *decoder_kind(const struct decoder *decoder, const char *name)
{
	const struct kind *kind = map_get_name(&decoder->kinds, name);

	if (!kind)
		fatal("there is no kind of argument %s", name);
	return kind;
}

/* --- Prototypes --- */

struct prototype_reader {
	struct decoder *decoder;
	const char *at;
	struct form *form;
	const char *lengths[ARCH_SYSCALL_ARGUMENTS]; /* what stands in each one's brackets */
};

static bool accept_text(struct prototype_reader *reader, const char *text)
{
	if (!text_starts_with(reader->at, text))
		return false;
	reader->at += strlen(text);
	reader->at += *reader->at == ' ';
	return true;
}

/* Takes a word and the blank after it. NULL if there is none. */
static const char *next_word(struct arena *arena, const char **at)
{
	const char *start = *at;
	size_t length = 0;

	while (isalnum((unsigned char)start[length]) || start[length] == '_')
		length++;
	*at += length + (start[length] == ' ');
	return length ? arena_strndup(arena, start, length) : NULL;
}

static const char *read_word(struct prototype_reader *reader)
{
	return next_word(&reader->decoder->arena, &reader->at);
}

static void read_direction(struct prototype_reader *reader, struct call_parameter *parameter,
			   struct capture_rule *rule)
{
	static const struct {
		const char *word;
		uint8_t moments;
		bool is_late;
	} directions[] = {
		{ "updated ", ON_ENTRY | ON_SUCCESS, false },
		{ "inout ", ON_ENTRY | ON_SUCCESS | ON_FAILURE | ON_INTERRUPTION, true },
		{ "out ", ON_SUCCESS, true },
		{ "reaped ", ON_POSITIVE, true },
		{ "left ", ON_INTERRUPTION, true },
		{ "", ON_ENTRY, false },
	};
	size_t i = 0;

	while (!accept_text(reader, directions[i].word))
		i++;
	rule->moments = directions[i].moments;
	parameter->is_late = directions[i].is_late;
}

static void read_parameter(struct prototype_reader *reader)
{
	size_t index = reader->form->count++;
	struct call_parameter parameter = { 0 };
	struct capture_rule rule = { .length = 1 };

	INVARIANT(index < ARCH_SYSCALL_ARGUMENTS);
	read_direction(reader, &parameter, &rule);
	parameter.is_pointer = accept_text(reader, "*");
	if (accept_text(reader, "?"))
		reader->form->selector = index;

	const struct kind *kind = parameter.kind = decoder_kind(reader->decoder, read_word(reader));
	const char *name = read_word(reader) ?: kind->name;

	parameter.name = text_equal(name, "_") ? NULL : name;
	parameter.type = parameter.is_pointer
				 ? arena_printf(&reader->decoder->arena, "%s *", kind->type)
				 : kind->type;
	rule.shape = parameter.is_pointer ? SHAPE_RECORDS : kind->shape;
	rule.size = kind->size;
	rule.link = kind->link;
	if (accept_text(reader, "[")) {
		reader->lengths[index] = read_word(reader);
		parameter.is_array = rule.shape == SHAPE_RECORDS;
		accept_text(reader, "]");
	}
	reader->form->parameters[index] = parameter;
	reader->form->rules[index] = rule;
}

static size_t index_of(const struct form *form, const char *name)
{
	for (size_t i = 0; i < form->count; i++)
		if (form->parameters[i].name && text_equal(form->parameters[i].name, name))
			return i;
	fatal("a prototype lacks its parameter %s", name);
}

/* The result of a call that fills a set of bits says nothing of how many there are. */
static void resolve_length(const struct form *form, struct capture_rule *rule, const char *length)
{
	if (isdigit((unsigned char)*length)) {
		rule->length = *length - '0';
		return;
	}
	rule->length = index_of(form, length);
	if (form->rules[rule->length].shape != SHAPE_VALUE)
		rule->length_source = LENGTH_POINTER;
	else if (rule->moments == ON_SUCCESS && rule->shape != SHAPE_BITS)
		rule->length_source = LENGTH_RESULT;
	else
		rule->length_source = LENGTH_ARGUMENT;
}

/* Reads parameters from the one that the form's count gives. */
static void read_prototype(struct decoder *decoder, const char *text, struct form *form)
{
	struct prototype_reader reader = { decoder, text, form, { 0 } };
	size_t inherited = form->count;

	form->result = decoder_kind(decoder, "long");
	while (*reader.at) {
		if (accept_text(&reader, "->"))
			form->result = decoder_kind(decoder, read_word(&reader));
		else if (accept_text(&reader, "..."))
			while (form->count < ARCH_SYSCALL_ARGUMENTS &&
			       form->parameters[form->count].kind)
				form->count++;
		else if (!accept_text(&reader, ","))
			read_parameter(&reader);
	}
	for (size_t i = inherited; i < ARCH_SYSCALL_ARGUMENTS; i++) {
		if (i >= form->count)
			form->rules[i] = (struct capture_rule){ 0 };
		else if (reader.lengths[i])
			resolve_length(form, &form->rules[i], reader.lengths[i]);
	}
}

static void add_prototype(struct decoder *decoder, const struct prototype *prototype)
{
	struct form *form = ARENA_NEW(&decoder->arena, struct form);
	const char *calls = prototype->calls, *call;

	read_prototype(decoder, prototype->text, form);
	while ((call = next_word(&decoder->arena, &calls)))
		map_put_name(&decoder->forms, call, form);
}

/* --- Variants and classes --- */

static bool fits_any_glob(const char *globs, const char *name)
{
	char glob[64];

	for (size_t length; *globs; globs += length + (globs[length] == ' ')) {
		length = strcspn(globs, " ");
		INVARIANT(length < sizeof glob);
		*(char *)mempcpy(glob, globs, length) = '\0';
		if (glob_matches(glob, name))
			return true;
	}
	return false;
}

static void add_variant(struct decoder *decoder, struct form *general, const struct variant *row)
{
	const struct kind *selector = general->parameters[general->selector].kind;
	const struct kind *set = decoder_kind(decoder, selector->choices ?: selector->name);
	struct form *form = arena_copy(&decoder->arena, general, sizeof *general);

	form->count = general->selector + 1;
	read_prototype(decoder, row->text, form);
	for (const struct name *name = set->names->members; name->text; name++) {
		if (!fits_any_glob(row->values, name->text))
			continue;

		struct choice choice = { (uint32_t)name->mask, name->value, form,
					 general->choices };
		if (choice.mask)
			general->choices = arena_copy(&decoder->arena, &choice, sizeof choice);
	}
}

const struct form *form_choose(const struct form *form, const uint64_t *arguments)
{
	for (const struct choice *choice = form->choices; choice; choice = choice->next)
		if ((arguments[form->selector] & choice->mask) == choice->value)
			return choice->form;
	return form;
}

static bool has_kind(const struct form *form, const char *kinds)
{
	for (size_t i = 0; i < form->count; i++)
		if (text_has_word(kinds, form->parameters[i].kind->name))
			return true;
	return text_has_word(kinds, form->result->name);
}

bool decoder_classifies(const struct decoder *decoder, const char *class, const char *call)
{
	const struct form *form = decoder_form(decoder, call);

	for (const struct call_class *row = call_classes; row->names; row++)
		if (text_has_word(row->names, class) && fits_any_glob(row->calls, call))
			return true;
	if (text_equal(class, "%desc"))
		return has_kind(form, "fd dirfd") && !decoder_classifies(decoder, "%net", call);
	return text_equal(class, "%file") && has_kind(form, "path");
}

/* --- The whole --- */

struct decoder *decoder_create(void)
{
	struct decoder *decoder = xcalloc(1, sizeof *decoder);

	decoder->scratch = xmalloc(SNAPSHOT_SIZE);
	add_kinds(decoder);
	read_prototype(decoder, "hex arg0, hex arg1, hex arg2, hex arg3, hex arg4, hex arg5",
		       &decoder->unknown);
	for (const struct prototype *row = prototypes; row->calls; row++)
		add_prototype(decoder, row);
	for (const struct variant *row = variants; row->calls; row++)
		for (const char *calls = row->calls, *call;
		     (call = next_word(&decoder->arena, &calls));)
			add_variant(decoder, map_get_name(&decoder->forms, call), row);
	return decoder;
}

void decoder_destroy(struct decoder *decoder)
{
	map_deinit(&decoder->kinds);
	map_deinit(&decoder->forms);
	arena_deinit(&decoder->arena);
	free(decoder->scratch);
	free(decoder);
}

bool decoder_knows(const struct decoder *decoder, const char *call)
{
	return map_get_name(&decoder->forms, call) != NULL;
}

const struct form *decoder_form(const struct decoder *decoder, const char *call)
{
	return map_get_name(&decoder->forms, call) ?: &decoder->unknown;
}

uint8_t *decoder_scratch(const struct decoder *decoder)
{
	return decoder->scratch;
}
