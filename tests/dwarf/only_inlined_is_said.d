/*
 * A function with no code of its own is not just "no match".
 *
 * target: orders
 * status: 1
 * stderr: book exists only inlined, in 2 places; -x inlines
 */
pid$target::book:entry {}
