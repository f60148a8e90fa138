/*
 * ustackid() gives equal stacks one number, which ustackof() shows after the target has gone.
 *
 * target: naps
 * match: ^5 different\n\n +naps`nap\n +naps`main\+0x\w+\n\nnone:\s*\Z
 */
pid$target:a.out:nap:entry /seen[ustackid()]++ == 0/ { different++; }
pid$target:a.out:nap:entry { last = ustackid(2); }
END { printf("%d different\n", different); ustackof(last); printf("\nnone:"); ustackof(0); }
