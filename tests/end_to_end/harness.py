"""What the end-to-end tests share. CTest gives the build folder and the compiler."""

import os
import select
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("OSPREY_BUILD", ROOT / "build/release"))
CXX = os.environ.get("CXX", "c++")
TIMEOUT = 120
sys.path.insert(0, str(ROOT / "build/wheels"))  # ./dev installs .ci/requirements.txt there


def program(name):
    return str(BUILD / "bin" / name)


def run(name, *args, **options):
    command = [program(name), *map(str, args)]
    return subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT, **options)


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, name, text):
        path = self.folder / name
        path.write_bytes(text.encode())
        return path

    def lines(self, name, *args, **options):
        result = run(name, *args, **options)
        self.assertEqual(result.returncode, 0, result.stderr)
        return sorted(result.stdout.splitlines())

    def next_line(self, process, pipe=None):
        """Reads no further than the line, so that the next wait is a true one."""
        line, pipe = b"", pipe or process.stdout
        while not line.endswith(b"\n"):
            self.assertTrue(select.select([pipe], [], [], TIMEOUT)[0], "timed out")
            line += os.read(pipe.fileno(), 1) or self.fail(f"the output has ended: {getattr(process, 'said', '')}")
        return line[:-1].decode()

    def until(self, condition, pause=0.002):
        deadline = time.monotonic() + TIMEOUT
        while not (answer := condition()):
            self.assertLess(time.monotonic(), deadline, "timed out")
            time.sleep(pause)
        return answer

    def with_retries(self, check):
        """For a check of live rates, which fails if the machine has just stalled. The fifth failure fails the test."""
        for _ in range(4):
            try:
                return check()
            except AssertionError:
                time.sleep(1)
        return check()

    def start(self, name, *args, **options):
        pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        process = subprocess.Popen([program(name), *map(str, args)], **{**pipes, **options})
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process
