"""Kills and signals checkpointed jobs. OSPREY_KILLS, OSPREY_SEED and OSPREY_BUDGETS set the fault test's size, seed and memory for state."""

import os
import random
import shutil
import signal
import subprocess
import time
import unittest
from collections import Counter

from harness import TIMEOUT, run
from jobs import JobCase
from processes import workers_of

SEED = int(os.environ.get("OSPREY_SEED", 1))
BUDGETS = os.environ.get("OSPREY_BUDGETS", "auto,auto,16KB,256KB").split(",")
IN_CHECKPOINT = "that cut a checkpoint file short"
UNCOMMITTED = "that left a part uncommitted"
CHANGED = "changes of plan"


class Faults(JobCase):
    events = 16000

    def test_no_record_is_lost_or_repeated(self):
        self.chance, self.tally = random.Random(SEED), Counter()
        kills = int(os.environ.get("OSPREY_KILLS", 40))
        while self.tally["kills"] < kills or not all(self.tally[moment] for moment in (IN_CHECKPOINT, UNCOMMITTED, CHANGED)):
            self.assertLess(self.tally["kills"], kills + 1000, f"the kills miss a moment: {self.tally}")
            self.tally["jobs"] += 1
            self.longest = 0.2
            (output := self.folder / "output").mkdir()
            while not self.run_and_kill(output):
                pass
            self.assert_written(output, f"in job {self.tally['jobs']} of seed {SEED}")
            self.assertEqual(list(self.checkpoints.glob("osprey-state-*")), [])
            shutil.rmtree(output)
            shutil.rmtree(self.checkpoints)
        print(dict(self.tally))

    def launch_any_plan(self, output, *flags):
        chance = self.chance
        return self.launch(
            "write", output, *self.input, *self.checkpointed, "--workers", chance.choice([0, 0, 2, 3]), "--parallelism", chance.randint(1, 4),
            "-D", f"osprey.chaining={chance.random() < 0.8}", "-D", f"osprey.batch.size={chance.choice([64, 1024])}",
            "-D", f"osprey.state.memory={chance.choice(BUDGETS)}", "-D", f"extra_steps={chance.randint(0, 2)}", "-D", "pause=10ms",
            "-D", "osprey.restart.delay=0ms", "-D", "osprey.restart.limit=1000", *flags, start_new_session=True,
        )

    def change_plan(self, job, output):
        """Lets another process take the job over, and may kill either meanwhile. Returns the one that has the job."""
        successor = self.launch_any_plan(output, "--take-over", job.pid)
        if self.chance.random() < 0.5:
            time.sleep(self.chance.uniform(0, 0.2))
            self.chance.choice([job, successor]).kill()
            self.tally.update(["kills", "during a change of plan"])
        self.until(lambda: job.poll() is not None or successor.poll() is not None)
        if job.poll() is None:
            return job
        self.tally[CHANGED] += job.returncode == 0 and b"has taken the job over" in job.stderr.read()
        return successor

    def run_and_kill(self, output):
        """Whether the job has finished."""
        chance = self.chance
        job = self.launch_any_plan(output)
        while self.await_moment(job, output):
            if chance.random() < 0.25:
                job = self.change_plan(job, output)
                continue
            victims = workers_of(job) if chance.random() < 0.6 else []
            self.tally.update(["kills", "of a worker" if victims else "of the job"])
            if victims:
                try:
                    os.kill(chance.choice(victims), signal.SIGKILL)
                except ProcessLookupError:
                    self.tally.subtract(["kills", "of a worker"])
                continue
            # The next run starts at once, perhaps while this one's workers still hold the lock.
            job.kill() if chance.random() < 0.5 else os.killpg(job.pid, signal.SIGKILL)
            job.wait()
            self.tally[IN_CHECKPOINT] += any(self.checkpoints.glob("*.tmp"))
            self.tally["that left state on disk"] += any(self.checkpoints.glob("osprey-state-*"))
            self.tally[UNCOMMITTED] += any(output.glob("parts/.part-*"))
            for pipe in (job.stdin, job.stdout, job.stderr):
                pipe.close()
            return False
        errors = job.communicate(timeout=TIMEOUT)[1].decode()
        if job.returncode == -signal.SIGKILL or "cannot take over" in errors or "has taken the job over" in errors:
            return False
        self.assertEqual(job.returncode, 0, errors)
        return True

    def await_moment(self, job, output):
        """Any moment, or one at which a checkpoint is being written or committed. False if the job has ended."""
        moment = self.chance.choice(["any", "any", "write", "commit"])
        self.longest += 0.01  # so that a job gets to its end on any machine
        time.sleep(self.chance.uniform(0, self.longest))
        latest = self.latest()
        came = {"any": lambda: True, "write": lambda: any(self.checkpoints.glob("*.tmp")), "commit": lambda: self.latest() != latest}
        deadline = time.monotonic() + 1
        while job.poll() is None and not came[moment]() and time.monotonic() < deadline:
            pass
        return job.poll() is None


class Following(JobCase):
    def test_a_log_is_copied_once_through_kills_and_rotations(self):
        chance, lines = random.Random(SEED), []
        log, output = self.write("log", ""), self.write("out", "")

        def grow():
            time.sleep(0.02)  # files are put in order by when they were written
            lines.extend(more := [f"line {len(lines) + n}\n" for n in range(chance.randint(1, 900))])
            with open(log, "a") as file:
                file.write("".join(more))

        def rotate(how):
            copy = log.with_name(f"log.{len(lines)}")
            log.rename(copy) if how != "copytruncate" else shutil.copy(log, copy)
            log.write_text("")
            if how == "gzip":
                subprocess.run(["gzip", copy], check=True)

        for _ in range(12):
            job = self.launch("follow", log, output, *self.checkpointed)
            self.await_checkpoints(1)
            grow()
            if chance.random() < 0.5:
                rotate("rename")
            time.sleep(chance.uniform(0, 0.01))
            job.kill()
            job.wait()
            for _ in range(chance.randint(0, 2)):
                grow()
                rotate(chance.choice(["rename", "copytruncate", "gzip"]))
            grow()
        job = self.launch("follow", log, output, *self.checkpointed)
        self.await_checkpoints(1)
        self.until(lambda: output.read_text().count("\n") >= len(lines))
        self.await_checkpoints(5)
        self.assertCountEqual(output.read_text().splitlines(keepends=True), lines)


class Steering(JobCase):
    events = 24000  # so that a job slowed by `pause` outlasts its test on a slow machine

    def setUp(self):
        super().setUp()
        self.command = ["write", self.folder, *self.input, *self.checkpointed]

    def running(self, *flags):
        job = self.launch(*self.command, "-D", "pause=200ms", *flags)
        self.await_checkpoints(2)
        return job

    def test_a_signal_suspends_and_the_same_command_finishes_once(self):
        job = self.running("--workers", 2, "--parallelism", 2)
        job.terminate()
        self.assertIn("suspended; the same command resumes the job", self.end(job)[1])
        self.assertNotIn("total", (self.folder / "all.txt").read_text())
        self.assertIn(f"resuming from '{self.checkpoints}/checkpoint-", self.end(self.launch(*self.command))[1])
        self.assert_written(self.folder)

        (self.folder / "all.txt").write_text("mine now")
        self.assertIn("the job has already finished", self.end(self.launch(*self.command))[1])
        self.assertEqual((self.folder / "all.txt").read_text(), "mine now")
        self.assertEqual(len(list(self.checkpoints.glob("checkpoint-*"))), 3)

    def test_the_code_after_execute_does_not_run_for_a_finished_job(self):
        command = ["collect", *self.input, *self.checkpointed]
        self.assert_exact(self.end(self.launch(*command))[0])
        self.assertEqual(self.end(self.launch(*command))[0], "")

    def test_signals_take_a_savepoint_and_drain(self):
        job = self.running("--workers", 2, "--parallelism", 2)
        job.send_signal(signal.SIGUSR1)
        [savepoint] = self.until(lambda: list(self.checkpoints.glob("savepoint-*[0-9]")))
        self.await_checkpoints(4)
        job.send_signal(signal.SIGUSR2)
        self.assertIn(f"the savepoint is '{savepoint}'", self.end(job, 128 + signal.SIGUSR2)[1])
        self.assertIn("total", (self.folder / "all.txt").read_text())

        # The file is cut back to the savepoint, and the parts that came after it are in the way.
        again = [*self.command, "--from-savepoint", savepoint, "--parallelism", 3]
        self.assertRegex(self.end(self.launch(*again), 1)[1], r"cannot resume parts .*/part-.* was committed later")
        shutil.rmtree(self.folder / "parts")
        self.end(self.launch(*again))
        self.assert_exact((self.folder / "all.txt").read_text())
        self.assertIn("already finished", self.end(self.launch(*again))[1])

    def test_a_second_job_waits_briefly_for_the_folder(self):
        first = self.running()
        self.assertIn(f"is in use by another job, in process {first.pid}", self.end(self.launch(*self.command), 1)[1])
        second = self.launch(*self.command)
        with self.assertRaises(subprocess.TimeoutExpired):
            second.wait(0.3)
        first.kill()
        self.end(second)
        self.assert_written(self.folder)

    def test_at_least_once_loses_nothing(self):
        flags = ["-D", "osprey.checkpoint.guarantee=at-least-once", "--parallelism", 3]
        for _ in range(3):
            job = self.running(*flags)
            job.kill()
            job.wait()
        self.end(self.launch(*self.command, *flags))
        lines = set((self.folder / "all.txt").read_text().splitlines())
        self.assertEqual([line for line in self.wanted if line.split()[0] in ("count", "joined", "near") and line not in lines], [])

    def test_no_checkpoint_covers_what_stdout_did_not_take(self):
        job = self.launch("print", *self.input, "--checkpoint-dir", self.checkpoints)
        job.stdout.close()
        self.assertEqual(job.wait(60), 1)
        self.assertIn(b"its reader has gone", job.stderr.read())
        self.assert_exact(self.end(self.launch("print", *self.input, "--checkpoint-dir", self.checkpoints))[0])

    def test_the_plan_shows_promises_and_touches_nothing(self):
        plan = run("run_pipelines", "print", *self.input, *self.checkpointed, "--print-dag", "--workers", 2).stdout
        self.assertRegex(plan, r"odd:ReadCsvProducer\S+ promises exactly-once\n")
        self.assertRegex(plan, r"PrintProducer\S+ promises at-least-once, since what is written to stdout cannot be taken back")
        self.assertRegex(plan, r"Stage_\d+\{1\} in the launcher: PrintProducer")
        self.assertFalse(self.checkpoints.exists())
        self.assertEqual(run("entities", "--checkpoint-dir", "").returncode, 2)


if __name__ == "__main__":
    unittest.main()
