"""Does to a job on Flink what the world does. OSPREY_KILLS and OSPREY_SEED set the size and seed of the fault test."""

import contextlib
import os
import random
import shutil
import signal
import subprocess
import time
from pathlib import Path

from flink_case import FlinkCase, defined
from harness import program
from processes import freeze, is_running


class Children(FlinkCase):
    def test_a_crash_is_the_jobs_failure(self):
        job = self.echo()
        job.stdin.write(b"abort\n")
        errors = self.end(job, 1)[1]
        self.assertRegex(errors, r"which runs 'echo', was ended by signal 6. The last that it wrote was: aborting on purpose")
        self.assertIn("With --checkpoint-dir", errors)

    def test_a_child_that_does_not_answer_is_replaced_and_counts_are_rolled_back(self):
        job = self.submit("collect", *self.input, *self.checkpointed, "--parallelism", 2, "-D", "pause=300ms", *defined(timeout="5s"))
        self.await_checkpoints(job.id, 2)
        freeze(frozen := self.child_running("near"))
        output, errors = self.end(job)
        self.assert_exact(output)
        self.assertRegex(errors, rf"process {frozen} .* has not answered for 5s")
        self.assertRegex(errors, rf"even={self.events // 2} collected={len(output.splitlines())} seen=\d+ restarts=1")

    def test_an_operator_that_hangs_fails_the_job_and_an_idle_one_does_not(self):
        job = self.echo(*defined(stall="1s"))
        time.sleep(3)
        job.stdin.write(b"second\n")
        self.assertEqual(self.next_line(job), "second")
        job.stdin.write(b"hang\n")
        self.assertIn("task 1 of 'echo' hangs", self.end(job, 1)[1])

    def test_restarts_have_a_limit(self):
        job = self.echo(*self.checkpointed, "-D", "osprey.restart.limit=1")
        for _ in range(2):
            os.kill(victim := self.child_running("echo"), signal.SIGKILL)
            self.until(lambda: not is_running(victim))
        self.assertIn("osprey.restart.limit allows no more than 1 restarts", self.end(job, 1)[1])

    def test_a_launcher_whose_stdout_is_full_lasts_through_a_restart(self):
        job = self.submit("print", *self.input, *self.checkpointed, "-D", "pause=50ms", *defined(timeout="3s"))
        self.until(lambda: "pipe_write" in "".join(each.read_text() for each in Path(f"/proc/{job.pid}/task").glob("*/wchan")))
        os.kill(self.child_running("even"), signal.SIGKILL)
        time.sleep(6)
        self.assertLessEqual({line for line in self.wanted if line.startswith("total")}, set(self.end(job)[0].splitlines()))

    def test_a_job_goes_with_its_launcher(self):
        job = self.echo(*defined(timeout="3s"))
        job.kill()
        self.await_status(job.id, "FAILED")
        self.assertIn("the launcher has not answered", str(self.cluster.get(f"/jobs/{job.id}/execution-result")))

    def test_a_plan_that_children_cannot_run_is_refused(self):
        for quirk, message in [
            ("own-name", "has built another plan"),
            ("no-plan", "could not begin: no licence"),
            ("pointer", "type shared_ptr<int> is not encodable"),
        ]:
            self.assertIn(message, self.outcome("echo", "-D", f"quirk={quirk}", "-D", f"parent={os.getpid()}", status=1)[1])

    def test_a_library_that_the_hosts_lack_is_named_and_can_be_shipped(self):
        listing = subprocess.run(["ldd", program("entities")], capture_output=True, text=True).stdout
        [zlib] = [word for word in listing.split() if word.endswith("/libz.so.1")]
        (self.folder / "libq.so.1").write_bytes(Path(zlib).read_bytes().replace(b"libz.so.1\0", b"libq.so.1\0"))
        odd = self.folder / "word_count"
        odd.write_bytes(Path(program("word_count")).read_bytes().replace(b"libz.so.1\0", b"libq.so.1\0"))
        odd.chmod(0o755)
        options = dict(env={**os.environ, "LD_LIBRARY_PATH": str(self.folder)})
        self.assertRegex(self.end(self.start(odd, *self.flink, **options), 1)[1], "cannot run the program: .*libq.so.1")
        shipped = self.lines(odd, *self.flink, *defined(libraries="ship"), **options)
        self.assertEqual(shipped, self.lines("word_count"))


class Kills(FlinkCase):
    events = 16000

    def test_no_record_is_lost_or_repeated(self):
        chance, left = random.Random(int(os.environ.get("OSPREY_SEED", 1))), int(os.environ.get("OSPREY_KILLS", 12))
        while left > 0:
            (output := self.folder / "output").mkdir()
            while True:
                flags = ["--parallelism", chance.randint(1, 3), "-D", "pause=250ms", "-D", "osprey.checkpoint.interval=10ms"]
                job = self.submit("write", output, *self.input, *self.checkpointed, *flags, "-D", "osprey.restart.window=1s")
                left -= self.harass(job, chance)
                if "suspended" not in self.end(job)[1]:
                    break
            self.assert_written(output)
            shutil.rmtree(output)
            shutil.rmtree(self.checkpoints)

    def harass(self, job, chance):
        """Until the job ends or is told to stop. Gives the number of kills."""
        for kills in range(1000):
            with contextlib.suppress(subprocess.TimeoutExpired):
                job.wait(chance.uniform(0, 6))
                return kills
            deed, children = chance.random(), self.children()
            with contextlib.suppress(ProcessLookupError, ValueError, IndexError):
                if deed < 0.15:
                    self.kill_task_manager(chance.choice(children))
                    self.cluster.fill()
                elif deed < 0.75:
                    os.kill(chance.choice(children), signal.SIGKILL)
                else:
                    job.terminate()
                    return kills
