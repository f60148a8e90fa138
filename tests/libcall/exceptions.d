/*
 * A call that throws has no return, and the one that begins the catch has its own.
 *
 * target: catcher
 * order: any
 * expect: entry 3
 * expect: return 3
 * expect: thrown 3
 */
libcall$target:a.out:__cxa_begin_catch: { @[probename] = count(); }
libcall$target:a.out:*throw_invalid_argument*: { @[probename == "entry" ? "thrown" : "back"] = count(); }
