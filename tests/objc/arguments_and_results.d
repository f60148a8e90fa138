/*
 * A description may leave out the sign and the category, and writes ? for a colon.
 *
 * target: methods
 * expect: 6 7
 * expect: -drawRect:with_x: gave 43
 * expect: -drawText: gave 5
 */
objc$target:My_View:-drawRect?with_x?:entry { printf("%d %d\n", arg2, arg3); }
objc$target:My_View:draw*:return { printf("%s gave %d\n", probefunc, arg1); }
