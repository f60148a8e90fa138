/*
 * libc6-dbg types libc's functions, and a prototype types one that is written in assembler.
 *
 * target: orders
 * expect: on time
 * expect: 7
 */
pid$target:libc:puts:entry { self->text = args.str; }
pid$target:libc:strlen:entry /self->text == args[0]/ { printf("%s\n", stringof(args[0])); }
pid$target:libc:strlen:return /self->text/ { printf("%d\n", args[1]); self->text = 0; }
