/*
 * libc6-dbg types libc's functions, and a prototype types one that is written in assembler.
 *
 * target: strings punctual
 * expect: punctual
 * expect: 8
 * expect: took
 */
pid$target:a.out:take:entry { self->text = arg0; }
pid$target:libc:strlen:entry /self->text == (uintptr_t)args[0]/ { printf("%s\n", stringof(args[0])); }
pid$target:libc:strlen:return /self->text/ { printf("%d\n", args[1]); self->text = 0; }
pid$target:libc:fprintf:entry { printf("%.4s\n", stringof(args.format)); }
