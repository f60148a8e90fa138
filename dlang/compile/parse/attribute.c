/* GNU C's attributes. The few that change a layout are obeyed, and the rest skipped. */
#include "base/text.h"
#include "dlang/compile/parse/parser.h"

enum { ALIGNMENT_LIMIT = 1 << 28 };

/* Each name can also be written __name__. */
static bool is_named(const char *word, const char *name)
{
	if (text_starts_with(word, "__") && text_starts_with(word + 2, name))
		return text_equal(word + 2 + strlen(name), "__");
	return text_equal(word, name);
}

/* power: "(" (constant | type-name) ")", where a type stands for its alignment */
static struct error *parse_power_of_two(struct parser *parser, uint32_t *out)
{
	struct constant size = { .position = parser_peek(parser)->position };

	TRY(parser_expect(parser, TOKEN_OPEN_PARENTHESIS));
	if (token_starts_specifiers(parser, parser_peek(parser))) {
		TRY(parse_type_name(parser, &size.type));
		size.value = type_alignment(size.type);
	} else {
		TRY(parse_constant(parser, &size));
	}
	if (!size.type || size.value < 0 || size.value > ALIGNMENT_LIMIT ||
	    (size.value & (size.value - 1)))
		return error_at(size.position, "D_SYNTAX", "this must be a constant power of two");
	*out = GREATER(*out, size.value);
	return parser_expect(parser, TOKEN_CLOSE_PARENTHESIS);
}

/* mode: "(" word ")" */
static struct error *parse_mode(struct parser *parser, struct layout_request *request)
{
	static const struct named_constant sizes[] = {
		{ "QI", 1 }, { "byte", 1 }, { "HI", 2 },   { "SI", 4 },
		{ "DI", 8 }, { "TI", 16 },  { "word", 8 }, { "pointer", 8 },
	};

	TRY(parser_expect(parser, TOKEN_OPEN_PARENTHESIS));
	if (!parser_sees(parser, TOKEN_IDENTIFIER))
		return parser_unexpected(parser, "a machine mode");

	const char *mode = parser_take(parser).text;

	for (size_t i = 0; i < COUNT_OF(sizes); i++)
		if (is_named(mode, sizes[i].name))
			request->mode_size = sizes[i].value;
	return parser_expect(parser, TOKEN_CLOSE_PARENTHESIS);
}

/* attribute: [word ["(" ... ")"]] */
static struct error *parse_attribute(struct parser *parser, struct layout_request *request)
{
	if (!token_is_word(parser_peek(parser)))
		return NULL;

	const char *name = parser_take(parser).text;

	request->is_packed |= is_named(name, "packed");
	if (!parser_sees(parser, TOKEN_OPEN_PARENTHESIS)) {
		if (is_named(name, "aligned"))
			request->alignment = GREATER(request->alignment, _Alignof(max_align_t));
		return NULL;
	}
	if (is_named(name, "aligned"))
		return parse_power_of_two(parser, &request->alignment);
	if (is_named(name, "vector_size"))
		return parse_power_of_two(parser, &request->vector_size);
	return is_named(name, "mode") ? parse_mode(parser, request) : parser_skip_balanced(parser);
}

/* attribute-list: "(" "(" attribute ("," attribute)* ")" ")" */
static struct error *parse_attribute_list(struct parser *parser, struct layout_request *request)
{
	TRY(parser_expect(parser, TOKEN_OPEN_PARENTHESIS));
	TRY(parser_expect(parser, TOKEN_OPEN_PARENTHESIS));
	do
		TRY(parse_attribute(parser, request));
	while (parser_accept(parser, TOKEN_COMMA));
	TRY(parser_expect(parser, TOKEN_CLOSE_PARENTHESIS));
	return parser_expect(parser, TOKEN_CLOSE_PARENTHESIS);
}

/* attributes: ("__attribute__" attribute-list | "_Alignas" power | "__asm__" "(" ... ")")* */
struct error *parse_attributes(struct parser *parser, struct layout_request *request)
{
	for (;;) {
		if (parser_accept(parser, TOKEN_ATTRIBUTE))
			TRY(parse_attribute_list(parser, request));
		else if (parser_accept(parser, TOKEN_ALIGNAS))
			TRY(parse_power_of_two(parser, &request->alignment));
		else if (parser_accept(parser, TOKEN_ASM))
			TRY(parser_skip_balanced(parser));
		else
			return NULL;
	}
}
