/*
 * dlang/compile/check/advice.h: what the author of a wrong expression probably meant.
 *
 * The functions that give a text give "; ADVICE" for the end of an error, or "". Those that give an
 * error give NULL if they have nothing to say.
 */
#pragma once

#include "dlang/compile/check/checker.h"

/* For a name that the script lacks, but the traced program or another language has. */
struct error *advise_on_variable(struct checker *checker, const struct syntax *name,
				 const char *tag) MUST_CHECK;
struct error *advise_on_function(struct checker *checker, const struct syntax *call) MUST_CHECK;

/* For a name that nobody is known to have. */
const char *advice_on_unknown_name(struct checker *checker, const struct syntax *name);

/* For an assignment or update that takes a variable for an aggregation, or the reverse. */
struct error *advise_on_plain_target(const struct syntax *assignment,
				     const struct node *value) MUST_CHECK;
struct error *advise_on_aggregation_update(const struct syntax *update) MUST_CHECK;

const char *advice_on_operands(const struct node *left, const struct node *right);

/* For a condition that is an assignment. Takes over the error of its check, which may be NULL. */
struct error *advise_on_assigning_condition(struct checker *checker, const struct syntax *condition,
					    struct error *error) MUST_CHECK;

/* Notes in the clause if the comparison depends on the sign of an argN. */
void note_sign_test(struct checker *checker, const struct syntax *comparison,
		    const struct node *left, const struct node *right);

/* Says it once, however often the clause is checked. */
void warn_at(struct checker *checker, struct position position, const char *text);
