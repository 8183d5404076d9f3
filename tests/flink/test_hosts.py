"""One job, with a pattern, a changelog join and state on disk, on a cluster that loses hosts."""

import contextlib
import os
import unittest

from cluster import JOB_MANAGER, TASK_MANAGERS
from flink_case import OnFlink, defined
from hosts import JOB_MANAGERS, Hosts
from jobs import JobCase
from processes import status_of


@unittest.skipUnless(os.geteuid() == 0, "network namespaces need root")
class LostHosts(OnFlink, JobCase):
    events = 16000

    def make_cluster(self):
        return self.enterContext(Hosts(self.folder / "cluster"))

    def tearDown(self):
        pass

    def progress(self, job):
        def completed():
            self.assertIsNone(job.poll(), job.poll() and job.stderr.read().decode())
            with contextlib.suppress(OSError, KeyError):
                return self.cluster.get(f"/jobs/{job.id}/status")["status"] == "RUNNING" and self.cluster.get(f"/jobs/{job.id}/checkpoints")["counts"]["completed"]

        first = self.until(completed, pause=0.2)
        self.until(lambda: completed() not in (None, False, first), pause=0.2)

    def writer_of(self, path):
        """The TaskManager whose child has the file open."""
        for child in self.children():
            with contextlib.suppress(OSError):
                if any(os.path.realpath(f"/proc/{child}/fd/{fd}") == str(path) for fd in os.listdir(f"/proc/{child}/fd")):
                    return next(name for name in TASK_MANAGERS if self.cluster.pid_of(name) == status_of(child)[1])

    def test_output_stays_exactly_once(self):
        (output := self.folder / "output").mkdir()
        self.flink += defined(url=self.cluster.urls)
        job = self.submit("write", output, *self.input, *self.checkpointed, "--parallelism", 3, "-D", "pause=700ms", "-D", "osprey.state.memory=16KB")
        self.progress(job)

        self.cluster.set_link(victim := self.until(lambda: self.writer_of(output / "all.txt")), up=False)
        self.await_words(job, "gone back to its checkpoint")
        self.progress(job)
        self.cluster.set_link(victim, up=True)

        first, second = JOB_MANAGERS
        self.cluster.kill(first)
        self.await_words(job, "another JobManager has taken over")
        self.cluster.launch(first, JOB_MANAGER)
        self.progress(job)

        self.cluster.set_link(second, up=False)
        self.cluster.ask(first)
        self.await_words(job, "another JobManager has taken over")
        self.end(job)
        self.assert_written(output)
