/*
 * A probe has up to twelve arguments, each of the size and sign that its note gives.
 *
 * target: marks
 * expect: marks twelve 100 101 102 103 104 105 106 107 108 109 -1 11 1
 */
marks$target:::twelve
{
	printf("%s %s %d %d %d %d %d %d %d %d %d %d %d %d %d\n", probemod, probefunc, arg0, arg1, arg2,
	    arg3, arg4, arg5, arg6, arg7, arg8, arg9, args[10], args[11], sizeof(args[10]));
}
