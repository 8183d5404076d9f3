"""Measures what a shuffle costs for each record, each batch and each channel."""

import resource
import statistics

from measure import Command, run
from programs import Programs

# With few keys, the state stays in the cache, and most of the job is its shuffle.
FEW_KEYS = "keys=1000"
SMALL_BATCH, USUAL_BATCH = 16, 1024
FEW_TASKS, MANY_TASKS = 64, 128


def cost_of(command: Command, rounds: int) -> tuple[float, float]:
    """Gives the median processor time in seconds, of all the job's processes, and the peak memory in MB."""
    seconds, megabytes = [], 0.0
    for _ in range(rounds):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        megabytes = max(megabytes, run(command).megabytes)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        seconds.append(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)
    return statistics.median(seconds), megabytes


def compare(programs: Programs, records: int, rounds: int) -> None:
    print(f"Processor time of `keyed` with {FEW_KEYS}, on {records:,} records. Medians of {rounds}.")
    job = [*programs.job("keyed", records), FEW_KEYS]
    # In one task the operators are chained, so it has the same work without the shuffle.
    chained, _ = cost_of(programs.osprey(job, 1), rounds)
    for place, flags in ("threads", []), ("workers", ["--workers", "2"]):
        small, usual = (cost_of([*programs.osprey(job, 2), *flags, "-D", f"osprey.batch.size={size}"], rounds)[0] for size in (SMALL_BATCH, USUAL_BATCH))
        batch = (small - usual) / (records / SMALL_BATCH - records / USUAL_BATCH)
        print(f"Between {place}: {(usual - chained) / records * 1e9:.1f} ns for each record in full batches, and {batch * 1e6:.1f} µs for each batch.")
    few, many = (cost_of(programs.osprey(programs.job("keyed", 1), tasks), rounds) for tasks in (FEW_TASKS, MANY_TASKS))
    channels = MANY_TASKS**2 - FEW_TASKS**2
    print(f"A channel that has no records: {(many[0] - few[0]) / channels * 1e6:.0f} µs to open and close, and {(many[1] - few[1]) / channels * 1024:.1f} KB.")
