/*
 * Keys have the widths of their types, and rows go by value and then by key.
 *
 * exact: "\n"
 * exact: "  -2        1                1  b                                                                 1\n"
 * exact: "   1       -2                1  a                                                                 2\n"
 * exact: "   1        2                1  a                                                                 2\n"
 */
BEGIN
{
	@[(int8_t)1, -2, 1LL, "a"] = sum(2);
	@[(int8_t)1, 2, 1LL, "a"] = sum(2);
	@[(int8_t)-2, 1, 1LL, "b"] = sum(1);
	exit(0);
}
