"""Times each workload beside its plain loop, in turns, and prints the ratio of the medians."""

import argparse
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path


def measure(command: list[str]) -> tuple[str, float]:
    """Gives the answer and the seconds that the program reports."""
    line = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    answer, seconds = line.split(" seconds=")
    return answer, float(seconds)


def compare(binaries: Path, workload: list[str], rounds: int) -> None:
    commands = {"plain loop": [str(binaries / "plain_loops"), *workload]}
    for tasks in ("1", "2"):
        commands[f"parallelism {tasks}"] = [str(binaries / "workloads"), *workload, "--parallelism", tasks]
    runs = [{name: measure(command) for name, command in commands.items()} for _ in range(rounds)]
    answers = {answer for run in runs for answer, _ in run.values()}
    if len(answers) != 1:
        sys.exit(f"{workload[0]}: the answers differ: {answers}")
    medians = {name: statistics.median(run[name][1] for run in runs) for name in commands}
    for name, seconds in medians.items():
        print(f"{workload[0]:8} {name:14} {seconds:6.2f} s {seconds / medians['plain loop']:6.2f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binaries", type=Path)
    parser.add_argument("--records", default="20000000")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    for name in ("ads", "keyed", "sliding", "session", "join"):
        compare(args.binaries, [name, args.records], args.rounds)
    with tempfile.NamedTemporaryFile() as text:
        subprocess.run([args.binaries / "plain_loops", "text", args.records], check=True, stdout=text)
        compare(args.binaries, ["words", text.name], args.rounds)


if __name__ == "__main__":
    main()
