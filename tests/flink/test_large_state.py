"""Keyed state that is several times the heap of every JVM in the cluster."""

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
  users: {plugin: aggregate, input: read, properties: {by: user, count: visits}}
  totals: {plugin: aggregate, input: users, properties: {by: visits, count: users}}
  write: {plugin: writeCsv, input: totals, properties: {path: totals.csv}}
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
        while not (found := re.search(r"job (\w{32}) runs at", self.next_line(job, job.stderr))):
            pass
        job.id = found[1]
        return job

    def append(self, users):
        with open(self.folder / "visits.csv", "a") as visits:
            visits.writelines(f"u{user:0400}\n" for user in users)

    def await_rows(self, job, count):
        def rows_read():
            vertices = self.cluster.get(f"/jobs/{job.id}")["vertices"]
            return sum(vertex["metrics"]["read-records"] for vertex in vertices if vertex["name"].startswith("users"))

        self.until(lambda: rows_read() >= count, pause=0.5)

    def test_it_is_saved_and_restored_on_other_tasks(self):
        self.write("visits.csv", "user\n")
        self.append(range(USERS))
        job = self.submit(1)
        self.await_rows(job, USERS)
        job.send_signal(signal.SIGINT)
        savepoint = re.search("the savepoint is '(.*)'", self.end(job)[1])[1]
        saved = sum(file.stat().st_size for file in (self.folder / savepoint).iterdir())
        self.assertGreater(saved, 3 * HEAP_MB << 20)

        self.append(range(1000))
        job = self.submit(2, "--from-savepoint", savepoint)
        self.await_rows(job, 1000)
        job.send_signal(signal.SIGUSR2)
        self.end(job, 128 + signal.SIGUSR2)
        totals = sorted((self.folder / "totals.csv").read_text().splitlines())
        self.assertEqual(totals, [f"1,{USERS - 1000}", "2,1000", "visits,users"])
