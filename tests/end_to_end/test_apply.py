"""Changes the plan of a running job, with osprey apply and with --take-over."""

import json
import os
import random
import signal
import threading
import time
import unittest
from collections import Counter

import zmq
from harness import TIMEOUT, run
from jobs import JobCase
from pipelines import PipelineCase, step
from processes import freeze
from test_zmq import free_port
from web_server import WebServer

STDIN = step("readJsonLines", path="-")


class Apply(PipelineCase):
    def running(self, *flags, **operators):
        job = self.launch(self.pipeline(**operators), "--checkpoint-dir", "state", *flags)
        self.until(lambda: (self.folder / f"run/{job.pid}.job").exists() or job.poll() is not None)
        return job

    def apply(self, *flags, status=0, **operators):
        return self.osprey("apply", "job", self.pipeline("new", **operators), *flags, status=status)

    def firsts(self, least=0, **more):
        """Prints the first record of each key."""
        return dict(read=STDIN, large=step("filter", "read", field="n", atLeast=least), firsts=step("distinct", "large", by="key", within="1h"),
                    out=step("print", "firsts"), **more)

    def check_line(self, job, records, line):
        self.feed(job, *[{"key": key, "n": n} for key, n in records])
        self.assertEqual(self.next_line(job), line)

    def test_the_changes_are_shown_and_the_state_and_stdin_are_kept(self):
        job = self.running(**self.firsts(old=step("writeJsonLines", "read", path="old")))
        self.check_line(job, [("a", 1)], "key=a n=1")
        changed = self.firsts(5, copy=step("writeCsv", "read", path="copy"))
        rows = json.loads(self.apply("--dry-run", "--json", **changed))["operators"]
        self.assertEqual({row["id"]: (row["change"], row["state"], row["properties"]) for row in rows if row["id"] not in ("read", "out")}, {
            "large": ("changed", None, ["atLeast"]), "firsts": ("unchanged", "kept", []), "copy": ("added", "new", []), "old": ("removed", "dropped", [])})
        self.check_line(job, [("b", 2)], "key=b n=2")
        self.assertFalse((self.folder / "copy").exists())

        job.stdin.write(b'{"key": "half a ')
        job.stdin.flush()
        self.assertRegex(self.apply(**changed), r"large +changed .*atLeast(.|\n)*goes on with the new plan")
        job.stdin.write(b'line", "n": 5}\n')
        self.check_line(job, [("a", 9), ("c", 4)], "key=half a line n=5")
        self.assertIn("has this plan already", self.apply(**changed))
        self.assertEqual(self.end(job)[0], "")
        self.assertEqual((self.folder / "copy").read_text(), "key,n\nhalf a line,5\na,9\nc,4\n")
        self.assertEqual((self.folder / "old").read_text().count("\n"), 2)

    def test_a_plan_that_is_wrong_does_not_fit_or_fails_to_start_leaves_the_old_one_running(self):
        for flags in [], ["--workers", 2, "--checkpoint-dir", "other"]:
            job, good = self.running(*flags, **self.firsts()), self.firsts()
            renamed = {**good, "seen": good["firsts"], "out": step("print", "seen")}
            del renamed["firsts"]
            for number, (operators, status, cause) in enumerate([
                ({**good, "large": step("filtr", "read")}, 2, "filtr"),
                ({**good, "firsts": step("aggregate", "large", by="key", count="n")}, 1, "firsts"),
                (renamed, 1, "give it the id firsts again"),
                ({**good, "copy": step("writeJsonLines", "read", path="job.yaml/copy")}, 1, "job.yaml"),
            ]):
                self.check_line(job, [(number, 1)], f"key={number} n=1")
                self.assertIn(cause, self.apply(**operators, status=status))
                self.check_line(job, [(number, 2), (f"new{number}", 3)], f"key=new{number} n=3")
            fixed = self.write("fixed.yaml", json.dumps({"operators": good, "osprey.restart.limit": 1}))
            self.assertIn("osprey.restart.limit cannot change", self.osprey("apply", "job", fixed, status=2))
            self.end(job)

    def test_a_source_that_gets_another_path_leaves_its_old_file(self):
        def plan(path):
            return dict(read=step("readJsonLines", path=path, follow=True), timed=step("eventTime", "read", field="n", epochUnit="1s", outOfOrder="0s"),
                        count=step("aggregate", "timed", tumbling="10s", sum={"sum": "n"}), out=step("writeJsonLines", "count"))

        old = self.write("old", '{"n": 1}\n{"n": 11}\n')
        job = self.running(**plan("old"))
        self.assertEqual(json.loads(self.next_line(job))["sum"], 1)
        self.apply(**plan(str(old)))
        self.write("new", '{"n": 12}\n')
        self.apply(**plan("new"))
        for name, n in ("old", 13), ("new", 25):
            with open(self.folder / name, "a") as file:
                file.write(f'{{"n": {n}}}\n')
            time.sleep(0.2)
        self.assertEqual(json.loads(self.next_line(job))["sum"], 23)

    def test_it_needs_checkpoints(self):
        job = self.launch(self.pipeline(**self.firsts()))
        self.check_line(job, [("a", 1)], "key=a n=1")
        self.assertIn("has no --checkpoint-dir", self.apply(**self.firsts(1), status=1))

    def test_sockets_subscribers_and_requests_lose_and_repeat_nothing_under_load(self):
        context, ports, server = zmq.Context.instance(), [free_port(), free_port()], self.enterContext(WebServer())
        push, pull = context.socket(zmq.PUSH), context.socket(zmq.PULL)
        for socket, port in zip((push, pull), ports):
            self.addCleanup(socket.close, 0)
            socket.rcvtimeo = socket.sndtimeo = TIMEOUT * 1000
            socket.rcvhwm = 0
            socket.connect(f"tcp://127.0.0.1:{port}")

        def plan(version):
            return dict(read=step("readZmq", endpoint=ports[0], bind=True, endAt="END", format="json"),
                        tag=step("compute", "read", fields={"version": str(version)}),
                        out=step("writeZmq", "tag", endpoint=ports[1], bind=True, format="json"),
                        feed=step("publish", "tag", stream="s", waitForSubscribers=1), post=step("writeHttp", "tag", url=server.url, batch=50))

        ear = self.launch(self.pipeline("ear", read=step("subscribe", stream="s", endAfterPublishers=1), out=step("writeJsonLines", "read", path="heard")))
        job, sent, stops = self.running(**plan(0)), [], threading.Event()

        def send():
            while not stops.wait(0.0005):
                push.send_json({"n": len(sent)})
                sent.append(len(sent))
            push.send(b"END")

        (sender := threading.Thread(target=send)).start()
        self.addCleanup(stops.set)
        received = [pull.recv_json()]
        for version in range(1, 6):
            self.apply(**plan(version))
            while received[-1]["version"] < version:
                received.append(pull.recv_json())
        stops.set()
        sender.join()
        received += [pull.recv_json() for _ in sent[len(received) :]]
        self.end(job)
        self.assertEqual(self.end(ear), ("", ""))
        self.assertEqual([each["n"] for each in received], sent)
        self.assertEqual([json.loads(line) for line in (self.folder / "heard").read_text().splitlines()], received)
        self.assertEqual([record for request in server.requests for record in request.json], received)

    def test_counts_are_exact_when_the_job_is_killed_while_its_plan_changes(self):
        chance, log, total = random.Random(1), self.write("in", ""), 9 * 1234

        def plan(version):
            return dict(read=step("readJsonLines", path=str(log), follow=True), tag=step("compute", "read", fields={"version": str(version)}),
                        timed=step("eventTime", "tag", field="n", epochUnit="1s", outOfOrder="0s"),
                        count=step("aggregate", "timed", by="key", tumbling="100s", count="records"), out=step("writeJsonLines", "count", path="out"))

        def append(part):
            with log.open("a") as file:
                file.write("".join(f'{{"n": {n}, "key": {n % 7}}}\n' for n in range(part * 1234, (part + 1) * 1234)))

        for version in range(8):
            job = self.running("--workers", chance.choice([0, 2]), "--parallelism", chance.randint(1, 3), **plan(version))
            append(version)
            self.apply(**plan(-1))
            command = self.start("osprey", "apply", "job", self.pipeline("next", **plan(-2)), **self.options)
            time.sleep(chance.uniform(0, 0.1))
            job.kill()
            job.wait()
            command.wait(TIMEOUT)
        job = self.running(**plan(0))
        append(8)  # so that the output of the killed job cannot end the wait
        self.until(lambda: (self.folder / "out").read_text().count("\n") == total // 100 * 7)
        self.osprey("drain")
        self.end(job)
        counts = sorted((row["key"], row["records"]) for row in map(json.loads, (self.folder / "out").read_text().splitlines()))
        self.assertEqual(counts, sorted((key, count) for (key, _), count in Counter((n % 7, n // 100) for n in range(total)).items()))


class TakeOver(JobCase):
    def setUp(self):
        super().setUp()
        self.command = ["write", self.folder, *self.input, *self.checkpointed]
        self.old = self.launch(*self.command, "-D", "pause=200ms")
        self.await_checkpoints(2)

    def test_a_new_process_goes_on_with_the_job(self):
        new = self.launch(*self.command, "--take-over", self.old.pid, "-D", "extra_steps=1", "--parallelism", 3, "--workers", 2)
        self.assertIn("another process has taken the job over", self.end(self.old)[1])
        self.assertIn(f"has taken over {self.old.pid}", self.end(new)[1])
        self.assert_written(self.folder)

    def test_a_lost_worker_is_replaced_if_the_old_process_has_died(self):
        new = self.launch(*self.command, "--take-over", self.old.pid, "--workers", 2, "-D", "pause=20ms")
        worker = self.await_workers(new, 2)[0]
        freeze(worker)  # so that the new process cannot store a checkpoint
        self.old.kill()
        self.old.wait()
        os.kill(worker, signal.SIGKILL)
        self.assertIn("the job goes back to its checkpoint", self.end(new)[1])
        self.assert_written(self.folder)

    def test_one_that_cannot_start_leaves_the_old_one_running(self):
        for output, flags, cause in [
            (self.folder, ["--checkpoint-dir", self.folder / "other"], "must be given that job's --checkpoint-dir"),
            (self.folder, ["-D", "newer_state=false"], "it has state for "),
            (self.write("plain", "") / "below", ["--workers", 2], "plain/below"),
        ]:
            self.assertIn(cause, self.end(self.launch("write", output, *self.command[2:], "--take-over", self.old.pid, *flags), 1)[1])
            self.await_checkpoints(2)
        self.end(self.launch(*self.command, "--take-over", self.old.pid))
        self.assert_written(self.folder)

    def test_a_job_that_reads_stdin_is_not_taken_over_and_a_program_takes_no_pipeline(self):
        flags = ["echo", "--checkpoint-dir", self.folder / "echo"]
        echo = self.launch(*flags)
        self.until((self.folder / f"run/{echo.pid}.job").exists)
        self.assertIn("read would not go on in another process", self.end(self.launch(*flags, "--take-over", echo.pid), 1)[1])
        self.assertIn("--take-over", run("osprey", "apply", echo.pid, self.write("new.yaml", ""), env=self.environment).stderr)
        self.assertEqual(echo.communicate(b"text\na\n", timeout=TIMEOUT)[0], b"text\na\n")


if __name__ == "__main__":
    unittest.main()
