/*
 * A wild address and an empty or endless range are refused.
 *
 * target: watched plain
 * expect:
 * stderr: no 8 bytes at 0xffff8
 * stderr: no 0 bytes
 * stderr: this needs \d{12}
 */
BEGIN { watch(0xffff800000000000, 8); }
BEGIN { watch((uintptr_t)&a.out`balance, 0); }
BEGIN { watch((uintptr_t)&a.out`balance, 1ULL << 60); }
watch$target:::write { trace(arg1); }
