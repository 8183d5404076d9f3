"""All else that carries over to Flink, and the ways to steer a job there."""

import itertools
import os
import shutil
import signal
import time
from pathlib import Path

from flink_case import FlinkCase, defined
from harness import run
from jobs import problem

STOP_EARLY = ["-D", "stop_after=1000", "-D", "osprey.batch.size=64"]


class CarriesOver(FlinkCase):
    def test_the_pipelines_at_any_shape(self):
        tight = ["-D", "osprey.queue.batches=1", "-D", "osprey.batch.size=16"]
        for tasks, more in [(1, []), (2, tight), (4, []), (2, ["-D", "osprey.chaining=false"])]:
            with self.subTest(tasks=tasks, more=more):
                self.assert_exact(self.outcome("print", *self.input, "--parallelism", tasks, *more)[0])
                (output := self.folder / f"{tasks}-{len(more)}").mkdir()
                self.outcome("write", output, *self.input, "--parallelism", tasks, *more)
                self.assert_written(output)

    def test_the_samples_print_what_they_do_locally(self):
        for sample in ("ad_report", "audit_report", "entities", "login_bursts", "stock_ticker", "word_count"):
            with self.subTest(sample):
                self.assertEqual(self.lines(sample, "--parallelism", 3, *self.flink), self.lines(sample))

    def test_the_configuration_is_the_launchers(self):
        """No host has the variable, or can read the file."""
        read, write = os.pipe()
        os.write(write, b"mark: ${MARK}")
        os.close(write)
        self.addCleanup(os.close, read)
        job = self.echo("--config", f"/dev/fd/{read}", "-D", "idle=1", env={**os.environ, "MARK": "é'`!`"}, pass_fds=[read])
        job.stdin.write(b"second\n")
        self.assertEqual(self.end(job), ("secondé'`!`\n", "osprey: warning: -D: nothing reads idle\n"))

    def test_auto_takes_the_free_slots_and_an_odd_relative_path_holds(self):
        (words := self.folder / os.fsdecode(b"it's $(a) \xe9\n.txt")).write_text("b a b")
        job = self.submit(words.name, "--parallelism", "auto", name="word_count", cwd=self.folder)
        self.assertCountEqual(self.end(job)[0].splitlines(), ["a 1", "b 2"])
        self.assertEqual(max(each["parallelism"] for each in self.cluster.get(f"/jobs/{job.id}")["vertices"]), 16)

    def test_a_sources_warning_reaches_the_launcher(self):
        ticks = self.write("ticks.csv", "time,symbol,price,volume\n2024-01-01T00:00:00Z,A,x,1\n")
        flags = [ticks, "-D", "osprey.read.skipBadRecords=true"]
        local, remote = run("stock_ticker", *flags), run("stock_ticker", *flags, *self.flink)
        self.assertIn("ticks.csv, line 2", local.stderr)
        self.assertCountEqual(remote.stderr.splitlines()[1:], local.stderr.splitlines())

    def test_a_quiet_file_does_not_hold_windows_back(self):
        (logs := self.folder / "logs").mkdir()
        (logs / "quiet").write_text("1\n")
        (logs / "busy").write_text("2\n3\n25\n")
        job = self.submit("idle", logs, "--parallelism", 2)
        self.assertEqual(self.next_line(job), "0 3")
        job.terminate()
        self.assertEqual(self.end(job)[0], "20 1\n")


class Steering(FlinkCase):
    def setUp(self):
        super().setUp()
        self.command = ["write", self.folder, *self.input, *self.checkpointed]

    def running(self, *flags):
        job = self.submit(*self.command, "-D", "pause=900ms", *flags)
        self.await_checkpoints(job.id, 3)
        return job

    def stop_through_flink(self, id, drain=False):
        request = {"drain": drain, "targetDirectory": f"file:{self.folder}/elsewhere"}
        trigger = self.cluster.get(f"/jobs/{id}/stop", request)["request-id"]
        done = self.until(lambda: self.cluster.get(f"/jobs/{id}/savepoints/{trigger}").get("operation"), pause=0.05)
        self.await_status(id, "FINISHED")
        return Path(done["location"].removeprefix("file:"))

    def test_a_detached_job_is_stopped_through_flink(self):
        job = self.running("--parallelism", 2, *defined(detached="true"))
        self.assertEqual(self.end(job)[0], job.id + "\n")
        (alias := self.folder / "alias").symlink_to(self.checkpoints)
        self.assertIn(f"is in use by the job {job.id}", self.outcome(*self.command, "--checkpoint-dir", alias, status=1)[1])
        self.stop_through_flink(job.id)
        self.assertNotIn("total", (self.folder / "all.txt").read_text())

        job = self.running("--parallelism", 3)
        self.assertRegex(job.said, "resuming from .*/savepoint-")
        moved = self.stop_through_flink(job.id).rename(self.folder / "moved")
        self.assertIn("has been stopped from elsewhere", self.end(job)[1])
        self.assertIn("is gone. If it has moved", self.outcome(*self.command, status=1)[1])
        self.outcome(*self.command, "--from-savepoint", moved)
        self.assert_written(self.folder)

    def test_a_drain_closes_the_windows_and_commits(self):
        for how in ("signal", "flink"):
            with self.subTest(how):
                (output := self.folder / how).mkdir()
                self.command = ["write", output, *self.input, *self.checkpointed, "--checkpoint-dir", output / "state"]
                job = self.running("--parallelism", 2)
                job.send_signal(signal.SIGUSR2) if how == "signal" else self.stop_through_flink(job.id, drain=True)
                self.assertNotIn("suspended", self.end(job, 128 + signal.SIGUSR2 if how == "signal" else 0)[1])
                written = [sorted(text.splitlines()) for text in self.written(output).values()]
                self.assertEqual(written, written[:1] * 4)
                totals = [line for line in written[0] if line.startswith("total")]
                self.assertEqual(len(totals), 23)

    def test_a_cancelled_job_resumes_and_a_savepoint_can_be_taken_meanwhile(self):
        job = self.running("--parallelism", 2)
        job.send_signal(signal.SIGUSR1)
        savepoint = Path(self.await_words(job, "the savepoint is '(.*)'")[1])
        self.await_checkpoints(job.id, 2)
        self.cancel_all()
        self.assertIn("has been cancelled", self.end(job, 1)[1])
        self.assertRegex(self.outcome(*self.command)[1], r"resuming from '.*/chk-\d+'")
        self.assert_written(self.folder)
        self.assertTrue((savepoint / "_metadata").exists())
        self.assertIn("a job on Flink", self.end(self.launch(*self.command), 1)[1])

    def slow(self, *flags):
        """Its source has ended, and its last checkpoint waits for some seconds behind the rows."""
        job = self.submit("echo", *self.checkpointed, "-D", "osprey.batch.size=10", *flags)
        job.stdin.write(b"text\n" + b"nap\n" * 400)
        job.stdin.close()
        job.stdin = None
        self.assertEqual([self.next_line(job), self.next_line(job)], ["text", "nap"])
        return job

    def test_the_job_ends_though_flink_drops_its_last_checkpoint(self):
        impatient = {"timeout": "1s", "tolerable-failed-checkpoints": 100}
        job = self.slow(*defined(**{f"options.execution.checkpointing.{key}": value for key, value in impatient.items()}))
        self.assertEqual(self.end(job)[0], "nap\n" * 399)

    def test_flink_stops_a_job_that_waits_for_its_last_checkpoint(self):
        job = self.slow()
        self.stop_through_flink(job.id)
        self.assertEqual(self.end(job)[0], "nap\n" * 399)

    def test_a_second_signal_cancels_the_job(self):
        job = self.slow()
        job.terminate()
        time.sleep(0.5)
        job.terminate()
        self.end(job, -signal.SIGTERM)
        self.await_status(job.id, "CANCELED")

    def test_a_job_moves_from_one_machine_to_the_cluster(self):
        self.end(self.launch(*self.command, *STOP_EARLY, "--parallelism", 2))
        self.assertIn("a job on the local engine", self.outcome(*self.command, status=1)[1])
        newest = max(self.checkpoints.glob("checkpoint-*"))
        self.outcome(*self.command, "--checkpoint-dir", self.folder / "cluster", "--from-savepoint", newest, "--parallelism", 3)
        self.assert_written(self.folder)

    def test_a_part_stops_the_job_and_another_program_is_refused_its_state(self):
        self.assertIn("suspended; the same command resumes", self.outcome(*self.command, *STOP_EARLY)[1])
        errors = self.outcome("print", *self.input, *self.checkpointed, status=1)[1]
        self.assertIn("it has state for file, and no stateful operator has that name", errors)
        output, errors = self.outcome("print", *self.input, *self.checkpointed, "-D", "osprey.checkpoint.discard=[file,gzip,parts,own]")
        self.assertIn("warning: the state of gzip no longer fits, and is discarded", errors)
        self.assert_exact((self.folder / "all.txt").read_text() + output)

    def test_the_savepoints_of_every_format_version_are_opened_whole(self):
        fixtures = sorted(Path(__file__).with_name("fixtures").glob("version-*"))
        self.assertEqual(len(fixtures), 2)
        text, self.wanted = problem(1600, newer_state=False)
        for fixture, tasks in itertools.product(fixtures, (1, 2, 3)):
            output = shutil.copytree(fixture, self.folder / f"{fixture.name}-{tasks}")
            (output / "odd.csv").write_text(text[:-1])
            flags = ["-D", "events=1600", "-D", "input=odd.csv", "--checkpoint-dir", "checkpoints", "--parallelism", tasks]
            self.outcome("write", ".", *flags, "--from-savepoint", "savepoint", cwd=output)
            self.assert_written(output)

    def test_what_needs_the_launcher_cannot_be_detached(self):
        for command, name in [(["collect", *self.input], "collect"), (["echo"], "read")]:
            self.assertIn(f"{name} needs the program", self.outcome(*command, *defined(detached="true"), status=2)[1])
