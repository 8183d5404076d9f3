"""What the tests on Flink share. One cluster serves them all, and each must leave it as it was."""

import atexit
import contextlib
import functools
import os
import re
import tempfile
from pathlib import Path

from cluster import TASK_MANAGERS, Cluster
from jobs import JobCase
from processes import is_running, status_of

servers = contextlib.ExitStack()
atexit.register(servers.close)


@functools.cache
def shared_cluster():
    return servers.enter_context(Cluster(Path(tempfile.mkdtemp()), optimised=False))


def defined(**keys):
    """Flags for keys under osprey.flink."""
    return [word for key, value in keys.items() for word in ("-D", f"osprey.flink.{key}={value}")]


class OnFlink:
    """Goes before the case that has the job's input."""

    def setUp(self):
        super().setUp()
        self.cluster = self.make_cluster()
        self.cluster.fill()
        self.flink = ["--engine", "flink", *defined(url=self.cluster.url)]
        self.checkpointed = ["--checkpoint-dir", self.checkpoints, "-D", "osprey.checkpoint.interval=200ms",
                             "-D", "osprey.restart.delay=300ms", "-D", "osprey.restart.limit=100"]
        self.addCleanup(self.cancel_all)

    def make_cluster(self):
        return shared_cluster()

    def tearDown(self):
        self.cancel_all()
        self.until(lambda: not self.children())
        self.until(lambda: not any(self.cluster.folder.glob("tmp/osprey-*")))
        self.assertEqual(self.cluster.get("/jars")["files"], [])

    def cancel_all(self):
        for job in self.cluster.get("/jobs")["jobs"]:
            if job["status"] not in ("FINISHED", "FAILED", "CANCELED"):
                with contextlib.suppress(OSError):
                    self.cluster.get(f"/jobs/{job['id']}", method="PATCH")
                self.await_status(job["id"], "FINISHED", "FAILED", "CANCELED")

    def submit(self, *args, name="run_pipelines", **options):
        """Gives the launcher, with its job's `id` and what it has `said` so far."""
        job = self.start(name, *args, *self.flink, **{"bufsize": 0, **options})
        job.said = ""
        job.id = self.await_words(job, r"job (\w{32}) runs at")[1]
        return job

    def await_words(self, job, pattern):
        while not (found := re.search(pattern, line := self.next_line(job, job.stderr))):
            job.said += line + "\n"
        return found

    def await_status(self, id, *wanted):
        self.until(lambda: self.cluster.get(f"/jobs/{id}/status")["status"] in wanted, pause=0.05)

    def await_checkpoints(self, id, count):
        def completed():
            self.assertNotIn(self.cluster.get(f"/jobs/{id}/status")["status"], ("FINISHED", "FAILED"))
            return self.cluster.get(f"/jobs/{id}/checkpoints")["counts"]["completed"]

        self.await_status(id, "RUNNING", "FINISHED", "FAILED")
        wanted = completed() + count
        self.until(lambda: completed() >= wanted, pause=0.1)

    def children(self):
        """The processes that the TaskManagers have started, even those that they have lost."""
        found = []
        for id in map(int, filter(str.isdigit, os.listdir("/proc"))):
            with contextlib.suppress(OSError):
                if os.readlink(f"/proc/{id}/exe").startswith(f"{self.cluster.folder}/") and is_running(id):
                    found.append(id)
        return found

    def child_running(self, operator):
        """A task's thread has the name of its stage's first operator."""
        def runs_it(id):
            return any(thread.read_text() == f"{operator}\n" for thread in Path(f"/proc/{id}/task").glob("*/comm"))

        return self.until(lambda: next(filter(runs_it, self.children()), None))

    def kill_task_manager(self, child):
        [name] = [name for name in TASK_MANAGERS if self.cluster.pid_of(name) == status_of(child)[1]]
        self.cluster.kill(name)


class FlinkCase(OnFlink, JobCase):
    def outcome(self, *args, status=0, **options):
        return self.end(self.launch(*args, *self.flink, **options), status)

    def echo(self, *flags, **options):
        job = self.submit("echo", *flags, **options)
        job.stdin.write(b"text\nfirst\n")
        self.assertEqual([self.next_line(job), self.next_line(job)[:5]], ["text", "first"])
        return job
