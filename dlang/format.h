/*
 * dlang/format.h: the format of printf() or printa(), parsed once for the checker and the output.
 */
#pragma once

#include "base/arena.h"

struct error;

enum format_flag {
	FORMAT_ALTERNATE = 1 << 0,     /* # */
	FORMAT_ZEROS = 1 << 1,         /* 0 */
	FORMAT_LEFT = 1 << 2,          /* - */
	FORMAT_PLUS = 1 << 3,          /* + */
	FORMAT_GROUPED = 1 << 4,       /* ' */
	FORMAT_BLANK = 1 << 5,         /* a blank */
	FORMAT_AGGREGATION = 1 << 6,   /* @ */
	FORMAT_WIDTH_STAR = 1 << 7,    /* an integer before the value gives the width */
	FORMAT_PRECISION_STAR = 1 << 8 /* and the next the precision */
};

/* The widest width or precision. */
enum { FORMAT_WIDTH_LIMIT = 1 << 20 };

/* Literal text, then a conversion. */
struct format_piece {
	const char *text;   /* with %% already made % */
	char letter;        /* one of "aAcCdeEfgGikopsSTuxXY", or 0 if the text ends the format */
	const char *prefix; /* "", "h", "hh", "l", "ll", "L", "j", "t", "w" or "z" */
	unsigned flags;
	int width, precision; /* 0 if not given */
};

struct format {
	const struct format_piece *pieces;
	size_t count;
};

/* Every error is a D_SYNTAX. The result lives in the arena. */
struct error *format_parse(struct arena *arena, const char *text,
			   const struct format **out) MUST_CHECK;
