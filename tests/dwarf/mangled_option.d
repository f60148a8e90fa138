/*
 * -x mangled changes what is shown, and not what matches.
 *
 * target: geometry
 * flags: -x mangled
 * expect: _ZNK3geo6Square4areaEv
 * expect: geometry`_ZNK3geo6Square4areaEv
 */
pid$target:a.out:"geo::Square::area":entry { trace(probefunc); ustack(1); }
