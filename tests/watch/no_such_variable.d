/*
 * The error names the way to watch other memory.
 *
 * target: watched plain
 * status: 1
 * stderr: no global or static variable block.*watch\(\)
 */
watch$target:a.out:block:write {}
