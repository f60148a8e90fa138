/*
 * Scratch memory that a this-> pointer brings to a later clause lasts for the firing, whatever is
 * allocated meanwhile and wherever the clauses run, and is released after it.
 *
 * target: workers --threads 2 --calls 3000
 * flags: -x scratchsize=32
 * expect: 6000 6000
 */
pid$target:a.out:work:entry
{
	this->kept = (long *)alloca(16);
	this->kept[1] = arg0 + 1;
}
pid$target:a.out:work:entry
{
	this->passing = (long *)alloca(16);
	this->passing[1] = -1;
}
pid$target:a.out:work:entry /this->kept[1] == arg0 + 1/ { @near = count(); alloca(16); }
pid$target:a.out:work:entry /this->kept[1] == arg0 + 1/ { far++; }
END { printa("%@d ", @near); trace(far); }
