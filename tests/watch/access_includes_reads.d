/*
 * A read fires only access, and a write both probes.
 *
 * target: watched plain
 * expect: access 4
 * expect: write 3
 * order: any
 */
watch$target:a.out:balance:write, watch$target:a.out:balance:access { @[probename] = count(); }
