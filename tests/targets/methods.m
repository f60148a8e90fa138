/* Objective-C methods whose symbols alone do not tell their names. */
// build: gcc -O2 -g -lobjc
// variant: methods-clang clang -O2 -g -fobjc-runtime=gcc -lobjc
#include <stdio.h>

/* The runtime's header is in a folder that only gcc searches. */
id class_createInstance(Class class, size_t extra_bytes);

__attribute__((objc_root_class))
@interface My_View {
	Class isa;
}
+ (id)make;
- (long)drawRect:(long)width with_x:(long)x;
- (long)_private;
@end

@interface My_View (Fine_Print)
- (long)drawText:(const char *)text;
@end

@implementation My_View
+ (id)make
{
	return class_createInstance(self, 0);
}

- (long)drawRect:(long)width with_x:(long)x
{
	return width * x + [self _private];
}

- (long)_private
{
	return 1;
}
@end

@implementation My_View (Fine_Print)
- (long)drawText:(const char *)text
{
	return printf("%s\n", text);
}
@end

int main(void)
{
	My_View *view = [My_View make];

	return [view drawRect:6 with_x:7] + [view drawText:"four"] != 48;
}
