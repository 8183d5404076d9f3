"""Times the NEXMark queries on Osprey and on Flink SQL, and checks that their answers are equal."""

import statistics
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import chart
import peer_builds
from measure import Command, Cost, run

GENERATOR = "none"  # in place of a query: the events are made and discarded
QUERIES = (GENERATOR, *(str(query) for query in range(23) if query != 6))  # Flink cannot run query 6
RATE = 100_000
# The answers are compared on a shorter and slower stream, which still has several windows.
CHECKED_EVENTS, CHECKED_RATE = 200_000, 5_000
# Flink would take many minutes over these, so they get this share of the events.
SHARES = {"4": 0.25, "7": 0.25, "9": 0.125, "15": 0.5, "16": 0.125, "18": 0.25, "19": 0.25, "20": 0.25}
# Where the SQL leaves a tie open, only these columns are compared.
DECIDED_COLUMNS = {"9": (0, 12, 13), "18": (0, 1, 5), "19": (0, 2, 7)}
DEPENDS_ON_CLOCK = "12"


@dataclass(frozen=True)
class Result:
    events: int
    osprey: Cost
    flink: Cost | None


def sample(binaries: Path, query: str, events: int, rate: int) -> Command:
    return [str(binaries / "nexmark"), "events" if query == GENERATOR else query, "-D", f"events={events}", "-D", f"rate={rate}", "--parallelism", "2"]


def final_table(query: str, changes: Iterable[str]) -> dict[str, int]:
    """Each change is a row after a + or a -. Gives how often each row is left."""
    counts: Counter[str] = Counter()
    for change in changes:
        cells = change[1:].split()
        counts[" ".join(cells[column] for column in DECIDED_COLUMNS.get(query, range(len(cells))))] += 1 if change[0] == "+" else -1
    return {row: count for row, count in counts.items() if count != 0}


def check(binaries: Path, query: str, changes: Path) -> None:
    printed = subprocess.run(sample(binaries, query, CHECKED_EVENTS, CHECKED_RATE), check=True, capture_output=True, text=True).stdout
    ours, theirs = final_table(query, ("+" + row for row in printed.splitlines())), final_table(query, changes.read_text().splitlines())
    if ours != theirs or not ours:
        sys.exit(f"bench: query {query} has {len(ours)} rows in Osprey and {len(theirs)} in Flink. Some that differ: {sorted(ours.items() ^ theirs.items())[:4]}")


def time_osprey(command: Command, rounds: int) -> Cost:
    costs = []
    for _ in range(rounds):
        start = time.perf_counter()
        megabytes = run([*command, "-D", "print=false"]).megabytes
        costs.append(Cost(time.perf_counter() - start, megabytes))
    return Cost(statistics.median(cost.seconds for cost in costs), max(cost.megabytes for cost in costs))


def time_flink(flink: Command, query: str, events: int, changes: Path) -> Cost:
    result = run([*flink, query, str(CHECKED_EVENTS), str(CHECKED_RATE), str(changes), str(events), str(RATE)])
    return Cost(float(result.fields["seconds"]), result.megabytes)


def summary(results: dict[str, Result]) -> list[str]:
    pairs = {query: (each.osprey, each.flink) for query, each in results.items() if each.flink and query != GENERATOR}
    if not pairs:
        return []
    speed = {query: flink.seconds / osprey.seconds for query, (osprey, flink) in pairs.items()}
    memory = [osprey.megabytes / flink.megabytes for osprey, flink in pairs.values()]
    least = min(speed, key=speed.__getitem__)
    return [
        f"Osprey has {statistics.geometric_mean(speed.values()):.1f} times Flink's throughput as a geometric mean, and {speed[least]:.1f} at least (query {least}).",
        f"It takes {statistics.geometric_mean(memory):.1%} of Flink's memory as a geometric mean, and {max(memory):.0%} at most.",
    ]


def draw(results: dict[str, Result]) -> str:
    ratios = {f"Query {query}": {"Osprey": each.osprey.seconds / each.flink.seconds} for query, each in results.items() if each.flink and query != GENERATOR}
    if not ratios:
        sys.exit("bench: --chart needs a query that Flink has run")
    return chart.draw(ratios, "Flink SQL", summary(results))


def compare(binaries: Path, scratch: Path, queries: Sequence[str], records: int, contenders: Collection[str], rounds: int) -> dict[str, Result]:
    flink = peer_builds.flink("Nexmark") if "flink" in contenders else None
    print(f"At parallelism 2. Osprey's time is the median of {rounds}, and Flink runs once. The query '{GENERATOR}' only generates the events.")
    print(f"{'query':>5} {'events':>11} {'Osprey':>17} {'Flink':>17} {'speed-up':>8}")
    results, changes = {}, scratch / "changes"
    for query in queries:
        events = int(records * SHARES.get(query, 1))
        ours = time_osprey(sample(binaries, query, events, RATE), rounds)
        theirs = time_flink(flink, query, events, changes) if flink else None
        if theirs and query not in (GENERATOR, DEPENDS_ON_CLOCK):
            check(binaries, query, changes)
        results[query] = Result(events, ours, theirs)
        costs = (f"{cost.seconds:7.2f} s {cost.megabytes:4.0f} MB" for cost in (ours, theirs) if cost)
        print(f"{query:>5} {events:11,}", *costs, f"{theirs.seconds / ours.seconds:7.1f}x" if theirs else "", flush=True)
    print(*summary(results), sep="\n")
    return results
