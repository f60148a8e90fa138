"""A PostgreSQL cluster in the scratch folder."""

from pathlib import Path

from .box import Box, Process

USER = "tester"


def start_postgres(box: Box, *words: str) -> Process:
    """Makes the cluster in data/, then runs `postgres` with the words."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
    account = {  # PostgreSQL wants its user to have one
        "LD_PRELOAD": "libnss_wrapper.so",
        "NSS_WRAPPER_PASSWD": box.write("passwd", f"{USER}:x:{box.uid}:0::/:/bin/sh\n"),
        "NSS_WRAPPER_GROUP": box.write("group", ""),
        "PGDATA": "data",
    }
    box.run(str(programs / "initdb"), "--no-sync", env=account)
    return box.start(str(programs / "postgres"), *words, env=account)
