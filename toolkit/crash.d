#!/usr/bin/env -S udtrace -s
/*
 * A report of a crash: the signal, the address, the stack with its lines and arguments, and the last
 * calls before it.
 *
 * Usage: crash.d {-c COMMAND | -p PID} [GLOB]
 *
 * The last calls are those of the thread that crashed, to the program's own functions, or to those
 * of them that match GLOB. Lines and arguments need debug information (-g).
 */
#pragma D option quiet
#pragma D option follow
#pragma D option zdefs
#pragma D option optional
#pragma D option defaultargs
#pragma D option ulines
#pragma D option strsize=16k
#pragma D option ustackframes=64

/* Each thread keeps its last entries and returns in a ring. */
inline int KEPT = 16;
struct event { char function[120]; int is_return; };
self struct event ring[16];
self uint64_t events;

/* The last fault that each process's own handler took. */
uintptr_t handled_address[pid_t];
uint64_t handled_stack[pid_t];
int handled_signal[pid_t];

inline string signal_name[int n] = n == SIGSEGV ? "SIGSEGV" : n == SIGBUS ? "SIGBUS" :
    n == SIGILL ? "SIGILL" : n == SIGFPE ? "SIGFPE" : n == SIGABRT ? "SIGABRT" :
    n == SIGTRAP ? "SIGTRAP" : n == SIGSYS ? "SIGSYS" : "";

/* The codes are those of sigaction(2). 128 is SI_KERNEL, with which no address comes. */
inline string cause[int n, int code] =
    n == SIGABRT ? "it called abort(), as a failed assert() does" :
    n == SIGSYS ? "a system call was forbidden" : n == SIGTRAP ? "it ran a breakpoint" :
    n == SIGILL ? "an illegal instruction" :
    n == SIGFPE ? (code == 1 ? "an integer division by zero" : "an arithmetic error") :
    code == 128 ? "a wild pointer, or an instruction that is not allowed" :
    n == SIGBUS ? (code == 1 ? "a misaligned access" : "an access past the end of a mapped file") :
    code == 2 ? "an access that the memory's permissions forbid" : "an access to unmapped memory";

inline string remark[int n, uintptr_t address] = n != SIGSEGV ? "" :
    address < 4096 ? ", which suggests a null pointer" :
    address - (uregs[R_SP] - 65536) < 2 * 65536 ? ", which suggests a stack overflow" : "";

/* The line for the event that lies so many before the crash. */
inline string event_line[uint64_t ago] = ago > self->events ? "" :
    strjoin(self->ring[(self->events - ago) % KEPT].is_return ? "    <- " : "    -> ",
    strjoin(self->ring[(self->events - ago) % KEPT].function, "\n"));

pid$target:a.out:$$1:entry { self->ring[self->events % KEPT].is_return = 0; }
pid$target:a.out:$$1:return { self->ring[self->events % KEPT].is_return = 1; }

pid$target:a.out:$$1:entry, pid$target:a.out:$$1:return
{
	self->ring[self->events++ % KEPT].function = probefunc;
}

proc:::exec-success { self->events = handled_signal[pid] = 0; }

/* A handler may mend the fault, as a virtual machine's does, or else raise the signal again. */
proc:::signal-handle /args[2] && args[1]->si_code > 0 && signal_name[args[0]] != ""/
{
	handled_signal[pid] = args[0];
	handled_address[pid] = (uintptr_t)args[1]->si_addr;
	handled_stack[pid] = jstackid();
}

proc:::signal-handle /!args[2] && signal_name[args[0]] != ""/
{
	crashes++;
	printf("\n%s (pid %d, thread %d) crashed with %s", execname, pid, tid, signal_name[args[0]]);
	if (args[1]->si_code <= 0 && args[1]->si_pid != pid)
		printf(", which process %d sent.\n", args[1]->si_pid);
	else if (args[1]->si_code <= 0 && args[0] != SIGABRT)
		printf(", which it raised itself.\n");
	else
		printf(": %s.\n", cause[args[0], args[1]->si_code]);
	if (args[1]->si_code > 0 && args[1]->si_code != 128)
		printf("The address was 0x%x%s.\n", (uintptr_t)args[1]->si_addr,
		    remark[args[0], (uintptr_t)args[1]->si_addr]);
	if (handled_signal[pid] && args[1]->si_code <= 0)
		printf("Before that, its handler had taken a %s at address 0x%x.\n",
		    signal_name[handled_signal[pid]], handled_address[pid]);
	handled_signal[pid] = 0;

	printf("\nThe stack:\n%s", ubacktrace);
	scriptstack();
	printf("The last calls and returns:\n%s", self->events ? "" : "    none was seen\n");
	printf("%s%s%s%s%s%s%s%s", event_line[16], event_line[15], event_line[14], event_line[13],
	    event_line[12], event_line[11], event_line[10], event_line[9]);
	printf("%s%s%s%s%s%s%s%s", event_line[8], event_line[7], event_line[6], event_line[5],
	    event_line[4], event_line[3], event_line[2], event_line[1]);
}

/* A handler that prints a report of its own often ends with exit(). */
proc:::exit /handled_signal[pid]/
{
	printf("\n%s (pid %d) has ended. Its own handler had taken a %s at address 0x%x, in:", execname,
	    pid, signal_name[handled_signal[pid]], handled_address[pid]);
	ustackof(handled_stack[pid]);
	handled_signal[pid] = 0;
}

END /!crashes/ { printf("No process was killed by a crash.\n"); }
