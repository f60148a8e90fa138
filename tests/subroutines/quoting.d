/*
 * strquote() leaves UTF-8 alone, and copyinquote() goes on past a NUL.
 *
 * target: imports
 * expect: "a\"b\\\n\t\001é" ""
 * expect: "fig\n\000\000" ""
 */
BEGIN { printf("%s %s\n", strquote("a\"b\\\n\t\1é"), strquote("")); }
libcall$target:a.out:memcpy:entry { printf("%s %s\n", copyinquote(arg1, 6), copyinquote(0, 0)); }
