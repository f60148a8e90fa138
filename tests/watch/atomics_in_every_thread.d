/*
 * No write is lost, nor blamed on another thread's system call, and an atomic loop gets through.
 *
 * target: watched threads
 * expect: watched`increment 0 120
 */
watch$target:a.out:balance:write { @[ufunc(uregs[R_PC]), arg3] = count(); }
