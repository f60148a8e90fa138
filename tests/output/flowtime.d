/*
 * Each return shows how long its call took.
 *
 * target: chain
 * flags: -x flowtime
 * quiet: no
 * match: \ACPU    ELAPSED FUNCTION +\n[ \d]{3} {13}-> two +\n[ \d]{3} {15}-> one +\n[ \d]{3} +\d+\.\d{3} (us|ms|s )    <- one +\n
 */
pid$target:a.out:one:entry, pid$target:a.out:two:entry, pid$target:a.out:one:return {}
