"""Programs that take their jobs on standard input.

Each script in work/ answers a seed with `signal DIGEST 5 SEED`. For that it takes a signal, hashes
the table of the seed's words, catches five exceptions and runs `echo`. Where its language has them,
it also uses a thread, a coroutine, the garbage collector and the just-in-time compiler.
"""

from hashlib import md5

from harness import Box, Process, same

from .program import WITNESS_CALLS, Program, table_of


class Interpreter(Program):
    interpreter: list[str]
    script: str

    def __init__(self, box: Box) -> None:
        super().__init__(box)
        self.command = [*self.interpreter, str(box.root / "tests/real/work" / self.script)]

    def await_ready(self, process: Process) -> None:
        process.expect("^ready")

    def do_job(self, process: Process, seed: int) -> None:
        process.send(f"{seed}\n")
        digest = md5(table_of(seed).encode()).hexdigest()
        same(process.expect("."), [f"signal {digest} 5 {seed}"])


class Python(Interpreter):
    interpreter, script, witness = ["python3", "-S"], "words.py", "getppid"


class Node(Interpreter):
    interpreter, script, witness = ["node", "--expose-gc"], "words.js", "uv_getrusage"


class Php(Interpreter):
    interpreter, script, witness = ["php", "-n", "-d", "extension=posix"], "words.php", "ctermid"


class Ruby(Interpreter):
    interpreter, script, witness = ["ruby", "--disable-gems"], "words.rb", "getppid"


class Perl(Interpreter):
    interpreter, script, witness = ["perl"], "words.pl", "getppid"


class Java(Interpreter):
    witness = "JVM_FreeMemory"

    def __init__(self, box: Box) -> None:
        self.box = box
        self.command = ["java", "-XX:-UsePerfData", "-cp", str(box.targets / "real"), "Words"]


class Sqlite(Program):
    command, witness = ["sqlite3", "-batch", "words.db"], "sqlite3_busy_timeout"

    def await_ready(self, process: Process) -> None:
        process.send("select 'ready';\n")
        process.expect("^ready")

    def do_job(self, process: Process, seed: int) -> None:
        process.send(f"""
            create table words as with recursive states(step, state) as (
                select 0, {seed} union all
                select step + 1, state * 75 % 65537 from states where step < 100)
            select 'w' || (state % 31) as word from states where step > 0;
            create index by_word on words(word);
            begin; delete from words; rollback;
            select group_concat(word || '=' || n) from
                (select word, count(*) as n from words group by word order by word);\n""")
        same(process.expect("."), [table_of(seed)])
        process.send(".timeout 0\n" * WITNESS_CALLS + "drop table words; select 'dropped';\n")
        process.expect("^dropped")
