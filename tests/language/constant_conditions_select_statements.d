/*
 * The branch that a constant rules out is never checked, so it can hold actions and other keys.
 *
 * expect: brief
 * expect: 7 1
 */
inline int VERBOSE = 0;

BEGIN
{
	VERBOSE ? printf("%s", no_such_variable) : printf("brief\n");
	VERBOSE ? @calls["a", "b"] = count() : 1;
	!VERBOSE ? @calls[7] = count() : 1;
	exit(0);
}
