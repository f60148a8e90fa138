/*
 * One parameter that is optimised out does not hide the others.
 *
 * target: passing-clang-O2
 * flags: -F -x flowargs
 * match: -> reshaped\(unused=<optimised out>, scale=3, n=101\)
 * match: -> small\(p=\{a=1, b=-2\}, m=\{tag=3, amount=4\.5\}, f=\{x=5, y=6, z=7\}
 */
pid$target::reshaped:entry, pid$target::small:entry {}
