/*
 * Under -q, the call graph of --under still has a line for each call.
 *
 * target: naps
 * flags: -F --under survivor
 * match: -> survivor *\n.*-> abandoned *\n.*-> nap *\n
 */
pid$target:a.out::entry {}
