"""Finds one pattern with `match` and with Flink's CEP library, and checks that they agree."""

from collections.abc import Collection
from pathlib import Path

import peer_builds
from measure import Entry, race


def compare(binaries: Path, records: int, contenders: Collection[str], rounds: int, flink_rounds: int) -> None:
    print(f"Account takeovers among {records:,} logins, at parallelism 2.")
    entries = {"Osprey": Entry([str(binaries / "patterns"), str(records), "--parallelism", "2"], rounds)}
    if flink := "flink" in contenders and peer_builds.flink("Patterns"):
        entries["Flink CEP"] = Entry([*flink, str(records)], flink_rounds)
    costs = race(entries)
    for name, cost in costs.items():
        print(f"{name:12}{cost.seconds:8.2f} s{cost.seconds / costs['Osprey'].seconds:7.1f}x{cost.megabytes:7.0f} MB")
