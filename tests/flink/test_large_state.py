"""Keyed state that is several times the heap of every JVM in the cluster."""

import contextlib
import os
import re
import signal

from cluster import Cluster
from flink_case import defined
from jobs import JobCase

HEAP_MB = 192
USERS = 2_000_000

PIPELINE = """
operators:
  read: {plugin: readCsv, properties: {path: visits.csv, follow: true}}
  users: {plugin: distinct, input: read, properties: {by: user, within: 1h}}
  numbers: {plugin: select, input: users, properties: {fields: number}}
  write: {plugin: writeCsv, input: numbers, properties: {path: firsts.csv}}
"""


class LargerThanTheHeap(JobCase):
    def setUp(self):
        super().setUp()
        self.cluster = self.enterContext(Cluster(self.folder / "cluster", heap=f"{HEAP_MB}m"))
        self.write("visits.yaml", PIPELINE)

    def submit(self, tasks, *flags):
        job = self.start("osprey", "run", "visits.yaml", "--engine", "flink", *defined(url=self.cluster.url), "--parallelism", tasks,
                         "--checkpoint-dir", self.checkpoints, "-D", "osprey.checkpoint.interval=20s", "-D", "osprey.state.memory=64MB", *flags,
                         cwd=self.folder, bufsize=0)
        job.said = ""
        while " runs at " not in job.said:
            job.said += self.next_line(job, job.stderr)
        return job

    def append(self, users):
        with open(self.folder / "visits.csv", "a") as visits:
            visits.writelines(f"u{user:0400},{user}\n" for user in users)

    def await_row(self, number):
        def last_rows():
            with contextlib.suppress(OSError), open(self.folder / "firsts.csv", "rb") as rows:
                rows.seek(-100, os.SEEK_END)
                return rows.read().split()
            return []

        self.until(lambda: b"%d" % number in last_rows(), pause=0.2)

    def test_it_is_saved_and_restored_on_other_tasks(self):
        self.write("visits.csv", "user,number\n")
        self.append(range(USERS))
        job = self.submit(1)
        self.await_row(USERS - 1)
        job.send_signal(signal.SIGINT)
        savepoint = re.search("the savepoint is '(.*)'", self.end(job)[1])[1]
        saved = sum(file.stat().st_size for file in (self.folder / savepoint).iterdir())
        self.assertGreater(saved, 3 * HEAP_MB << 20)

        self.append(range(0, USERS + 1, 1000))
        job = self.submit(2, "--from-savepoint", savepoint)
        self.await_row(USERS)
        job.send_signal(signal.SIGUSR2)
        self.end(job)
        self.assertEqual(sorted(map(int, (self.folder / "firsts.csv").read_text().split()[1:])), list(range(USERS + 1)))
