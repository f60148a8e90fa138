/*
 * Eight bytes that are not aligned are one value, until unwatch().
 *
 * target: watched heap
 * expect: 0 100000000
 */
pid$target:a.out:found:entry { watch(arg0, arg1); }
pid$target:a.out:lost:entry { unwatch(arg0); unwatch(1); }
watch$target:::write { printf("%x %x\n", arg0, arg1); }
