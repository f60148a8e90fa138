/*
 * The error says how many watchpoints there are.
 *
 * target: watched plain
 * status: 1
 * stderr: cannot watch table: the CPU has only \d+ hardware watchpoints.*this needs 40
 */
watch$target:a.out:table:write {}
