"""Shows what ten times the events, keys, operators or tasks cost, and what a hot key and long keys do."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from measure import Cost, Entry, race
from programs import Programs

# The workloads that take `keys=`, with their defaults, and those that take `hot=`.
KEYS = {"keyed": 1_000_000, "sliding": 10_000, "session": 200_000, "join": 500_000}
HOT = ("keyed", "sliding", "session")


@dataclass(frozen=True)
class Case:
    name: str
    times_records: int = 1
    options: tuple[str, ...] = ()
    tasks: int = 2
    # The workload that runs in place of the base's.
    variant: str | None = None


def cases(workload: str) -> Iterator[Case]:
    yield Case("base")
    yield Case("10x events", times_records=10)
    if workload in KEYS:
        yield Case("10x keys", options=(f"keys={10 * KEYS[workload]}",))
    if workload != "words":
        for steps in (10, 100):
            yield Case(f"{steps} more maps", options=(f"steps={steps}",))
    for tasks in (20, 64):
        yield Case(f"{tasks} tasks", tasks=tasks)
    if workload in HOT:
        yield Case("hot key", options=("hot=1",))
    if workload == "keyed":
        yield Case("40-byte keys", variant="named")


def columns(cost: Cost, base: Cost) -> str:
    return f"{cost.seconds:7.3f} s {cost.seconds / base.seconds:6.2f}x {cost.megabytes:5.0f} MB"


def compare(programs: Programs, workloads: Sequence[str], records: int, rounds: int) -> None:
    print(
        f"The base is {records:,} records on 2 tasks. Times are medians of {rounds}, and memory is the resident peak."
    )
    print("A * marks more memory than twice the loop's plus 30 MB.")
    headings = [f"{name:>9} {'to base':>7} {'memory':>8}" for name in ("loop", "Osprey")]
    print(f"{'workload':8} {'case':13} {headings[0]}  {headings[1]}  {'to loop':>7}")
    for workload in workloads:
        base: dict[str, Cost] = {}
        for case in cases(workload):
            job = [*programs.job(case.variant or workload, records * case.times_records), *case.options]
            commands = {"the loop": programs.loop(job), "Osprey": programs.osprey(job, case.tasks)}
            costs = race({name: Entry(command, rounds) for name, command in commands.items()})
            base = base or costs
            loop, osprey = costs.values()
            mark = "*" if osprey.megabytes > 2 * loop.megabytes + 30 else " "
            both = "  ".join(columns(costs[name], base[name]) for name in costs)
            print(f"{workload:8} {case.name:13} {both}{mark} {osprey.seconds / loop.seconds:6.2f}x", flush=True)
    print("Every answer is the loop's.")
