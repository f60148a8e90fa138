// A counter that counts to 3.
#include <objc/Object.h>
#include <objc/runtime.h>
#include <stdio.h>

@interface Counter : Object {
	long count;
}
- (long)add:(long)amount times:(long)times;
- (long)add:(long)amount;
@end

@implementation Counter
- (long)add:(long)amount times:(long)times
{
	while (times-- > 0)
		[self add:amount];
	return count;
}

- (long)add:(long)amount
{
	return count += amount;
}
@end

int main(void)
{
	Counter *counter = class_createInstance(objc_getClass("Counter"), 0);

	printf("%ld\n", [counter add:1 times:3]);
	return 0;
}
