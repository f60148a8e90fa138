/*
 * Probes whose names end in -entry and -return nest as functions do.
 *
 * target: marks
 * flags: -F
 * quiet: no
 * match: \d  -> job +1\n *\d+    -> job +2\n *\d+    <- job +2\n *\d+  <- job +1$
 */
marks$target:::job-* { trace(arg0); }
