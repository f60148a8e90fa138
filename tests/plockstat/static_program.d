/*
 * target: locks-static contend
 * expect: locks-static`gate 1
 */
plockstat$target:::mutex-block { @[usym(arg0)] = count(); }
