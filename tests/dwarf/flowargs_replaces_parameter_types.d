/*
 * The values stand in place of a C++ name's list of types.
 *
 * target: geometry
 * flags: -F -x flowargs
 * match: -> geo::measure\(square=0x\w+, handle=\{id=9\}, unit=Mile\)
 * match: <- geo::measure = 225
 */
pid$target::"geo::measure":entry, pid$target::"geo::measure":return {}
