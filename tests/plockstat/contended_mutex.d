/*
 * A thread that has to wait fires block, blocked and acquire, and holders never overlap.
 *
 * target: locks contend
 * expect: locks`gate main mutex-acquire 0
 * expect: locks`gate rival mutex-block 0
 * expect: locks`gate main mutex-release 0
 * expect: locks`gate rival mutex-blocked 1
 * expect: locks`gate rival mutex-acquire 0
 * expect: locks`gate rival mutex-release 0
 */
pid$target:a.out:main:entry { started = 1; }
plockstat$target:::mutex-acquire /started && !gate/ { gate = arg0; }
plockstat$target:::mutex-* /arg0 == gate/
{
	printf("%A %s %s %d\n", usym(arg0), tid == pid ? "main" : "rival", probename, arg1);
}
