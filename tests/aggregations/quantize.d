/*
 * Weights may be negative, and then the bars go both ways.
 *
 * exact: "\n\n"
 * exact: "           value  ------------- Distribution ------------- count    \n"
 * exact: "              -2                     |                     0        \n"
 * exact: "              -1                @@@@@|                     -1       \n"
 * exact: "               0                     |                     0        \n"
 * exact: "               1                     |                     0        \n"
 * exact: "               2                     |@@@@@@@@@@@@@@@      3        \n"
 * exact: "               4                     |                     0        \n\n"
 */
BEGIN { @ = quantize(-1, -1); @ = quantize(3, 2); @ = quantize(2); exit(0); }
