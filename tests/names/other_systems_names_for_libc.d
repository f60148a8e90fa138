/*
 * The names that macOS, Solaris and FreeBSD have for the C library mean ours. A clause that lists
 * several of them, with ours or without, runs once.
 *
 * target: imports
 * expect: 5 1 1 1
 */
pid$target:libsystem_c.dylib:qsort:entry { alone++; }
pid$target:libsystem_*:qsort:entry { alone++; }
pid$target:libSystem.B.dylib:qsort:entry { alone++; }
pid$target:libc.so.1:qsort:entry { alone++; }
pid$target:libc.so.7:qsort:entry { alone++; }

pid$target:libc:qsort:entry, pid$target:libsystem_c.dylib:qsort:entry { ours_first++; }
pid$target:libsystem_c.dylib:qsort:entry, pid$target:libc:qsort:entry { ours_last++; }
pid$target:libc.so.1:qsort:entry, pid$target:libc.so.7:qsort:entry { foreign++; }

END { printf("%d %d %d %d\n", alone, ours_first, ours_last, foreign); }
