"""A PostgreSQL cluster in the scratch folder."""

from pathlib import Path

from .box import Box, Process
from .checks import need

USER = "tester"


def postgresql_program(name: str) -> str:
    folders = sorted(Path("/usr/lib/postgresql").glob("*/bin"))
    need(folders, "PostgreSQL is missing: install the package postgresql")
    return str(folders[-1] / name)


def make_cluster(box: Box) -> dict[str, str]:
    """Makes it in data/, and returns the environment that the server and its clients need."""
    account = {  # PostgreSQL wants its user to have one
        "LD_PRELOAD": "libnss_wrapper.so",
        "NSS_WRAPPER_PASSWD": box.write("passwd", f"{USER}:x:{box.uid}:0::/:/bin/sh\n"),
        "NSS_WRAPPER_GROUP": box.write("group", ""),
        "PGDATA": "data",
    }
    box.run(postgresql_program("initdb"), "--no-sync", env=account)
    return account


def start_postgres(box: Box, *words: str) -> Process:
    """Makes the cluster, then runs `postgres` with the words."""
    return box.start(postgresql_program("postgres"), *words, env=make_cluster(box))
