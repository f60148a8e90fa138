/*
 * Globs list the lines that have code.
 *
 * target: orders-gcc-O0
 * flags: -l
 * status: 0
 * match: line\d+ +orders-gcc-O0 +orders\.c 53\n.* 55$
 * absent: orders\.c (54|6\d)$
 */
line$target:a.out:"targets/ord*.c":5? {}
