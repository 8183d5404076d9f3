"""Times upserts into PostgreSQL beside psql's COPY of the same rows, and checks that the tables are equal."""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "services"))

from platform_servers import Postgres  # noqa: E402


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def compare(binaries: Path, scratch: Path, rows: int, rounds: int) -> None:
    with Postgres() as server:
        def upsert() -> None:
            flags = ["-D", f"rows={rows}", "-D", f"osprey.tables.store={server.url}", "--checkpoint-dir", tempfile.mkdtemp(dir=scratch)]
            subprocess.run([binaries / "stores", *flags], check=True)

        file = scratch / "ticks.csv"
        file.write_text("".join(f"{id},S{id % 500},{id % 9000 / 4},{id % 900}\n" for id in range(rows)))
        turns = []
        for _ in range(rounds):
            server.run("DROP TABLE IF EXISTS ticks, copied; CHECKPOINT")
            turn = {"Osprey, new keys": seconds_of(upsert), "Osprey, existing keys": seconds_of(upsert)}
            server.run("CREATE TABLE copied (LIKE ticks INCLUDING ALL); CHECKPOINT")
            turns.append(turn | {"psql's COPY": seconds_of(lambda: server.run(f"\\copy copied FROM '{file}' CSV"))})
        if server.rows("(TABLE ticks EXCEPT TABLE copied) UNION ALL (TABLE copied EXCEPT TABLE ticks) LIMIT 1"):
            sys.exit("bench: the tables differ")
    seconds = {name: statistics.median(turn[name] for turn in turns) for name in turns[0]}
    for name, taken in seconds.items():
        print(f"{name:22}{rows / taken:10,.0f} rows a second{taken / min(seconds.values()):6.1f}x")
