"""Times each workload on Osprey and its peers, as a multiple of the plain loop's time."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import peer_builds
from measure import Command, Entry, race
from programs import Programs

LABELS = {"loop": "plain loop", "osprey": "Osprey", "osprey1": "Osprey, 1 task", "renoir": "Renoir", "flink": "Flink"}
LOOP, FLINK = LABELS["loop"], LABELS["flink"]
BASELINE = "Osprey, baseline"
# Flink would take many minutes over these at full size.
FLINK_MOST_RECORDS = {"sliding": 1_000_000, "session": 4_000_000}

Contenders = dict[str, Callable[[list[str]], Command]]
Ratios = dict[str, dict[str, float]]  # by workload, and then by contender


@dataclass(frozen=True)
class Plan:
    workloads: Sequence[str]
    records: int
    rounds: int
    flink_rounds: int

    def records_for_flink(self, workload: str) -> int:
        return min(self.records, FLINK_MOST_RECORDS.get(workload, self.records))


def prepare(programs: Programs, chosen: Collection[str], baseline: Path | None) -> Contenders:
    """The loop always runs, since it has the answer."""
    ready: Contenders = {LOOP: programs.loop}
    if "osprey" in chosen:
        ready[LABELS["osprey"]] = lambda job: programs.osprey(job, 2)
    if "osprey1" in chosen:
        ready[LABELS["osprey1"]] = lambda job: programs.osprey(job, 1)
    if baseline:
        ready[BASELINE] = lambda job: [str(baseline), *programs.osprey(job, 2)[1:]]
    if "renoir" in chosen and (renoir := peer_builds.renoir()):
        ready[LABELS["renoir"]] = lambda job: [*renoir, *job]
    if "flink" in chosen and (flink := peer_builds.flink("Throughput")):
        ready[FLINK] = lambda job: [*flink, *job]
    return ready


def heats(plan: Plan, workload: str, names: list[str]) -> list[tuple[int, list[str]]]:
    """Who runs together, and on how many records."""
    fewer = plan.records_for_flink(workload)
    if FLINK not in names or fewer == plan.records:
        return [(plan.records, names)]
    return [(plan.records, [name for name in names if name != FLINK]), (fewer, [LOOP, FLINK])]


def compare(programs: Programs, contenders: Contenders, plan: Plan) -> Ratios:
    print(f"{'workload':8} {'contender':16} {'records':>11} {'rounds':>6} {'time':>10} {'to loop':>8} {'peak RSS':>8}")
    ratios: Ratios = {workload: {} for workload in plan.workloads}
    rounds = {name: plan.flink_rounds if name == FLINK else plan.rounds for name in contenders}
    for workload in plan.workloads:
        for records, names in heats(plan, workload, list(contenders)):
            job = programs.job(workload, records)
            costs = race({name: Entry(contenders[name](job), rounds[name]) for name in names})
            for name, cost in costs.items():
                ratio = cost.seconds / costs[LOOP].seconds
                if name != LOOP:
                    ratios[workload][name] = ratio
                figures = f"{cost.seconds:8.3f} s {ratio:7.2f}x {cost.megabytes:5.0f} MB"
                print(f"{workload:8} {name:16} {records:11,} {rounds[name]:6} {figures}", flush=True)
    return ratios


def notes(contenders: Contenders, plan: Plan) -> list[str]:
    """What a reader of the figures needs to know."""
    lines = [f"Medians of {plan.rounds} on {plan.records:,} records, at parallelism 2. Every answer is the loop's."]
    if LABELS["renoir"] in contenders:
        lines.append("Renoir's jobs have no watermarks: they keep every window until the end.")
    if FLINK not in contenders:
        return lines
    lines.append(
        "Flink's time leaves out the start of the JVM and cluster, but has the job's deployment and JIT warm-up."
    )
    sizes = {name: plan.records_for_flink(name) for name in plan.workloads}
    if cut := " and ".join(f"{name} on {size:,}" for name, size in sizes.items() if size < plan.records):
        lines.append(f"Flink ran {cut} records, beside the loop on as many.")
    if plan.flink_rounds < plan.rounds:
        lines.append(f"Flink ran in {plan.flink_rounds} of the {plan.rounds} rounds.")
    return lines
