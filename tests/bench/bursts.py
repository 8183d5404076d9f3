"""Times login_bursts.yaml beside the program login_bursts, in turns, and compares their answers."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path

PIPELINE = Path(__file__).resolve().parents[2] / "samples/login_bursts.yaml"
STAMP = len("Mar  4 09:30:00")


def stretch(log: Path, count: int, into: Path) -> None:
    """Repeats the log from almost a year ago, each copy a little after the one before."""
    lines = log.read_text().splitlines()
    times = [datetime.strptime(f"2024 {line[:STAMP]}", "%Y %b %d %H:%M:%S") for line in lines]
    span = max(times) - min(times) + timedelta(minutes=5)
    now = datetime.now().replace(microsecond=0)
    with into.open("w") as text:
        for number in range(count):
            copy, place = divmod(number, len(lines))
            moment = now - timedelta(days=360) + copy * span + (times[place] - min(times))
            if moment > now:
                sys.exit(f"a year has room for {number} lines of that log")
            text.write(f"{moment:%b %e %T}{lines[place][STAMP:]}\n")


def timed(command: list[object]) -> tuple[float, list[str]]:
    start = time.perf_counter()
    output = subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True).stdout
    return time.perf_counter() - start, output.splitlines()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binaries", type=Path)
    parser.add_argument("log", type=Path, help="an sshd log")
    parser.add_argument("--lines", type=int, default=4_000_000)
    parser.add_argument("--rounds", type=int, default=9)
    args = parser.parse_args()
    with tempfile.NamedTemporaryFile() as file:
        stretch(args.log, args.lines, Path(file.name))
        for tasks in 1, 2:
            flags = ["--parallelism", tasks]
            pairs = []
            for _ in range(args.rounds):
                compiled, expected = timed([args.binaries / "login_bursts", file.name, *flags])
                listed, found = timed([args.binaries / "osprey", "run", PIPELINE, "-D", f"input={file.name}", *flags])
                if sorted(" ".join(map(str, json.loads(row).values())) for row in found) != sorted(expected):
                    sys.exit("the answers differ")
                pairs.append((compiled, listed, listed / compiled))
            compiled, listed, ratio = map(statistics.median, zip(*pairs))
            print(f"parallelism {tasks}: {len(found)} bursts, C++ {compiled:.3f} s, YAML {listed:.3f} s, {ratio:.2f}x")


if __name__ == "__main__":
    main()
