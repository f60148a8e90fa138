/*
 * A bad address is reported and fires ERROR, and tracing goes on.
 *
 * target: chain
 * expect: 3
 * stderr: (?s)(invalid address \(0x8\).*){3}
 */
pid$target::one:entry { trace(copyinstr(8)); }
ERROR { @faults = count(); }
