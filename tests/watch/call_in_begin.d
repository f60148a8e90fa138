/*
 * A pointer will do for the address.
 *
 * target: watched sizes
 * expect: 0 2
 */
BEGIN { watch(&a.out`pair.second, 8); }
watch$target:::write { printf("%d %d\n", arg0, arg1); }
