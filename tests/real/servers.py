"""Programs that take their jobs on a Unix socket in the scratch folder. No client is traced."""

import gzip
import os
import signal
import socket
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

from harness import Box, Process, found, need, same, wait_until
from harness.postgresql import make_cluster, postgresql_program

from .program import WITNESS_CALLS, Program, table_of, words_of


def connect(path: Path) -> socket.socket:
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(str(path))
    return connection


class Server(Program):
    def is_ready(self) -> bool:
        with socket.socket(socket.AF_UNIX) as connection:
            return connection.connect_ex(str(self.box.dir / "socket")) == 0

    def await_ready(self, process: Process) -> None:
        wait_until(lambda: process.poll() is not None or self.is_ready(), "the server listens")
        need(process.poll() is None, f"it ended with status {process.returncode}")

    def signal_by_pid_file(self, name: str, number: int) -> None:
        os.kill(int(self.box.read(name).split()[0]), number)


class WebServer(Server):
    def get(self, path: str) -> str:
        with closing(HTTPConnection("localhost")) as client:
            client.sock = connect(self.box.dir / "socket")
            client.request("GET", path, headers={"Accept-Encoding": "gzip"})
            response = client.getresponse()
            body = response.read()
        return (gzip.decompress(body) if response.getheader("Content-Encoding") else body).decode()


class Go(WebServer):
    witness = "main.table"

    def __init__(self, box: Box) -> None:
        super().__init__(box)
        self.command = [str(box.targets / "real/server")]

    def do_job(self, process: Process, seed: int) -> None:
        for each in range(seed, seed + WITNESS_CALLS):
            same(self.get(f"/{each}"), [table_of(each)])


class Nginx(WebServer):
    witness = "ngx_http_upstream_create"

    def __init__(self, box: Box) -> None:
        super().__init__(box)
        configuration = box.root / "tests/real/work/nginx.conf"
        self.command = ["nginx", "-e", "stderr", "-p", str(box.dir), "-c", str(configuration)]

    def is_ready(self) -> bool:
        """The socket listens before there is a worker."""
        return super().is_ready() and "404" in self.get("/none")

    def do_job(self, process: Process, seed: int) -> None:
        for each in range(seed, seed + WITNESS_CALLS):
            lines = [table_of(each)] * 500
            self.box.write(str(each), "\n".join(lines))
            same(self.get(f"/{each}"), lines)

    def ask_to_end(self) -> None:
        self.signal_by_pid_file("nginx.pid", signal.SIGQUIT)


class Redis(Server):
    command = ["redis-server", "--port", "0", "--unixsocket", "socket", "--pidfile", "redis.pid",
               "--loglevel", "warning", "--logfile", "redis.log", "--hz", "1"]
    witness = "echoCommand"
    # An error in Lua is a longjmp().
    TABULATE = """pcall(error)
        local words = redis.call('hkeys', KEYS[1])
        table.sort(words)
        for i, word in ipairs(words) do
            words[i] = word .. '=' .. redis.call('hget', KEYS[1], word)
        end
        return table.concat(words, ',')"""

    def ask(self, *words: str, stdin: str = "") -> str:
        return self.box.run("redis-cli", "-s", "socket", *words, stdin=stdin)[0]

    def do_job(self, process: Process, seed: int) -> None:
        self.ask(stdin="".join(f"hincrby {seed} {word} 1\n" for word in words_of(seed)))
        same(self.ask("eval", self.TABULATE, "1", str(seed)), [table_of(seed)])
        same(self.ask("-r", str(WITNESS_CALLS), "echo", "hello"), ["hello"] * WITNESS_CALLS)

        same(self.ask("bgsave"), ["Background saving started"])
        wait_until(lambda: "rdb_bgsave_in_progress:0" in self.ask("info", "persistence"),
                   "the forked child has saved")
        found("rdb_last_bgsave_status:ok", self.ask("info", "persistence"))

    def ask_to_end(self) -> None:
        self.signal_by_pid_file("redis.pid", signal.SIGTERM)


class Postgresql(Server):
    witness = "pg_backend_pid"

    def __init__(self, box: Box) -> None:
        super().__init__(box)
        self.environment = make_cluster(box)
        settings = ["listen_addresses=", f"unix_socket_directories={box.dir}", "fsync=off",
                    "autovacuum=off", "shared_buffers=1MB", "log_min_messages=panic"]
        self.command = [postgresql_program("postgres"), *(f"--{each}" for each in settings)]

    def is_ready(self) -> bool:
        pid_file = self.box.dir / "data/postmaster.pid"
        return pid_file.exists() and "ready" in pid_file.read_text()

    def do_job(self, process: Process, seed: int) -> None:
        """The error is a longjmp(), after which the session goes on."""
        out, err = self.box.run(
            postgresql_program("psql"), "-qAt", "-h", str(self.box.dir), "postgres",
            env=self.environment, stdin=f"""
            create table words{seed} as with recursive states(step, state) as (
                select 0, {seed} union all
                select step + 1, state * 75 % 65537 from states where step < 100)
            select 'w' || state % 31 as word from states where step > 0;
            select 1 / 0;
            select string_agg(word || '=' || n, ',' order by word) from
                (select word, count(*) as n from words{seed} group by word) as counts;
            """ + "select pg_backend_pid() > 0;" * WITNESS_CALLS)
        same(out, [table_of(seed)] + ["t"] * WITNESS_CALLS)
        found("division by zero", err)

    def ask_to_end(self) -> None:
        self.signal_by_pid_file("data/postmaster.pid", signal.SIGTERM)
