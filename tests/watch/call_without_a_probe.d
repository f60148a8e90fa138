/*
 * The notice names the clause that is missing.
 *
 * target: watched heap
 * stderr: add one for watch\$target:::write
 */
pid$target:a.out:found:entry { watch(arg0, arg1); }
