"""Changelogs in pipelines, with the measures, the join and the windows that came with them."""

import contextlib
import json
import math
import random
import sqlite3
import statistics
import unittest
from collections import defaultdict

from harness import ROOT
from pipelines import PipelineCase, step


def join(left, right, **properties):
    return {"plugin": "joinChangelogs", "inputs": [left, right], "properties": properties}


class Changelogs(PipelineCase):
    def tables(self, seed, changes=3000):
        """Returns the operators that read them, and a database with their final rows."""
        chance, database = random.Random(seed), sqlite3.connect(":memory:")
        self.addCleanup(database.close)
        makers = {
            "orders": lambda: {"id": chance.randrange(400), "customer": chance.choice([None, *range(30)]), "amount": chance.randrange(4000) / 4},
            "customers": lambda: {"id": chance.randrange(30), "region": chance.choice(["north", "south", "east", None])},
        }
        operators = {}
        for name, make in makers.items():
            rows = [make() | {"op": chance.choice("uuuud")} for _ in range(changes)]
            database.execute(f"CREATE TABLE {name} (id PRIMARY KEY, {', '.join(list(rows[0])[1:])})")
            database.executemany(f"REPLACE INTO {name} VALUES (:{', :'.join(rows[0])})", rows)
            database.execute(f"DELETE FROM {name} WHERE op = 'd'")
            operators |= {f"{name}In": self.source(name, rows), name: step("latest", f"{name}In", by="id", deleteWhen="op == 'd'")}
        return operators, database

    def test_joined_and_regrouped_rows_are_those_of_sql(self):
        for seed, flags in enumerate([[], ["--parallelism", 3], ["--parallelism", 3, "--workers", 2, "-D", "osprey.state.memory=64KB"]]):
            operators, database = self.tables(seed)
            for kind in "inner", "left":
                measures = dict(count="n", sum={"total": "net"}, min={"least": "net"}, countDistinct={"buyers": "customer"}, approxDistinct={"about": "customer"})
                found = self.results(
                    *flags, **operators, large=step("mapValues", "orders", where="amount > 100", compute={"net": "amount - 1"}, select=["customer", "net"]),
                    sales=join("large", "customers", by="customer", type=kind), regions=step("regroup", "sales", by="region", **measures), rows=step("snapshot", "regions"))
                expected = database.execute(f"""SELECT region, count(*), sum(amount - 1), min(amount - 1), count(DISTINCT customer), count(DISTINCT customer)
                                                FROM orders {kind} JOIN customers c ON customer = c.id WHERE amount > 100 GROUP BY region""")
                self.assertCountEqual([tuple(row.values()) for row in found], expected)

            found = self.results(*flags, **operators, spent=step("regroup", "orders", by="customer", max={"most": "amount"}), both=join("spent", "customers"), rows=step("snapshot", "both"))
            expected = database.execute("SELECT customer, max(amount), region FROM orders JOIN customers c ON customer = c.id GROUP BY customer")
            self.assertCountEqual([(row["customer"], row["most"], row["region"]) for row in found], expected)

    def test_a_table_gets_upserts_and_deletes(self):
        operators, database = self.tables(1)
        del operators["customersIn"], operators["customers"]
        self.osprey("run", self.pipeline(**operators, out=step("upsertTable", "orders", table="orders", value="amount")), "--checkpoint-dir", "state", "-D", "osprey.checkpoint.interval=1ms", "--parallelism", 2)
        with contextlib.closing(sqlite3.connect(self.folder / "osprey.db")) as stored:
            self.assertCountEqual([(int(key), float(value)) for key, value in stored.execute("SELECT * FROM orders")], database.execute("SELECT id, amount FROM orders"))

    def test_updates_come_as_the_records_do(self):
        job = self.launch(self.pipeline(
            read=step("readJsonLines", path="-"), totals=step("running", "read", by="k", sum={"total": "n"}), positive=step("mapValues", "totals", where="total > 0"),
            changes=step("updates", "positive", before="old"), out=step("writeJsonLines", "changes")))
        for n, total, change, old in (2, 2, "insert", None), (3, 5, "update", 2), (-9, 5, "delete", 5):
            self.feed(job, {"k": "a", "n": n})
            self.assertEqual(json.loads(self.next_line(job)), {"k": "a", "total": total, "change": change, "old": old and {"k": "a", "total": old}})

    def test_the_last_line_of_a_large_file_wins_at_any_parallelism(self):
        rows = self.write("rows.csv", "key,n\n" + "".join(f"{n % 50},{n}\n" for n in range(400_000)))
        found = self.results("--parallelism", 4, read=step("readCsv", path=str(rows)), last=step("latest", "read", by="key"), rows=step("snapshot", "last"))
        self.assertCountEqual([row["n"] for row in found], range(399_950, 400_000))

    def test_retracting_panes_are_aggregated_again_as_the_refusal_says(self):
        operators = dict(
            read=self.source("in", [{"at": at} for at in (0, 20, 100, 10, 200)]), timed=step("eventTime", "read", field="at", epochUnit="1s", outOfOrder="0s"),
            visits=step("aggregate", "timed", sessions="15s", count="n", allowedLateness="1h", accumulation="retracting"))
        refused = self.pipeline(**operators, sizes=step("aggregate", "visits", by="n", count="visits"), out=step("print", "sizes"))
        self.assertIn("latest with deleteWhen: retraction, and then regroup", self.osprey("run", refused, status=2))
        other = self.pipeline(**operators, panes=step("latest", "visits", by="end", deleteWhen="n > 100"), rows=step("snapshot", "panes"), out=step("print", "rows"))
        self.assertIn("deleteWhen: retraction", self.osprey("check", other, status=2))
        found = self.results(**operators, panes=step("latest", "visits", by=["start", "end"], deleteWhen="retraction"),
                             sizes=step("regroup", "panes", by="n", count="visits"), rows=step("snapshot", "sizes"))
        self.assertCountEqual(found, [{"n": 1, "visits": 2}, {"n": 3, "visits": 1}])

    def test_a_changelog_where_it_would_be_miscounted_is_refused(self):
        operators, _ = self.tables(1, changes=1)
        ends = dict(rows=step("snapshot", "last"), out=step("print", "rows"))
        for last, cause in [
            (step("aggregate", "orders", count="n"), "orders gives a changelog, and this would take each change for a new record"),
            (step("regroup", "ordersIn", count="n"), "put latest or running before it"),
            (step("regroup", ["orders", "customers"], count="n"), "changelogs cannot be merged"),
            (join("orders", "customers", by=["a", "b"]), "by is [a, b], but the key of its second input is [id]"),
        ]:
            self.assertIn(cause, self.osprey("check", self.pipeline(**operators, last=last, **ends), status=2))
        merged = self.pipeline(a=operators["ordersIn"], b=operators["customersIn"], last=step("latest", ["a", "b"], by="id"), **ends)
        self.assertIn("merged streams have no order", self.osprey("check", merged, status=2))

    def rows(self, name, text, by="id", **properties):
        return {f"{name}In": step("readCsv", path=str(self.write(f"{name}.csv", text)), **properties), name: step("latest", f"{name}In", by=by)}

    def test_sums_are_exact_at_any_parallelism(self):
        chance = random.Random(1)
        amounts = [chance.randrange(10**6) / 100 for _ in range(2000)] + [1e16, -1e16]
        rows = self.rows("rows", "id,v\n" + "".join(f"{id},{amount}\n" for id, amount in enumerate(amounts)))
        for tasks in 1, 3:
            self.assertEqual(self.results("--parallelism", tasks, **rows, all=step("regroup", "rows", sum={"s": "v"}), end=step("snapshot", "all")), [{"s": math.fsum(amounts)}])

    def test_rows_that_pass_do_not_fail_the_job(self):
        operators = self.rows("orders", "id,cur,amount\n1,eur,5\n2,none,1\n") | self.rows("rates", "id,rate\n" + "".join(f"c{n},1\n" for n in range(20000)) + "eur,2\n")
        found = self.results(**operators, both=join("orders", "rates", by="cur", type="left"), worth=step("mapValues", "both", compute={"eur": "amount * rate"}, select=["id", "eur"]), end=step("snapshot", "worth"))
        self.assertCountEqual(found, [{"id": 1, "eur": 10}, {"id": 2, "eur": None}])
        rows, ends = self.rows("rows", "id,v\n1,5\n2,1O\n2,10\n3,x\n"), dict(end=step("snapshot", "all"))
        self.assertIn("With skipBadRecords", self.osprey("run", self.pipeline(**rows, all=step("regroup", "rows", sum={"s": "v"}), **ends, out=step("print", "end")), status=1))
        self.assertEqual(self.results(**rows, all=step("regroup", "rows", sum={"s": "v"}, skipBadRecords=True), **ends), [{"s": 15}])

    def test_a_value_that_is_the_same_key_is_still_an_update(self):
        self.assertEqual([row["v"] for row in self.results(**self.rows("rows", "id,v\n1,2\n1,2.0\n1,2.0\n", asText="v"), all=step("updates", "rows"))], ["2", "2.0"])

    def test_keys_and_flags_as_people_write_them(self):
        rows = self.rows("rows", 'id,d\n"",no\n,0\na,\nb,0\nb,YES\n')
        rows["rows"]["properties"]["deleteWhen"] = "d"
        self.osprey("run", self.pipeline(**rows, out=step("upsertTable", "rows", table="t")))
        with contextlib.closing(sqlite3.connect(self.folder / "osprey.db")) as stored:
            self.assertCountEqual(stored.execute("SELECT key FROM t"), [("",), ("\\N",), ("a",)])
        operators = self.rows("l", "x,y\n1,2\n", by=["x", "y"]) | self.rows("r", "x,y,v\n1,2,right\n2,1,wrong\n", by=["y", "x"])
        self.assertEqual(self.results(**operators, both=join("l", "r"), end=step("snapshot", "both")), [{"x": 1, "y": 2, "v": "right"}])

    def test_the_sample_in_both_languages(self):
        self.assertEqual(self.lines("live_revenue", "--parallelism", 2), ["north 1 25", "south 2 47.5"])
        self.assertEqual(self.lines("osprey", "run", ROOT / "samples/live_revenue.yaml"), ["region=north orders=1 revenue=25", "region=south orders=2 revenue=47.5"])


class Records(PipelineCase):
    def test_statistics_in_local_days(self):
        chance, days = random.Random(1), defaultdict(list)
        rows = [{"at": 1743202800 + 600 * n, "ms": chance.randrange(1, 100)} for n in range(24 * 6 + 23 * 6)]  # from 29 March 2025 in Berlin
        for n, row in enumerate(rows):
            days[n >= 24 * 6].append(row["ms"])
        found = self.results(
            "--parallelism", 2, read=self.source("in", rows), timed=step("eventTime", "read", field="at", epochUnit="1s"),
            daily=step("aggregate", "timed", calendar="day", timeZone="Europe/Berlin", stddev={"spread": "ms"}, quantiles={"q": "ms"}, quantilesAt=[0.5, 0.999],
                       approxDistinct={"kinds": "ms"}, top={"slowest": "ms"}, topCount=2))
        self.assertEqual([row["end"] for row in found], ["2025-03-29T23:00:00Z", "2025-03-30T22:00:00Z"])
        for row, values in zip(found, days.values()):
            self.assertAlmostEqual(row["spread"], statistics.stdev(values))
            self.assertEqual((row["q"], row["kinds"]), ({"p50": statistics.median_low(values), "p99_9": max(values)}, len(set(values))))
            self.assertEqual([each["ms"] for each in row["slowest"]], sorted(values)[:-3:-1])

    def test_a_day_is_in_the_zone_of_the_event_time(self):
        found = self.results(read=self.source("in", [{"t": "2025-10-26 00:30"}]), timed=step("eventTime", "read", field="t", timeZone="Europe/Berlin"), daily=step("aggregate", "timed", calendar="day", count="n"))
        self.assertEqual(found, [{"start": "2025-10-25T22:00:00Z", "end": "2025-10-26T23:00:00Z", "n": 1}])

    def test_as_of_join(self):
        operators = {}
        for name, rows in ("trades", [{"at": at} for at in (1, 5, 7, 30)]), ("quotes", [{"at": 5, "bid": 10}, {"at": 2, "bid": 9}, {"at": 8, "bid": 11}]):
            operators |= {f"{name}In": self.source(name, [{"symbol": "A"} | row for row in rows]), name: step("eventTime", f"{name}In", field="at", epochUnit="1s")}
        found = self.results(**operators, both={"plugin": "asOfJoin", "inputs": ["trades", "quotes"], "properties": {"by": "symbol", "maxAge": "10s"}})
        self.assertEqual([(row["at"], row.get("bid")) for row in found], [(1, None), (5, 10), (7, 10), (30, None)])


if __name__ == "__main__":
    unittest.main()
