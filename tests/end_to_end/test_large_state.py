"""State that does not fit in memory, and reading the state in a checkpoint."""

import json
import os
import re
import resource
import signal
import subprocess
import unittest

from harness import ROOT, TIMEOUT, program, run
from jobs import JobCase
from pipelines import PipelineCase, step
from watching import WatchCase, defined, operator


def dump(path, name):
    result = run("osprey", "inspect", path, "--dump", name)
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


class OnDisk(PipelineCase):
    def setUp(self):
        super().setUp()
        (self.folder / "tmp").mkdir()
        self.environment["TMPDIR"] = str(self.folder / "tmp")

    def measured(self, *args, name="state"):
        """What the program prints, without any time, and its peak memory in MB."""
        job = self.start(name, *args, env=self.environment)
        output, errors = job.stdout.read().decode(), job.stderr.read()
        _, status, usage = os.wait4(job.pid, 0)
        self.assertEqual(status, 0, errors)
        return output.partition("seconds")[0], usage.ru_maxrss / 1024

    def test_ten_times_the_budget_gives_the_same_answer_in_less_memory(self):
        job = ["random", 1_500_000, 1_500_000, "--parallelism", 2]
        wanted, unlimited = self.measured(*job)
        answer, limited = self.measured(*job, *defined(osprey__state__memory="8MB"))
        self.assertEqual(answer, wanted)
        self.assertLess(limited, unlimited - 30)
        self.assertEqual(list((self.folder / "tmp").iterdir()), [])

    def test_very_many_open_windows_stay_near_the_budget(self):
        self.write("in.csv", "at,key\n" + "".join(f"{second},{second % 7}\n" for second in range(60_000)))
        file = self.pipeline(
            read=step("readCsv", path=str(self.folder / "in.csv")),
            timed=step("eventTime", "read", field="at", epochUnit="1s"),
            counts=step("aggregate", "timed", tumbling="1s", by="key", count="n"),
            out=step("writeCsv", "counts"),
        )
        wanted, unlimited = self.measured("run", file, name="osprey")
        answer, limited = self.measured("run", file, *defined(osprey__state__memory="4MB"), name="osprey")
        self.assertEqual((answer, answer.count("\n")), (wanted, 60_001))
        self.assertLess(limited, unlimited - 15)

    def test_the_example_of_the_manual(self):
        page = (ROOT / "docs/state.md").read_text()
        yaml, commands, shown = (re.search(f"```{language}\n(.*?)```", page, re.DOTALL)[1] for language in ("yaml", "sh", "text"))
        self.write("visits.yaml", yaml)
        self.environment["PATH"] = f"{os.path.dirname(program('osprey'))}:{os.environ['PATH']}"
        smaller = commands.replace("1000000", "100000").replace("16MB", "2MB")
        output = subprocess.check_output(["bash", "-ec", smaller], text=True, timeout=TIMEOUT, **self.options)
        self.assertEqual(output, shown.replace("1000000", "100000").replace("999999", "99999"))

    def test_a_disk_that_is_full_or_unusable_is_named(self):
        def limit_file_size():
            resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)

        job = ["random", 300_000, 300_000, *defined(osprey__state__memory="1MB")]
        result = run("state", *job, preexec_fn=limit_file_size, **self.options)
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stderr, r"cannot keep state in '.*/tmp/osprey-state-.*File too large.*osprey\.state\.dir")
        self.assertEqual(list((self.folder / "tmp").iterdir()), [])
        result = run("state", "random", 1, 1, *defined(osprey__state__dir=self.write("file", "")))
        self.assertIn("/file': Not a directory. Give osprey.state.dir another folder", result.stderr)
        self.assertIn("a size of at least 1KB", run("state", *job[:3], *defined(osprey__state__memory="256")).stderr)

    def test_a_pipelines_keys_and_measures_are_dumped_by_name(self):
        self.write("in.csv", "at,shop,till,amount\n2025-03-14 09:30,north,7,2.50\n2025-03-14 09:31,north,7,4\n")
        file = self.pipeline(
            read=step("readCsv", path="in.csv", follow=True),
            timed=step("eventTime", "read", field="at"),
            totals=step("aggregate", "timed", tumbling="1h", by=["shop", "till"], count="sales", max={"most": "amount"}),
            out=step("writeCsv", "totals", path="out.csv"),
        )
        self.launch(file, "--checkpoint-dir", "state", *defined(osprey__checkpoint__interval="50ms"))
        [line] = self.until(lambda: run("osprey", "inspect", self.folder / "state", "--dump", "totals").stdout.splitlines(), pause=0.05)
        self.assertEqual(json.loads(line)["key"], {"shop": "north", "till": 7})
        self.assertEqual(json.loads(line)["state"], {"count()": 2, "max(amount)": 4})


class Dump(JobCase):
    def test_each_table_of_each_format_version(self):
        for fixture in (ROOT / "tests/recovery/fixtures").glob("version-*"):
            folder = fixture / "checkpoints"
            [file] = json.loads(run("osprey", "inspect", "--json", folder).stdout)["files"]
            entries = {each["name"]: dump(folder, each["name"]) for each in file["operators"]}
            tables = {entry["table"] for lines in entries.values() for entry in lines}
            self.assertLessEqual({"states", "expiry", "keys", "windows", "slices", "lanes", "runs", "left", "held", "state"}, tables)

            counts = {}
            for line in (fixture / "all.txt").read_text().splitlines():
                if line.startswith("count "):
                    _, key, count = line.split()
                    counts[int(key)] = max(int(count), counts.get(int(key), 0))
            self.assertEqual({entry["key"]: entry["state"] for entry in entries["counts"]}, counts)

    def test_states_and_timers_have_their_names(self):
        flags = defined(stop_after=3000, osprey__state__memory="16KB", osprey__batch__size=8)
        self.end(self.launch("write", self.folder, *self.input, *self.checkpointed, *flags))
        keys = [entry for entry in dump(self.checkpoints, "silences") if entry["table"] == "keys"]
        self.assertEqual(sorted(entry["key"] for entry in keys), list(range(23)))
        waiting = [entry for entry in keys if entry["timers"]]
        self.assertEqual([entry["timers"] for entry in waiting], [[entry["state"]["due"]] for entry in waiting])
        self.assertRegex(waiting[0]["timers"][0], r"^1970-01-01T00:00:0\d(\.\d{3})?Z$")
        result = run("osprey", "inspect", self.checkpoints, "--dump", "silence")
        self.assertEqual((result.returncode, result.stdout), (2, ""))
        self.assertRegex(result.stderr, "has no operator 'silence'. It has: .*silences")


class Watching(WatchCase):
    def test_keys_and_bytes_are_shown(self):
        self.serve(*defined(osprey__state__memory="1KB", rate=200))
        status = self.await_status(lambda status: (rank := operator(status, "rank"))["stateKeys"] == 23 and rank["stateDiskBytes"] > 0)
        self.assertGreater(operator(status, "rank")["stateMemoryBytes"], 0)
        metrics = self.fetch("/metrics")[1]
        self.assertEqual(sum(map(int, re.findall(r'osprey_state_keys\{operator="rank".*\} (\d+)', metrics))), 23)
        for name in ("memory", "disk"):
            self.assertIn(f'osprey_state_{name}_bytes{{operator="rank"', metrics)

    def test_without_rocksdb_the_job_fails_at_the_budget(self):
        result = run("watched_without_graphviz", *defined(osprey__state__memory="1KB", rate=200, orders=1000))
        self.assertEqual(result.returncode, 1)
        self.assertIn("has outgrown osprey.state.memory, which is 1KB, and this program cannot move it to disk", result.stderr)


if __name__ == "__main__":
    unittest.main()
