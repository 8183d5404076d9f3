"""Runs the pipelines on threads and on workers, and does to workers what the world does."""

import os
import re
import signal
import unittest

from harness import run
from jobs import JobCase
from processes import freeze, is_running, workers_of


class Engines(JobCase):
    events = 2000 if "OSPREY_STRIDE" in os.environ else JobCase.events  # a sanitizer makes each job many times slower

    def test_every_engine_gives_the_same_lines(self):
        tight = ["-D", "osprey.queue.batches=1", "-D", "osprey.batch.size=16"]
        for workers, tasks, more in [(0, 1, []), (0, 3, []), (1, 1, []), (2, 2, tight), (3, 4, []), (2, 3, ["-D", "osprey.chaining=false"])]:
            with self.subTest(workers=workers, tasks=tasks):
                flags = [*self.input, "--workers", workers, "--parallelism", tasks, *more]
                self.assert_exact(self.end(self.launch("print", *flags))[0])
                (output := self.folder / f"{workers}-{tasks}").mkdir()
                self.end(self.launch("write", output, *flags))
                self.assert_written(output)
        self.assertEqual(list(self.temporary.iterdir()), [])

    def test_results_and_the_report_reach_the_launcher_of_each_of_two_jobs(self):
        for job in [self.launch("collect", *self.input, "--workers", 2, "--parallelism", 2) for _ in range(2)]:
            output, errors = self.end(job)
            self.assert_exact(output)
            lines = len(output.splitlines())
            self.assertEqual(errors, f"even={self.events // 2} collected={lines} seen={lines} restarts=0\n")

    def test_a_key_that_only_a_worker_reads_counts_as_read(self):
        result = run("run_pipelines", "echo", "--workers", 1, "-D", "mark=!", "-D", "idle=1", input="text\na\n")
        self.assertEqual((result.stdout, result.stderr), ("text\na!\n", "osprey: warning: -D: nothing reads idle\n"))


class Losses(JobCase):
    def echo(self, *flags, **options):
        job = self.launch("echo", "--workers", 1, *flags, **options)
        self.say(job, "text\nfirst")
        self.assertEqual([self.next_line(job), self.next_line(job)], ["text", "first"])
        return job

    def say(self, job, line):
        job.stdin.write(line.encode() + b"\n")
        job.stdin.flush()

    def test_a_lost_worker_is_replaced_and_its_counts_are_rolled_back(self):
        for loss, cause in [(signal.SIGKILL, "was ended by signal 9"), (signal.SIGSTOP, "has not answered for 3s")]:
            with self.subTest(cause):
                self.checkpoints = self.folder / str(loss)
                job = self.launch("collect", *self.input, *self.checkpointed, "--checkpoint-dir", self.checkpoints, "--workers", 2,
                                  "--parallelism", 2, "-D", "pause=80ms", "-D", "osprey.workers.timeout=3s")
                victim = self.await_workers(job, 2)[0]
                self.await_checkpoints(2)
                os.kill(victim, loss)
                output, errors = self.end(job)
                self.assert_exact(output)
                self.assertIn(f"(process {victim}) {cause}", errors)
                self.assertRegex(errors, rf"even={self.events // 2} collected={len(output.splitlines())} seen=\d+ restarts=1")

    def test_stdin_and_stdout_go_on_through_a_restart(self):
        job = self.echo(*self.checkpointed)
        self.await_checkpoints(2)
        job.stdin.write(b"sec")
        job.stdin.flush()
        [worker] = workers_of(job)
        os.kill(worker, signal.SIGKILL)
        self.until(lambda: workers_of(job) not in ([], [worker]))
        self.say(job, "ond")
        output, errors = self.end(job)
        self.assertEqual(output, "second\n")
        self.assertIn("read promises at-most-once and not exactly-once, since stdin cannot be read again", errors)

    def test_restarts_back_off_and_have_a_limit(self):
        job = self.echo(*self.checkpointed, "-D", "osprey.restart.limit=2", "-D", "osprey.restart.delay=10ms")
        killed = []
        for _ in range(3):
            killed += self.until(lambda: set(workers_of(job)) - set(killed))
            os.kill(killed[-1], signal.SIGKILL)
        job.wait(60)
        errors = self.end(job, 1)[1]
        self.assertEqual(re.findall(r"back to its checkpoint in (\w+)", errors), ["10ms", "20ms"])
        self.assertIn("osprey.restart.limit allows no more than 2 restarts in 10min", errors)

    def test_a_drain_that_loses_a_worker_does_not_finish_the_job(self):
        log, output = self.write("log", "a\nb\n"), self.write("out", "")
        command = ["follow", log, output, "--workers", 1, "--checkpoint-dir", self.checkpoints]
        job = self.launch(*command)
        self.until(output.read_text)
        [worker] = workers_of(job)
        freeze(worker)
        job.send_signal(signal.SIGUSR2)
        self.assertIn(b"stopping after", job.stderr.readline())
        os.kill(worker, signal.SIGKILL)
        self.assertIn("so the job is suspended instead", self.end(job)[1])
        self.launch(*command)
        self.until(lambda: output.read_text() == "a\nb\n")

    def test_with_no_checkpoints_the_job_fails(self):
        job = self.echo()
        self.say(job, "exit")
        self.assertRegex(self.end(job, 1)[1], r"^osprey: worker 1 \(process \d+\) exited with status 3. With --checkpoint-dir")

    def test_an_exception_fails_the_job_as_it_does_on_threads(self):
        job = self.echo(*self.checkpointed)
        self.say(job, "throw")
        errors = self.end(job, 1)[1]
        self.assertRegex(errors, r"osprey: echo failed: thrown on purpose \(added at \S*run_pipelines.cpp:\d+\)\n$")
        self.assertNotIn("goes back", errors)

    def test_workers_go_with_their_launcher_and_the_next_job_clears_up(self):
        job = self.echo()
        [worker] = workers_of(job)
        freeze(worker)
        job.kill()
        self.until(lambda: not is_running(worker))
        [left] = self.temporary.iterdir()
        self.assertEqual(left.stat().st_mode & 0o777, 0o700)
        self.end(self.echo())
        self.assertEqual(list(self.temporary.iterdir()), [])

    def test_ctrl_c_reaches_every_process_and_stops_the_job_once(self):
        job = self.echo(start_new_session=True)
        os.killpg(job.pid, signal.SIGINT)
        job.wait(60)
        self.assertEqual(self.end(job, 128 + signal.SIGINT)[1].count("stopping"), 1)

    def test_a_plan_that_workers_cannot_run_is_refused(self):
        for quirk, message in [
            ("own-name", r"worker \d has built another plan: it has '.*' where the launcher has '.*'"),
            ("no-plan", r"worker \d could not build its plan: no licence"),
            ("pointer", r"records from boxes to ForeachProducer_\d .* type shared_ptr<int> is not encodable"),
        ]:
            result = run("run_pipelines", "echo", "--workers", 2, "-D", f"quirk={quirk}", "-D", f"parent={os.getpid()}", input="text\na\n")
            self.assertEqual((result.returncode, result.stdout), (1, ""))
            self.assertRegex(result.stderr, message)


if __name__ == "__main__":
    unittest.main()
