"""One job from Kafka to Kafka, SQLite and Redis: its input, and what it must have written in the end."""

import collections
import contextlib
import json
import os
import random
import sqlite3
from datetime import datetime

from case import KafkaCase, defined
from servers import Redis

SEED = int(os.environ.get("OSPREY_SEED", 1))
PARTITIONS = 4


def milliseconds(text):
    return round(datetime.fromisoformat(text).timestamp() * 1000)


def place_of(pane):
    return pane["key"], milliseconds(pane["window"]["start"]), milliseconds(pane["window"]["end"])


def counts_of(events):
    return dict(collections.Counter((key, at - at % 1000, at - at % 1000 + 1000) for key, at in events))


def sessions_of(events, gap=300):
    sessions = []
    for key, at in sorted(events):
        if not sessions or sessions[-1][0] != key or at >= sessions[-1][2]:
            sessions.append([key, at, 0, 0])
        sessions[-1][2:] = at + gap, sessions[-1][3] + 1
    return {tuple(place): count for *place, count in sessions}


class CountingCase(KafkaCase):
    def setUp(self):
        super().setUp()
        self.chance, self.events = random.Random(SEED), []
        self.redis = self.enterContext(Redis())
        self.database = self.folder / "tables.db"
        tables = {"store": str(self.database), "stores": {"counts again": self.redis.url, "sessions again": self.redis.url}}
        stores = self.write("stores.yaml", json.dumps({"osprey.tables": tables}))
        # With small fetches the partitions take turns, so windows close all through the test.
        fetches = defined(kafka_consumer_max_partition_fetch_bytes=1, kafka_timeout="2min", tables_timeout="2min")
        self.command = self.job("count", *self.checkpointed, "--config", stores, *fetches)

    def feed(self):
        """Adds the next half minute, in small batches."""
        start = len(self.events) // (PARTITIONS * 250) * 30_000
        for partition in range(PARTITIONS):
            own = [(f"k{self.chance.randrange(12)}", at) for at in sorted(self.chance.choices(range(start, start + 30_000), k=250))]
            lines = [json.dumps({"key": key, "time": at}) for key, at in own]
            self.produce(lines, "-p", partition, "-X", "batch.num.messages=20")
            self.events += own

    def assert_exact(self):
        events, counts = self.events, counts_of(self.events)
        both = ["--include", f"{self.topic}[.].*", "--formatter-property", "print.key=true"]
        committed = ["--isolation-level", "read_committed", "--from-beginning", "--timeout-ms", 60_000]
        # A message too many would push a wanted one out, or be found by kcat below.
        enough = ["--max-messages", len(counts) + len(events)]
        output = self.kafka.tool("consumer.ConsoleConsumer", *both, *committed, *enough).splitlines()
        keyed = [(key, json.loads(value)) for key, value in (line.split("\t") for line in output)]
        self.assertTrue(all(key == value["key"] for key, value in keyed))
        panes = [(place_of(value), value["value"]) for _, value in keyed if "window" in value]
        copies = [(key, milliseconds(value["time"])) for key, value in keyed if "window" not in value]
        self.assertEqual(sorted(panes), sorted(counts.items()))
        self.assertEqual(sorted(copies), sorted(events))
        self.assertEqual(len(self.consume(topic=f"{self.topic}.counts")), len(counts))
        self.assertEqual(len(self.consume(topic=f"{self.topic}.copy")), len(events))

        with contextlib.closing(sqlite3.connect(self.database)) as sqlite:
            for name, wanted in (("counts", counts), ("sessions", sessions_of(events))):
                words = self.redis.cli("hgetall", f"osprey:{name} again").splitlines()
                for rows in (sqlite.execute(f"SELECT key, value FROM {name}"), zip(words[::2], words[1::2])):
                    found = {place_of(json.loads(key)): int(value) for key, value in rows}
                    self.assertEqual(found.items() ^ wanted.items(), set(), name)
