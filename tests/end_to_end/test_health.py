"""What `osprey status`, the JSON API and /metrics say of a job that is in trouble."""

import json
import os
import re
import signal
import time
import unittest

from processes import workers_of
from watching import LOG_PIPELINE, WatchCase, defined, operator


class Health(WatchCase):
    def follow(self, *flags):
        job = self.start("osprey", "run", self.write("logs.yaml", LOG_PIPELINE), *flags, env=self.environment, cwd=self.folder)
        self.until(lambda: (self.sockets / f"{job.pid}.job").exists())
        return job

    def test_a_silent_file_stalls_the_watermark_and_is_named(self):
        for name in "abc":
            self.log(name, 100)
        jobs = [self.follow(), self.follow("--parallelism", 2, "--workers", 2, *defined(osprey__name="spread"))]
        # Only a source with no event time has input in this one.
        quiet = LOG_PIPELINE.replace("*.log", "b.log") + "  other: {plugin: readLines, properties: {path: a.log, follow: true}}\n"
        quiet += "  copy: {plugin: writeLines, input: other, properties: {path: /dev/null}}\n"
        idle = self.start("osprey", "run", self.write("quiet.yaml", quiet), env=self.environment, cwd=self.folder)

        def stalled():
            time.sleep(3)
            for name in "ac":
                self.log(name, int(time.time()))
            return all(self.status(job.pid)["health"] == "watermark-stalled" for job in jobs)

        started = time.monotonic()
        self.until(stalled)
        self.assertGreater(time.monotonic() - started, 29)
        self.assertEqual(self.status(idle.pid)["health"], "healthy")
        for job in jobs:
            self.assertRegex(self.status(job.pid)["summary"], r"has not moved for 3\d s.* held back by b\.log, in task \d of time\.")
            self.assertRegex(self.osprey("status", job.pid), r"held by b\.log, in time, task")

    def test_bad_and_late_records_are_two_counts_and_a_steady_loss_shows(self):
        self.log("a", 1000)
        self.follow("--ui=0")

        def offer():
            self.log("a", *[1000] * 4, "junk", "junk", "junk", 1, 2, 3)
            rounds.append(1)
            return len(self.status()["losses"]) == 2 and len(rounds) > 20

        rounds = []
        self.until(offer, pause=0.1)
        lost = 3 * len(rounds)
        status = self.await_status(lambda status: (status["recordsLate"], status["recordsBad"]) == (lost, lost))
        self.assertEqual(status["health"], "dropping")
        self.assertRegex(status["summary"], r"parse drops [23]\d% of its records as bad\. count drops [34]\d% of its records as late\.")
        self.assertEqual([operator(status, name)[field] for name in ("parse", "count") for field in ("recordsLate", "recordsBad")], [0, lost, lost, 0])
        self.assertRegex(self.osprey("status"), rf"(?s)dropped +{lost} late, {lost} bad\n.* LATE +BAD ")
        self.url = status["dashboard"]
        metrics = self.fetch("/metrics")[1]
        self.assertIn(f'osprey_records_bad_total{{operator="parse",task="0"}} {lost}\n', metrics)
        self.assertIn(f'osprey_records_dropped_total{{operator="count",task="0"}} {lost}\n', metrics)

    def test_counts_agree_with_the_output_after_a_lost_worker_and_a_rescale(self):
        job = self.serve("--parallelism", 3, "--workers", 2, *self.checkpointed, *defined(osprey__checkpoint__interval="1h"))
        self.await_status(lambda status: status["recordsRead"] > 500)
        os.kill(workers_of(job)[0], signal.SIGKILL)
        self.await_status(lambda status: status["restarts"] == 1 and status["state"] == "running" and status["recordsRead"] > 1500)
        self.osprey("rescale", 2)
        self.await_status(lambda status: all(task["recordsIn"] for task in operator(status, "rank")["tasks"]))
        self.osprey("set", "rate", 0)

        def agree():
            self.osprey("savepoint")
            status, metrics = self.status(), self.fetch("/metrics")[1]
            counts = [status["recordsRead"], operator(status, "orders")["recordsOut"], *(operator(status, name)["recordsIn"] for name in ("price", "rank", "ledger"))]
            counts.append(sum(map(int, re.findall(r'osprey_records_in_total\{operator="rank".* (\d+)', metrics))))
            return counts == [len(self.output.read_text().splitlines())] * 6

        self.until(agree, pause=0.3)
        self.assert_ranked()

    def test_a_very_slow_operator_has_its_real_rate_and_those_before_it_have_samples(self):
        self.serve(*defined(osprey__batch__size=1024, job="lines", delay="200ms", input=self.write("lines", "line\n" * 100_000)))
        status = self.await_status(lambda status: status["uptimeSeconds"] > 7)
        source, sink = status["operators"]
        self.assertLessEqual(sink["recordsIn"], 5 * status["uptimeSeconds"] + 1)
        self.assertTrue(0 < status["writtenPerSecond"] == sink["inPerSecond"] < 5.5, sink)
        self.assertEqual(json.loads(self.fetch(f"/api/samples?operator={source['name']}")[1])[0]["record"], "line")


if __name__ == "__main__":
    unittest.main()
