/*
 * Calls by way of the PLT have their arguments, those on the stack too, and their results.
 *
 * target: imports
 * expect: imports snprintf 3 8
 * expect: 6
 */
libcall$target:a.out:snprintf:entry { printf("%s %s %d %d\n", probemod, probefunc, arg3, (int)arg8); }
libcall$target:a.out:snprintf:return { trace((int)arg1); }
