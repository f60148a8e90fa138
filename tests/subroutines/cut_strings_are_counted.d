/*
 * A closing notice counts the strings that strsize cut, and no others.
 *
 * target: chain
 * flags: -x strsize=4
 * expect: alph al
 * expect: beta be
 * expect: alph al
 * stderr: 2 strings were cut to fit strsize=4
 */
pid$target:a.out:launch:entry { printf("%s %s\n", copyinstr(arg0), copyinstr(arg0, 2)); }
