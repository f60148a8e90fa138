/*
 * One clause on two functions finds the parameter in each, and their types agree.
 *
 * target: orders
 * expect: ship 17 1
 * expect: ship 17 1
 * expect: total 17 1
 */
pid$target:a.out:ship:entry, pid$target:a.out:total:entry
{
	self->order = args.order;
	printf("%s %d %d\n", probefunc, self->order->id, self->order == args.order);
}
