/*
 * The names that macOS, Solaris and FreeBSD have for the C library mean ours.
 *
 * target: imports
 * expect: libc.so.6 5
 */
pid$target:libsystem_c.dylib:qsort:entry,
pid$target:libsystem_*:qsort:entry,
pid$target:libSystem.B.dylib:qsort:entry,
pid$target:libc.so.1:qsort:entry,
pid$target:libc.so.7:qsort:entry
{
	@[probemod] = count();
}
