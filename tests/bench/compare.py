"""Times each workload beside its plain loop, in turns, and prints the ratio of the medians."""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path


def measure(command: list[str]) -> tuple[str, float]:
    """Gives the answer and the seconds that the program reports."""
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode != 0:
        sys.exit(result.stderr)
    if "--checkpoint-dir" in command:
        shutil.rmtree(command[command.index("--checkpoint-dir") + 1])
    answer, seconds = result.stdout.split(" seconds=")
    return answer, float(seconds)


def compare(workload: str, commands: dict[str, list[str]], rounds: int) -> None:
    """The first command is the one that the others are measured by."""
    runs = [{name: measure(command) for name, command in commands.items()} for _ in range(rounds)]
    answers = {answer for run in runs for answer, _ in run.values()}
    if len(answers) != 1:
        sys.exit(f"{workload}: the answers differ: {answers}")
    medians = {name: statistics.median(run[name][1] for run in runs) for name in commands}
    for name, seconds in medians.items():
        print(f"{workload:8} {name:14} {seconds:6.2f} s {seconds / next(iter(medians.values())):6.2f}x", flush=True)


def against_loop(binaries: Path, workload: list[str]) -> dict[str, list[str]]:
    commands = {"plain loop": [str(binaries / "plain_loops"), *workload]}
    for tasks in ("1", "2"):
        commands[f"parallelism {tasks}"] = [str(binaries / "workloads"), *workload, "--parallelism", tasks]
    return commands


def against_threads(binaries: Path, workload: list[str], scratch: Path) -> dict[str, list[str]]:
    threads = [str(binaries / "workloads"), *workload, "--parallelism", "2"]
    checkpoints = ["--checkpoint-dir", str(scratch / "checkpoints"), "-D", "osprey.checkpoint.interval=1s"]
    return {"two threads": threads, "checkpoints": threads + checkpoints, "two workers": [*threads, "--workers", "2"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binaries", type=Path)
    parser.add_argument("--records", default="20000000")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", help="the name of one workload")
    parser.add_argument("--recovery", action="store_true", help="compare checkpoints and workers with plain threads")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for name in [args.only] if args.only else ["ads", "keyed", "sliding", "session", "join", "words"]:
            given = args.records
            if name == "words":
                given = str(scratch / "words.txt")
                with open(given, "w") as text:
                    subprocess.run([args.binaries / "plain_loops", "text", args.records], check=True, stdout=text)
            workload = [name, given]
            if args.recovery:
                compare(name, against_threads(args.binaries, workload, scratch), args.rounds)
            else:
                compare(name, against_loop(args.binaries, workload), args.rounds)


if __name__ == "__main__":
    main()
