/*
 * A slash divides unless a brace follows it. A variable may be read in the predicate before the
 * body assigns it, or the reverse.
 *
 * expect: divided
 * expect: 1
 */
BEGIN /!self->seen/ { self->seen = 12; }
BEGIN /self->seen / 4 == 3/ /* a comment */ { printf("divided\n"); }
BEGIN /turns++ < 1/ { printf("%d\n", turns); }
BEGIN /0/ { printf("never\n"); }
BEGIN { exit(0); }
