/*
 * Two instances of a generic share a name, and neither is read with the type of the other.
 *
 * target: parcels
 * flags: -F -x flowargs
 * match: same\(value=(0\.5|4)\)
 * match: same\(value=<optimised out>\)
 * match: same = <optimised out>(.|\n)*same = <optimised out>
 * stderr: value has another type in another parcels::same
 * stderr: the functions called parcels::same differ in their results
 */
pid$target::"parcels::same":entry, pid$target::"parcels::same":return {}
