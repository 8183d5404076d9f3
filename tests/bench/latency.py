"""Measures the delay through one shuffle, on Osprey and on Flink. latency.cpp describes the job."""

from collections.abc import Collection

import peer_builds
from measure import Command, Entry, alternate, median
from programs import Programs

RATES = (1_000, 100_000)
PERCENTILES = ("p50", "p99", "p99.9")
# Two single tasks would share a thread, and then there would be no shuffle.
BUSY = ["-D", "busy=true", "-D", "osprey.chaining=false"]
# By kind of source, the arguments of each contender. Those of Osprey end with its best.
OSPREY = {
    "sleeps": {"no engine": ["-D", "bare=true"], "Osprey": []},
    "is busy": {"no engine": [*BUSY, "-D", "bare=true"], "Osprey": BUSY, "Osprey, spin": [*BUSY, "-D", "osprey.wait=spin"]},
}
FLINK = {"sleeps": {"Flink, default": [], "Flink, time-out 0": ["0"]}, "is busy": {"Flink, time-out 0": ["0", "busy"]}}


def commands(program: Command | None, job: list[str], variants: dict[str, list[str]]) -> dict[str, Command]:
    return {name: [*program, *job, *arguments] for name, arguments in variants.items()} if program else {}


def compare(programs: Programs, chosen: Collection[str], seconds: int, rounds: int) -> None:
    osprey = [str(programs.binaries / "latency")] if "osprey" in chosen else None
    flink = peer_builds.flink("Latency") if "flink" in chosen else None
    if not osprey and not flink:
        raise SystemExit("bench: --latency needs osprey or flink among the contenders")
    print(f"Microseconds from each record's scheduled time, over {seconds} s after a warm-up. Medians of {rounds}.")
    print(f"{'source':8} {'records/s':>9} {'contender':17}", *(f"{name:>9}" for name in PERCENTILES))
    for source, rate in ((source, rate) for source in OSPREY for rate in RATES):
        job = [str(rate), str(seconds)]
        ours, theirs = commands(osprey, job, OSPREY[source]), commands(flink, job, FLINK[source])
        runs = alternate({name: Entry(command, rounds) for name, command in (ours | theirs).items()})
        for name in runs:
            figures = (f"{1000 * median(runs[name], field):9.1f}" for field in PERCENTILES)
            print(f"{source:8} {rate:9,} {name:17}", *figures, flush=True)
        if ours and theirs:
            *_, best = ours
            ratio = median(runs[best], "p99") / min(median(runs[name], "p99") for name in theirs)
            print(f"{'':18} The p99 of '{best}' is {ratio:.2f}x Flink's best.", flush=True)
