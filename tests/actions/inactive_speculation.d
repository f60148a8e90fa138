/*
 * speculate() ends its clause if the ID is 0 or has been given back.
 *
 * expect: 1
 */
BEGIN { ran = 0; this->id = speculation(); }
BEGIN { speculate(this->id); ran += 1; }
BEGIN { discard(this->id); }
BEGIN { speculate(this->id); ran += 10; }
BEGIN { speculate(0); ran += 100; }
BEGIN { trace(ran); exit(0); }
