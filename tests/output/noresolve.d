/*
 * With noresolve a frame is a file and an offset.
 *
 * target: chain
 * flags: -x noresolve
 * match: \A\n {14}chain:0x[0-9a-f]{1,5}\n\n\Z
 */
pid$target:a.out:one:entry /arg1 == 3/ { ustack(1); }
