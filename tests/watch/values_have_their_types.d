/*
 * The sign follows the type, and a static variable goes by its name in the source.
 *
 * target: watched sizes
 * expect: small 0 -2
 * expect: large 0 4000000000
 * expect: byte 0 120
 * expect: calls.0 0 1
 */
watch$target:a.out:small:write, watch$target:a.out:large:write, watch$target:a.out:byte:write,
watch$target:a.out:calls:write { printf("%s %d %d\n", probefunc, arg0, arg1); }
