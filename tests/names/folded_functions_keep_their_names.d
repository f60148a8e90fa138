/*
 * Functions that the linker folded keep the names that were asked for, and are said to share hits.
 *
 * target: folded
 * expect: on_close 3
 * expect: on_open 3
 * stderr: on_open has the same address as on_close
 * stderr: on_close has the same address as on_open
 */
pid$target::on_open:entry, pid$target::on_close:entry { @[probefunc] = count(); }
