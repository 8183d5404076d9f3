"""Checks each NEXMark query against SQLite's answer on the same events."""

import json
import re
import sqlite3
import unittest
from collections import Counter
from datetime import datetime, timedelta, timezone
from functools import cache
from itertools import accumulate
from pathlib import Path

from harness import Case, run

EPOCH, MILLISECOND = datetime(1970, 1, 1, tzinfo=timezone.utc), timedelta(milliseconds=1)
VIEWS, *QUERIES = re.split(r"^-- \d+\n", Path(__file__).with_name("nexmark.sql").read_text(), flags=re.M)
EVENTS = 25_600
# At the fast rate many events share a time. At the slow one, windows are small enough to have ties,
# and the events span two days.
FAST, SLOW = 1_200, 0.2
ONE_TASK, THREE_TASKS, TWO_WORKERS = ["--parallelism", 1], ["--parallelism", 3], ["--parallelism", 3, "--workers", 2]


def lines(query, rate, *flags):
    result = run("nexmark", query, "-D", f"events={EVENTS}", "-D", f"rate={rate}", *flags)
    if result.returncode != 0 or result.stderr:  # a late record would give a warning
        raise AssertionError(result.stderr)
    return result.stdout.splitlines()


def iso(time):
    return (EPOCH + time * MILLISECOND).isoformat(timespec="milliseconds").replace("+00:00", "Z").replace(".000Z", "Z")


@cache
def events_at(rate):
    kinds = "Person", "Auction", "Bid"
    events = [(kinds[int(kind)], fields) for line in lines("events", rate, *ONE_TASK) for kind, fields in json.loads(line).items()]
    for _, fields in events:
        fields.update({name: (datetime.fromisoformat(fields[name]) - EPOCH) // MILLISECOND for name in ("time", "expires") if name in fields})
    return events


@cache
def database_at(rate):
    database = sqlite3.connect(":memory:")
    database.create_function("iso", 1, cache(iso))
    database.create_function("extract", 2, lambda pattern, text: (re.search(pattern, text) or [None, None])[1])
    for kind, fields in events_at(rate):
        database.execute(f"CREATE TABLE IF NOT EXISTS {kind} ({', '.join(fields)})")
        database.execute(f"INSERT INTO {kind} VALUES ({', '.join('?' * len(fields))})", list(fields.values()))
    database.executescript(VIEWS)
    return database


class Nexmark(Case):
    def check(self, rate, *runs):
        self.assertEqual(len(QUERIES), 23)
        for query, sql in enumerate(QUERIES):
            expected = Counter(" ".join(str(value).removesuffix(".0") for value in row) for row in database_at(rate).execute(sql))
            self.assertTrue(expected, f"query {query} has an empty answer")
            for flags in runs:
                with self.subTest(query=query, flags=flags):
                    found = lines(query, rate, *flags)
                    if query == 12:  # its windows go by the clock, so only each bidder's total is known
                        totals = sum((Counter({line.split()[0]: int(line.split()[1])}) for line in found), Counter())
                        found = [f"{bidder} {bids}" for bidder, bids in totals.items()]
                    missing, extra = list(expected - Counter(found)), list(Counter(found) - expected)
                    if query == 18:  # of a key's last bids with equal times, any one is right
                        missing = []
                        self.assertCountEqual([tuple(line.split()[:2]) for line in found], {tuple(line.split()[:2]) for line in expected})
                    self.assertEqual((missing[:3], extra[:3]), ([], []))

    def test_queries_where_events_share_times(self):
        self.check(FAST, ONE_TASK, THREE_TASKS, TWO_WORKERS)

    def test_queries_over_two_days(self):
        self.assertEqual(database_at(SLOW).execute("SELECT count(DISTINCT day) FROM ranked").fetchall(), [(2,)])
        self.check(SLOW, THREE_TASKS)

    def test_the_events_have_the_usual_mix_skew_and_sizes_and_are_a_little_out_of_order(self):
        def mean(expression, table):
            return database_at(FAST).execute(f"SELECT avg({expression}) FROM {table}").fetchone()[0]

        self.assertEqual(Counter(kind for kind, _ in events_at(FAST)), {"Person": EVENTS // 50, "Auction": EVENTS // 50 * 3, "Bid": EVENTS // 50 * 46})
        for share, expression, table in (0.5, "auction % 100 = 0", "bid"), (0.75, "bidder % 100 = 1", "bid"), (0.75, "seller % 100 = 0", "auction"):
            self.assertAlmostEqual(mean(expression, table), share, delta=0.05)
        self.assertAlmostEqual(mean("8 + length(name || email || creditCard || city || state || extra)", "person"), 200, delta=5)
        self.assertAlmostEqual(mean("48 + length(item || description || extra)", "auction"), 500, delta=5)
        self.assertAlmostEqual(mean("32 + length(extra)", "bid"), 100, delta=5)

        times = [fields["time"] for _, fields in events_at(FAST)]
        lag = max(newest - time for newest, time in zip(accumulate(times, max), times))
        self.assertTrue(0 < lag <= 128 * 1000 / FAST, lag)

    def test_wrong_calls(self):
        for args, message in (
            ([], "5  hot items"),
            ([23], "give the number of one query"),
            ([1, 2], "give the number of one query"),
            ([1, "-D", "events=-1"], "events"),
            ([1, "-D", "rate=0"], "rate must be at least"),
        ):
            result = run("nexmark", *args)
            self.assertEqual((result.returncode, result.stdout), (2, ""))
            self.assertIn(message, result.stderr)


if __name__ == "__main__":
    unittest.main()
