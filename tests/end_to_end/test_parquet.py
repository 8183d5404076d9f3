"""Parquet, against pyarrow and DuckDB."""

import random
import subprocess
import sys
import time
import unittest
import uuid
from datetime import date, datetime, timedelta, timezone
from datetime import time as clock
from decimal import Decimal

import everything
from harness import TIMEOUT, program, run
from pipelines import PipelineCase, step

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

UTC = timezone.utc
MOMENTS = [datetime(2024, 3, 14, 9, 30, 0, 123456), datetime(9999, 12, 31, 23, 59, 59), datetime(1500, 1, 1, 0, 0, 0, 500)]
COLUMNS = {
    "small": (pa.int8(), [-128, 127]), "large": (pa.int64(), [-(2**63), 2**63 - 1]), "single": (pa.float32(), [0.1, -3e38, float("inf")]), "double": (pa.float64(), [0.1, 2.0, 5e-324]),
    "flag": (pa.bool_(), [True, False]), "Unit Price": (pa.decimal128(38, 4), [Decimal("0.1000"), Decimal("-" + "9" * 34 + ".9999")]), "text": (pa.string(), ["", "007", "größe\n\"", "true"]),
    "bytes": (pa.binary(), [b"", b"\0\xff"]), "day": (pa.date32(), [date(1, 1, 1), date(2024, 2, 29)]), "clock": (pa.time64("us"), [clock(23, 59, 59, 999999)]),
    "instant": (pa.timestamp("us", "UTC"), [each.replace(tzinfo=UTC) for each in MOMENTS]), "local": (pa.timestamp("us"), MOMENTS), "nothing": (pa.int32(), []),
    "list": (pa.list_(pa.list_(pa.int32())), [[], [None, [1, None]]]), "map": (pa.map_(pa.int32(), pa.string()), [[], [(1, "a"), (-2, None)]]),
    "struct": (pa.struct({"at": pa.timestamp("ms", "UTC"), "legs": pa.list_(pa.struct({"fee": pa.decimal128(5, 2), "raw": pa.binary()}))}),
               [{"at": datetime(2024, 1, 1, tzinfo=UTC), "legs": [{"fee": Decimal("1.50"), "raw": b"\x80"}, None]}, {"at": None, "legs": None}]),
}


def ask(sql):
    return duckdb.sql(sql).fetchall()


class ParquetCase(PipelineCase):
    def table(self, name, columns, **options):
        (path := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.table(columns), path, **options)
        return path

    def read(self, path, *flags, **properties):
        return self.results(*flags, read=step("readParquet", path=str(path), **properties))

    def convert(self, source, path, *flags, status=0, **properties):
        return self.osprey("run", self.pipeline(read=source, out=step("writeParquet", "read", path=path, **properties)), *flags, status=status)

    def platform(self, *args, **options):
        result = run("platform", *args, **self.options, **options)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout


class Values(ParquetCase):
    def test_records_come_back_equal(self):
        chance = random.Random(1)
        columns = {name: pa.array([chance.choice([None, *values]) for _ in range(500)], kind) for name, (kind, values) in COLUMNS.items()}
        given = self.table("in.parquet", {"id": range(500), **columns}, row_group_size=64)
        self.convert(step("readParquet", path=str(given)), "out.parquet", "--parallelism", 3, "--workers", 2)
        self.assertEqual(pq.read_table(self.folder / "out.parquet").sort_by("id").to_pylist(), pq.read_table(given).to_pylist())
        self.assertEqual(ask(f"FROM '{self.folder}/out.parquet' EXCEPT ALL FROM '{given}'"), [])
        self.assertEqual(list(self.folder.glob(".*")), [])

    def test_a_struct_comes_back_equal_also_through_duckdb(self):
        rows = everything.rows()
        self.platform("copy", "-", "a.parquet", input=everything.as_lines(rows))
        first = pq.read_table(self.folder / "a.parquet").slice(0, 1).to_pylist()[0]
        self.assertEqual((first["cost"], first["day"], first["leg"]), (Decimal(rows[0]["cost"]), date.fromisoformat(rows[0]["day"]), rows[0]["leg"]))
        duckdb.sql(f"COPY (SELECT * REPLACE (took || 'ms' AS took) FROM '{self.folder}/a.parquet') TO '{self.folder}/b.parquet'")
        for file in "a.parquet", "b.parquet":
            self.assertEqual(everything.of_lines(self.platform("copy", file, "-")), rows)

    def test_other_writers_types(self):
        path = self.table("in.parquet", {
            "old": pa.array([MOMENTS[1]], pa.timestamp("us")), "kind": pa.array(["a"]).dictionary_encode(), "long": pa.array([["b"]], pa.large_list(pa.large_string())), "most": pa.array([2**64 - 1], pa.uint64()),
            "wide": pa.array([Decimal("1" * 50)], pa.decimal256(60, 0)), "id": pa.array([uuid.UUID(int=255).bytes], pa.uuid()), "took": pa.array([timedelta(seconds=90)], pa.duration("s")),
        }, use_deprecated_int96_timestamps=True, compression="snappy")
        self.assertEqual(self.read(path), [{"old": "9999-12-31T23:59:59", "kind": "a", "long": ["b"], "most": 2**64 - 1, "wide": int("1" * 50), "id": str(uuid.UUID(int=255)), "took": "90s"}])

    def test_a_column_gets_a_type_that_holds_all_its_values(self):
        text = "id;price;code;late;when\n" + "".join(f"{n};{n};{n};;14.03.2024 09:30\n" for n in range(200_000)) + "0;2,5;007;true;\n"
        source = step("readCsv", path=str(self.write("in.csv", text)), timeZone="Europe/Berlin")
        self.convert(source, "out.parquet", types={"When": "timestamp(ms)"})
        table = pq.read_table(self.folder / "out.parquet")
        self.assertEqual(list(map(str, table.schema.types)), ["int64", "double", "string", "bool", "timestamp[ms, tz=UTC]"])
        self.assertEqual(table.take([1, 200_000]).to_pylist(), [dict(id=1, price=1, code="1", late=None, when=datetime(2024, 3, 14, 8, 30, tzinfo=UTC)), dict(id=0, price=2.5, code="007", late=True, when=None)])
        self.assertIn("'code': '007' does not fit the type int64", self.convert(source, "out.parquet", types={"code": "int64"}, status=1))
        self.assertEqual(pq.read_metadata(self.folder / "out.parquet").num_rows, 200_001)
        self.assertIn("'money' is not a type", self.convert(source, "out.parquet", types={"code": "money"}, status=2))

    def test_long_decimals_keep_their_digits_and_local_dates_their_day(self):
        source = step("readCsv", path=str(self.write("in.csv", "n,day\n1.5,03/04/2024\n12345678901234567.89,\n7,\n")), timeZone="Europe/Berlin", dateOrder="DayFirst")
        self.convert(source, "out.parquet", types={"day": "date"})
        self.assertEqual(ask(f"FROM '{self.folder}/out.parquet'"), [(Decimal("1.5"), date(2024, 4, 3)), (Decimal("12345678901234567.89"), None), (7, None)])


class Folders(ParquetCase):
    def test_the_manuals_example(self):
        self.table("orders.parquet", {"ID": [1, 2], "customer": ["a", "b"], "amount": [Decimal("150.10"), Decimal("3.00")], "placed": [MOMENTS[0]] * 2, "unused": [b"", b""]})
        self.platform("parquet")
        self.assertEqual(ask(f"SELECT id, amount, placed_date FROM '{self.folder}/large/*/*.parquet'"), [(1, Decimal("150.10"), date(2024, 3, 14))])

    def test_partitions_stay_inside_the_folder(self):
        rows = [{"n": n, "at": "2024-03-14T23:30:00Z", "region": region} for n, region in enumerate(["north", "../../up", "a=b c%", None, "north"])]
        self.convert(self.source("in", rows), "out", partitionBy="region", partitionByDate="at", timeZone="Europe/Berlin")
        (self.folder / "out/_SUCCESS").touch()
        self.table("out/_temporary/0/a.parquet", {"n": [99]})
        self.assertCountEqual(self.read("out"), [row | {"at_date": "2024-03-15"} for row in rows])
        self.assertCountEqual(ask(f"SELECT n, region FROM '{self.folder}/out/*/*/part-*.parquet'"), [(row["n"], row["region"]) for row in rows])
        self.assertIn("has part files already", self.convert(self.source("in", rows), "out", partitionBy="region", status=1))

    def test_a_file_is_appended_to_and_may_be_empty(self):
        for rows in [], [{"a": 1}], [{"a": 2.5, "b": "x"}]:
            self.convert(self.source("in", rows), "out.parquet", append=True)
        self.assertEqual(ask(f"SELECT a, b FROM '{self.folder}/out.parquet'"), [(1, None), (2.5, "x")])

    def test_a_job_does_not_resume_with_the_rows_of_another(self):
        file = self.pipeline("first", read=step("readJsonLines", path="-"), out=step("writeParquet", "read", path="out.parquet"), seen=step("print", "read"))
        self.feed(job := self.launch(file, "--checkpoint-dir", "state"), {"a": 1})
        self.next_line(job)
        job.terminate()
        job.wait()
        self.convert(self.source("in", [{"a": 2}, {"a": 3}]), "out.parquet")
        self.assertIn("no longer has the 1 rows", self.osprey("run", file, "--checkpoint-dir", "state", input="", status=1))

    def test_kills_and_rescales_lose_and_repeat_nothing(self):
        count, chance, kills = 600_000, random.Random(1), 0
        for part in range(2):
            ids = range(part, count, 2)
            self.table(f"in/{part}.parquet", {"id": ids, "bucket": [id % 3 for id in ids]}, row_group_size=70_000)
        file = self.pipeline(read=step("readParquet", path="in"), one=step("writeParquet", "read", path="all.parquet"), parts=step("writeParquet", "read", path="parts", partitionBy="bucket"))
        while True:
            job = self.launch(file, "--checkpoint-dir", "state", "-D", "osprey.checkpoint.interval=20ms", "--parallelism", chance.randint(1, 3))
            time.sleep(chance.uniform(0.05, 0.25) * (1 + kills / 4))
            if job.poll() is not None:
                break
            job.kill()
            job.wait()
            kills += 1
        self.end(job)
        self.assertGreater(kills, 1)
        for path in "all.parquet", "parts/*/part-*":
            self.assertEqual(ask(f"SELECT count(), count(DISTINCT id), count_if(id % 3 = bucket) FROM read_parquet('{self.folder}/{path}')"), [(count,) * 3])
        self.assertEqual(list(self.folder.glob("parts/**/.*")), [])


class Damage(ParquetCase):
    def test_only_used_columns_are_read(self):
        path = self.table("in.parquet", {"used": [1], "unused": ["needle"]}, compression="none", write_page_checksum=True, write_statistics=False)
        path.write_bytes(path.read_bytes().replace(b"needle", b"noodle"))
        self.assertEqual(self.results(read=step("readParquet", path=str(path)), some=step("select", "read", fields="used")), [{"used": 1}])
        self.assertRegex(self.osprey("run", self.pipeline(read=step("readParquet", path=str(path)), out=step("print", "read")), status=1), "in.parquet': it is damaged.*CRC")

    def test_any_damage_gives_rows_or_an_error(self):
        chance = random.Random(1)
        whole = self.table("in.parquet", {name: pa.array([None, *values, None, None, None, None][:4], kind) for name, (kind, values) in COLUMNS.items()}, compression="none").read_bytes()
        file = self.pipeline(read=step("readParquet", path="in.parquet"), out=step("print", "read"))
        for case in range(120):
            damaged = bytearray(whole[: chance.randrange(len(whole))] if case % 10 == 0 else whole)
            for _ in range(3):
                damaged[chance.randrange(len(damaged))] = chance.choice([0, 127, 255, chance.randrange(256)])
            (self.folder / "in.parquet").write_bytes(damaged)
            result = run("osprey", "run", file, **self.options, errors="replace")
            self.assertTrue(result.returncode == 0 or result.returncode == 1 and "in.parquet" in result.stderr, (case, result.returncode, result.stderr))

    def test_long_texts_of_a_dictionary_are_not_all_held_at_once(self):
        texts = pa.DictionaryArray.from_arrays([0] * 3000 + [1] * 600, ["short", "x" * 2_000_000])
        self.table("in.parquet", {"text": texts}, compression="zstd", dictionary_pagesize_limit=10_000_000, store_schema=False)
        file = self.pipeline(read=step("readParquet", path="in.parquet"), kinds=step("aggregate", "read", countDistinct={"n": "text"}), out=step("print", "kinds"))
        # A child starts with its parent's peak memory as its own, so the parent must be small.
        measure = "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
        result, kilobytes = subprocess.check_output([sys.executable, "-c", measure, program("osprey"), "run", file], cwd=self.folder, text=True, timeout=TIMEOUT).split()
        self.assertEqual(result, "n=2")
        self.assertLess(int(kilobytes), 200_000)

    def test_limits_and_mistakes(self):
        self.table("long.parquet", {"list": pa.array([[None] * 1_100_000], pa.list_(pa.int8()))})
        self.write("text.parquet", "a,b\n1,2\n")
        for source, cause in [
            (step("readParquet", path="long.parquet"), "long.parquet, row 1, column 'list': the record has more than the limit of 1000000 values"),
            (step("readParquet", path="text.parquet"), "is not Parquet"),
            (step("readCsv", path="long.parquet"), "it is Parquet: read it with readParquet"),
        ]:
            self.assertIn(cause, self.osprey("run", self.pipeline(read=source, out=step("print", "read")), status=1))
        self.assertIn("end the path with /", self.convert(step("readLines", path="text.parquet", follow=True), "out.parquet", status=1))


if __name__ == "__main__":
    unittest.main()
