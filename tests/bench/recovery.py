"""Times each workload with checkpoints, and on two worker processes, beside plain threads."""

import shutil
from collections.abc import Sequence

from measure import Entry, race
from programs import Programs


def compare(programs: Programs, workloads: Sequence[str], records: int, rounds: int) -> None:
    folder = programs.scratch / "checkpoints"
    checkpoints = ["--checkpoint-dir", str(folder), "-D", "osprey.checkpoint.interval=1s"]
    for workload in workloads:
        threads = programs.osprey(programs.job(workload, records), 2)
        costs = race(
            {
                "two threads": Entry(threads, rounds),
                "checkpoints": Entry([*threads, *checkpoints], rounds, lambda: shutil.rmtree(folder)),
                "two workers": Entry([*threads, "--workers", "2"], rounds),
            }
        )
        for name, cost in costs.items():
            ratio = cost.seconds / costs["two threads"].seconds
            print(f"{workload:8} {name:14} {cost.seconds:6.2f} s {ratio:6.2f}x", flush=True)
