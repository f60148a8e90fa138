/*
 * The calls of one Java class's methods, and the pauses for garbage collection. The JVM is a
 * library that java loads later, hence zdefs. Its names come with a length and no NUL.
 *
 *	javac Collatz.java
 *	udtrace -s java.d -c 'java -XX:+DTraceMethodProbes Collatz' Collatz
 */
#pragma D option quiet
#pragma D option zdefs

hotspot$target:::method-entry /copyinstr(arg1, arg2) == $$1/
{
	@calls[copyinstr(arg3, arg4)] = count();
}

hotspot$target:::gc-begin { self->start = timestamp; }

hotspot$target:::gc-end /self->start/
{
	printf("collected garbage for %d us\n", (timestamp - self->start) / 1000);
	self->start = 0;
}
