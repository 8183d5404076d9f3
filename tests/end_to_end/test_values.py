"""A pipeline writes a value as it came, and reads it as what it is used for."""

import csv
import io
import json
import random
import shutil
import struct
import unittest

from harness import ROOT
from pipelines import PipelineCase, step


class ValuesCase(PipelineCase):
    def csv(self, text, name="in.csv", **properties):
        return step("readCsv", path=str(self.write(name, text)), **properties)

    def text(self, sink, *flags, **operators):
        """What the last operator gives. It must be the same when no field is left out."""
        file = self.pipeline(**operators, out=step(sink, list(operators)[-1]))
        whole = self.osprey("run", file, *flags, "-D", "osprey.projection=false")
        output = self.osprey("run", file, *flags)
        self.assertCountEqual(output.splitlines(), whole.splitlines())
        return output

    def rows(self, *flags, **operators):
        return sorted(self.text("writeCsv", *flags, **operators).splitlines()[1:])

    def failure(self, **operators):
        return self.osprey("run", self.pipeline(**operators, out=step("print", list(operators)[-1])), status=1)


class Measures(ValuesCase):
    def test_numbers_are_read_as_a_struct_reads_them(self):
        read = self.csv('ID,Net Amount\na,07\nb,NA\nc,"1,250.50"\nd,n/a\ne,\nf,315.70\n')
        measures = {each: {each: "netAmount"} for each in ("sum", "min", "max")}
        self.assertEqual(self.rows(read=read, total=step("aggregate", "read", count="n", **measures)), ["6,1573.2,7,1250.5"])

    def test_extremes_go_by_meaning_and_keep_their_spelling(self):
        read = self.csv("n;day;wait;name\n9;14.03.2024;1min;b\n10,50;2.04.2024;90s;a\n250;31.12.9999;250ms;c\n")
        fields = ["day", "n", "name", "wait"]
        extremes = step("aggregate", "read", min={f"a{each}": each for each in fields}, max={f"z{each}": each for each in fields})
        self.assertEqual(self.rows(read=read, extremes=extremes), ["14.03.2024,9,a,250ms,31.12.9999,250,c,90s"])

    def test_an_address_is_not_a_number(self):
        self.assertEqual(self.rows(read=self.csv("v\n10.0.0.1\n192.168.100.200\n"), most=step("aggregate", "read", max={"most": "v"})), ["192.168.100.200"])

    def test_a_sum_fails_only_if_its_result_does_not_fit(self):
        most = 2**63 - 1
        total = step("aggregate", "read", sum={"total": "n"})
        self.assertEqual(self.rows(read=self.csv(f"n\n{most}\n{most}\n{most}\n{-most}\n{-most}\n-7\n"), total=total), [str(most - 7)])
        self.assertIn("a sum does not fit in 64 bits", self.failure(read=self.csv("n\n" + f"{most}\n" * 3), total=total))

    def test_a_value_that_cannot_be_read_is_a_bad_record(self):
        read = self.csv("k,n,m\na,1,junk\na,2,5\na,x,9\na,4,junk\nb,8,6\nc,1,junk\n")
        total = step("aggregate", "read", by="k", count="rows", sum={"total": "n"}, max={"most": "m"})
        self.assertRegex(self.failure(read=read, total=step("aggregate", "read", sum={"total": "n"})), "column 'n': 'x' cannot be added for total, because it is not a number")
        total["properties"]["skipBadRecords"] = True
        self.assertEqual(self.rows("--parallelism", 2, read=read, total=total), ["a,3,7,5", "b,1,8,6", "c,1,1,junk"])
        self.assertIn("dropped 1 record", self.errors)
        del total["properties"]["skipBadRecords"]
        bad = self.rows(read=read, total=total, bad=step("select", "total.badRecords", fields=["column", "value", "text"]))
        self.assertEqual(bad, ["n,x,k=a n=x m=9"])


class Keys(ValuesCase):
    def test_they_agree_across_formats(self):
        operators = dict(
            log=step("readLines", path=str(self.write("in.log", "user=17\nuser=007\nuser=1.10\nuser=20\n"))),
            users=step("parse", "log", pattern=r"user=(?P<id>\S+)"),
            names=self.csv("ID,name\n17,ann\n7,bob\n1.1,cy\n20.0,di\n"),
            joined={"plugin": "join", "inputs": ["users", "names"], "properties": {"by": "id"}},
        )
        self.assertEqual(self.rows("--parallelism", 3, **operators), ['"17",ann', '"20",di'])

    def test_a_result_has_its_key_as_it_was_written(self):
        keys = ['"10115"', '"2024-03-01"', "1.10", "20.0", "true", "[1,2]", "null", '"x"']
        read = step("readJsonLines", path=str(self.write("in.jsonl", "".join(f'{{"k":{key}}}\n' for key in keys * 2))))
        output = self.text("writeJsonLines", "--parallelism", 2, read=read, counts=step("aggregate", "read", by="k", count="n"))
        self.assertCountEqual(output.splitlines(), [f'{{"k":{key},"n":2}}' for key in keys])

    def test_a_checkpoint_of_the_first_release_gives_the_results_of_a_fresh_run(self):
        def results(*flags):
            job = self.launch("job.yaml", "--parallelism", 3, *flags)
            awaited = {"key=zzz", "key=yyy"}
            while awaited:
                awaited -= set(self.next_line(job).split())
            self.osprey("drain", job.pid)
            # That release did not save how a key was spelt.
            output = self.end(job)[0].replace("key=20.0", "key=20").replace("key=2024-03-01T00:00:00Z", "key=2024-03-01")
            return sorted(line for line in output.splitlines() if "start=" in line)

        shutil.copytree(ROOT / "tests/end_to_end/fixtures/version-1-keys", self.folder, dirs_exist_ok=True, copy_function=shutil.copy)
        with open(self.folder / "in.csv", "a") as rows, open(self.folder / "in.log", "a") as lines:
            rows.writelines(f"2024-03-01T00:00:2{n}Z,{key},{n}\n" for n, key in enumerate(["17", "20", "2024-03-01", "x", "zzz"]))
            lines.writelines(f"2024-03-01T00:00:2{n}Z {key} 1{n}\n" for n, key in enumerate(["17", "20.0", "007", "yyy"]))
        resumed = results("--checkpoint-dir", "state")
        self.assertIn("key=17 start=2024-03-01T00:00:00Z end=2024-03-01T00:01:00Z tumbling=4", resumed)
        self.assertEqual(resumed, results())


class Fields(ValuesCase):
    LINE = '{"id":1.10,"http":{"status":404,"path":"/a\\u00e9"},"tags":["x"]}'

    def shaped(self, plugin, **properties):
        read = step("readJsonLines", path=str(self.write("in.jsonl", self.LINE)))
        return self.text("writeJsonLines", read=read, shaped=step(plugin, "read", **properties)).strip()

    def test_steps_reach_into_objects_and_leave_the_rest(self):
        self.assertEqual(self.shaped("filter", field="HTTP.Status", atLeast=400), self.LINE)
        self.assertEqual(self.shaped("select", without=["http.status", "tags"]), '{"id":1.10,"http":{"path":"/a\\u00e9"}}')
        self.assertEqual(self.shaped("select", fields=["http.path", "id"]), '{"http.path":"/a\\u00e9","id":1.10}')
        self.assertEqual(self.shaped("rename", fields={"http.status": "code", "http": "h"}), '{"id":1.10,"h":{"path":"/a\\u00e9"},"tags":["x"],"code":404}')
        self.assertEqual(self.shaped("compute", fields={"http.status": "http.status + 1"}), self.LINE.replace("404", "405"))
        self.assertEqual(self.shaped("parse", field="http.path", pattern="/(?P<page>.*)"), '{"id":1.10,"http":{"status":404},"tags":["x"],"page":"aé"}')

    def test_a_join_merges_objects_of_one_name(self):
        left, right = self.source("l", [{"k": 1, "m": {"a": 1, "b": 2}}]), self.source("r", [{"k": "1", "m": {"b": 3, "c": 4}}])
        joined = {"plugin": "join", "inputs": ["left", "right"], "properties": {"by": "k"}}
        self.assertEqual(self.results(left=left, right=right, joined=joined), [{"k": 1, "m": {"a": 1, "b": 2, "c": 4}, "right.m.b": 3}])

    def test_a_join_of_large_objects_has_all_their_members(self):
        members = {f"m{n}": n for n in range(100_000)}
        left, right = self.source("l", [{"k": 1, "o": {"z": 1}}]), self.source("r", [{"k": 1, "o": members}])
        joined = {"plugin": "join", "inputs": ["left", "right"], "properties": {"by": "k"}}
        self.assertTrue(self.results(left=left, right=right, joined=joined) == [{"k": 1, "o": {"z": 1, **members}}])

    def test_an_outer_join_has_one_name_for_its_key(self):
        joined = {"plugin": "join", "inputs": ["left", "right"], "properties": {"by": "id", "type": "outer"}}
        self.assertCountEqual(self.results(left=self.csv("ID\n1\n3\n", "l.csv"), right=self.csv("Id\n1\n2\n", "r.csv"), joined=joined), [{"id": n} for n in (1, 2, 3)])

    def test_compute_replaces_a_field_in_any_letter_case(self):
        self.assertEqual(self.shaped("compute", fields={"ID": "id * 10"}), self.LINE.replace("1.10", "11.0"))
        read = self.source("in.jsonl", [{"u": {"n": 1, "m": 2}}])
        self.assertEqual(self.rows(read=read, inner=step("compute", "read", fields={"u": "u.n"}), both=step("select", "inner", fields=["u", "u.n"])), ["1,"])

    def test_a_filter_can_skip_what_it_cannot_compare(self):
        self.assertEqual(self.rows(read=self.csv("v\n1\nx\n3\n"), kept=step("filter", "read", field="v", above=1, skipBadRecords=True)), ["3"])

    def test_one_that_nobody_uses_cannot_make_a_record_bad(self):
        (self.folder / "in.jsonl").write_bytes(b'{"n":1,"x":"\xe9","x":01}\n{"x":tru,"N":2}\n')
        (self.folder / "in.csv").write_bytes(b"n,x\n1,\xe9\n2,03/04/2024\n")
        self.write("in.log", "1 soon\n2 later\n")
        parsed = dict(log=step("readLines", path="in.log"), read=step("parse", "log", pattern=r"(?P<n>\d) (?P<x>.*)", types={"x": "time"}))
        for source in dict(read=step("readJsonLines", path="in.jsonl")), dict(read=step("readCsv", path="in.csv")), parsed:
            self.assertEqual(self.results(**source, total=step("aggregate", "read", sum={"total": "n"})), [{"total": 3}])

    def test_leaving_out_unused_fields_changes_no_result(self):
        chance = random.Random(8)
        names = ["a", "b", "o", "o.x", "o.y", "A", "z"]
        records = [{"a": n % 3, "o": {"x": n, "y": n % 2}, "b": 7, **({"z": 1} if n % 2 else {})} for n in range(6)]
        for _ in range(40):
            operators = {"s0": self.source("in.jsonl", records)}
            for number in range(1, 4):
                one, other = chance.sample(names, 2)
                plugin, properties = chance.choice([
                    ("filter", {"field": one}), ("select", {"without": one}), ("rename", {"fields": {one: f"r{number}"}}),
                    ("compute", {"fields": {one: other}}), ("filter", {"where": f"{one} ~= 1"}), ("select", {"fields": [one, other]}),
                ])
                operators[f"s{number}"] = step(plugin, f"s{number - 1}", **properties)
            self.text("writeJsonLines", **operators, last=step("select", "s3", fields=chance.sample([*names, "r1", "r2.x"], 3)))

    def test_limits_compare_in_any_year_and_in_the_fields_zone(self):
        read = self.csv("day\n2024-02-29\n2024-03-01\n9999-12-31\nn/a\n", timeZone="Europe/Berlin")
        self.assertEqual(self.rows(read=read, kept=step("filter", "read", field="day", atLeast="2024-03-01", below="9999-12-31")), ["2024-03-01"])

    def test_check_finds_two_groups_of_one_name(self):
        file = self.pipeline(read=step("readLines", path="-"), parsed=step("parse", "read", pattern="(?P<a>x)|(?P<a>y)"), out=step("print", "parsed"))
        self.assertRegex(self.osprey("check", file, status=2), "parsed.*(two groups named 'a'|invalid named capture)")


class Patterns(ValuesCase):
    def test_the_fast_matcher_finds_the_groups_that_re2_does(self):
        chance = random.Random(9)
        atoms = ["a", "b", " ", ".", r"\d", r"\S", r"\w", r"\s", "[^ ]", "[a-c1]", "[[:alpha:]]", "(?:a|ab)", "(?i:B)", r"\."]

        def part():
            repeats = ["", "", "*", "+", "?", "*?", "+?", "{2}", "{1,3}"]
            return "".join(chance.choice(atoms) + chance.choice(repeats) for _ in range(chance.randint(1, 2)))

        lines = ["".join(chance.choices("aabB1 .é\t", k=chance.randint(1, 12))) for _ in range(300)]
        read = self.source("in.jsonl", [{"line": line} for line in lines + ["a" * 60]])
        matches = 0
        for _ in range(40):
            pattern = chance.choice(["", "^", r"\b"]) + f"(?P<x>{part()})" + chance.choice(["", "?", "|"]) + part()
            pattern += f"(?P<y>{part()}|{part()})" + chance.choice(["", "$"])
            # Only RE2 is given a pattern that is not ASCII.
            fast, slow = (self.results(read=read, parsed=step("parse", "read", pattern=each, dropUnmatched=True)) for each in (pattern, pattern + "ü?"))
            self.assertEqual(fast, slow, pattern)
            matches += len(fast)
        self.assertGreater(matches, 1000)


class Times(ValuesCase):
    CLOCKS = ["02:50:00,5", "02:10:00,25", "02:40:00,125"]
    STARTS = ["2024-10-27T00:50:00.500Z", "2024-10-27T01:10:00.250Z", "2024-10-27T01:40:00.125Z"]
    OPTIONS = dict(timeFormat="%d.%m.%Y %T,%f", timeZone="Europe/Berlin")

    def starts(self, *flags, **operators):
        timed = list(operators)[-1]
        return [row.split(",")[0] for row in self.rows(*flags, **operators, windows=step("aggregate", timed, tumbling="1ms", count="n"))]

    def test_a_zone_file_that_has_a_rule_in_place_of_later_changes(self):
        header = b"TZif2" + bytes(15)
        unused = header + struct.pack(">6l", 0, 0, 0, 0, 1, 1) + bytes(7)
        changes = struct.pack(">2q2B", 828234000, 846378000, 1, 0) + struct.pack(">lBBlBB", 3600, 0, 0, 7200, 1, 4) + b"CET\0CEST\0"
        (self.folder / "zones/Europe").mkdir(parents=True)
        zone = unused + header + struct.pack(">6l", 0, 0, 0, 2, 2, 9) + changes + b"\nCET-1CEST,M3.5.0,M10.5.0/3\n"
        (self.folder / "zones/Europe/Berlin").write_bytes(zone)
        self.environment["TZDIR"] = str(self.folder / "zones")
        read = self.csv("time;x\n" + "".join(f"27.10.2024 {clock};1\n" for clock in self.CLOCKS), **self.OPTIONS)
        self.assertEqual(self.starts(read=read, timed=step("eventTime", "read", field="time")), self.STARTS)

    def test_the_zone_may_be_given_on_the_source_on_parse_on_event_time_or_for_all(self):
        lines = "".join(f"27.10.2024 {clock}\n" for clock in self.CLOCKS)
        log = step("readLines", path=str(self.write("in.log", lines)))
        timed = step("eventTime", "read", field="time")
        nested = self.source("in.jsonl", [{"at": {"time": line}} for line in lines.splitlines()])
        nested["properties"] |= self.OPTIONS
        for operators in [
            dict(read=self.csv("time;x\n" + lines.replace("\n", ";1\n"), **self.OPTIONS), timed=timed),
            dict(read=nested, timed=step("eventTime", "read", field="at.time")),
            dict(read=log, timed=step("eventTime", "read", field="line", **self.OPTIONS)),
            dict(log=log, read=step("parse", "log", pattern="(?P<time>.*)", **self.OPTIONS), timed=timed),
            dict(log=log, read=step("parse", "log", pattern="(?P<time>.*)", types={"time": "time"}, **self.OPTIONS), timed=timed),
        ]:
            self.assertEqual(self.starts(**operators), self.STARTS)
        flags = [word for key, value in self.OPTIONS.items() for word in ("-D", f"osprey.read.{key}={value}")]
        self.assertEqual(self.starts(*flags, read=log, timed=step("eventTime", "read", field="line")), self.STARTS)

    def test_each_field_follows_its_own_previous_time(self):
        zone, computed = dict(timeZone="Europe/Berlin"), ["2024-10-27T00:50:00Z", "2024-10-27T01:05:00Z"]
        sparse = "a,t\n,2024-10-27 02:50:00\n2020-01-01 00:00:00,2024-10-27 02:05:00\n"
        split = "d,t\n27.10.2024,02:50\n27.10.2024,02:05\n"
        for text, expression in (sparse, "toTime(t)"), (split, 'toTime(d .. " " .. t)'), (sparse, 'toTime(t, "%F %T")'):
            for on_source, on_compute in (zone, {}), ({}, zone):
                steps = dict(read=self.csv(text, **on_source), c=step("compute", "read", fields={"u": expression}, **on_compute))
                self.assertEqual(self.rows(**steps, u=step("select", "c", fields="u")), computed)

        spans = self.source("in.jsonl", [{"e": {"s": f"2024-10-27 02:{s}", "f": f"2024-10-27 02:{f}"}} for s, f in (("45", "55"), ("50", "05"))])
        spans["properties"] |= zone
        took = step("compute", "kept", fields={"d": "e.f - e.s"})
        self.assertEqual([each["d"] for each in self.results(read=spans, kept=step("select", "read", fields=["e.s", "e.f"]), took=took)], ["10min", "15min"])
        self.assertIn("times from both hours", self.failure(kept=spans, took=took))

    def test_a_limit_or_a_literal_is_in_the_zone_of_the_input(self):
        zone, limit = dict(timeZone="Europe/Berlin"), "2024-07-01 10:00:00"
        log = step("readLines", path=str(self.write("in.log", f"2024-07-01 09:59:59\n{limit}\n")))
        typed = dict(log=log, read=step("parse", "log", pattern="(?P<t>.*)", types={"t": "time"}, **zone))
        for source in typed, dict(read=self.csv(f"t\n2024-07-01 09:59:59\n{limit}\n", **zone)):
            for test in dict(field="t", atLeast=limit), dict(where=f't >= "{limit}"'), dict(where=f't == toTime("{limit}")'):
                self.assertEqual(len(self.rows(**source, kept=step("filter", "read", **test))), 1, test)

    def test_event_time_remembers_the_previous_time_through_a_resume(self):
        log = self.write("in.log", "2024-10-27 02:50:00\n")
        file = self.pipeline(
            read=step("readLines", path=str(log), follow=True), seen=step("writeLines", "read", path="seen.txt"),
            timed=step("eventTime", "read", field="line", timeZone="Europe/Berlin", outOfOrder="2h"),
            windows=step("aggregate", "timed", tumbling="1h", count="n"), out=step("writeCsv", "windows"),
        )
        for count, ending in (1, "stop"), (2, "drain"):
            job = self.launch(file, "--checkpoint-dir", "state")
            self.until(lambda: (self.folder / "seen.txt").exists() and (self.folder / "seen.txt").read_text().count("\n") == count)
            self.osprey(ending, job.pid)
            output = self.end(job)[0]
            with log.open("a") as more:
                more.write("2024-10-27 02:10:00\n")
        self.assertEqual([row[11:13] for row in output.splitlines()[1:]], ["00", "01"])

    def test_the_last_record_of_a_pipe_leaves_after_a_silence(self):
        job = self.launch(self.pipeline(read=step("readLines", path="-", recordsStartWith=r"\d"), out=step("writeJsonLines", "read")))
        job.stdin.write(b"1 no\n\tat A\n")
        job.stdin.flush()
        self.assertEqual(json.loads(self.next_line(job)), {"line": "1 no\n\tat A"})


class Output(ValuesCase):
    def test_tasks_that_format_their_own_rows_agree_on_the_columns(self):
        records = [[{"a": n, "b": "x,\"y\""} for n in range(2000)], [{"b": "=1", "a": 1.5} for _ in range(2000)]]
        records[1][5] = {"a": None}
        for number, some in enumerate(records):
            self.source(f"{number}.jsonl", some)
        file = self.pipeline(read=step("readJsonLines", path="*.jsonl"), out=step("writeCsv", "read"))
        self.assertIn("FormatProducer", self.osprey("run", file, "--parallelism", 2, "--print-dag"))
        expected, *others = (
            sorted(sorted(row.items()) for row in csv.DictReader(io.StringIO(self.osprey("run", file, *flags).replace("\\N", ""))))
            for flags in ([], ["--parallelism", 2], ["--parallelism", 2, "--workers", 2])
        )
        self.assertEqual(len(expected), 4000)
        for found in others:
            self.assertEqual(found, expected)


if __name__ == "__main__":
    unittest.main()
