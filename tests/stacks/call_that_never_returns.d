/*
 * A return address past the end of a function, after a last call of longjmp(), still names it.
 *
 * target: naps
 * match: ^ +naps`abandoned\+0x\w+\n +naps`survivor\+
 */
pid$target:libc:*longjmp*:entry /!seen++/ { ustack(3); }
