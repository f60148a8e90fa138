/*
 * dlclose() frees the watchpoint, or the later rounds would find none.
 *
 * target: watched plugin
 * env: LD_LIBRARY_PATH=$TARGETS
 * flags: -Z
 * expect: 0 7 6
 */
watch$target:libwatched:plugin_state:write { @[arg0, arg1] = count(); }
