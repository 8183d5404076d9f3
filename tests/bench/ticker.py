"""Times stock_ticker beside the DuckDB command line on the same query, in turns, and compares them."""

import argparse
import csv
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import datetime
from pathlib import Path

# A tick every 10 ms, of 500 symbols, up to 4 s out of order. No two have one time.
TICKS = """COPY (SELECT strftime(TIMESTAMP '2024-03-14 09:30:00' + to_milliseconds(10 * n), '%Y-%m-%dT%H:%M:%S.%gZ') AS time,
    'S' || hash(n) % 500 AS symbol, (1000 + hash(n, 'p') % 89000) / 100 AS price, 1 + hash(n * 7 + 1) % 899 AS volume
    FROM range({rows}) t(n) ORDER BY n + hash(n * 3 + 2) % 400) TO '{ticks}'"""

CANDLES = """SET threads = 2; COPY (SELECT symbol, date_trunc('minute', time) AS minute, arg_min(price, time) AS open,
    max(price) AS high, min(price) AS low, arg_max(price, time) AS close, sum(volume) AS volume
    FROM read_csv('{ticks}', header = true, auto_detect = false,
                  columns = {{time: 'TIMESTAMP', symbol: 'VARCHAR', price: 'DOUBLE', volume: 'BIGINT'}})
    GROUP BY ALL) TO '{output}'"""


def measure(command: list[str]) -> tuple[float, float]:
    """Gives the seconds and the peak megabytes of the whole process."""
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
    if status != 0:
        sys.exit(f"{command[0]} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def candles(path: Path) -> list[tuple[object, ...]]:
    with path.open() as text:
        rows = list(csv.reader(text))[1:]
    return sorted((name, datetime.fromisoformat(minute.rstrip("Z")), *map(float, rest)) for name, minute, *rest in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binaries", type=Path)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    if not shutil.which("duckdb"):
        sys.exit("this needs duckdb on the PATH, such as conda-forge's duckdb-cli")
    with tempfile.TemporaryDirectory() as folder:
        ticks, ours, theirs = (Path(folder, name) for name in ("ticks.csv", "ours.csv", "theirs.csv"))
        subprocess.run(["duckdb", "-c", TICKS.format(rows=args.rows, ticks=ticks)], check=True)
        commands = {
            "duckdb": ["duckdb", "-c", CANDLES.format(ticks=ticks, output=theirs)],
            "osprey": [str(args.binaries / "stock_ticker"), str(ticks), "--parallelism=2", "-D", f"output={ours}"],
        }
        runs = [{name: measure(command) for name, command in commands.items()} for _ in range(args.rounds)]
        if candles(ours) != candles(theirs):
            sys.exit("the answers differ")
    medians = {name: statistics.median(run[name][0] for run in runs) for name in commands}
    for name, seconds in medians.items():
        megabytes = max(run[name][1] for run in runs)
        print(f"{name:8} {seconds:6.2f} s {seconds / medians['duckdb']:6.2f}x {megabytes:6.0f} MB")


if __name__ == "__main__":
    main()
