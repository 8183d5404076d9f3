"""Follows logs that real programs rotate, within the limits that a machine may have."""

import gzip
import logging.handlers
import os
import random
import resource
import shutil
import signal
import subprocess
import time
import unittest

from harness import ROOT, TIMEOUT
from pipelines import PipelineCase, step
from processes import freeze

CHECKPOINTS = ["--checkpoint-dir", "state", "-D", "osprey.checkpoint.interval=50ms"]
LOGROTATE = shutil.which("logrotate", path=os.environ["PATH"] + ":/usr/sbin")


class FollowCase(PipelineCase):
    def setUp(self):
        super().setUp()
        self.logs = self.folder / "logs"
        self.logs.mkdir()

    def tail(self, path, **properties):
        return self.pipeline(read=step("readLines", path=path, follow=True, **properties), out=step("writeLines", "read", path="out.txt", field="line"))

    def output(self):
        file = self.folder / "out.txt"
        return file.read_text().splitlines() if file.exists() else []

    def await_lines(self, job, count):
        self.until(lambda: len(self.output()) >= count or job.poll() is not None, pause=0.02)
        self.assertIsNone(job.poll(), job.poll() is not None and job.stderr.read())

    def suspend(self, job):
        job.terminate()
        return self.end(job)[1]

    def append(self, name, text):
        with (self.logs / name).open("a") as file:
            file.write(text)


class Rotators(FollowCase):
    def check(self, path, write, rotate, seed):
        """Rotates while the job runs, is suspended, and has been killed."""
        pick, lines = random.Random(seed), []
        file = self.tail(path)

        def rounds(count):
            for _ in range(count):
                for _ in range(pick.randint(1, 4)):
                    lines.append(f"line {len(lines)} " + "x" * pick.choice([0, 50, 3000]))
                    write(lines[-1])
                rotate()

        lines.append("first")
        write("first")
        for ending in signal.SIGTERM, signal.SIGKILL, signal.SIGTERM:
            job = self.launch(file, *CHECKPOINTS)
            self.await_lines(job, len(lines))
            rounds(2)
            job.send_signal(ending)
            self.assertIn(job.wait(TIMEOUT), (0, -signal.SIGKILL), job.stderr.read())
            rounds(2)
        job = self.launch(file, *CHECKPOINTS)
        lines.append("last")
        write("last")
        self.until(lambda: self.output()[-1:] == ["last"] or job.poll() is not None, pause=0.02)
        self.suspend(job)
        self.assertEqual([line[:12] for line in self.output()], [line[:12] for line in lines])

    def test_logrotate(self):
        schemes = [
            "create",
            "nocreate\ncompress",
            "create\ncompress\ndelaycompress",
            "copytruncate",
            "copytruncate\ncompress",
            "create\nextension .log\ncompress",
            "copytruncate\nolddir old\ncreateolddir\ncompress\ndelaycompress",
            "create\ndateext\ndateformat -%Y%m%d{round:02}\ncompress",
        ]
        for seed, scheme in enumerate(schemes):
            for path in "logs/app.log", "logs":
                with self.subTest(scheme=scheme, path=path):
                    self.setUp()
                    rounds = iter(range(100))

                    def rotate():
                        self.logrotate("rotate 30\n" + scheme.format(round=next(rounds)))

                    self.check(path, lambda line: self.append("app.log", line + "\n"), rotate, seed)

    def logrotate(self, scheme):
        if not LOGROTATE and not os.environ.get("CI"):
            self.skipTest("logrotate is not installed")
        rules = self.write("rules", f"{self.logs}/app.log {{\n{scheme}\n}}\n")
        rules.chmod(0o600)
        subprocess.run([LOGROTATE, "--force", "--state", self.folder / "status", rules], check=True, timeout=TIMEOUT)

    def paused_for_three_rotations(self, scheme):
        self.setUp()
        self.append("app.log", "1\n")
        job = self.launch(self.tail("logs/app.log"), *CHECKPOINTS)
        self.await_lines(job, 1)
        freeze(job.pid)
        for line in "234":
            self.append("app.log", line + "\n")
            self.logrotate(scheme.replace(";", "\n"))
            time.sleep(0.02)
        self.append("app.log", "5\n")
        job.send_signal(signal.SIGCONT)
        return job

    def test_a_paused_job_finds_the_files_in_another_folder(self):
        for place in "old", "old;compress", "../archive", "../archive;compress":
            with self.subTest(place):
                job = self.paused_for_three_rotations(f"rotate 9;create;createolddir;olddir {place}")
                self.await_lines(job, 5)
                self.suspend(job)
                self.assertEqual(self.output(), list("12345"))

    def test_a_paused_job_fails_if_files_were_deleted_as_too_old(self):
        for scheme in "rotate 1;create;compress", "rotate 1;create", "rotate 2;copytruncate", "rotate 1;copytruncate":
            with self.subTest(scheme):
                job = self.paused_for_three_rotations(scheme)
                self.assertEqual(job.wait(TIMEOUT), 1)
                self.assertIn(b"lines of 'logs/app.log' may be missing", job.stderr.read())

    def test_the_handler_of_python(self):
        def compress(source, target):
            with open(source, "rb") as plain, gzip.open(target, "wb") as packed:
                shutil.copyfileobj(plain, packed)
            os.remove(source)

        for compresses in False, True:
            with self.subTest(compresses=compresses):
                self.setUp()
                handler = logging.handlers.RotatingFileHandler(self.logs / "app.log", backupCount=30)
                self.addCleanup(handler.close)
                if compresses:
                    handler.namer, handler.rotator = lambda name: name + ".gz", compress
                self.check("logs/app.log", lambda line: handler.emit(logging.makeLogRecord({"msg": line})), handler.doRollover, 1)


class Limits(FollowCase):
    def test_more_logs_rotate_at_once_than_can_be_open(self):
        names = [f"s{number}.log" for number in range(300)]
        writers = [(self.logs / name).open("a", buffering=1) for name in names]
        job = self.launch(self.tail("logs/*.log"), *CHECKPOINTS, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128)))
        for line in range(6):
            for name, writer in zip(names, writers):
                writer.write(f"{name} {line}\n")
            if line == 0:
                self.await_lines(job, len(names))
            if line == 1:
                for name in names:
                    (self.logs / name).rename(self.logs / f"{name}.1")
                    self.append(name, "")
            if line in (3, 5):  # the writers reopen a little later
                for number, name in enumerate(names):
                    writers[number].close()
                    writers[number] = (self.logs / name).open("a", buffering=1) if line == 3 else None
        self.await_lines(job, 6 * len(names))
        self.suspend(job)
        self.assertEqual(sorted(self.output(), key=lambda line: line.split()[0]), [f"{name} {line}" for name in sorted(names) for line in range(6)])

    def test_ten_thousand_files_take_under_300_bytes_each_in_a_checkpoint(self):
        for number in range(10_000):
            self.append(f"service-{number:05}-of-a-fleet.log", f"{number} {'x' * 4200}\n")
        job = self.launch(self.tail("logs/*.log"), "--checkpoint-dir", "state")
        self.until(lambda: (self.folder / "out.txt").exists() and (self.folder / "out.txt").stat().st_size > 4205 * 10_000, pause=0.1)
        self.suspend(job)
        self.assertEqual(len(set(self.output())), 10_000)
        self.assertLess(max(self.folder.glob("state/checkpoint-*")).stat().st_size, 300 * 10_000)

    def test_it_polls_where_inotify_is_not_to_be_had(self):
        for limit in "watches", "instances":
            self.setUp()
            self.append("app.log", "a\n")
            job = self.launch_without_inotify(limit, self.tail("logs/app.log"))
            self.await_lines(job, 1)
            self.append("app.log", "b\n")
            (self.logs / "app.log").rename(self.logs / "app.log.1")
            self.append("app.log", "c\n")
            self.await_lines(job, 3)
            self.suspend(job)
            self.assertEqual(self.output(), ["a", "b", "c"])


class Gaps(FollowCase):
    def test_a_gap_fails_the_job_until_it_is_allowed(self):
        self.append("app.log", "a\n")
        job = self.launch(self.tail("logs/app.log"), *CHECKPOINTS)
        self.await_lines(job, 1)
        self.suspend(job)
        self.write("logs/app.log", "c\n")
        for _ in range(2):
            message = self.osprey("run", "job.yaml", *CHECKPOINTS, status=1)
            self.assertIn("lines of 'logs/app.log' may be missing", message)
            self.assertIn("-D osprey.read.allowGaps=true", message)
        job = self.launch("job.yaml", *CHECKPOINTS, "-D", "osprey.read.allowGaps=true")
        self.await_lines(job, 2)
        self.assertIn("from line 2 on", self.suspend(job))
        self.assertEqual(self.output(), ["a", "c"])


class FirstRelease(FollowCase):
    def test_its_checkpoint_resumes_whether_or_not_the_logs_have_been_rotated(self):
        for rotates in False, True:
            self.setUp()
            shutil.copytree(ROOT / "tests/end_to_end/fixtures/version-1-followed", self.folder, dirs_exist_ok=True, copy_function=shutil.copy)
            self.append("a.csv", "2024-03-01T00:00:04Z\n")
            if rotates:
                (self.logs / "a.csv.1").rename(self.logs / "a.csv.2")
                (self.logs / "a.csv.1.gz").write_bytes(gzip.compress((self.logs / "a.csv").read_bytes()))
                time.sleep(0.02)
                self.write("logs/a.csv", "time\n")
            self.append("a.csv", "2024-03-01T00:00:05Z\n2024-03-01T00:02:00Z\n")
            self.append("b.csv", "6Z\n2024-03-01T00:02:00Z\n")
            job = self.launch("job.yaml", "--checkpoint-dir", "state")
            self.assertEqual(self.next_line(job), "start=2024-03-01T00:00:00Z end=2024-03-01T00:01:00Z rows=7")
            job.kill()


if __name__ == "__main__":
    unittest.main()
