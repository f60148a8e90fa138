/*
 * target: lives children
 * flags: -x follow
 * expect: start lives 1
 * expect: exec /no/such
 * expect: exec-failure ENOENT
 * expect: exec /bin/true
 * expect: exec-success true true
 * expect: exit true 1
 * expect: start lives 1
 * expect: exit lives 2
 * expect: exit lives 1
 * expect: created 2
 */
proc:::create /args[0]->pr_ppid == pid/ { @created = count(); }
proc:::start { printf("start %s %d\n", execname, progenyof($target) && ppid == $target); }
proc:::exec { printf("exec %s\n", args[0]); }
proc:::exec-failure { printf("exec-failure %s\n", errname(args[0])); }
proc:::exec-success { printf("exec-success %s %s\n", execname, curpsinfo->pr_psargs); }
proc:::exit { printf("exit %s %d\n", execname, args[0]); }
END { printa("created %@d\n", @created); }
