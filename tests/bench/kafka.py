"""Counts a topic by key, beside kcat reading it to /dev/null, on a broker of its own."""

import collections
import random
import statistics
import subprocess
import sys
import time
from pathlib import Path

from measure import Command

sys.path.append(str(Path(__file__).resolve().parents[1] / "services"))
from servers import Kafka

TOPIC = "events"
KEYS = 10_000


def fill(kafka: Kafka, records: int) -> list[str]:
    """Gives the lines that counting should print."""
    chance, counts = random.Random(1), collections.Counter[str]()
    for start in range(0, records, 500_000):
        keys = [f"user{chance.randrange(KEYS)}" for _ in range(min(500_000, records - start))]
        counts.update(keys)
        text = "".join(f"{key}:{start + n:0100}\n" for n, key in enumerate(keys))
        kafka.kcat("-P", "-t", TOPIC, "-K:", "-X", "linger.ms=100", given=text.encode())
    return sorted(f"{key} {count}" for key, count in counts.items())


def seconds_of(command: Command, wanted: list[str] | None) -> float:
    start = time.perf_counter()
    result = subprocess.run(command, stdout=subprocess.PIPE if wanted else subprocess.DEVNULL, text=True, check=True)
    seconds = time.perf_counter() - start
    if wanted and sorted(result.stdout.splitlines()) != wanted:
        sys.exit("bench: the counts are wrong")
    return seconds


def compare(binaries: Path, records: int, rounds: int) -> None:
    with Kafka(optimised=True) as kafka:
        wanted = fill(kafka, records)
        kcat = ["kcat", "-q", "-C", "-e", "-b", kafka.brokers, "-t", TOPIC]
        osprey = [str(binaries / "topic_count"), kafka.brokers, TOPIC]
        # By default librdkafka rests for a second whenever its queue is full.
        deep = ["queued.min.messages=10000000", "queued.max.messages.kbytes=2000000", "fetch.wait.max.ms=100"]
        entries = {
            "kcat": (kcat, None),
            "kcat, deep queue": (kcat + [word for setting in deep for word in ("-X", setting)], None),
            "osprey, 1 task": (osprey, wanted),
            "osprey, 2 tasks": ([*osprey, "--parallelism=2"], wanted),
        }
        seconds_of(kcat, None)  # warms the broker up
        runs = [{name: seconds_of(*entry) for name, entry in entries.items()} for _ in range(rounds)]
    medians = {name: statistics.median(run[name] for run in runs) for name in entries}
    best = min(seconds for name, seconds in medians.items() if name.startswith("kcat"))
    for name, seconds in medians.items():
        print(f"{name:18} {seconds:6.2f} s {records / seconds / 1e6:6.2f} M/s {best / seconds:6.0%} of kcat's best rate")
