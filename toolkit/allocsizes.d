#!/usr/bin/env -S udtrace -s
/*
 * What a program asks of malloc() and its kin: the sizes, and the stacks that ask for the most.
 *
 * Usage: allocsizes.d {-c COMMAND | -p PID} [COUNT]
 *
 * COUNT is how many stacks to show; by default, 10.
 */
#pragma D option quiet
#pragma D option defaultargs
#pragma D option zdefs
#pragma D option optional

self int depth;
this size_t size;

pid$target::malloc:entry, pid$target::pvalloc:entry, pid$target::valloc:entry { this->size = arg0; }
pid$target::calloc:entry { this->size = arg0 * arg1; }
pid$target::realloc:entry, pid$target::memalign:entry, pid$target::aligned_alloc:entry
{
	this->size = arg1;
}
pid$target::reallocarray:entry { this->size = arg1 * arg2; }
pid$target::posix_memalign:entry { this->size = arg2; }

/* They call one another, and only the outermost call counts. */
pid$target::malloc:entry, pid$target::calloc:entry, pid$target::realloc:entry,
pid$target::reallocarray:entry, pid$target::memalign:entry, pid$target::aligned_alloc:entry,
pid$target::posix_memalign:entry, pid$target::valloc:entry, pid$target::pvalloc:entry
/self->depth++ == 0/
{
	@sizes = quantize(this->size);
	@bytes[ustack(8)] = sum(this->size);
}

/* Reading arg1 makes a function that ends in a jump to another return after it, not before. */
pid$target::malloc:return, pid$target::calloc:return, pid$target::realloc:return,
pid$target::reallocarray:return, pid$target::memalign:return, pid$target::aligned_alloc:return,
pid$target::posix_memalign:return, pid$target::valloc:return, pid$target::pvalloc:return
/self->depth/
{
	this->result = arg1;
	self->depth--;
}

END
{
	trunc(@bytes, $1 ? $1 : 10);
	printa("Bytes asked for, by call:%@d", @sizes);
	printa("\n%@d bytes%-4k", @bytes);
}
