/*
 * Each write fires, also one that changes nothing. Reads and neighbours do not.
 *
 * target: watched plain
 * match: \A0 5\s+watched`set\S*\s+5 5\s+watched`set\S*\s+5 -1\s+watched`set\S*\s+\Z
 */
watch$target:a.out:balance:write { printf("%d %d", arg0, arg1); ustack(1); }
