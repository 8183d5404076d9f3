"""Runs and checks pipelines that are written in YAML."""

import json
import random
import re
import time
import unittest
from datetime import datetime, timezone

from harness import ROOT, run
from pipelines import PipelineCase, step
from processes import freeze

BURSTS = ROOT / "samples/login_bursts.yaml"


def sshd_log(seed, count):
    pick, lines = random.Random(seed), []
    for second in sorted(pick.randrange(80_000) for _ in range(count)):
        user = pick.choice(["root", "invalid user a b", "x from 192.0.2.99 port 1", "message repeated 9 times: [ é"])
        text = f"Failed password for {user} from 192.0.2.{pick.randrange(3)} port 22 ssh2"
        text = pick.choice([text, text, f"message repeated {pick.randrange(2, 5)} times: [ {text}]", "Connection closed"])
        lines.append(f"Mar  4 {second // 3600:02}:{second // 60 % 60:02}:{second % 60:02} host sshd[7]: {text}\n")
    return "".join(lines)


class Running(PipelineCase):
    def bursts(self, *flags):
        rows = map(json.loads, self.osprey("run", BURSTS, "-D", "year=2025", *flags).splitlines())
        return sorted(" ".join(map(str, row.values())) for row in rows)

    def test_the_sample_finds_the_bursts_that_the_program_does(self):
        self.assertEqual(self.bursts(), self.lines("login_bursts", "-D", "year=2025"))
        log = self.write("sshd.log", sshd_log(1, 6000))
        expected = self.lines("login_bursts", log, "-D", "year=2025", "-D", "gap=90s")
        self.assertGreater(len(expected), 100)
        for flags in [], ["--parallelism", 3], ["--workers", 2, "--parallelism", 2, "--checkpoint-dir", "state"]:
            self.assertEqual(self.bursts("-D", f"input={log}", "-D", "gap=90s", *flags), expected)

    def test_flags_and_keys(self):
        plan = self.osprey("run", BURSTS, "--print-dag", "-D", "operators.bursts.parallelism=3")
        self.assertRegex(plan, r"timed:EventTime\S+ -> bursts:WindowAggregate.*\{3\} in groupByKey\(address\)")
        self.assertRegex(self.osprey("run", BURSTS, "--print-config", "-D", "gap=2s"), r"sessions: 2s +# .*yaml:\d+, from \$\{gap\}")
        self.assertEqual(len(self.bursts("-D", "operators.bursts.properties.sessions=20s", "-D", "gpa=1")), 1)
        self.assertIn("nothing reads gpa", self.errors)
        self.assertIn("but the key threshold says 5", self.osprey("run", BURSTS, "-D", "operators.large.properties.atLeast=9", status=2))
        self.assertIn("expected a number, a time or a duration", self.osprey("check", BURSTS, "-D", "threshold=five", status=2))
        self.assertRegex(self.osprey("run", BURSTS, "-D", "gap=soon", status=2), r"from \$\{gap\}: bursts.sessions: expected a duration")
        self.assertIn("with the file first", self.osprey("run", "--ui", BURSTS, status=2))
        self.assertIn("--checkpoint-dir", self.osprey("run", "--help"))

    def test_references(self):
        text = "a: ${b}\nb: ${c:-x}\nnames: [n]\nHOME: ${HOME}\nnone:\n" + self.pipeline(
            read=self.source("in", [{"n": 1, "m": 2}]), few=step("select", "read", fields="${names}"), out=step("writeCsv", "few", path="${to}")
        ).read_text().strip()[1:-1].lstrip()
        file = self.write("job.yaml", text)
        self.osprey("run", file, "-D", "to=${a}-${none:-y}-$${a}")
        self.assertEqual((self.folder / "x-y-${a}").read_text(), "n\n1\n")
        for value in "${none}", "a${none}":
            self.assertIn("${none} has no value: give it with -D none=VALUE", self.osprey("run", file, "-D", f"to={value}", status=2))
        self.assertRegex(self.osprey("run", file, status=2), r"job.yaml:\d+: \$\{to\} is neither a key nor an environment variable")
        age = datetime.now(timezone.utc) - datetime.fromisoformat(json.loads(self.osprey("run", BURSTS).splitlines()[0])["start"])
        self.assertIn(age.days, range(-1, 367), "a blank year leaves the property out")
        self.assertIn("go round in a circle", self.osprey("run", file, "-D", "to=${c}", "-D", "c=${a}", status=2))
        bomb = [word for n in range(12) for word in ("-D", f"k{n}=" + f"${{k{n + 1}}}" * 9)]
        self.assertIn("stand for too much", self.osprey("run", file, *bomb, "-D", "k12=", "-D", "to=${k0}", status=2))

    def test_a_job_resumes_after_an_edit_unless_its_state_would_mean_something_else(self):
        data = self.write("in", '{"k": 1, "n": 2, "m": 1}\n')
        read = step("readJsonLines", path=str(data), follow=True)
        totals = dict(by="k", countWindow=2, sum={"total": "n"})
        job = self.launch(
            self.pipeline(read=read, seen=step("print", "read"), totals=step("aggregate", "read", **totals), out=step("print", "totals")),
            *(flags := ["--checkpoint-dir", "state"]),
        )
        self.next_line(job)
        self.osprey("stop", "job")
        self.end(job)
        with data.open("a") as file:
            file.write('{"k": 1, "n": 3}\n')

        def edited(**changes):
            more = step("filter", "read", field="n")
            return self.pipeline(read=read, more=more, totals=step("aggregate", "more", **totals | changes), out=step("print", "totals"))

        self.assertRegex(self.osprey("run", edited(sum={"total": "m"}), *flags, status=1), r"totals.* was .*sum\(n\), and is now .*sum\(m\)")
        self.assertEqual(self.next_line(self.launch(edited(), *flags)), "k=1 total=5")

    def test_a_limit_changes_while_the_job_runs(self):
        large = step("filter", "read", field="n", above=5, changeableAs="least")
        self.osprey("properties", "set", "least", "0", "--job", "other")
        self.osprey("properties", "set", "least", "50")
        job = self.launch(self.pipeline(read=step("readJsonLines", path="-"), large=large, out=step("print", "large")), "--workers", 1)
        self.assertIn("least of large is 50", self.next_line(job, job.stderr))
        self.feed(job, {"n": 10}, {"n": 60})
        self.assertEqual(self.next_line(job), "n=60")
        self.osprey("properties", "set", "least", "7", "--job", "job", "--operator", "large")
        self.until(lambda: self.osprey("get", "job", "least") == "7\n")
        self.assertIn("expected a value like 5", self.osprey("set", "job", "least", "many", status=2))
        self.assertEqual([row["value"] for row in json.loads(self.osprey("properties", "--json"))], ["50", "0", "7"])
        self.osprey("properties", "unset", "least")
        self.osprey("properties", "unset", "least", "--job", "job", "--operator", "large")
        self.until(lambda: self.osprey("get", "job", "least") == "5\n")
        self.assertIn("is not kept", self.osprey("properties", "unset", "least", status=2))


class KeptProperties(PipelineCase):
    def setUp(self):
        super().setUp()
        large = step("filter", "read", field="n", above=5, changeableAs="least")
        self.file = self.pipeline(read=step("readJsonLines", path="-"), large=large, out=step("print", "large"))

    def keep(self, job, value):
        self.osprey("properties", "set", "least", value)
        while f"least of large is {value}," not in self.next_line(job, job.stderr):
            pass

    def test_a_job_without_inotify_takes_them(self):
        for limit in "watches", "instances":
            job = self.launch_without_inotify(limit, self.file)
            for value in 50, 7:
                self.keep(job, value)
            self.end(job)

    def test_a_job_takes_them_after_its_registry_is_renamed(self):
        self.osprey("properties", "set", "least", 50)
        job = self.launch(self.file)
        self.keep(job, 50)
        for value, name in enumerate(["run/discovery", "run"]):
            (self.folder / name).rename(self.folder / f"old{value}")
            self.keep(job, value)

    def test_a_job_takes_none_from_a_folder_that_others_can_write(self):
        job = self.launch(self.file, "-D", "osprey.discovery.interval=10ms")
        self.keep(job, 50)
        (self.folder / "run").chmod(0o777)
        self.assertIn("with mode 700", self.next_line(job, job.stderr))
        self.osprey("properties", "set", "least", 7, "--store", "run/discovery")
        time.sleep(0.2)
        self.feed(job, {"n": 10}, {"n": 60})
        self.assertEqual(self.next_line(job), "n=60")


class Checking(PipelineCase):
    def mistakes(self, text):
        self.write("p.yaml", text)
        result = run("osprey", "check", "p.yaml", "--json", **self.options)
        self.assertEqual(result.returncode, 2, result.stderr)
        self.assertEqual(self.osprey("run", "p.yaml", status=2), result.stderr)
        return json.loads(result.stdout)["mistakes"]

    def test_each_mistake_has_its_line(self):
        lines = {
            "operators:": None,
            "  a: {plugin: readcsv}": "a: unknown plugin 'readcsv'; did you mean 'readCsv'?",
            "  b:": None,
            "    plugin: filter": None,
            "    input: a": None,
            "    properties:": None,
            "      atleast: 1": "b: filter has no property 'atleast'; did you mean 'atLeast'?",
            "      matches: (": "b.matches: not a regular expression that RE2 knows: missing ): (",
            "    parallelism: 0": "b.parallelism: expected a whole number from 1 to 256, found '0'",
            "  c: {plugin: shuffle, inputs: [b, d]}": None,
            "  d: {plugin: shuffle, input: c}": "d: it is in a cycle: c -> d -> c",
            "  e: {plugin: print}": "e: it is not connected: name the operator that it reads with 'input'",
            "  lonely: {plugin: readLines, properties: {path: x}}": "lonely: it is not connected: no operator has it as an input",
            "  g: {plugin: print, input: e}": "g: e is a sink, and gives no records",
            "  h: {plugin: print, input: cc}": "h: there is no operator 'cc'; the nearest is 'c'",
            "  i: {plugin: print, input: c.dropped}": "i: c has no output 'dropped'; it has none",
            "  j: {plugin: join, input: c, properties: {by: k}}": "j: join takes 2 inputs, and has 1",
            "  k: {plugin: print, input: j, path: x}": "k: unknown key 'path'; a property goes under 'properties'",
            "  l: {plugin: print, kind: source, input: j}": "l: the plugin 'print' is a sink, and no source",
            "  m: {plugin: parse, input: j}": "m: parse needs the property 'pattern', which is text",
            "  n: {plugin: print, input: m}": None,
        }
        expected = [f"p.yaml:{number}: {mistake}" for number, mistake in enumerate(lines.values(), 1) if mistake]
        self.assertEqual(self.mistakes("\n".join(lines)), expected)

    def test_what_the_plugins_and_the_compiler_refuse_has_its_line_too(self):
        def text(properties):
            return f"operators:\n a: {{plugin: readCsv, properties: {{path: x}}}}\n b: {{plugin: aggregate, input: a, properties: {properties}}}\n c: {{plugin: print, input: b}}"

        self.assertEqual(self.mistakes(text("{count: n, sliding: 1s}")), ["p.yaml:3: b: sliding and slide go together"])
        self.assertRegex(self.mistakes(text("{count: n, tumbling: 1s}"))[0], "^p.yaml:3: b needs event time")
        self.assertIn("has no mistakes", self.osprey("check", self.write("good.yaml", text("{count: n}"))))

    def test_files_that_are_no_pipeline(self):
        self.assertIn("has no operators", self.mistakes("")[0])
        self.assertIn("p.yaml:1: operators: expected a map", self.mistakes("operators: [a]")[0])
        self.assertIn("p.yaml:2: a: expected a map", self.mistakes("operators:\n a: print")[0])
        self.assertIn("p.yaml:2: unknown key 'operator'", self.mistakes("operator:\n a: print")[0])
        self.assertIn("not tabs", self.osprey("check", self.write("p.yaml", "operators:\n  a:\n\tplugin: print"), status=2))
        self.assertIn("has no mistakes", self.osprey("check", self.write("p.yaml", BURSTS.read_text().replace("\n", "\r"))))
        self.assertIn("needs quotes", self.osprey("check", self.write("p.yaml", "a: [${b}]"), status=2))
        self.assertIn("at most 1000", self.mistakes("operators:\n" + "".join(f" a{n}: {{plugin: print}}\n" for n in range(1001)))[0])
        self.assertIn("p.yaml:2: not valid YAML", self.osprey("check", self.write("p.yaml", "a: 1\n b: ["), status=2))

    def test_the_list_of_plugins_is_the_manuals(self):
        page = (ROOT / "docs/pipelines.md").read_text()
        plugins = json.loads(self.osprey("plugins", "--json"))
        self.assertCountEqual([each["name"] for each in plugins], re.findall(r"`(\w+)`", " ".join(re.findall(r"^\| (`\w+`(?:, `\w+`)*) \| (?:Source|Transform|Sink)", page, re.M))))
        for each in plugins:
            self.assertTrue(all(entry["help"] for entry in [each, *each["properties"]]), each["name"])
        self.assertRegex(self.osprey("plugins", "distinct"), r"within +a duration of at least 1ns +required")
        self.assertIn("did you mean 'join'?", self.osprey("plugins", "joim", status=2))


class Streams(PipelineCase):
    def test_the_two_samples_in_either_order(self):
        for first, second in ("alert_feed", "alert_digest"), ("alert_digest", "alert_feed"):
            jobs = {first: self.start(first, **self.options)}
            self.until(lambda: first in self.osprey("list"))
            jobs[second] = self.start(second, "--workers", 1, **self.options)
            self.end(jobs["alert_feed"])
            self.assertIn("BOLT 2026-03-04T14:30:00Z 2 750\n", self.end(jobs["alert_digest"])[0])

    def test_a_publisher_is_listed_disabled_enabled_and_seen_to_die(self):
        out = step("publish", "read", stream="a b/c", waitForSubscribers=1, metadata={"team": "ops"})
        publisher = self.launch(self.pipeline("feed", read=step("readJsonLines", path="-"), out=out))
        subscriber = self.launch(self.pipeline("ear", read=step("subscribe", stream="a b/c"), out=step("print", "read")))
        self.feed(publisher, {"n": 1})
        self.assertEqual(self.next_line(subscriber), "n=1")
        [row] = json.loads(self.osprey("streams", "--json"))
        self.assertEqual((row["stream"], row["process"], row["type"], row["metadata"]), ("a b/c", publisher.pid, "Record", {"team": "ops"}))
        self.assertIn("has no publisher 'food'", self.osprey("streams", "disable", "a b/c", "food", status=2))

        self.osprey("streams", "disable", "a b/c", "feed")
        self.assertIn("is disabled", self.next_line(publisher, publisher.stderr))
        self.feed(publisher, {"n": 2})
        self.assertIn("is waiting for subscribers", self.next_line(publisher, publisher.stderr))
        self.osprey("streams", "enable", "a b/c", publisher.pid)
        self.assertEqual(self.next_line(subscriber), "n=2")
        publisher.kill()
        self.until(lambda: "no stream has a publisher" in self.osprey("streams"))

    def test_a_subscriber_makes_its_registry_again_and_keeps_it_private(self):
        ear = self.launch(self.pipeline("ear", read=step("subscribe", stream="s"), out=step("print", "read")))
        for old in "first", "second":
            self.until(lambda: list(self.folder.glob("run/discovery/streams/s/subscribers/*~")))
            self.assertEqual((self.folder / "run").stat().st_mode & 0o777, 0o700)
            (self.folder / "run").rename(self.folder / old)
        self.feed(self.launch(self.pipeline("feed", read=step("readJsonLines", path="-"), out=step("publish", "read", stream="s"))), {"n": 1})
        self.assertEqual(self.next_line(ear), "n=1")

    def test_a_rescaled_publisher_loses_nothing_to_a_subscriber_that_polls(self):
        rows = step("readJsonLines", path=str(data := self.write("in", "")), follow=True)
        ear = self.launch(self.pipeline("ear", read=step("subscribe", stream="s", endAfterPublishers=1), out=step("print", "read")),
                          "-D", "osprey.discovery.mode=poll", "-D", "osprey.discovery.interval=300ms")
        self.until(lambda: list(self.folder.glob("run/discovery/streams/s/subscribers/*~")))
        file = self.pipeline("feed", read=rows, all=step("distinct", "read", by="n", within="1h"), out=step("publish", "all", stream="s"))
        publisher = self.launch(file, "--checkpoint-dir", "state")
        for tasks in 2, 3, 1:
            with data.open("a") as text:
                text.write(f'{{"n": {tasks}}}\n')
            self.assertEqual(self.next_line(ear), f"n={tasks}")
            self.osprey("rescale", "feed", tasks)
        self.osprey("drain", "feed")
        self.assertEqual(self.end(ear), ("", ""))
        self.assertNotIn("published", self.end(publisher)[1])

    def test_each_end_says_when_the_other_has_died(self):
        # With a shorter time-out, a stall of the machine can pass for a death.
        short = ["-D", "osprey.discovery.timeout=4s", "-D", "osprey.discovery.interval=100ms"]
        publisher = self.launch(self.pipeline("feed", read=step("readJsonLines", path="-"), out=step("publish", "read", stream="s", waitForSubscribers=2)), *short)
        ears = [self.launch(self.pipeline(name, read=step("subscribe", stream="s"), out=step("print", "read")), *short) for name in "ab"]
        self.feed(publisher, {"n": 1})
        self.assertEqual([self.next_line(ear) for ear in ears], ["n=1"] * 2)
        freeze(ears[0].pid)
        self.feed(publisher, {"n": 2})
        while "has lost a subscriber, with records on their way" not in self.next_line(publisher, publisher.stderr):
            pass
        publisher.kill()
        self.assertIn("before the end of its stream, and may lack records", self.next_line(ears[1], ears[1].stderr))

    def test_keys_are_printed_as_configuration(self):
        keys = self.write("keys.yaml", self.osprey("keys"))
        self.assertRegex(run("alert_feed", "--config", keys, "--print-config").stdout, r'secretKey: "\*\*\*"')
        self.assertIn("not linked to osprey::zookeeper", run("watched", "-D", "osprey.discovery.store=zookeeper://127.0.0.1:1").stderr)


if __name__ == "__main__":
    unittest.main()
