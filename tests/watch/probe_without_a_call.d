/*
 * The notice says why it has never fired.
 *
 * target: watched plain
 * stderr: given to watch\(\), and none were
 */
watch$target:::write {}
