"""Random expressions and structures, and real headers, judged by the C compiler."""

import platform
import random
import re
from typing import NamedTuple

from harness import Box, need

SEED = 20050125
EXPRESSIONS = 700
STRUCTS = 150
CLAUSE_LENGTH = 50  # The records of a much longer clause have no room inside the target.

# By rank: the later of two is the type of their sum.
WIDE_TYPES = ["int", "unsigned", "long", "unsigned long"]
NARROW_TYPES = ["_Bool", "char", "signed char", "unsigned char", "short", "unsigned short"]
EDGES = [0, 1, 2, 7, 2**7, 2**15, 2**31 - 1, 2**31, 2**32 - 1, 2**63 - 1, 2**63, 2**64 - 1]
MEMBER_TYPES = [("char", 8), ("short", 16), ("unsigned", 32), ("long", 57)]

# Each bit-field's type and width, and the type that it is promoted to.
BIT_FIELDS = [("unsigned", 3, "int"), ("int", 5, "int"), ("unsigned", 31, "int"),
              ("unsigned", 32, "unsigned"), ("unsigned long", 9, "int"),
              ("unsigned char", 8, "int")]


class Expression(NamedTuple):
    text: str
    model: str  # The same in C, with each operation on int spelt as one on long.
    kind: str  # Its promoted type.


def promoted(kind: str) -> str:
    return kind if kind in WIDE_TYPES else "int"


def operand(expression: Expression, kind: str) -> str:
    return f"({'long' if kind == 'int' else kind}){expression.model}"


def binary(a: Expression, sign: str, b: Expression) -> Expression:
    kind = a.kind if sign in ("<<", ">>") else max(a.kind, b.kind, key=WIDE_TYPES.index)
    gives_truth = sign in ("<", "<=", ">", ">=", "==", "!=")
    return Expression(f"({a.text} {sign} {b.text})",
                      f"({operand(a, kind)} {sign} {operand(b, kind)})",
                      "int" if gives_truth else kind)


def apply(form: str, kind: str, *parts: Expression) -> Expression:
    return Expression(form.format(*(part.text for part in parts)),
                      form.format(*(part.model for part in parts)), promoted(kind))


class Expressions:
    """Keeps clear of what C leaves undefined: wide shifts, and divisors of 0 and -1."""

    def __init__(self, constant: bool) -> None:
        self.random = random.Random(SEED + constant)
        self.constant = constant
        kinds = 2 * NARROW_TYPES + 4 * WIDE_TYPES
        self.kinds = {f"v{i}": kind for i, kind in enumerate(kinds)}
        self.fields = {f"bits.m{i}": kind for i, (_, _, kind) in enumerate(BIT_FIELDS)}

    def declarations(self) -> str:
        members = "".join(f"{kind} m{i} : {bits}; " for i, (kind, bits, _) in enumerate(BIT_FIELDS))
        variables = "".join(f"LOCAL {kind} {name};\n" for name, kind in self.kinds.items())
        return f"{variables}struct bits {{ {members}}};\nLOCAL struct bits bits;"

    def literal(self) -> str:
        value = self.random.choice([*EDGES, *(self.random.getrandbits(n) for n in (8, 32, 64))])
        return f"{value:#x}ul"

    def leaf(self) -> Expression:
        if self.constant:
            kind = self.random.choice(NARROW_TYPES + WIDE_TYPES)
            return apply(f"(({kind}){self.literal()})", kind)
        name, kind = self.random.choice([*self.kinds.items(), *self.fields.items()])
        return apply(f"THIS({name})", kind)

    def assignment(self, value: Expression) -> Expression:
        """Of one variable from an expression that may read it: C orders the read first."""
        target, sign = self.leaf(), self.random.choice(["", *"+-*&|^"])
        model = binary(target, sign, value).model if sign else value.model
        return Expression(f"({target.text} {sign}= {value.text})", f"({target.model} = {model})",
                          target.kind)

    def make(self, depth: int) -> Expression:
        if depth == 0:
            return self.leaf()
        choice = self.random.choice
        a, b = (self.make(self.random.randrange(depth)) for _ in "ab")
        common = binary(a, "+", b).kind
        cast, sign = choice(NARROW_TYPES + WIDE_TYPES), choice("-~+")
        divisor = choice(["((int)({} & 0xfff) + 1)", "(-2 - (int)({} & 0xfff))"])
        condition = apply("{} & 1", "int", self.leaf())
        # D does not look at the branch that a constant condition passes over.
        x, y = (apply(f"({common}){{}}", common, e) if self.constant else e for e in (a, b))
        result = choice([
            binary(a, choice("+-*&|^"), b),
            binary(a, choice("+-*"), b),
            binary(a, choice("/%"), apply(divisor, "int", b)),
            binary(a, choice(["<<", ">>"]), apply("(int)({} & 31)", "int", b)),
            binary(a, choice(["<", "<=", ">", ">=", "==", "!="]), b),
            apply(choice(["({} && {})", "({} || {})", "(!{} + !{})"]), "int", a, b),
            Expression(f"({condition.text} ? {x.text} : {y.text})",
                       f"({condition.model} ? {operand(x, common)} : {operand(y, common)})",
                       common),
            Expression(f"({sign}{a.text})", f"({sign}{operand(a, a.kind)})", a.kind),
            apply(f"(({cast}){{}})", cast, a),
        ])
        # A constant int that overflows becomes a long in D, so there the type is spelt out.
        if self.constant and result.kind == "int":
            return apply("((int){})", "int", result)
        return result


def agree(box: Box, declarations: str, statements: list[str], models: list[str] | None = None,
          in_target: bool = False) -> None:
    """Runs the statements, each of which prints one line, as D on each engine and as C."""
    clauses = [f"pid$target:a.out:descend:entry {{ {' '.join(statements[i:i + CLAUSE_LENGTH])} }}"
               for i in range(0, len(statements), CLAUSE_LENGTH)]
    box.write("shared.h", f"#include <stdio.h>\n#include <stddef.h>\n{declarations}\n")
    box.write("same.c", "\n".join(["#define LOCAL", "#define THIS(name) name",
                                   '#include "shared.h"', "int main(void) {",
                                   *(models or statements), "}"]))
    box.write("same.d", "\n".join(["#define LOCAL this", "#define THIS(name) this->name",
                                   '#include "shared.h"', *clauses]))
    box.run("gcc", "-w", "-fwrapv", "-o", "same", "same.c")
    in_c = box.run("./same")[0].split()
    for engine in ["trap", "jump"] if in_target and platform.machine() == "x86_64" else ["trap"]:
        out, err = box.trace("-x", f"engine={engine}", "-x", "stats", "-qCs", "same.d",
                             "-c", "descent 1")
        need(len(in_c) == len(out.split()) == len(statements), "a line is missing", err)
        for statement, from_c, from_d in zip(statements, in_c, out.split()):
            need(from_c == from_d, f"C gives {from_c} and {engine} {from_d}", statement)
        if engine == "jump":
            hits, bail_outs = re.findall(r"jumps: .* (\d+) hits?.* (\d+) bailed out", err)[0]
            need(int(hits) > int(bail_outs), "the clauses did not run in the target", err)


def show(expression: str) -> str:
    return f'printf("%lx\\n", (unsigned long)({expression}));'


def compare_expressions(box: Box, constant: bool) -> None:
    """The type of an expression is judged on its own text, and its value on its model."""
    source = Expressions(constant)
    pairs = [2 * (f"THIS({name}) = {source.literal()}",) for name in source.kinds | source.fields]
    for _ in range(EXPRESSIONS):
        expression = source.make(5)
        pairs += [expression[:2], 2 * (f"sizeof (+{expression.text})",),
                  2 * (f"(typeof(+{expression.text}))-1 < 0",)]
        if not constant:
            pairs.append(source.assignment(source.make(2))[:2])
    agree(box, source.declarations(), [show(text) for text, _ in pairs],
          [show(model) for _, model in pairs], in_target=True)


def test_the_interpreter_computes_as_c_does(box: Box) -> None:
    compare_expressions(box, constant=False)


def test_constants_fold_as_c_does(box: Box) -> None:
    compare_expressions(box, constant=True)


def random_bit_field(chance: random.Random, name: str) -> str:
    kind, bits = chance.choice(MEMBER_TYPES)
    return f"{kind} {name} : {chance.randint(1, bits)};"


def random_member(chance: random.Random, name: str, earlier: int) -> str:
    kind, bits = chance.choice(MEMBER_TYPES)
    return chance.choice([
        f"{kind} {name};",
        random_bit_field(chance, name),
        random_bit_field(chance, name),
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
        if n % 5 == 4:
            members = " ".join(random_bit_field(chance, f"m{i}") for i in range(4))
        packed = chance.choice(["", "", "__attribute__((packed))"])
        pack = chance.choice(["", "", "", "1", "2", "4"])
        declarations += [f"#pragma pack({pack})", f"typedef struct {{ {members} }} {packed} r{n};",
                         "#pragma pack()",
                         f"LOCAL union {{ r{n} s; unsigned long w[6]; }} both{n};"]
        statements += [show(f"sizeof (r{n})"), show(f"_Alignof (r{n})")]
        for i in range(4):
            words = " + ".join(f"THIS(both{n}).w[{w}] * {2 * w + 1}" for w in range(6))
            statements += [show(f"THIS(both{n}).s.m{i} = -1, {words}"),
                           show(f"THIS(both{n}).s.m{i}")]
    agree(box, "\n".join(declarations), statements, in_target=True)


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
