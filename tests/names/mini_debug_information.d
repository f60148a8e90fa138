/*
 * The symbols in .gnu_debugdata give probes, and names in stacks.
 *
 * target: mini_debug
 * match: `inner\n.*`outer\+
 */
pid$target:a.out:inner:entry { ustack(2); }
