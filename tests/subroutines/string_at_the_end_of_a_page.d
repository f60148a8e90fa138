/*
 * A string may end at the last byte that is mapped; one that runs past it faults.
 *
 * target: strings edge
 * expect: edge
 * stderr: invalid address \(0x[0-9a-f]+000\)
 */
pid$target:a.out:take:entry { printf("%s\n", copyinstr(arg0)); }
