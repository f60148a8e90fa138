/*
 * A count that the program has cut short, by replacing its own code, comes with a notice.
 *
 * target: forgetful
 * expect: 1
 * stderr: forgetful`leaf was not fully traced: the program has replaced its code
 */
pid$target:a.out:leaf:entry { @ = count(); }
END { printa("%@d\n", @); }
