/*
 * A clause with an empty body prints the CPU, the ID and the name of its probe.
 *
 * target: chain
 * quiet: no
 * match: \ACPU     ID {20}FUNCTION:NAME\n *\d+ +\d+ {22}eight:entry \n\n\Z
 * stderr: ^udtrace: script '.*default_action.d' matched 1 probe$
 * stderr: ^udtrace: pid \d+ has exited$
 */
pid$target::eight:entry {}
