"""Measures the delay through one shuffle, on Osprey and on Flink. latency.cpp describes the job."""

from collections.abc import Collection

import peer_builds
from measure import Command, Entry, alternate, median
from programs import Programs

RATES = (1_000, 100_000)
PERCENTILES = ("p50", "p99", "p99.9")
BARE, OSPREY = "the sleep alone", "Osprey"


def commands(osprey: Command | None, flink: Command | None, job: list[str]) -> dict[str, Command]:
    chosen = {BARE: [*osprey, *job, "-D", "bare=true"], OSPREY: [*osprey, *job]} if osprey else {}
    if flink:
        chosen |= {"Flink, default": [*flink, *job], "Flink, time-out 0": [*flink, *job, "0"]}
    return chosen


def compare(programs: Programs, chosen: Collection[str], seconds: int, rounds: int) -> None:
    osprey = [str(programs.binaries / "latency")] if "osprey" in chosen else None
    flink = peer_builds.flink("Latency") if "flink" in chosen else None
    if not osprey and not flink:
        raise SystemExit("bench: --latency needs osprey or flink among the contenders")
    print(f"Milliseconds from each record's scheduled time, over {seconds} s after a warm-up. Medians of {rounds}.")
    print(f"{'records/s':>9} {'contender':17}", *(f"{name:>9}" for name in PERCENTILES))
    for rate in RATES:
        job = [str(rate), str(seconds)]
        runs = alternate({name: Entry(command, rounds) for name, command in commands(osprey, flink, job).items()})
        for name in runs:
            print(f"{rate:9,} {name:17}", *(f"{median(runs[name], field):9.3f}" for field in PERCENTILES), flush=True)
        if osprey and flink:
            best = min(median(runs[name], "p99") for name in runs if name not in (BARE, OSPREY))
            print(f"{'':9} Osprey's p99 is {median(runs[OSPREY], 'p99') / best:.2f}x Flink's better one.", flush=True)
