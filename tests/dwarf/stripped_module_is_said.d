/*
 * A glob that meets a stripped program says how little it can see.
 *
 * target: orders-stripped
 * flags: -Z
 * stderr: orders-stripped is stripped: 0 of its \d+ functions have names.*-x unnamed
 */
pid$target:a.out::entry { @ = count(); }
