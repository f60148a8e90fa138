"""Random expressions and structures, and real headers, judged by the C compiler."""

import random

from harness import Box, need

SEED = 20050125
EXPRESSIONS = 1500
STRUCTS = 150

# By rank: the later of two is the type of their sum.
WIDE_TYPES = ["int", "unsigned", "long", "unsigned long"]
NARROW_TYPES = ["signed char", "unsigned char", "short", "unsigned short"]
EDGES = [0, 1, 2, 7, 2**7, 2**15, 2**31 - 1, 2**31, 2**32 - 1, 2**63 - 1, 2**63, 2**64 - 1]


class Expressions:
    """Keeps to where D and C agree: operands of int or wider, sound shifts, positive divisors."""

    def __init__(self, constant: bool) -> None:
        self.random = random.Random(SEED + constant)
        self.constant = constant
        self.variables = {f"v{i}": (WIDE_TYPES[i % 4], self.literal()) for i in range(24)}

    def literal(self) -> str:
        value = self.random.choice([*EDGES, *(self.random.getrandbits(n) for n in (8, 32, 64))])
        return f"{value:#x}ul"

    def leaf(self) -> tuple[str, str]:
        name, (kind, value) = self.random.choice(list(self.variables.items()))
        return f"(({kind}){value})" if self.constant else name, kind

    def typed(self, text: str, kind: str) -> tuple[str, str]:
        """A constant int that overflows becomes a long in D, so there the type is spelt out."""
        return f"(({kind})({text}))" if self.constant else f"({text})", kind

    def make(self, depth: int) -> tuple[str, str]:
        if depth == 0:
            return self.leaf()
        choice = self.random.choice
        (a, a_kind), (b, b_kind) = (self.make(self.random.randrange(depth)) for _ in "ab")
        common = max(a_kind, b_kind, key=WIDE_TYPES.index)
        cast = choice(WIDE_TYPES)
        return self.typed(*choice([
            (f"{a} {choice('+-*&|^')} {b}", common),
            (f"{a} {choice('+-*')} {b}", common),
            (f"{a} {choice('/%')} (({b} & 0xfff) + 1)", common),
            (f"{a} {choice(['<<', '>>'])} (int)({b} & 31)", a_kind),
            (f"{a} {choice(['<', '<=', '>', '>=', '==', '!=', '&&', '||'])} {b}", "int"),
            (f"{self.leaf()[0]} & 1 ? {a} : {b}", common),
            (f"{choice('-~+')}{a}", a_kind),
            (f"!{a}", "int"),
            (f"({cast})({choice(NARROW_TYPES + WIDE_TYPES)}){a}", cast),
        ]))


def agree(box: Box, declarations: str, statements: list[str]) -> None:
    """Runs the statements, each of which prints one line, as C and as D."""
    body = "\n".join(statements)
    box.write("shared.h", f"#include <stdio.h>\n#include <stddef.h>\n{declarations}\n")
    box.write("same.c", f'#include "shared.h"\nint main(void) {{\n{body}\n}}\n')
    box.write("same.d", f'#include "shared.h"\nBEGIN {{\n{body}\nexit(0);\n}}\n')
    box.run("gcc", "-w", "-fwrapv", "-o", "same", "same.c")
    in_c, in_d = box.run("./same")[0].split(), box.trace("-qCs", "same.d")[0].split()
    need(len(in_c) == len(in_d) == len(statements), "a line is missing", in_d)
    for statement, from_c, from_d in zip(statements, in_c, in_d):
        need(from_c == from_d, f"C gives {from_c} and D {from_d}", statement)


def show(expression: str) -> str:
    return f'printf("%lx\\n", (unsigned long)({expression}));'


def compare_expressions(box: Box, constant: bool) -> None:
    source = Expressions(constant)
    declarations = "\n".join(f"{kind} {name};" for name, (kind, _) in source.variables.items())
    statements = [show(f"{name} = {value}") for name, (_, value) in source.variables.items()]
    for _ in range(EXPRESSIONS):
        text, _ = source.make(5)
        statements += [show(text), show(f"sizeof {text}")]
    agree(box, declarations, statements)


def test_the_interpreter_computes_as_c_does(box: Box) -> None:
    compare_expressions(box, constant=False)


def test_constants_fold_as_c_does(box: Box) -> None:
    compare_expressions(box, constant=True)


def random_member(chance: random.Random, name: str, earlier: int) -> str:
    kind, bits = chance.choice([("char", 8), ("short", 16), ("unsigned", 32), ("long", 57)])
    return chance.choice([
        f"{kind} {name};",
        f"{kind} {name} : {chance.randint(1, bits)};",
        f"{kind} {name} : {chance.randint(1, bits)};",
        f"{kind} : {chance.randint(0, bits)}; char {name};",
        f"{kind} {name} __attribute__((aligned({chance.choice([2, 8, 16])})));",
        f"{kind} {name} __attribute__((packed));",
        f"{kind} pad_{name}[{chance.randint(1, 3)}], {name};",
        f"union {{ char other_{name}; {kind} {name}; }};",
        f"r{chance.randrange(earlier)} inner_{name}; char {name};" if earlier else f"int {name};",
    ])


def test_structs_are_laid_out_as_c_does(box: Box) -> None:
    """Each member is set to all ones in turn, and the first bytes summed by position."""
    chance = random.Random(SEED)
    declarations, statements = [], []
    for n in range(STRUCTS):
        members = " ".join(random_member(chance, f"m{i}", min(n, 4)) for i in range(4))
        packed = chance.choice(["", "", "__attribute__((packed))"])
        pack = chance.choice(["", "", "", "1", "2", "4"])
        declarations += [f"#pragma pack({pack})", f"typedef struct {{ {members} }} {packed} r{n};",
                         "#pragma pack()", f"union {{ r{n} s; unsigned long w[6]; }} both{n};"]
        statements += [show(f"sizeof (r{n})"), show(f"_Alignof (r{n})")]
        for i in range(4):
            words = " + ".join(f"both{n}.w[{w}] * {2 * w + 1}" for w in range(6))
            statements += [show(f"both{n}.s.m{i} = -1, {words}"), show(f"both{n}.s.m{i}")]
    agree(box, "\n".join(declarations), statements)


def test_system_headers_have_the_compilers_layouts(box: Box) -> None:
    headers = """stdio.h stdlib.h stdbool.h stdarg.h stdatomic.h math.h complex.h signal.h time.h
        pthread.h dirent.h termios.h ucontext.h setjmp.h elf.h link.h sys/stat.h sys/socket.h
        sys/epoll.h sys/un.h sys/resource.h sys/user.h netinet/ip.h netinet/tcp.h net/ethernet.h
        linux/perf_event.h linux/bpf.h linux/io_uring.h linux/netlink.h"""
    types = """FILE, va_list, max_align_t, register_t, siginfo_t, pthread_mutex_t, ucontext_t,
        jmp_buf, fd_set, Elf64_Sym, double _Complex, struct stat, struct sockaddr_storage,
        struct msghdr, struct epoll_event, struct dirent, struct termios, struct rusage,
        struct sigaction, struct iphdr, struct tcphdr, struct ether_header, struct link_map,
        struct perf_event_attr, union bpf_attr, struct io_uring_sqe, enum perf_callchain_context"""
    statements = [show(f"{measure} ({kind.strip()})")
                  for kind in types.split(",") for measure in ("sizeof", "_Alignof")]
    statements += [show(value) for value in (
        "offsetof(struct epoll_event, data)", "offsetof(struct stat, st_mtim.tv_nsec)",
        "offsetof(FILE, _fileno)", "EPOLLET", "PERF_CONTEXT_USER", "PERF_CONTEXT_USER > 0",
        "SOCK_CLOEXEC")]
    agree(box, "\n".join(f"#include <{header}>" for header in headers.split()), statements)
