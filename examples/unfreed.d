#pragma D option quiet

pid$target:libc:malloc:entry { self->size = arg0; self->stack = ustackid(3); }

pid$target:libc:malloc:return /arg1/
{
	size[arg1] = self->size;
	origin[arg1] = self->stack;
	@unfreed[ustackof(self->stack)] = sum(self->size);
}

pid$target:libc:free:entry /origin[arg0]/
{
	@unfreed[ustackof(origin[arg0])] = sum(-size[arg0]);
	size[arg0] = origin[arg0] = 0;
}
