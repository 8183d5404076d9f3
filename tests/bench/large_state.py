"""Measures checkpoints of large state, state on disk beside Flink's, and that memory and disk level off."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Collection
from pathlib import Path

import peer_builds
from measure import Command, Entry, race, run

PARTS = ("pauses", "disk", "soak")
OPERATORS = ("mapWithState", "process", "distinct", "inTimeOrder", "tumbling", "sliding", "sessions", "countWindow", "join", "intervalJoin")
MB = 1 << 20


def size_of(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            try:
                total += os.stat(os.path.join(parent, name)).st_size
            except FileNotFoundError:  # the job has just deleted it
                pass
    return total


def pauses(program: str, folder: Path, keys: int) -> None:
    print(f"{keys:,} keys of 64 bytes, of which 1% change, with a checkpoint every 3 s, for 12 s.")
    print(f"{'budget':8}{'p50 ms':>9}{'p99 ms':>9}{'max ms':>9}{'written MB':>12}{'state MB':>10}{'folder MB':>11}{'peak MB':>9}{'resume s':>10}")
    for budget in ("auto", "256MB"):
        flags = ["--parallelism", "2", "--checkpoint-dir", str(folder), "-D", "osprey.checkpoint.interval=3s", "-D", f"osprey.state.memory={budget}"]
        job = run([program, "pauses", str(keys), "12", *flags])
        size = size_of(folder)
        resumed = run([program, "pauses", str(keys), "0", *flags])
        fields = {name: float(value) for name, value in job.fields.items()}
        print(
            f"{budget:8}{fields['p50']:9.2f}{fields['p99']:9.2f}{fields['max']:9.1f}{fields['written'] / MB:12.0f}{fields['live'] / MB:10.0f}"
            f"{size / MB:11.0f}{max(job.megabytes, resumed.megabytes):9.0f}{float(resumed.fields['seconds']):10.1f}",
            flush=True,
        )
        shutil.rmtree(folder)


def disk(program: str, keys: int, with_flink: bool, rounds: int) -> None:
    records = keys * 3 // 2
    megabytes = max(1, keys * 64 // 10_000_000)
    print(f"{records:,} records with uniformly random keys below {keys:,}, in {megabytes} MB.")
    job = [str(keys), str(records)]
    osprey = [program, "random", *job, "--parallelism", "2", "-D"]
    entries = {
        "Osprey, all in memory": Entry([*osprey, "osprey.state.memory=auto"], rounds),
        "Osprey": Entry([*osprey, f"osprey.state.memory={megabytes}MB"], rounds),
    }
    if flink := with_flink and peer_builds.flink("StateOnDisk"):
        entries |= {f"Flink, {name}": Entry([*flink, *job, f"{megabytes}m", name], rounds) for name in ("tuned", "default")}
    costs = race(entries)
    for name, cost in costs.items():
        print(f"{name:22}{cost.seconds:8.1f} s{cost.seconds / costs['Osprey'].seconds:7.2f}x{cost.megabytes:7.0f} MB", flush=True)


def sample(command: Command, folder: Path) -> list[tuple[float, float]]:
    """The memory and the size of the folder in MB, a few times a second."""
    samples = []
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as job:
        while job.poll() is None:
            pages = int(Path(f"/proc/{job.pid}/statm").read_text().split()[1])
            samples.append((pages * os.sysconf("SC_PAGESIZE") / MB, size_of(folder) / MB))
            time.sleep(0.05)
        if job.returncode != 0:
            sys.exit(f"{job.communicate()[1]}bench: a soak failed with status {job.returncode}")
    shutil.rmtree(folder)
    return samples


def soak(program: str, folder: Path, keys: int) -> None:
    print("Ever-new keys: the most memory / disk in MB, in each third of the run.")
    for budget, count in (("auto", 2 * keys), ("8MB", keys // 5)):
        flags = ["--checkpoint-dir", str(folder), "-D", "osprey.checkpoint.interval=250ms", "-D", f"osprey.state.memory={budget}"]
        for name in OPERATORS:
            samples = sample([program, name, str(count), "0", *flags], folder)
            thirds = (samples[len(samples) * part // 3 : len(samples) * (part + 1) // 3] or samples for part in range(3))
            peaks = (f"{max(each[0] for each in third):6.0f} /{max(each[1] for each in third):4.0f}" for third in thirds)
            print(f"{budget:5}{count:12,} {name:13}", *peaks, flush=True)


def compare(binaries: Path, scratch: Path, parts: Collection[str], keys: int, contenders: Collection[str], rounds: int) -> None:
    program = str(binaries / "state")
    if "pauses" in parts:
        pauses(program, scratch / "checkpoints", keys)
    if "disk" in parts:
        disk(program, keys, "flink" in contenders, rounds)
    if "soak" in parts:
        soak(program, scratch / "checkpoints", keys)
