"""The plugin `match`."""

import json
import re
import signal
import unittest

from harness import ROOT
from pipelines import PipelineCase, step


def where(kind, **more):
    return {"name": kind, "where": f"kind == '{kind}'", **more}


class Match(PipelineCase):
    def operators(self, events, steps, **properties):
        records = [{"t": time, "user": "ann", **({"kind": event} if isinstance(event, str) else event)} for time, event in enumerate(events)]
        return dict(
            read=self.source("in.jsonl", records),
            timed=step("eventTime", "read", field="t", epochUnit="1s"),
            found=step("match", "timed", **{"by": "user", "within": "1min", "steps": steps, **properties}),
        )

    def times(self, operators):
        return [{name: [record["t"] for record in value] for name, value in row.items() if isinstance(value, list)} for row in self.results(**operators)]

    def mistake(self, steps, **properties):
        return self.osprey("check", self.pipeline(**self.operators("", steps, **properties), out=step("print", "found")), status=2)

    def test_the_example_of_the_manual(self):
        page = (ROOT / "docs/patterns.md").read_text()
        yaml, csv, shown = (re.search(f"```{language}\n(.*?)```", page, re.DOTALL)[1] for language in ("yaml", "csv", "json"))
        self.write("logins.csv", csv)
        self.assertEqual(self.osprey("run", self.write("takeovers.yaml", yaml)), shown)

    def test_counts_and_skips(self):
        steps = [where("a", atLeast=1, atMost=2), where("x", atLeast=0), where("b")]
        longest, first, second = ({"a": a, "x": [], "b": [2]} for a in ([0, 1], [0], [1]))
        self.assertEqual(self.times(self.operators("aab", steps)), [longest])
        self.assertEqual(self.times(self.operators("aab", steps, skip="toNext")), [longest, second])
        self.assertCountEqual(self.times(self.operators("aab", steps, skip="none")), [longest, first, second])

    def test_having_sees_the_last_record_of_a_step_that_repeats(self):
        steps = [{"name": "low"}, {"name": "up", "how": "next", "having": "p > (up.p or low.p)", "atLeast": 3, "consecutive": True}]
        self.assertEqual(self.times(self.operators([{"p": p} for p in (5, 9, 8, 9, 10, 250, 7)], steps)), [{"low": [2], "up": [3, 4, 5]}])

    def test_having_takes_any_letter_case_and_names_the_values_that_it_fails_for(self):
        events = [{"v": 5}, {"v": "many"}, {"v": 5}, {"v": 6}]
        steps = [{"name": "a", "where": "t == 0"}, {"name": "b", "having": "v + 0 > A.v"}]
        self.assertEqual(self.times(self.operators(events, steps, skipBadRecords=True)), [{"a": [0], "b": [3]}])
        self.assertRegex(self.osprey("run", self.pipeline(**self.operators(events, steps), out=step("print", "found")), status=1), "at the step 'b', .* A.v='5' v='many'")

    def test_side_outputs(self):
        operators = self.operators([{"n": 1}, {"n": "many"}, {"n": 2}], [{"name": "a", "where": "n + 0 == 1"}, where("b")])
        self.assertEqual(self.times(operators | {"bad": step("writeJsonLines", "found.badRecords", path="bad.jsonl"), "all": step("print", "found"),
                                                 "left": step("shuffle", "found.timedOut")}), [{"a": [0], "b": []}])
        self.assertIn("many", (self.folder / "bad.jsonl").read_text())
        self.assertIn("found failed: the expression", self.osprey("run", self.pipeline(**operators, out=step("print", "found")), status=1))

    def test_the_limit_names_the_key(self):
        operators = self.operators("a" * 500, [where("a", atLeast=1), where("b")], skip="none", within="1h")
        self.assertRegex(self.osprey("run", self.pipeline(**operators, out=step("print", "found")), status=1), "the key {user: 'ann'} has more than .* the step 'b'")

    def test_mistakes_are_found_before_the_job_runs(self):
        for steps, cause in [
            ([where("a", how="notNext")], "the first step must take a record"),
            ([where("a"), where("a")], "two steps are named 'a'"),
            ([where("a"), where("b", how="then")], "how: then, which is not one of next, followedBy"),
            ([where("start")], "two fields 'start'"),
            ([{"name": "a", "where": "kind = 1"}], "the step 'a': "),
            ([{"name": "a", "were": "kind == 1"}], "were"),
            ([where("a"), {"name": "b", "where": "host ~= a.host"}], "Move that test to having"),
            ([where("a"), where("b", having="a[1].host == host")], "only as in a.FIELD"),
            ([where("USER")], "two fields"),
            ([where("a", having="host ~= b.host"), where("b")], "having uses b.host, but that step has no record by then"),
        ]:
            with self.subTest(cause):
                self.assertIn(cause, self.mistake(steps))

    def test_a_suspended_job_goes_on_with_its_partial_matches_but_not_with_other_steps(self):
        def job(steps):
            return self.pipeline(
                read=step("readJsonLines", path="-"),
                timed=step("eventTime", "read", field="t", epochUnit="1s", outOfOrder="0s"),
                found=step("match", "timed", by="user", within="1min", steps=steps),
                out=step("writeJsonLines", "found"),
            )

        flags = ["--checkpoint-dir", "state"]
        running = self.launch(job([where("a"), where("b")]), *flags)
        self.feed(running, *({"t": t, "user": user, "kind": kind} for t, (user, kind) in enumerate(["1a", "2a", "2b", "3x"])))
        self.assertEqual(json.loads(self.next_line(running))["user"], "2")
        running.send_signal(signal.SIGTERM)
        running.wait()
        self.assertIn('"attempts"', self.osprey("inspect", "state", "--dump", "found"))
        last = json.dumps({"t": 9, "user": "1", "kind": "b"})
        self.assertIn("found", self.osprey("run", job([where("a"), where("b", how="next")]), *flags, input=last, status=1))
        [line] = self.osprey("run", job([where("a"), where("b")]), *flags, "--parallelism", 3, input=last).splitlines()
        self.assertEqual([json.loads(line)[name][0]["t"] for name in "ab"], [0, 9])


if __name__ == "__main__":
    unittest.main()
