"""What the tests of workers and crashes share: the job of tests/pipelines."""

import functools
import gzip
import os

import model
from harness import TIMEOUT, Case, run
from processes import workers_of


@functools.cache
def problem(events, newer_state):
    return run("run_pipelines", "csv", "-D", f"events={events}").stdout, model.expected(events, newer_state)


class JobCase(Case):
    events = 8000
    newer_state = True

    def setUp(self):
        super().setUp()
        text, self.wanted = problem(self.events, self.newer_state)
        self.input = ["-D", f"events={self.events}", "-D", f"newer_state={self.newer_state}", "-D", f"input={self.write('odd.csv', text)}"]
        self.checkpoints = self.folder / "checkpoints"
        self.checkpointed = ["--checkpoint-dir", self.checkpoints, "-D", "osprey.checkpoint.interval=5ms"]
        self.temporary = self.folder / ("t" * 120)
        self.temporary.mkdir()
        self.environment = {**os.environ, "TMPDIR": str(self.temporary), "OSPREY_RUN_DIR": str(self.folder / "run")}

    def launch(self, *args, **options):
        return self.start("run_pipelines", *args, **{"env": self.environment, **options})

    def await_workers(self, process, count):
        return self.until(lambda: len(found := workers_of(process)) == count and found)

    def latest(self):
        return max((int(mark.name[7:]) for mark in self.checkpoints.glob("latest-*")), default=0)

    def await_checkpoints(self, count):
        wanted = self.latest() + count
        self.until(lambda: self.latest() >= wanted)

    def end(self, process, status=0):
        output, errors = process.communicate(timeout=TIMEOUT)
        self.assertEqual(process.returncode, status, errors.decode())
        return output.decode(), errors.decode()

    def assert_exact(self, text, where=""):
        self.assertEqual(model.differences(text.splitlines(), self.wanted), ([], []), where)

    def written(self, folder):
        return {
            "file": (folder / "all.txt").read_text(),
            "gzip": gzip.decompress((folder / "all.txt.gz").read_bytes()).decode(),
            "parts": "".join(part.read_text() for part in folder.glob("parts/part-*")),
            "own": "".join(part.read_text() for part in folder.glob("own/*")),
        }

    def assert_written(self, folder, where=""):
        for sink, text in self.written(folder).items():
            self.assert_exact(text, f"{sink} {where}")
        self.assertEqual(list(folder.glob("parts/.*")), [])
