/*
 * A name without parameters matches each overload, and a mangled one is shown demangled.
 *
 * target: geometry
 * expect: any geo::grow(long)
 * expect: mangled geo::grow(long)
 * expect: any geo::grow(long, long)
 * expect: exact geo::grow(long, long)
 * expect: geometry`geo::Square::area() const
 */
pid$target:a.out:"geo::grow":entry { printf("any %s\n", probefunc); }
pid$target:a.out:_ZN3geo4growEl:entry { printf("mangled %s\n", probefunc); }
pid$target:a.out:"geo::grow(long, long)":entry { printf("exact %s\n", probefunc); }
pid$target:a.out:"*::area":entry { ustack(1); }
