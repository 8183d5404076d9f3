"""Times Osprey beside DuckDB and Polars on files, in turns, and checks that their results are equal."""

import statistics
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import peer_builds
from measure import Command, Cost, run

FOLDER = Path(__file__).resolve().parent / "files"


@dataclass(frozen=True)
class Workload:
    title: str
    query: str
    input: str
    # The share of the records that its input has.
    share: float = 1
    peers: tuple[str, ...] = ("duckdb", "polars")
    program: str = "osprey"


WORKLOADS = (
    Workload("candles from CSV, C++", "candles", "ticks", program="stock_ticker"),
    Workload("candles from CSV, YAML", "candles", "ticks"),
    # Polars takes many times as long as DuckDB on this one.
    Workload("errors from JSON Lines, YAML", "errors", "requests", 0.5, ("duckdb",)),
    Workload("traffic from an access log, YAML", "traffic", "log", 0.5),
    Workload("CSV to JSON Lines, YAML", "convert", "ticks"),
    Workload("totals from Parquet, C++", "totals", "ticks.parquet", 5, ("duckdb",), "stores"),
    Workload("totals from Parquet, YAML", "totals", "ticks.parquet", 5, ("duckdb",)),
)


def cost_of(command: Command) -> Cost:
    """A peer reports its own time, without the start of Python. Osprey's is that of its process."""
    start = time.perf_counter()
    result = run(command)
    return Cost(float(result.fields.get("seconds", time.perf_counter() - start)), result.megabytes)


def compare(binaries: Path, scratch: Path, records: int, rounds: int, only: str) -> None:
    peers = [str(peer_builds.python("duckdb", "polars")), "-B", str(FOLDER / "peers.py")]
    for workload in (each for each in WORKLOADS if only.lower() in each.title.lower()):
        source = scratch / workload.input
        if not source.exists():
            run([*peers, "make", workload.input, str(source), str(int(records * workload.share))])
        extension = "jsonl" if workload.query == "convert" else "csv"
        outputs = {name: scratch / f"{name}.{extension}" for name in ("osprey", *workload.peers)}
        job = ["run", str(FOLDER / f"{workload.query}.yaml"), "-D", f"input={source}"] if workload.program == "osprey" else [str(source)]
        commands = {name: [*peers, name, workload.query, str(source), str(outputs[name])] for name in workload.peers}
        commands["osprey"] = [str(binaries / workload.program), *job, "-D", f"output={outputs['osprey']}", "--parallelism", "2"]
        turns = [{name: cost_of(command) for name, command in commands.items()} for _ in range(rounds)]
        answers = {name: run([*peers, "digest", workload.query, str(path)]).fields for name, path in outputs.items()}
        if any(answer != answers["osprey"] for answer in answers.values()):
            sys.exit(f"bench: the results of '{workload.title}' differ: {answers}")
        seconds = {name: statistics.median(turn[name].seconds for turn in turns) for name in outputs}
        costs = (f"{name} {seconds[name]:.2f} s {max(turn[name].megabytes for turn in turns):.0f} MB" for name in outputs)
        ratio = seconds["osprey"] / min(seconds[name] for name in workload.peers)
        print(f"{workload.title:33} {source.stat().st_size / 1e6:5.0f} MB  {ratio:.2f}x  {', '.join(costs)}", flush=True)
