/*
 * A .gnu_debugdata that is cut short is said to be so.
 *
 * target: mini_debug-damaged
 * status: 1
 * stderr: \.gnu_debugdata are not used: it is damaged
 */
pid$target:a.out:inner:entry {}
