/*
 * agghist draws counts as bars, and aggzoom scales them to the longest.
 *
 * exact: "\n\n"
 * exact: "              key  ------------- Distribution ------------- count    \n"
 * exact: "              few |@@@@@@@@@@                               1        \n"
 * exact: "             many |@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@           3        \n"
 * exact: "\n\n"
 * exact: "              key  ------------- Distribution ------------- count    \n"
 * exact: "              few |@@@@@@@@@@@@@                            1        \n"
 * exact: "             many |@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@   3        \n" "\n"
 */
#pragma D option agghist

BEGIN { @["few"] = sum(1); @["many"] = sum(3); printa(@); setopt("aggzoom"); printa(@); exit(0); }
