/*
 * BEGIN fires first and END last, with no target.
 *
 * expect: begin tick tick tick end
 */
BEGIN { printf("begin"); }
tick-5ms { printf(" tick"); }
tick-5ms /++ticks == 3/ { exit(0); }
END { printf(" end"); }
