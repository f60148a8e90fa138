/*
 * The program's types work in casts, sizeof, offsetof and declarations.
 *
 * target: orders
 * expect: 17 acme 16 16 8 -1 2
 */
this customer_t *customer;

pid$target::total:entry
{
	this->order = (const struct order *)arg0;
	this->customer = (customer_t *)copyin((uintptr_t)this->order->customer, sizeof (customer_t));
	printf("%d %s %d %d %d %d %d\n", this->order->id, stringof(this->customer->name),
	    sizeof (*this->customer), offsetof(struct a.out`order, items),
	    offsetof(struct order, customer), LOST, (enum state)a.out`SHIPPED);
}
