"""Runs the workloads on a plain loop, Osprey, Renoir and Flink, in turns, and checks every answer."""

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path

import chart
import growth
import kafka
import large_state
import latency
import monitoring
import on_alerts
import on_changelogs
import on_files
import on_flink
import on_nexmark
import on_patterns
import on_postgresql
import recovery
import shuffle
import throughput
from programs import WORKLOADS, Programs


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number above zero")
    return int(text)


def contenders(text: str) -> list[str]:
    names = text.split(",")
    for name in names:
        if name not in throughput.LABELS:
            raise argparse.ArgumentTypeError(f"there is no '{name}'. There are: {', '.join(throughput.LABELS)}")
    return names


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser("./dev bench", description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("binaries", type=Path, help=argparse.SUPPRESS)
    add("--only", choices=WORKLOADS, help="run one workload")
    add("--records", type=positive, metavar="N", help="default: 20000000, 5000000 with --growth or --kafka, 10000000 with --files or as the keys of --state, 2000000 with --state disk, 1000000 with --postgresql, 200000 with --changelogs, 200000000 with --cluster or --monitoring")
    add("--rounds", type=positive, metavar="N", help="default: 5, or 3 with --nexmark, --growth, --latency, --recovery or --cluster, or 1 with --state")
    add("--flink-rounds", type=positive, metavar="N", default=1, help="Flink's rounds of the workloads (default: 1)")
    add("--seconds", type=positive, metavar="N", default=10, help="how long --latency measures (default: 10)")
    add(
        "--contenders",
        type=contenders,
        metavar="A,B",
        default=list(throughput.LABELS),
        help="who runs beside the loop: osprey, osprey1 (at parallelism 1), renoir, flink (default: all)",
    )
    add("--chart", type=Path, metavar="FILE", help="also draw the ratios of the workloads or of --nexmark, as SVG")
    mode = parser.add_mutually_exclusive_group().add_argument
    mode("--latency", action="store_true", help="measure the delay through one shuffle, beside Flink")
    mode("--nexmark", nargs="*", choices=on_nexmark.QUERIES, metavar="QUERY", help="run all of NEXMark's queries, or these, beside Flink SQL")
    mode("--growth", action="store_true", help="try more events, keys, operators and tasks, a hot key and long keys")
    mode("--shuffle", action="store_true", help="measure what a shuffle costs for each record, batch and channel")
    mode("--recovery", action="store_true", help="compare checkpoints and workers with plain threads")
    mode("--state", nargs="?", const="all", choices=("all", *large_state.PARTS), help="measure checkpoints of large state, state on disk beside Flink, and leaks")
    mode("--patterns", action="store_true", help="find a pattern of events, beside Flink's CEP library")
    mode("--alerts", action="store_true", help="measure calls to a slow server, and the pause of osprey apply")
    mode("--changelogs", action="store_true", help="amend rows in small groups and in one large group")
    mode("--monitoring", action="store_true", help="run ads while its dashboard is asked, politely and greedily")
    mode("--files", nargs="?", const=" ", metavar="WORD", help="read CSV, JSON Lines, a log and Parquet, or the jobs with this word, beside DuckDB and Polars")
    mode("--postgresql", action="store_true", help="upsert rows, beside psql's COPY")
    mode("--kafka", action="store_true", help="count a topic by key, beside kcat reading it")
    mode("--cluster", action="store_true", help="run ads and keyed on a Flink cluster, as Osprey's jobs and as Java's")
    add("--baseline", type=Path, metavar="FILE", help="also time this program `workloads`, of another commit, in the workloads or in --monitoring")
    args = parser.parse_args()
    if args.chart and (args.chart.is_dir() or not os.access(args.chart.parent, os.W_OK)):
        parser.error(f"--chart needs a file in a folder that can be written, not '{args.chart}'")
    args.workloads = [args.only] if args.only else ("ads", "keyed") if args.cluster else ("ads",) if args.monitoring else WORKLOADS
    if args.postgresql or args.changelogs:
        args.records = args.records or (1_000_000 if args.postgresql else 200_000)
    if args.state == "disk":  # with more keys, Flink with its defaults takes very long
        args.records = args.records or 2_000_000
    args.records = args.records or (5_000_000 if args.growth or args.kafka else 10_000_000 if args.files or args.state else 200_000_000 if args.cluster or args.monitoring else 20_000_000)
    args.rounds = args.rounds or (1 if args.state else 3 if args.nexmark is not None or args.growth or args.latency or args.recovery or args.cluster else 5)
    return args


def against_loop(programs: Programs, args: argparse.Namespace) -> None:
    ready = throughput.prepare(programs, args.contenders, args.baseline)
    if args.chart and len(ready) == 1:
        sys.exit("bench: --chart needs a contender beside the loop")
    plan = throughput.Plan(args.workloads, args.records, args.rounds, args.flink_rounds)
    ratios = throughput.compare(programs, ready, plan)
    notes = throughput.notes(ready, plan)
    print(*notes, sep="\n")
    if args.chart:
        args.chart.write_text(chart.draw(ratios, "a plain loop", notes), encoding="utf-8")


def main() -> None:
    args = parse()
    if not shutil.which("time"):
        sys.exit("bench: this needs GNU time on the PATH, to measure memory")
    with tempfile.TemporaryDirectory() as scratch:
        programs = Programs(args.binaries, Path(scratch))
        if args.latency:
            latency.compare(programs, args.contenders, args.seconds, args.rounds)
        elif args.nexmark is not None:
            results = on_nexmark.compare(args.binaries, Path(scratch), args.nexmark or on_nexmark.QUERIES, args.records, args.contenders, args.rounds)
            if args.chart:
                args.chart.write_text(on_nexmark.draw(results), encoding="utf-8")
        elif args.growth:
            growth.compare(programs, args.workloads, args.records, args.rounds)
        elif args.shuffle:
            shuffle.compare(programs, args.records, args.rounds)
        elif args.files:
            on_files.compare(args.binaries, Path(scratch), args.records, args.rounds, args.files)
        elif args.postgresql:
            on_postgresql.compare(args.binaries, Path(scratch), args.records, args.rounds)
        elif args.state:
            parts = large_state.PARTS if args.state == "all" else [args.state]
            large_state.compare(args.binaries, Path(scratch), parts, args.records, args.contenders, args.rounds)
        elif args.patterns:
            on_patterns.compare(args.binaries, args.records, args.contenders, args.rounds, args.flink_rounds)
        elif args.alerts:
            on_alerts.compare(args.binaries, Path(scratch), args.rounds)
        elif args.changelogs:
            on_changelogs.compare(args.binaries, Path(scratch), args.records)
        elif args.kafka:
            kafka.compare(args.binaries, args.records, args.rounds)
        elif args.cluster:
            on_flink.compare(programs, args.workloads, args.records, args.rounds)
        elif args.monitoring:
            monitoring.compare(programs, args.workloads, args.records, args.rounds, args.baseline)
        elif args.recovery:
            recovery.compare(programs, args.workloads, args.records, args.rounds)
        else:
            against_loop(programs, args)


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
    except OSError as error:
        sys.exit(f"bench: {error}")
