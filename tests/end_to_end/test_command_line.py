"""What `osprey::run` does with flags, failures, signals and a terminal."""

import json
import os
import pty
import re
import signal
import subprocess
import time
import unittest

from harness import TIMEOUT, Case, program, run


class Flags(Case):
    def refused(self, code, message, *args):
        result = run("word_count", *args)
        self.assertEqual((result.returncode, result.stdout), (code, ""))
        self.assertIn(message, result.stderr)
        self.assertEqual(result.stderr.count("\n"), 1, result.stderr)

    def test_a_wrong_call_gives_2(self):
        self.refused(2, "unknown flag --paralelism; did you mean --parallelism?", "--paralelism", 2)
        self.refused(2, "--parallelism: osprey.parallelism: expected a whole number", "--parallelism", "two")
        self.refused(2, "--parallelism", "--parallelism")
        self.refused(2, "expected KEY=VALUE", "-D", "x")
        self.refused(2, "expected text, dot, json or svg", "--print-dag=png")
        self.refused(2, "absent.yaml", "--config", "absent.yaml")
        wrong = self.write("app.yaml", "osprey:\n  batch:\n    sise: 2\n")
        self.refused(2, "app.yaml:3: unknown key osprey.batch.sise; did you mean osprey.batch.size?", "--config", wrong)

    def test_a_failure_gives_1(self):
        self.refused(1, "read failed: cannot read '--odd'", "--", "--odd")
        self.refused(1, "cannot read '[a,b]*.[ch]'", "[a,b]*.[ch]")
        with open("/dev/full", "w") as full:
            result = subprocess.run([program("word_count")], stdout=full, stderr=subprocess.PIPE, timeout=TIMEOUT)
        self.assertEqual(result.returncode, 1)
        self.assertIn(b"cannot write to stdout", result.stderr)

    def test_what_nothing_uses_is_a_warning(self):
        result = run("entities", "stray", "-Dunused=1", "-D", "osprey.operators.none*.parallelism=2")
        self.assertEqual(result.returncode, 0)
        for warning in ("nothing reads unused", "'none*' matches no operator", "the arguments: stray"):
            self.assertIn(warning, result.stderr)

    def test_printing_reads_no_input_and_runs_no_later_code(self):
        self.assertIn("Topology DAG", self.lines("word_count", "--print-dag", "absent"))
        self.assertNotIn("rows=", run("workloads", "keyed", 1, "--print-dag").stdout)
        self.assertTrue(run("entities", "--print-dag=dot").stdout.startswith("digraph"))
        plan = json.loads(run("entities", "--print-dag=json", "--parallelism", 2).stdout)
        self.assertEqual(plan["stages"], [[1], [3, 4, 5], [7, 8], [9]])
        self.assertIn("--print-config", run("entities", "--help").stdout)

    def test_print_config_shows_where_each_value_came_from(self):
        early = self.write("early.yaml", "osprey: {parallelism: 2, chaining: false}\nstop_words: /dev/zero\n")
        late = self.write("late.yaml", "\nstop_words: /dev/null\n")
        shown = run("word_count", "--parallelism", 3, "--config", early, "--config", late, "--print-config").stdout
        self.assertRegex(shown, r"osprey.parallelism: 3 +# --parallelism")
        self.assertRegex(shown, r"osprey.chaining: false +# .*early.yaml:1")
        self.assertRegex(shown, r"stop_words: /dev/null +# .*late.yaml:2")
        self.assertRegex(shown, r"osprey.batch.size: 1024 +# default")


class Signals(Case):
    def feed(self, process, text):
        """Returns once the job has read `text`, since more than a pipe holds has gone in after it."""
        process.stdin.write(text + b"\n" * (1 << 20))
        process.stdin.flush()

    def test_one_signal_drains(self):
        for number in (signal.SIGINT, signal.SIGTERM):
            process = self.start("word_count", "-", "--parallelism", 2)
            self.feed(process, b"a b a\n" * 50_000)
            process.send_signal(number)
            self.assertEqual(process.wait(TIMEOUT), 128 + number)
            self.assertEqual(sorted(process.stdout.read().splitlines()), [b"a 100000", b"b 50000"])

    def test_a_second_signal_aborts(self):
        process = self.start("word_count", "-")
        self.feed(process, b"".join(b"w%d\n" % n for n in range(100_000)))
        process.send_signal(signal.SIGINT)
        self.assertIn(b"stopping", process.stderr.readline())
        self.assertIsNone(process.poll())  # nobody reads its results
        time.sleep(0.3)  # a quicker repeat counts as the same signal
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(TIMEOUT), -signal.SIGINT)

    def test_an_idle_job_does_not_wake(self):
        def wakings():
            total = 0
            for thread in os.scandir(f"/proc/{process.pid}/task"):
                with open(f"{thread.path}/status") as status:
                    total += sum(map(int, re.findall(r"ctxt_switches:\s+(\d+)", status.read())))
            return total

        process = self.start("word_count", "-", "--parallelism", 4)
        self.feed(process, b"a\n")
        counts = [-1, wakings()]
        while counts[-1] != counts[-2] and len(counts) < 40:
            time.sleep(0.3)
            counts.append(wakings())
        self.assertEqual(counts[-1], counts[-2])

    def test_progress_shows_on_a_terminal_and_is_erased(self):
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        process = self.start("word_count", "-", stderr=terminal)
        process.stdin.write(b"a\nb\n")
        process.stdin.flush()
        shown = b""
        while b"2 records in" not in shown:
            shown += os.read(screen, 4096)
        process.stdin.close()
        self.assertEqual(process.wait(TIMEOUT), 0)
        os.write(terminal, b"$")
        while not shown.endswith(b"$"):
            shown += os.read(screen, 4096)
        self.assertTrue(shown.endswith(b"\r\x1b[K$"), shown)


if __name__ == "__main__":
    unittest.main()
