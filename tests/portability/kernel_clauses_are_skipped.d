/*
 * One notice covers every kernel provider, and their clauses are not even compiled.
 *
 * target: marks
 * expect: twelve
 * stderr: \A[^\n]*skipping[^\n]*fbt, io and sched[^\n]*kernel[^\n]*\n\Z
 */
fbt:genunix::entry, fbt:::return { trace(curthread->t_procp); }
io:::start { @[args[1]->dev_statname] = count(); }
sched:::on-cpu, marks$target:::twelve { printf("%s\n", probename); }
