/* Provider blocks, which declare the static probes of a program that is yet to be built. */
#include <ctype.h>

#include "base/text.h"
#include "dlang/compile/parse/parser.h"

static struct probe_signature signature_of(struct arena *arena, struct parameter_list parameters)
{
	struct probe_argument *arguments = arena_alloc(arena, parameters.count * sizeof *arguments);

	for (size_t i = 0; i < parameters.count; i++)
		arguments[i] =
			(struct probe_argument){ parameters.items[i].name,
						 type_name(arena, parameters.items[i].type) };
	return (struct probe_signature){ parameters.count, arguments };
}

/* prototype: "(" parameters ")" */
static struct error *parse_prototype(struct parser *parser, struct parameter_list *out)
{
	TRY(parser_expect(parser, TOKEN_OPEN_PARENTHESIS));
	return parse_parameters(parser, TOKEN_CLOSE_PARENTHESIS, out);
}

/* probe: "probe" word prototype [":" prototype] ";" */
static struct error *parse_probe(struct parser *parser, struct declared_provider *provider)
{
	struct declared_probe *probe = ARENA_NEW(parser->arena, struct declared_probe);
	struct declared_probe **link = &provider->probes;
	struct parameter_list passed, translated;
	struct token name;

	TRY(parser_expect(parser, TOKEN_PROBE));
	TRY(parser_expect_word(parser, "the name of a probe", &name));
	for (; *link; link = &(*link)->next)
		if (text_equal((*link)->name, name.text))
			return error_at(name.position, "D_PROV_PRDUP", "%s already has a probe %s",
					provider->name, name.text);
	TRY(declaration_refuse_module(name.position, name.text));
	TRY(parse_prototype(parser, &passed));
	if (parser_accept(parser, TOKEN_COLON))
		TRY(parse_prototype(parser, &translated));

	*probe = (struct declared_probe){ name.text, signature_of(parser->arena, passed), NULL };
	*link = probe;
	return parser_expect(parser, TOKEN_SEMICOLON);
}

/* A provider may be declared in several blocks. */
static struct declared_provider *find_or_add(struct parser *parser, const char *name)
{
	struct declared_provider **link = &parser->program->providers;

	while (*link && !text_equal((*link)->name, name))
		link = &(*link)->next;
	if (!*link) {
		*link = ARENA_NEW(parser->arena, struct declared_provider);
		(*link)->name = name;
	}
	return *link;
}

/* provider: "provider" IDENTIFIER "{" probe* "}" */
struct error *parse_provider(struct parser *parser)
{
	parser_take(parser);
	if (!parser_sees(parser, TOKEN_IDENTIFIER))
		return parser_unexpected(parser, "the name of a provider");

	struct token name = parser_take(parser);
	struct declared_provider *provider = find_or_add(parser, name.text);

	TRY(declaration_refuse_module(name.position, name.text));
	if (isdigit((unsigned char)name.text[strlen(name.text) - 1]))
		return error_at(name.position, "D_PROV_BADNAME",
				"a provider's name cannot end in a digit, since a pid follows it");
	TRY(parser_expect(parser, TOKEN_OPEN_BRACE));
	while (!parser_accept(parser, TOKEN_CLOSE_BRACE))
		TRY(parse_probe(parser, provider));
	return NULL;
}
