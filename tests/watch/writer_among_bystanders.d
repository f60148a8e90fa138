/*
 * What readv() writes is put down to its thread, not to one that waits on the bytes or stops sooner.
 *
 * target: watched scatter
 * expect: 1 80
 */
watch$target:a.out:small:write /arg3/ { @[tid == pid] = count(); }
