/*
 * It has its own copy of the variable, and a new one after exec.
 *
 * target: watched child
 * flags: -x follow
 * expect: parent 0 1
 * expect: child 1 2
 * expect: child 0 5
 * expect: child 5 5
 * expect: child 5 -1
 * expect: parent 1 3
 */
watch$target:a.out:balance:write { printf("%s %d %d\n", pid == $target ? "parent" : "child", arg0, arg1); }
