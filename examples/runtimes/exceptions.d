/*
 * The C++ exceptions that are thrown, by type and by place. arg1 is the std::type_info.
 *
 *	g++ -o numbers numbers.cc
 *	udtrace -s exceptions.d -c './numbers 1 two 3 four 99999999999'
 */
#pragma D option quiet

libstdcxx$target:::throw { @[usym(arg1), ustack(4)] = count(); }
