"""Runs each sample and workload as a user would, against answers worked out here."""

import random
import re
import unittest
from collections import Counter

from harness import Case, run


class Samples(Case):
    def test_entities(self):
        for tasks in (1, 3):
            self.assertEqual(self.lines("entities", "--parallelism", tasks), ["a 1 2", "a 2 2", "a 3 2", "d 3 2"])

    def test_word_count_matches_a_counter(self):
        pick = random.Random(1)
        words = ["Fish", "fish", "naïve", "流", "42", "the"] + [f"w{n}" for n in range(5000)]
        text = "".join(pick.choice(words) + pick.choice([" ", ", ", "\n", "\r\n"]) for _ in range(500_000))
        counts = Counter(re.findall(rb"[a-z0-9\x80-\xff]+", text.encode().lower()))
        del counts[b"the"]
        expected = sorted(f"{word.decode()} {count}" for word, count in counts.items())
        stop = f"stop_words={self.write('stop', 'The' + chr(13) + chr(10))}"
        self.assertEqual(self.lines("word_count", self.write("text", text), "-D", stop, "--parallelism", 3), expected)
        self.assertEqual(self.lines("word_count", "-", "-D", stop, "--parallelism", 2, input=text), expected)

    def test_word_count_runs_on_its_own_input(self):
        self.assertIn("osprey 2", self.lines("word_count"))

    def test_audit_report_counts_other_lines_on_stderr(self):
        line = "INFO audit: allowed={}\tugi={} (auth:SIMPLE)\tip=/192.0.2.1\tcmd=open\tsrc=/cmd=x\n"
        log = line.format("true", "a/host@R") + line.format("false", "a@R") + "\nnoise\n" + line.format("maybe", "b")
        result = run("audit_report", self.write("log", log))
        self.assertEqual(result.stdout, "a open 2 1\n")
        self.assertEqual(result.stderr.count("skipped 1 line"), 2)

    def test_login_bursts(self):
        bursts = ["2001:db8::9 2025-03-04T10:15:02Z 5", "203.0.113.7 2025-03-04T09:30:05Z 6"]
        self.assertEqual(self.lines("login_bursts", "-D", "year=2025", "--parallelism", 3), bursts)
        self.assertEqual(self.lines("login_bursts", "-D", "year=2025", "-D", "gap=20s"), bursts[:1])
        line = "{} 10:00:00 h sshd[1]: Failed password for {} from 192.0.2.1 port 1 ssh2\n"
        log = line.format("Jan 1", "message repeated 9 times from 192.0.2.9 port 1") + line.format("Feb 30", "root")
        result = run("login_bursts", "-", "-D", "year=2025", "-D", "threshold=1", input=log)
        self.assertEqual(result.stdout, "192.0.2.1 2025-01-01T10:00:00Z 1\n")
        self.assertIn("Feb 30", result.stderr)

    def test_leaderboard(self):
        result = run("leaderboard", "--parallelism", 2)
        blue = [line for line in result.stdout.splitlines() if "blue" in line]
        self.assertEqual(
            blue, ["+ 1 blue 5 early", "- 1 blue 5 early", "+ 1 blue 5 on-time", "- 1 blue 5 on-time", "+ 1 blue 11 late"]
        )
        self.assertEqual(result.stderr, "9 points for red came too late\n")

    def test_silent_sensors(self):
        alerts = ["pump 2026-03-04T09:00:10Z 2026-03-04T09:00:25Z", "valve 2026-03-04T09:00:40Z 2026-03-04T09:01:10Z"]
        self.assertEqual(self.lines("silent_sensors", "--parallelism", 3), alerts)

    def test_trade_quotes(self):
        spreads = [line.split(maxsplit=3)[3] for line in self.lines("trade_quotes", "--parallelism", 2)]
        self.assertEqual(spreads, ["(99.9, 100.1)", "(100, 100.2)", "null", "(41.5, 41.7)"])

    def test_workloads_agree_with_their_plain_loops(self):
        text = self.write("text", run("plain_loops", "text", 300_000).stdout)
        timed = [[name, 1_500_000] for name in ("ads", "sliding", "session", "join")]
        for workload in (["keyed", 3_000_000], ["words", text], *timed):
            expected = self.lines("plain_loops", *workload)[0].split()[:2]
            self.assertNotEqual(expected[0], "rows=0")
            for tasks in (1, 2):
                self.assertEqual(self.lines("workloads", *workload, "--parallelism", tasks)[0].split()[:2], expected)

    def test_word_count_does_not_hold_its_input(self):
        def peak_after(megabytes):
            for _ in range(megabytes):
                process.stdin.write(megabyte)
            process.stdin.flush()
            with open(f"/proc/{process.pid}/status") as status:
                return int(re.search(r"VmHWM:\s+(\d+)", status.read())[1])

        megabyte = "".join(f"word{n % 1000:04} and\n" for n in range(80_000)).encode()
        process = self.start("word_count", "-", "--parallelism", 2)
        early = peak_after(10)
        self.assertLess(peak_after(90) - early, 4096)


if __name__ == "__main__":
    unittest.main()
