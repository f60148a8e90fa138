/*
 * Signal 0 sends nothing. A handler that asked for no siginfo_t still has one for the probe.
 *
 * target: lives signals
 * expect: send 10 to lives
 * expect: handle 10 10 lives`on_signal
 * expect: send 12 to lives
 * expect: clear 12
 * expect: send 23 to lives
 * expect: discard 23
 * expect: send 15 to lives
 * expect: handle 15 by default
 */
proc:::signal-send { printf("send %d to %s\n", args[2], args[1]->pr_fname); }
proc:::signal-discard { printf("discard %d\n", args[2]); }
proc:::signal-handle /!args[2]/ { printf("handle %d by default\n", args[0]); }
proc:::signal-handle /args[2]/
{
	printf("handle %d %d %A\n", args[0], args[1]->si_signo, usym(args[2]));
}
proc:::signal-clear { printf("clear %d\n", args[0]); }
