/* dlang/compile/read/lexer.h: from a script's text to tokens. */
#pragma once

#include "dlang/compile/read/token.h"

struct lexer {
	struct arena *arena; /* holds the tokens' texts */
	const struct source *source;
	uint32_t offset;
};

/* Where a clause can begin, pid$target:libc:str*:entry is a single token. */
enum lexer_mode { LEXER_CODE, LEXER_DESCRIPTION };

struct error *lexer_next(struct lexer *lexer, enum lexer_mode mode, struct token *out) MUST_CHECK;

/* For a copy of the parser's lexer. An error gives TOKEN_INVALID: the parser will meet it again. */
struct token lexer_look_further(struct lexer *lexer);

/* How many bytes of the text could be a name. */
size_t lexer_word_length(const char *text);

/* Of what follows the first dollar sign of a macro; 0 if there is no name or number. */
size_t lexer_macro_length(const char *text);
