/*
 * Scratch is zeroed, bounded, and gone when its clause ends.
 *
 * flags: -x scratchsize=32
 * expect: 9 0 bc
 * expect: fault 1
 * expect: fault 1
 * expect: fault 5
 * stderr: out of scratch space
 */
BEGIN
{
	kept = (char *)alloca(16);
	printf("%p %d ", kept + 1, kept[15]);
	bcopy("abc", kept, 4);
	printf("%s\n", stringof(kept + 1));
}
BEGIN { trace(kept[0]); }
BEGIN { kept = (char *)alloca(8); kept[8] = 1; }
BEGIN { kept = (char *)alloca(24); kept = (char *)alloca(9); }
BEGIN { exit(0); }
ERROR { printf("fault %d\n", arg4); }
