/*
 * A pointer that leads nowhere ends the clause, and no more than that.
 *
 * target: orders
 * expect: 17
 * stderr: invalid address \(0x0\)
 */
pid$target::total:entry { trace(args.order->next->id); }
pid$target::total:entry { trace(args.order->id); }
