"""Drives each of the osprey command's commands against a live job."""

import json
import os
import pty
import signal
import stat
import subprocess
import unittest
from xml.etree import ElementTree

from harness import TIMEOUT, program, run
from processes import freeze, is_running, workers_of
from watching import WatchCase, defined, operator


class OnThreads(WatchCase):
    flags = ["--parallelism", 2]

    def await_back_pressure(self):
        return self.await_status(lambda status: status["bottleneck"] and operator(status, "orders")["blocked"] > 0.25 and operator(status, "price")["recordsQueued"] > 0)

    def assert_shows_back_pressure(self, pattern, *command):
        def check():
            self.await_back_pressure()
            self.assertRegex(self.osprey(*command), pattern)

        self.with_retries(check)

    def test_list_status_and_top_name_the_slow_operator(self):
        job = self.launch(*defined(delays__price="5ms", osprey__name="shop"))

        def status_names_the_causes():
            status = self.await_back_pressure()
            self.assertEqual((status["health"], status["bottleneck"]["operator"]), ("back-pressured", "price"))
            self.assertEqual([task["heldBy"]["operator"] for task in operator(status, "perSecond")["tasks"]], ["perSecond (combiner)"] * 2)
            self.assertEqual(status["watermark"]["heldBy"]["operator"], "time")

        self.with_retries(status_names_the_causes)
        self.assert_shows_back_pressure(rf"{job.pid} +shop +back-pressured", "list")
        self.assertEqual([each["id"] for each in json.loads(self.osprey("--json", "list"))], [str(job.pid)])
        self.assert_shows_back_pressure(r"(?m)^price .*<- bottleneck$", "status", "shop")
        self.assertEqual(self.osprey("status", job.pid, "--tasks").count("\nprice "), 2)
        self.assert_shows_back_pressure(r"OPERATOR.*\nprice ", "top", "--count", 1)

        def top_shows_progress():
            before, after = map(json.loads, self.osprey("top", "--json", "--count", 2, "--interval", "500ms").splitlines())
            self.assertGreater(after["recordsRead"], before["recordsRead"])

        self.with_retries(top_shows_progress)
        self.osprey("set", "delays.price", "0ms")
        self.await_status(lambda status: status["health"] == "healthy")

    def test_plan_is_what_print_dag_prints(self):
        self.launch()
        for format in "text", "dot", "json", "svg":
            self.assertEqual(self.osprey("plan", "--format", format), run("watched", *self.flags, f"--print-dag={format}").stdout)
        self.assertIn("stages", json.loads(self.osprey("plan", "--json")))
        logical = ElementTree.fromstring(self.osprey("plan", "--format=svg", "--view=logical"))
        self.assertIn("GroupBy", "".join(logical.itertext()))

    def test_tap_shows_every_record_below_its_rate_and_a_sample_above(self):
        self.launch(*defined(rate=200, note="\x1b[2Jtwo\nlines"))
        tries = []

        def shows_every_record():
            """A job discards the samples that are not fetched within half a second, so a stalled one leaves a gap."""
            tries.append([line.split()[:3] for line in self.osprey("tap", "check", "--count", 30, "--rate", 1000).splitlines()])
            numbers = [int(row[0]) for row in tries[-1]]
            self.assertEqual(numbers, list(range(numbers[0], numbers[0] + 30)))

        self.with_retries(shows_every_record)
        for rows in tries:
            self.assertEqual(rows, [[str(n), f"shop{n % 23}", r"\x1b[2Jtwo\nlines"] for n in sorted({int(row[0]) for row in rows})])
        self.osprey("tap", "ledger", "--json", "--count", 5, "--output", file := self.folder / "tapped")
        for number, rank in (json.loads(line)["record"].split() for line in file.read_text().splitlines()):
            self.assertEqual(int(number) // 23, int(rank))
        self.assertEqual(len(file.read_text().splitlines()), 5)
        self.with_retries(lambda: self.assertIn("some records are left out", run("osprey", "tap", "check", "--rate", 5, "--count", 15, env=self.environment).stderr))
        self.assertIn("did you mean 'check'?", self.osprey("tap", "chek", status=2))

    def test_set_reaches_the_tasks_and_a_wrong_value_changes_nothing(self):
        job = self.launch()
        self.assertEqual(self.osprey("set", "note", "[changed]"), 'note: "[changed]"\n')
        self.until(lambda: "[changed]" in self.osprey("tap", "price", "--count", 1))
        self.assertIn("a rate cannot be negative", self.osprey("set", "rate", "-1", status=2))
        self.assertIn("expected a duration", self.osprey("set", job.pid, "delays.price", "5", status=2))
        self.assertIn("It has rate, note", self.osprey("set", "orders", "5", status=2))
        self.assertEqual(self.osprey("get", "rate"), "1000\n")
        self.assertEqual(self.osprey("get", job.pid), self.osprey("get"))
        self.assertEqual(json.loads(self.osprey("get", "--json", job.pid, "rate")), {"rate": "1000"})

    def test_a_map_is_replaced_whole_and_a_dotted_key_changes_one_entry(self):
        self.launch(*defined(job="nested"))
        self.assertEqual(self.osprey("set", "limits", "{cpu: 5, a.b: 6}"), "limits: {a.b: 6, cpu: 5}\n")
        self.assertEqual(self.osprey("get", "limits"), "{a.b: 6, cpu: 5}\n")
        for key, value in ("limits.net", 7), ("limits.cpu", 8), ("hosts.db.local.limits", "{x: 1}"), ("hosts.db.local.limits", "{y: 2}"), ("hosts.web.port", 81):
            self.osprey("set", key, value)
        self.assertIn("nothing reads hosts.web.prot", self.osprey("set", "hosts.web.prot", 1, status=2))
        self.assertIn("expected a whole number", self.osprey("set", "limits.cpu", "many", status=2))
        self.assertEqual(self.osprey("get", "limits.cpu"), "8\n")
        seen = "{a.b: 6, cpu: 8, net: 7} {db.local: (5432, {y: 2}), web: (81, {})}\n"
        self.until(lambda: self.osprey("tap", "seen", "--count", 1) == seen)

    def test_a_dotted_key_keeps_the_entries_whose_names_start_alike(self):
        self.launch(*defined(job="nested"))
        for key, value in ("limits", "{a: 1}"), ("limits.a.b", 2), ("limits.x.y", 3), ("limits.x", 4), ("hosts", "{a: {port: 1}, a.b: {port: 2}}"), ("hosts.a", "{port: 6}"):
            self.osprey("set", key, value)
        self.assertIn("is not a property", self.osprey("set", "limits.", 1, status=2))
        seen = "{a: 1, a.b: 2, x: 4, x.y: 3} {a: (6, {}), a.b: (2, {})}\n"
        self.until(lambda: self.osprey("tap", "seen", "--count", 1) == seen)

    def test_rescale_under_load_leaves_exact_output(self):
        job = self.launch(*self.checkpointed, "--config", self.write("job.yaml", "rate: 1e6\ndelays.price: 200us"))
        self.write("job.yaml", "[edited, and broken")
        self.osprey("set", "note", "kept")
        for parallelism in 4, 1, 3:
            written = self.await_status(lambda status: operator(status, "ledger")["recordsIn"] > 300)["recordsWritten"]
            self.assertIn(f"parallelism {parallelism}", self.osprey("rescale", parallelism))
            status = self.status()
            self.assertEqual(len(operator(status, "rank")["tasks"]), parallelism)
            self.assertGreaterEqual(min(status["recordsWritten"], status["metrics"][0]["value"]), written)
        self.assertIn(" kept ", self.osprey("tap", "price", "--count", 1))
        self.assertEqual(self.osprey("drain"), f"job {job.pid} is finished\n")
        self.end(job)
        self.assert_ranked()
        self.assertTrue(json.loads(self.osprey("inspect", "--json", self.checkpoints))["finished"])

    def test_savepoint_stop_and_inspect(self):
        job = self.launch(*self.checkpointed)
        self.await_status(lambda status: operator(status, "rank")["stateBytes"] > 0)
        self.assertEqual(self.osprey("savepoint", "--to", "mine", cwd=self.folder), f"{self.folder}/mine\n")
        self.assertIn("replaces nothing", self.osprey("savepoint", "--to", self.folder / "mine", status=1))
        own = json.loads(self.osprey("savepoint", "--json"))["savepoint"]
        self.assertIn(own, self.osprey("inspect", self.checkpoints))
        self.assertRegex(self.osprey("inspect", self.folder / "mine"), r"\nrank +MapWithState\w+ +2 ")
        self.assertEqual(self.osprey("stop"), f"job {job.pid} is suspended\n")
        self.end(job)
        orders = len(self.output.read_text().splitlines()) + 100
        self.lines("watched", *self.flags, *self.checkpointed, *defined(orders=orders), env=self.environment)
        self.assert_ranked(orders)

    def test_kill_takes_no_checkpoint_and_the_job_resumes(self):
        job = self.launch(*self.checkpointed)
        status = self.await_status(lambda status: status["checkpoints"]["completed"] > 1)
        workers = workers_of(job)
        self.osprey("kill", job.pid)
        self.assertIn("the job has been killed", self.end(job, 1))
        self.assertFalse(any(map(is_running, workers)))
        self.assertFalse(json.loads(self.osprey("inspect", "--json", self.checkpoints))["files"][0]["last"])
        orders = status["recordsRead"] + 20_000
        self.lines("watched", *self.flags, *self.checkpointed, *defined(orders=orders, rate=1e6), env=self.environment)
        self.assert_ranked(orders)

    def test_scaling_follows_the_load(self):
        scaling = defined(osprey__scaling__max=3, osprey__scaling__after="1s", rate=1e5, delays__price="2ms")
        job = self.launch(*self.checkpointed, *scaling)
        self.await_status(lambda status: status["parallelism"] == 3)
        self.assertIn("osprey.scaling allows from 1 to 3", self.osprey("rescale", 4, status=2))
        self.osprey("set", "rate", 20)
        self.osprey("set", "delays.price", "0ms")
        self.await_status(lambda status: status["parallelism"] < 3)
        self.osprey("drain", "--no-wait")
        self.assertIn("the parallelism goes from 2 to 3", self.end(job))
        self.assert_ranked()


class OnWorkers(OnThreads):
    flags = ["--parallelism", 2, "--workers", 2]

    def test_a_lost_worker_is_the_last_error(self):
        job = self.launch(*self.checkpointed, *defined(osprey__checkpoint__interval="1h"))
        self.osprey("set", "note", "kept")
        self.await_status(lambda status: status["recordsRead"] > 500)
        os.kill(workers_of(job)[0], signal.SIGKILL)
        after = self.await_status(lambda status: status["restarts"] == 1 and status["state"] == "running")
        self.assertIn("was ended by signal 9", after["lastError"]["message"])
        self.assertIn(" kept ", self.osprey("tap", "price", "--count", 1))

    def test_a_worker_that_is_stopped_is_named(self):
        worker = self.until(lambda job=self.launch(): workers_of(job))[0]
        self.await_status(lambda status: status["recordsRead"] > 0)
        freeze(worker)
        self.assertRegex(self.await_status(lambda status: status["health"] == "stuck")["summary"], r"Worker \d has not answered")


class FindingJobs(WatchCase):
    def test_a_job_must_be_named_if_several_run(self):
        self.assertIn("no job of this user's is running", self.osprey("status", status=1))
        one, other = self.launch(*defined(osprey__name="one")), self.launch()
        self.assertIn(f"say which: {one.pid} (one), {other.pid} (watched)", self.osprey("stop", status=2))
        self.assertIn("These run:", self.osprey("stop", "three", status=1))
        self.assertIn("found nothing", self.osprey("stop", "", status=2))
        self.assertEqual(self.osprey("stop", "one"), f"job {one.pid} is finished\n")
        other.kill()
        other.wait()
        self.assertEqual(json.loads(self.osprey("list", "--json")), [])
        self.assertEqual(list(self.sockets.iterdir()), [])

    def test_only_the_owner_can_open_the_socket(self):
        job = self.launch()
        self.assertEqual([stat.filemode(path.stat().st_mode) for path in (self.sockets, self.sockets / f"{job.pid}.job")], ["drwx------", "srw-------"])
        self.sockets.chmod(0o755)
        self.assertIn("with mode 700", self.osprey("list", status=1))
        self.assertIn("will not find this job", run("watched", *defined(orders=1), env=self.environment).stderr)

    def test_an_embedded_job_has_a_socket_only_if_asked_and_its_program_is_not_killed(self):
        for mode in "embedded", "embedded-reachable":
            host = self.start("watched", mode, env=self.environment)
            self.assertEqual(self.next_line(host), "started")
        self.assertEqual([job["pid"] for job in json.loads(self.osprey("list", "--json"))], [host.pid])
        self.osprey("kill")
        self.assertEqual(self.next_line(host), "the job has been killed")
        self.assertIsNone(host.poll())

    def test_an_operator_that_hangs_is_the_bottleneck_and_kill_ends_it(self):
        job = self.launch(*defined(delays__parse="1h"))
        self.assertEqual(self.await_status(lambda status: status["bottleneck"])["bottleneck"]["operator"], "parse")
        self.osprey("kill")
        self.end(job, -signal.SIGKILL)


class Refusals(WatchCase):
    def test_wrong_calls(self):
        for args, message in [
            (["statu"], "did you mean status?"),
            (["set", "rate"], "usage: osprey set [OPTIONS] [JOB] KEY VALUE"),
            (["rescale", "many"], "expected a whole number from 1 to 256, found 'many'"),
            (["plan", "--format", "png"], "expected text|dot|json|svg"),
            (["top", "--interval", "5"], "expected a duration"),
            (["list", "--all"], "--all"),
            ([], "osprey [OPTIONS] [SUBCOMMAND]"),
        ]:
            self.assertIn(message, self.osprey(*args, status=2))
        self.assertIn("--rate", self.osprey("tap", "--help"))

    def test_what_needs_checkpoints(self):
        self.launch()
        for args in ["savepoint"], ["rescale", 2]:
            self.assertIn("the job has no --checkpoint-dir", self.osprey(*args, status=1))
        self.assertIn("needs --checkpoint-dir", run("watched", *defined(osprey__scaling__max=4)).stderr)

    def test_a_job_that_reads_stdin_is_rescaled_in_the_middle_of_a_line(self):
        job = self.start("readme", "--checkpoint-dir", self.checkpoints, env=self.environment)
        self.until((self.sockets / f"{job.pid}.job").exists)
        job.stdin.write(b"ERROR a\nERR")
        job.stdin.flush()
        self.osprey("rescale", 2)
        self.assertEqual(job.communicate(b"OR a\n", timeout=TIMEOUT)[0], b"ERROR a 2\n")

    def test_a_job_whose_input_has_moved_is_not_rescaled_and_goes_on(self):
        lines = self.write("log", "ERROR a\n" * 1000)
        job = self.launch("--checkpoint-dir", self.checkpoints, *defined(job="lines", input=lines, delay="50ms", osprey__checkpoint__interval="1h"))
        self.await_status(lambda status: status["recordsWritten"] > 0)
        lines.rename(self.folder / "moved")
        self.assertIn("cannot rescale: cannot resume", self.osprey("rescale", 2, status=1))
        self.osprey("set", "delay", "0ms")
        self.end(job)

    def test_inspect_names_what_is_damaged_or_missing(self):
        self.assertIn("has no checkpoints", self.osprey("inspect", self.folder, status=1))
        self.lines("watched", *self.checkpointed, *defined(orders=10))
        oldest, *_, newest = sorted(self.checkpoints.glob("checkpoint-*"))
        oldest.write_bytes(oldest.read_bytes()[:-1])
        newest.unlink()
        result = run("osprey", "inspect", self.checkpoints)
        self.assertEqual(result.returncode, 1)
        self.assertIn(f"'{oldest}' is damaged", result.stdout)
        self.assertIn(f"'{newest}' is missing", result.stdout)


class InATerminal(WatchCase):
    def completions(self, *words):
        script = 'source <("$1" completion bash); COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _osprey "$1"; printf "%s\\n" "${COMPREPLY[@]}"'
        command = ["bash", "-c", script, "bash", program("osprey"), *words]
        return subprocess.check_output(command, env=self.environment, cwd=self.folder, text=True, timeout=TIMEOUT).splitlines()

    def test_completion_knows_commands_jobs_operators_and_properties(self):
        job = self.launch(*defined(checkName="c $(touch ran)", osprey__name="my job"))
        self.assertEqual(self.completions("st"), ["status", "stop", "streams"])
        self.assertEqual(self.completions("stop", ""), [str(job.pid), r"my\ job"])
        self.assertEqual(self.completions("plan", "--view", "l"), ["logical"])
        self.assertEqual(self.completions("set", r"my\ job", "de"), ["delays.parse", "delays.price"])
        self.assertEqual(self.completions("tap", "c"), [r"c\ \$\(touch\ ran\)"])
        self.assertFalse((self.folder / "ran").exists())

    def test_top_redraws_the_screen_and_leaves_with_the_job(self):
        job = self.launch()
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, theirs)
        top = self.start("osprey", "top", "--interval", "100ms", stdout=theirs, env=self.environment)
        with open(ours, "rb") as screen:
            self.assertTrue(self.next_line(top, screen).startswith("\x1b[H"))
            job.terminate()
            self.assertEqual(top.wait(TIMEOUT), 0)


if __name__ == "__main__":
    unittest.main()
