/*
 * print() shows members, enums by name, doubles and strings.
 *
 * target: orders
 * match: \.state = \(enum state\)PAID,$
 * match: \.code = \(char \[8\]\)"XY7",$
 * match: \.weight = \(double\)0\.5,$
 * match: \.name = \(char \*\)0x\w+ "acme",$
 * match: \.rating = \(int\)-3,$
 * match: ^ +\(double\)2\.5,$
 * match: ^ +\(string\)"on time",$
 */
pid$target::ship:entry
{
	print(args.order);
	print(*args.order->customer);
	print(args.weight);
	print(a.out`motto);
}
