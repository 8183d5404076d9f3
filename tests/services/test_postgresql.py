import contextlib
import os
import random
import signal
import time

import everything
from case import database, defined
from harness import run
from pipelines import PipelineCase, step
from processes import freeze
from servers import PASSWORD


class PostgresCase(PipelineCase):
    def setUp(self):
        super().setUp()
        self.server = database()
        self.server.start()
        self.server.run("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        self.store = defined(tables_store=self.server.url)

    def platform(self, *args, status=0, **options):
        result = run("platform", *args, *self.store, **self.options, **options)
        self.assertEqual(result.returncode, status, result.stderr)
        return result.stderr if status else result.stdout

    def put(self, rows, *flags, status=0, table="t", **properties):
        return self.osprey("run", self.pipeline(read=self.source("in", rows), out=step("writeTable", "read", table=table, **properties)), *self.store, *flags, status=status)

    def columns(self, table):
        return dict(self.server.rows(f"SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = '{table}'::regclass AND attnum > 0"))


class Structs(PostgresCase):
    def test_the_suite_of_tables(self):
        """Without the case that reads a struct as one text, since each field is a column here."""
        left_out = "--test-case-exclude=*that of format 1"
        result = run("osprey_tests", "--source-file=*/tests/tables/any_store*", left_out, env={**os.environ, "OSPREY_TEST_STORE": self.server.url})
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)

    def test_every_kind_of_field_is_a_column_and_comes_back(self):
        rows = everything.rows()
        self.platform("copy", "-", "table", input=everything.as_lines(rows))
        self.assertLessEqual({"id": "numeric(20,0)", "time": "timestamp with time zone", "day": "date", "took": "interval", "tags": "text[]", "leg_size": "smallint", "legs": "jsonb"}.items(), self.columns("everything").items())
        self.assertEqual(everything.of_lines(self.platform("copy", "table", "-")), rows)

    def test_an_existing_table_keeps_its_types_and_other_columns(self):
        self.server.run("""CREATE TABLE orders ("ID" int PRIMARY KEY, customer varchar(3), amount numeric(6, 2), placed timestamp, note text, seen int DEFAULT 5);
                           INSERT INTO orders ("ID", seen) VALUES (1, 9)""")
        order = dict(id=1, customer="ann", amount=0.1 + 0.2, placed="2024-03-14T09:30:00Z", note="a\0b'); --")
        self.write("orders.jsonl", everything.as_lines([order, order | dict(id=2, note=None)]))
        self.platform("postgresql")
        self.assertCountEqual(self.server.rows("TABLE orders"), [(1, "ann", 0.3, "2024-03-14T09:30:00", "a\ufdd000b'); --", 9), (2, "ann", 0.3, "2024-03-14T09:30:00", None, 5)])
        self.write("orders.jsonl", everything.as_lines([order | dict(customer="anna")]))
        for change, cause in ("", "value too long for type character varying(3)"), ("ALTER TABLE orders DROP note", "no column for the field 'note'"), ("ALTER TABLE orders DROP CONSTRAINT orders_pkey", "no primary key"):
            self.server.run(change)
            self.assertIn(cause, self.platform("postgresql", status=1))


class Records(PostgresCase):
    def test_columns_follow_the_fields_and_names_stay_text(self):
        table, odd = 'my "table"; --', 'a"b {0} $1'
        self.put([{"id": 1, "n": 1, "at": "2024-03-14T09:30:00Z", odd: {"x": [1]}, "later": None}], table=table, by="id")
        self.assertEqual(self.columns('"my ""table""; --"'), {"id": "numeric", "n": "numeric", "at": "timestamp with time zone", odd: "jsonb"})
        self.put([{"id": "007", "n": "n/a", "later": True}, {"id": 7, "n": 2.5}], table=table, by="id")
        self.assertCountEqual(self.server.rows('SELECT id, n, later FROM "my ""table""; --"'), [("1", "1", None), ("007", "n/a", True), ("7", "2.5", None)])

    def test_every_text_and_name_comes_back(self):
        rows = [{"id": text, "xmin": text, "xmin_": 1, "doc": {"a": text}} for text in ["a\0", "a\\x00", "a\\u0000", "a\ufdd000", "a\ufdd022", "C:\\xfer"]]
        self.put(rows, by="id")
        self.assertIn(("C:\\xfer", 1), self.server.rows("SELECT xmin_, xmin__ FROM t"))
        ids = self.source("ids", [{"id": row["id"]} for row in rows])
        self.assertEqual(self.results(*self.store, read=ids, found=step("lookUp", "read", table="t", by="id")), rows)

    def test_a_changelog_with_nulls_in_its_key(self):
        rows = [{"a": a, "b": b, "n": n} for a, b, n in [(1, None, 1), (None, None, 2), (1, "x", 3), (1, None, 4), (None, None, 0)]]
        for by, expected in (["a", "b"], [(1, None, 4), (1, "x", 3)]), (["a"], [(1, None, 4)]):
            job = self.launch(self.pipeline(read=step("readJsonLines", path="-"), last=step("latest", "read", by=by, deleteWhen="n == 0"), out=step("upsertTable", "last", table=f"t{len(by)}")), *self.store)
            self.feed(job, *rows[:3])
            self.until(lambda: self.server.rows(f"SELECT to_regclass('t{len(by)}')") != [(None,)])
            self.feed(job, *rows[3:])
            self.end(job)
            self.assertCountEqual(self.server.rows(f"SELECT a, b, n FROM t{len(by)}"), expected)

    def test_look_ups_in_the_users_own_table(self):
        self.server.run("CREATE TABLE shops (id int PRIMARY KEY, city text, rate numeric); INSERT INTO shops VALUES (1, 'Oslo', 1.50)")
        read = self.source("in", [{"shop": 1}, {"shop": 2}, {"shop": "x"}])
        self.assertEqual(self.results(*self.store, read=read, found=step("lookUp", "read", table="shops", by="shop")), [{"shop": 1, "city": "Oslo", "rate": 1.5}, {"shop": 2}, {"shop": "x"}])
        self.assertEqual(self.results(*self.store, read=read, found=step("lookUp", "read", table="shops", by="shop", missing="drop", **{"as": "city"})), [{"shop": 1, "city": "Oslo"}])
        self.assertIn("no column for the field 'size'", self.put([{"id": 1, "size": 2}], table="shops", by="id", status=1))

    def test_the_key_is_the_constraint_with_its_name_and_other_columns_stay(self):
        self.server.run("CREATE TABLE t (id serial PRIMARY KEY, sku int UNIQUE, name text NOT NULL, v int); INSERT INTO t (sku, name, v) VALUES (2, 'b', 1), (1, 'a', 1)")
        self.put([{"sku": 1, "v": 9}], by="sku", value="v")
        self.assertEqual(self.server.rows("SELECT sku, name, v FROM t ORDER BY sku"), [(1, "a", 9), (2, "b", 1)])
        self.assertIn("its key is (id)", self.put([{"v": 1, "name": "x"}], by="v", value="name", status=1))

    def test_bytes_json_and_local_times_in_a_published_database(self):
        self.server.run("CREATE PUBLICATION everything FOR ALL TABLES; CREATE TABLE t (id int PRIMARY KEY, raw bytea, doc jsonb, at timestamptz, day date)")
        self.addCleanup(self.server.run, "DROP PUBLICATION everything")
        source = self.source("in", [{"id": 1, "raw": "/wA=", "doc": '{"a": 1}', "at": "2024-01-01 10:00:00.5", "day": "13.04.2024"}])
        source["properties"]["timeZone"] = "Europe/Berlin"
        self.osprey("run", self.pipeline(read=source, out=step("writeTable", "read", table="t", by="id"), own=step("writeTable", "read", table="own", by="id")), *self.store)
        self.assertEqual(self.server.rows("SELECT raw, doc, at AT TIME ZONE 'UTC' AS at, day FROM t"), [("\\xff00", {"a": 1}, "2024-01-01T09:00:00.5", "2024-04-13")])
        self.assertEqual(self.results(*self.store, read=self.source("ids", [{"id": 1}]), found=step("lookUp", "read", table="t", by="id"))[0]["raw"], "/wA=")
        self.assertRegex(self.put([{"id": 1, "day": "03/04/2024"}], by="id", status=1), "column 'day'.*03/04/2024")


class Outages(PostgresCase):
    def test_kills_of_the_job_and_the_server(self):
        chance, log = random.Random(1), self.write("in.csv", "k,n\n")
        file = self.pipeline(read=step("readCsv", path=str(log), follow=True), sums=step("running", "read", by="k", count="n"), out=step("upsertTable", "sums", table="t"))
        for round in range(1, 7):
            job = self.launch(file, *self.store, "--checkpoint-dir", "state", "-D", "osprey.checkpoint.interval=10ms", "--parallelism", chance.randint(1, 3))
            with open(log, "a") as lines:
                lines.writelines(f"{k},1\n" for k in range(5000))
            time.sleep(chance.uniform(0.05, 0.3))
            if round % 3 == 0:
                self.server.kill()
                self.server.start()
                self.until(lambda: job.poll() or self.server.rows("SELECT to_regclass('t')") != [(None,)] and self.server.rows("SELECT min(n), max(n), count(*) FROM t") == [(round, round, 5000)], pause=0.05)
            self.assertIsNone(job.poll(), job.poll() and job.stderr.read())
            job.kill()
            job.wait()

    def test_refusals_are_quick_and_show_no_password(self):
        url = self.server.url
        for store, status, cause in [
            (url.replace(PASSWORD, PASSWORD + "x"), 1, "password authentication failed"), (url + "x", 1, 'database "postgresx" does not exist'),
            (url.replace(PASSWORD, "x@" + PASSWORD), 2, "%40"), (f"{url}?password={PASSWORD}&nonsense=1", 2, "postgresql://"),
        ]:
            errors = self.put([{"k": 1}], *defined(tables_store=store), by="k", status=status)
            self.assertIn(cause, errors)
            self.assertNotIn(PASSWORD, errors)
        self.put([{"k": 1}], *defined(tables_store=url.replace(":" + PASSWORD, ""), tables_password=PASSWORD), by="k")
        with contextlib.ExitStack() as undo:
            undo.callback(self.server.process.send_signal, signal.SIGCONT)
            freeze(self.server.process.pid)
            self.assertRegex(self.put([{"k": 1}], *defined(tables_timeout="1s"), by="k", status=1), "cannot reach PostgreSQL at .* within 1s.*does not answer")
