"""Runs each sample and workload as a user would, against answers worked out here."""

import contextlib
import json
import random
import re
import resource
import signal
import sqlite3
import time
import unittest
from collections import Counter
from datetime import datetime, timedelta
from pathlib import Path

from harness import TIMEOUT, Case, run


def ticks_and_candles(count):
    pick = random.Random(1)
    ticks = [(n / 4, f"S{pick.randrange(9)}", pick.randrange(1, 9999) / 100, pick.randrange(99)) for n in range(count)]
    minutes = {}
    for second, symbol, price, volume in ticks:
        minutes.setdefault((symbol, second // 60 * 60), []).append((price, volume))

    def iso(second):
        return (datetime(2024, 3, 14) + timedelta(seconds=second)).isoformat() + "Z"

    candles = ["symbol,minute,open,high,low,close,volume"]
    for (symbol, minute), rows in minutes.items():
        prices, volumes = zip(*rows)
        candles.append(f"{symbol},{iso(minute)},{prices[0]:g},{max(prices):g},{min(prices):g},{prices[-1]:g},{sum(volumes)}")
    ticks.sort(key=lambda tick: tick[0] + pick.uniform(0, 5))
    rows = [",".join(map(str, [iso(second), *rest])) for second, *rest in ticks]
    return "\n".join(["time,symbol,price,volume", *rows]), sorted(candles)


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
        log = self.write("new-year.log", line.format("Dec 31", "root") + line.format("Jan 1", "root"))
        days = [burst.split()[1][:10] for burst in self.lines("login_bursts", log, "-D", "year=2025", "-D", "threshold=1")]
        self.assertEqual(days, ["2025-12-31", "2026-01-01"])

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

    def test_stock_ticker(self):
        self.assertIn("ACME,2026-03-04T14:30:00Z,100.05,100.4,99.95,99.95,1000", self.lines("stock_ticker"))
        text, candles = ticks_and_candles(100_000)
        ticks, output = self.write("ticks.csv", text), self.folder / "candles.csv"
        self.assertEqual(self.lines("stock_ticker", "-", input=text), candles)
        self.assertEqual(self.lines("stock_ticker", ticks, "--parallelism", 3, "-D", f"output={output}"), [])
        self.assertEqual(sorted(output.read_text().splitlines()), candles)

        head = self.start("stock_ticker", ticks)
        self.next_line(head)
        head.stdout.close()
        self.assertEqual((head.wait(TIMEOUT), head.stderr.read()), (0, b""))

        def fill_the_disk():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

        result = run("stock_ticker", ticks, "-D", f"output={output}", preexec_fn=fill_the_disk)
        self.assertEqual(result.returncode, 1)
        self.assertIn(f"cannot write '{output}'", result.stderr)

    def test_the_key_that_a_message_names_settles_the_doubt(self):
        for time_, price in (("01/02/1970", "1"), ("2678400", "1"), ("01/02/70", "1"), ("1970-02-01", '"1,000"')):
            ticks = self.write("ticks.csv", f"time,symbol,price,volume\n{time_},A,{price},1\n")
            key = re.search(r"\(or -D (\S+)\)", run("stock_ticker", ticks).stderr)[1]
            self.assertRegex(self.lines("stock_ticker", ticks, "-D", key)[0], "^A,1970-02-01T00:00:00Z,1")

    def test_ad_report(self):
        clicks = ["clicks country Kenya 2", "clicks country Norway 1", "clicks gender F 3"]
        countries = [f"impressions country {each}" for each in ("Kenya 3", "Norway 2", "Peru 1")]
        genders = [f"impressions gender {each}" for each in ("F 3", "M 2", "UNKNOWN 1")]
        self.assertEqual(self.lines("ad_report"), clicks + countries + genders)
        self.assertEqual(self.lines("ad_report", "-D", "table=ads", "--workers", 2, cwd=self.folder), [])
        with contextlib.closing(sqlite3.connect(self.folder / "osprey.db")) as database:
            rows = [" ".join(row) for row in database.execute("SELECT key, value FROM ads")]
        self.assertEqual(rows, clicks + countries + genders)
        plan = run("ad_report", "--print-dag", "-D", "osprey.operators.filterImps.parallelism=3").stdout
        tasks = dict(re.findall(r"(\w+):\w+Producer\[.*?\]_\d+\{(\d+)\}", plan))
        self.assertEqual([tasks[name] for name in ("filterImps", "filterClicks", "impClickJoin")], ["3", "5", "10"])

    def test_audit_monitor_alerts_as_its_log_grows_and_rotates(self):
        self.assertEqual(len(self.lines("audit_monitor", cwd=self.folder)), 4)
        with contextlib.closing(sqlite3.connect(self.folder / "osprey.db")) as database, database:
            database.execute("INSERT INTO sensitive_paths VALUES ('/secrets/', 'keys')")

        def log(minute, allowed, path):
            with open(self.folder / "audit.log", "a") as file:
                file.write(f"2026-01-01 00:{minute:02}:00,000 INFO a: allowed={allowed}\tugi=eve\tcmd=open\tsrc={path}\tdst=null\n")

        def alert():
            found = json.loads(self.next_line(process))
            return found["reason"], found["path"]

        log(0, "true", "/secrets2/a")
        log(0, "true", '/secrets/a "b"')
        rules = self.write("rules.yaml", "sensitive: []\ndenials: {limit: 3, window: 5min, outOfOrder: 0s}")
        process = self.start("audit_monitor", self.folder / "audit.log", "--config", rules, cwd=self.folder)
        self.assertEqual(alert(), ("SensitivePath", '/secrets/a "b"'))
        for minute in (1, 4, 7):
            log(minute, "false", f"/{minute}")
        (self.folder / "audit.log").rename(self.folder / "audit.log.1")
        log(8, "false", "/8")
        self.assertEqual(alert(), ("TooManyDenials", "/8"))

        def wakings():
            statuses = "".join(path.read_text() for path in Path(f"/proc/{process.pid}/task").glob("*/status"))
            return sum(map(int, re.findall(r"ctxt_switches:\s+(\d+)", statuses)))

        def wakings_per_second():
            before, start = wakings(), time.monotonic()
            time.sleep(2)
            return (wakings() - before) / (time.monotonic() - start)

        self.with_retries(lambda: self.assertLess(wakings_per_second(), 20))
        process.terminate()
        self.assertEqual(process.communicate(timeout=TIMEOUT)[0], b"")
        self.assertEqual(process.returncode, 0)

    def test_workloads_agree_with_their_plain_loops(self):
        text = self.write("text", run("plain_loops", "text", 300_000).stdout)
        timed = [[name, 1_500_000] for name in ("ads", "sliding", "session", "join")]
        for workload in (["keyed", 3_000_000], ["named", 200_000, "keys=1000"], ["words", text], *timed):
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
