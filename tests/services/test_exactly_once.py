"""Kills and rescales one job from Kafka to Kafka, SQLite and Redis, and restarts both servers under it."""

import collections
import contextlib
import json
import os
import random
import sqlite3
import time
from datetime import datetime

from case import TO_END, KafkaCase, defined
from servers import Redis

KILLS = int(os.environ.get("OSPREY_KILLS", 30))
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


class ExactlyOnce(KafkaCase):
    def feed(self, chance, events):
        """Adds the next half minute, in small batches."""
        start = len(events) // (PARTITIONS * 250) * 30_000
        for partition in range(PARTITIONS):
            own = [(f"k{chance.randrange(12)}", at) for at in sorted(chance.choices(range(start, start + 30_000), k=250))]
            lines = [json.dumps({"key": key, "time": at}) for key, at in own]
            self.produce(lines, "-p", partition, "-X", "batch.num.messages=20")
            events += own

    def test_kills(self):
        chance, events = random.Random(SEED), []
        redis = self.enterContext(Redis())
        database = self.folder / "tables.db"
        tables = {"store": str(database), "stores": {"counts again": redis.url, "sessions again": redis.url}}
        stores = self.write("stores.yaml", json.dumps({"osprey.tables": tables}))
        # With small fetches the partitions take turns, so windows close all through the test.
        fetches = defined(kafka_consumer_max_partition_fetch_bytes=1, kafka_timeout="2min", tables_timeout="2min")
        command = self.job("count", *self.checkpointed, "--config", stores, *fetches)

        for kill in range(KILLS):
            self.feed(chance, events)
            tasks = chance.randint(1, 5)
            shape = ["--parallelism", tasks, "--workers", chance.choice([0, 0, 2])]
            job = self.start(*command, *shape, "-D", f"pause={300 * tasks}us")
            if kill % 6 != 5:  # the others die as they recover
                self.await_checkpoints(job, chance.randint(2, 4))
            if kill == KILLS // 12 * 6:
                for server in (self.kafka, redis):
                    server.kill()
                time.sleep(1)
                for server in (self.kafka, redis):
                    server.start()
                self.feed(chance, events)
                self.await_checkpoints(job, 5)
            time.sleep(chance.uniform(0, 0.3 if kill % 6 == 5 else 0.05))
            self.assertIsNone(job.poll(), job.poll() and job.stderr.read())
            job.kill()
            job.wait()

        counts = counts_of(events)
        so_far = len(self.consume(topic=f"{self.topic}.counts"))
        self.assertTrue(0 < so_far < len(counts), so_far)
        self.lines(*command, *TO_END, "--parallelism", 3)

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

        with contextlib.closing(sqlite3.connect(database)) as sqlite:
            for name, wanted in (("counts", counts), ("sessions", sessions_of(events))):
                words = redis.cli("hgetall", f"osprey:{name} again").splitlines()
                for rows in (sqlite.execute(f"SELECT key, value FROM {name}"), zip(words[::2], words[1::2])):
                    found = {place_of(json.loads(key)): int(value) for key, value in rows}
                    self.assertEqual(found.items() ^ wanted.items(), set(), name)
