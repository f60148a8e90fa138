/*
 * A description with no name puts a probe on every instruction.
 *
 * target: chain
 * expect: 1
 */
pid$target:a.out::, pid$target:libc:*printf*:, pid$target:libc:malloc: { hits++; }
END { trace(hits > 300); }
