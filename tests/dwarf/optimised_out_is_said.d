/*
 * A value that the compiler did not keep is named, and never guessed.
 *
 * target: passing-clang-O2
 * expect:
 * stderr: value optimised out \(args\.unused\)
 */
pid$target::reshaped:entry { trace(args.unused); }
