/*
 * -lv has the declaration, where it is, and what args[] means.
 *
 * target: orders
 * flags: -lv
 * status: 0
 * match: ^\s+int total\(const struct order \*order, int count\)\n\s+/.+/orders\.c:\d+$
 * match: args\[1\]: int count$
 */
pid$target:a.out:total:entry {}
