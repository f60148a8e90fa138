"""pgtimes.d on a real server, with a client that speaks both of its protocols."""

import socket
import struct

from harness import Box, found, need, rows, same, timeout
from harness.postgresql import USER, start_postgres
from harness.toolkit import tool_path


def message(kind: bytes, body: bytes = b"") -> bytes:
    return kind + struct.pack("!I", len(body) + 4) + body


def query(text: str) -> bytes:
    return message(b"Q", f"{text}\0".encode())


def parse(name: str, text: str) -> bytes:
    return message(b"P", f"{name}\0{text}\0\0\0".encode())


def execute(name: str, parameter: str) -> bytes:
    values = struct.pack("!HHI", 0, 1, len(parameter)) + parameter.encode()
    return message(b"B", f"\0{name}\0".encode() + values + bytes(2)) + message(b"E", bytes(5))


SYNC = message(b"S")
DIVIDE, INSERT = "select 6 / $1::int", "insert into t values ($1)"
TABLE = "create table t (n int unique deferrable initially deferred)"

# What the client sends, and the statements that are then to be listed.
EXCHANGES: list[tuple[bytes, list[str]]] = [
    (query("select\n1"), [r'ok "select\n1"']),
    (query("select 1 / 0"), ['failed "select 1 / 0"']),
    (query("selec"), ['failed "selec"']),
    (parse("divide", DIVIDE) + SYNC, []),
    (execute("divide", "2") + execute("divide", "3") + SYNC, [f'ok "{DIVIDE}"'] * 2),
    (execute("divide", "0") + SYNC, [f'failed "{DIVIDE}"']),
    (execute("divide", "no number") + SYNC, [f'failed "{DIVIDE}"']),
    (parse("", "select nothing") + SYNC, ['failed "select nothing"']),
    (parse("", "select pg_sleep($1)") + execute("", "0.1") + SYNC, ['ok "select pg_sleep($1)"']),
    (query(TABLE), [f'ok "{TABLE}"']),
    (parse("", INSERT) + execute("", "1") + SYNC, [f'ok "{INSERT}"']),
    (execute("", "1") + SYNC, [f'failed "{INSERT}"']),  # only when it is committed
    (query("begin; savepoint s"), ['ok "begin; savepoint s"']),
    (query("select 2 / 0"), ['failed "select 2 / 0"']),
    (query("rollback"), ['ok "rollback"']),
    (query("select pg_terminate_backend(pg_backend_pid())"),
     ['failed "select pg_terminate_backend(pg_backend_pid())"']),
]


def converse(box: Box) -> None:
    startup = message(b"", b"\0\3\0\0" + f"user\0{USER}\0database\0postgres\0\0".encode())
    with socket.socket(socket.AF_UNIX) as client, client.makefile("rb") as replies:
        client.connect(str(box.dir / ".s.PGSQL.5432"))
        for request in startup, *(request for request, _ in EXCHANGES):
            client.sendall(request)
            while header := replies.read(5):
                replies.read(struct.unpack("!I", header[1:])[0] - 4)
                if header.startswith(b"Z"):
                    break


@timeout(180)
def test_simple_prepared_and_failed_statements(box: Box) -> None:
    server = start_postgres(box, "-h", "", "-k", str(box.dir))
    server.expect("ready to accept", "stderr")
    tracer = box.start(tool_path(box, "pgtimes.d"), *box.flags, "-p", str(server.pid))
    tracer.expect("STATEMENT")
    converse(box)
    listed = tracer.expect("pg_terminate_backend")
    totals, err = tracer.interrupt()
    server.interrupt()

    same("\n".join(row.split(" ", 2)[2] for row in rows(listed)),
         [row for _, expected in EXCHANGES for row in expected])
    need(int(found(r"(\d+) ok +.select pg_sleep", listed)[1]) >= 100000, "time was lost", listed)
    found(r' 2 failed "select 6 / \$1::int"$', totals)
    same(err, [])
