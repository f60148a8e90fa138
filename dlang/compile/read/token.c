/* The spellings of keywords and signs. Names with underscores are GNU C's, for system headers. */
#include "dlang/compile/read/token.h"

#include "base/text.h"

struct spelling {
	const char *text;
	enum token_kind kind;
};

static const struct spelling keywords[] = {
	{ "_Alignas", TOKEN_ALIGNAS },
	{ "_Alignof", TOKEN_ALIGNOF },
	{ "_Atomic", TOKEN_QUALIFIER },
	{ "_Complex", TOKEN_COMPLEX },
	{ "_Noreturn", TOKEN_QUALIFIER },
	{ "_Static_assert", TOKEN_STATIC_ASSERT },
	{ "_Thread_local", TOKEN_QUALIFIER },
	{ "__alignof", TOKEN_ALIGNOF },
	{ "__alignof__", TOKEN_ALIGNOF },
	{ "__asm", TOKEN_ASM },
	{ "__asm__", TOKEN_ASM },
	{ "__attribute", TOKEN_ATTRIBUTE },
	{ "__attribute__", TOKEN_ATTRIBUTE },
	{ "__const", TOKEN_QUALIFIER },
	{ "__extension__", TOKEN_QUALIFIER },
	{ "__inline", TOKEN_QUALIFIER },
	{ "__inline__", TOKEN_QUALIFIER },
	{ "__int128", TOKEN_INT128 },
	{ "__restrict", TOKEN_QUALIFIER },
	{ "__restrict__", TOKEN_QUALIFIER },
	{ "__signed", TOKEN_SIGNED },
	{ "__signed__", TOKEN_SIGNED },
	{ "__thread", TOKEN_QUALIFIER },
	{ "__typeof", TOKEN_TYPEOF },
	{ "__typeof__", TOKEN_TYPEOF },
	{ "__volatile", TOKEN_QUALIFIER },
	{ "__volatile__", TOKEN_QUALIFIER },
	{ "auto", TOKEN_AUTO },
	{ "break", TOKEN_UNSUPPORTED },
	{ "case", TOKEN_UNSUPPORTED },
	{ "char", TOKEN_CHAR },
	{ "const", TOKEN_QUALIFIER },
	{ "continue", TOKEN_UNSUPPORTED },
	{ "default", TOKEN_UNSUPPORTED },
	{ "do", TOKEN_UNSUPPORTED },
	{ "double", TOKEN_DOUBLE },
	{ "else", TOKEN_ELSE },
	{ "enum", TOKEN_ENUM },
	{ "extern", TOKEN_EXTERN },
	{ "float", TOKEN_FLOAT },
	{ "for", TOKEN_UNSUPPORTED },
	{ "goto", TOKEN_UNSUPPORTED },
	{ "if", TOKEN_IF },
	{ "inline", TOKEN_INLINE },
	{ "int", TOKEN_INT },
	{ "long", TOKEN_LONG },
	{ "offsetof", TOKEN_OFFSETOF },
	{ "probe", TOKEN_PROBE },
	{ "provider", TOKEN_PROVIDER },
	{ "register", TOKEN_REGISTER },
	{ "restrict", TOKEN_QUALIFIER },
	{ "return", TOKEN_UNSUPPORTED },
	{ "self", TOKEN_SELF },
	{ "short", TOKEN_SHORT },
	{ "signed", TOKEN_SIGNED },
	{ "sizeof", TOKEN_SIZEOF },
	{ "static", TOKEN_STATIC },
	{ "string", TOKEN_STRING },
	{ "stringof", TOKEN_STRINGOF },
	{ "struct", TOKEN_STRUCT },
	{ "switch", TOKEN_UNSUPPORTED },
	{ "this", TOKEN_THIS },
	{ "translator", TOKEN_TRANSLATOR },
	{ "typedef", TOKEN_TYPEDEF },
	{ "typeof", TOKEN_TYPEOF },
	{ "union", TOKEN_UNION },
	{ "unsigned", TOKEN_UNSIGNED },
	{ "void", TOKEN_VOID },
	{ "volatile", TOKEN_QUALIFIER },
	{ "while", TOKEN_UNSUPPORTED },
	{ "xlate", TOKEN_XLATE },
};

/* A sign comes before any other that it starts with. */
static const struct sign {
	const char *text;
	enum token_kind kind;
	bool compounds; /* an = after it makes an assignment */
} signs[] = {
	{ "(", TOKEN_OPEN_PARENTHESIS, false },
	{ ")", TOKEN_CLOSE_PARENTHESIS, false },
	{ "[", TOKEN_OPEN_BRACKET, false },
	{ "]", TOKEN_CLOSE_BRACKET, false },
	{ "{", TOKEN_OPEN_BRACE, false },
	{ "}", TOKEN_CLOSE_BRACE, false },
	{ ",", TOKEN_COMMA, false },
	{ ";", TOKEN_SEMICOLON, false },
	{ ":", TOKEN_COLON, false },
	{ "?", TOKEN_QUESTION, false },
	{ "...", TOKEN_ELLIPSIS, false },
	{ ".", TOKEN_DOT, false },
	{ "->", TOKEN_ARROW, false },
	{ "++", TOKEN_INCREMENT, false },
	{ "--", TOKEN_DECREMENT, false },
	{ "==", TOKEN_EQUAL, false },
	{ "!=", TOKEN_NOT_EQUAL, false },
	{ "<<", TOKEN_SHIFT_LEFT, true },
	{ ">>", TOKEN_SHIFT_RIGHT, true },
	{ "<=", TOKEN_LESS_EQUAL, false },
	{ ">=", TOKEN_GREATER_EQUAL, false },
	{ "&&", TOKEN_LOGICAL_AND, false },
	{ "^^", TOKEN_LOGICAL_XOR, false },
	{ "||", TOKEN_LOGICAL_OR, false },
	{ "=", TOKEN_ASSIGN, false },
	{ "!", TOKEN_NOT, false },
	{ "~", TOKEN_TILDE, false },
	{ "<", TOKEN_LESS, false },
	{ ">", TOKEN_GREATER, false },
	{ "*", TOKEN_STAR, true },
	{ "/", TOKEN_SLASH, true },
	{ "%", TOKEN_PERCENT, true },
	{ "+", TOKEN_PLUS, true },
	{ "-", TOKEN_MINUS, true },
	{ "&", TOKEN_AMPERSAND, true },
	{ "^", TOKEN_CARET, true },
	{ "|", TOKEN_BAR, true },
};

enum token_kind token_kind_of_word(const char *word)
{
	for (size_t i = 0; i < COUNT_OF(keywords); i++)
		if (keywords[i].text[0] == word[0] && text_equal(keywords[i].text, word))
			return keywords[i].kind;
	return TOKEN_IDENTIFIER;
}

bool token_match_sign(const char *text, struct token *token)
{
	for (const struct sign *sign = signs; sign < signs + COUNT_OF(signs); sign++) {
		if (sign->text[0] != text[0] || !text_starts_with(text, sign->text))
			continue;
		token->kind = sign->kind;
		token->length = strlen(sign->text);
		if (sign->compounds && text[token->length] == '=') {
			token->kind = TOKEN_COMPOUND_ASSIGN;
			token->value = sign->kind;
			token->length++;
		}
		return true;
	}
	return false;
}

const char *token_spelling(enum token_kind kind)
{
	for (size_t i = 0; i < COUNT_OF(signs); i++)
		if (signs[i].kind == kind)
			return signs[i].text;
	for (size_t i = 0; i < COUNT_OF(keywords); i++)
		if (keywords[i].kind == kind)
			return keywords[i].text;
	return "/"; /* TOKEN_END_PREDICATE shares its spelling */
}
