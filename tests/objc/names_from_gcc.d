/*
 * Underscores in a class, a category and a selector are told from those that stand for colons.
 *
 * target: methods
 * expect: My_View +make
 * expect: My_View -drawRect:with_x:
 * expect: My_View -_private
 * expect: My_View(Fine_Print) -drawText:
 */
objc$target:::entry { printf("%s %s\n", probemod, probefunc); }
