/*
 * A static program makes no library calls, and the error says so.
 *
 * target: chain-static
 * status: 1
 * stderr: a static program makes none
 */
libcall$target:a.out::entry { }
