"""The short version of the tests on Flink: the same results, exactly once, and clear failures."""

import base64
import http.server
import json
import os
import re
import signal
import threading

from browser import InBrowser
from flink_case import FlinkCase, defined
from harness import run
from processes import freeze, is_running
from redirector import Redirector
from relay import Relay
from servers import free_ports
from watching import LOG_PIPELINE


class Results(FlinkCase):
    def test_the_lines_the_report_and_flinks_counts_are_as_on_threads(self):
        job = self.submit("collect", *self.input, "--parallelism", 2)
        output, errors = self.end(job)
        self.assert_exact(output)
        lines = len(output.splitlines())
        self.assertEqual(errors, f"even={self.events // 2} collected={lines} seen={lines} restarts=0\n")

        vertices = {each["name"]: each["metrics"] for each in self.cluster.get(f"/jobs/{job.id}")["vertices"]}
        self.assertEqual(vertices["collect"]["read-records"], lines)
        [counts] = [metrics for name, metrics in vertices.items() if name.startswith("counts")]
        self.assertEqual(counts["read-records"], self.events)
        self.assertTrue(any(name.startswith("even -> even-times -> ") for name in vertices), vertices)

    def test_exact_through_a_killed_child_a_killed_task_manager_and_rescaling(self):
        command = ["write", self.folder, *self.input, *self.checkpointed]
        job = self.submit(*command, "--parallelism", 2, "-D", "pause=900ms")
        self.await_checkpoints(job.id, 2)
        os.kill(victim := self.child_running("sessions"), signal.SIGKILL)
        self.await_words(job, rf"process {victim} on \S+, which runs task \d of 2 of 'sessions.*was ended by signal 9")
        self.await_checkpoints(job.id, 2)
        freeze(frozen := self.child_running("joined"))
        self.kill_task_manager(frozen)
        self.until(lambda: not is_running(frozen))
        self.await_words(job, "the job has gone back to its checkpoint")

        for tasks, pause in [(3, "900ms"), (1, "0ms")]:
            self.await_checkpoints(job.id, 2)
            job.send_signal(signal.SIGINT)
            savepoint = re.search("the savepoint is '(.*)'", self.end(job)[1])[1]
            self.assertNotIn("total", (self.folder / "all.txt").read_text())
            job = self.submit(*command, "--parallelism", tasks, "-D", f"pause={pause}", "--from-savepoint", savepoint,
                              "-D", f"osprey.state.memory={'4KB' if tasks == 3 else 'auto'}")
            self.assertIn(f"resuming from '{savepoint}'", job.said)
        self.end(job)
        self.assert_written(self.folder)
        self.assertIn("the job has already finished", self.outcome(*command)[1])


class Watching(InBrowser, FlinkCase):
    def test_the_page_names_the_silent_file_and_shows_how_the_job_ended(self):
        self.write("a.log", "1000\njunk\n2000\n")
        self.write("b.log", "1500\n")
        job = self.submit("run", self.write("logs.yaml", LOG_PIPELINE.replace("*.log", f"{self.folder}/*.log")), "--ui=0", "--parallelism", 2, name="osprey")
        self.visit(self.await_words(job, r"dashboard is at (\S+)")[1])
        self.until(lambda: re.match(r"held by /.*/b\.log, in time", self.figures()["Watermark lag"][1]), pause=0.2)
        self.until(lambda: (self.figures()["Read"][1], self.figures()["Bad"][0]) == ("4 in all", "1"), pause=0.2)
        self.await_texts("#plan .node")
        self.lines("osprey", "drain", job.pid)
        self.end(job)
        self.assertEqual((self.texts("#health"), self.figures()["Written"]), (["finished"], ["3", "in all"]))

    def test_a_finite_control_stream_is_read_first(self):
        self.assertEqual(self.end(self.submit("-D", "job=rules", "--parallelism", 2, name="watched"))[0], "300\n")

    def test_the_osprey_command_sees_the_bottleneck_and_kills_the_job(self):
        job = self.submit("-D", "delays.price=5ms", "--parallelism", 2, name="watched")

        def status():
            return json.loads(run("osprey", "status", "--json", job.pid).stdout)

        self.until(lambda: (status()["bottleneck"] or {}).get("operator") == "price", pause=0.2)
        self.assertGreater(status()["metrics"][0]["value"], 0)
        for command in ["tap", job.pid, "price"], ["set", job.pid, "rate", 1], ["rescale", job.pid, 3]:
            self.assertIn("on Flink", run("osprey", *command).stderr)
        self.lines("osprey", "kill", job.pid)
        self.assertIn("the job has been killed", self.end(job, 1)[1])
        self.await_status(job.id, "CANCELED")


class Redirects(FlinkCase):
    def test_a_job_runs_through_them_and_the_password_stays_with_its_server(self):
        leaders = [Relay(int(self.cluster.url.rsplit(":", 1)[1])) for _ in range(2)]
        self.addCleanup(leaders[1].close)
        other = self.enterContext(Redirector(lambda path: (302, f"http://127.0.0.1:{leaders[0].port}{path}")))
        routes = {"old": (301, "/new/"), "new": (307, f"//{other.address}/")}
        front = self.enterContext(Redirector(lambda path: (routes[path[1:4]][0], routes[path[1:4]][1] + path[5:])))
        self.flink += defined(url=f"http://me:secret@{front.address}/old")
        job = self.echo()
        leaders.pop(0).close()  # the redirects now lead to the other
        job.stdin.write(b"second\n")
        self.assertEqual(self.next_line(job)[:6], "second")
        self.end(job)
        password = f"Basic {base64.b64encode(b'me:secret').decode()}"
        self.assertEqual(set(front.seen), {("/old/config", password), ("/new/config", password)})
        self.assertEqual(set(other.seen), {("/config", None)})

    def test_one_that_leads_nowhere_is_named(self):
        [unused] = free_ports(1)
        guarded = self.enterContext(Redirector(lambda path: (401, "")))
        for location, message in [
            ("config", "redirects more than 10 times"),
            ("ftp://127.0.0.1/config", "redirects to 'ftp://127.0.0.1/config', which is no HTTP address"),
            (f"http://127.0.0.1:{unused}/config", f"(redirected to http://127.0.0.1:{unused}): nothing listens"),
            (f"http://{guarded.address}/config", "wants a user and password, and those in osprey.flink.url are not sent to another server"),
        ]:
            front = self.enterContext(Redirector(lambda path: (308, location)))
            result = run("run_pipelines", "echo", *self.flink, *defined(url=f"me:secret@{front.address}"))
            self.assertEqual(result.returncode, 1)
            self.assertIn(message, result.stderr)
        self.assertEqual(guarded.seen, [("/config", None)])


class Failures(FlinkCase):
    def test_an_exception_is_the_jobs_failure(self):
        job = self.echo(*self.checkpointed)
        job.stdin.write(b"throw\n")
        self.assertRegex(self.end(job, 1)[1], r"^osprey: echo failed: thrown on purpose \(added at \S*run_pipelines.cpp:\d+\)\n$")
        [failure] = self.cluster.get(f"/jobs/{job.id}/exceptions")["exceptionHistory"]["entries"]
        self.assertIn("echo failed: thrown on purpose", failure["stacktrace"])

    def test_a_cluster_that_cannot_take_the_job(self):
        class OldFlink(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response(200 if self.path == "/config" else 404)
                self.end_headers()
                self.wfile.write(b'{"flink-version": "1.18.1"}')

            def log_message(self, *_):
                pass

        old = self.enterContext(http.server.HTTPServer(("127.0.0.1", 0), OldFlink))
        threading.Thread(target=old.serve_forever).start()
        self.addCleanup(old.shutdown)
        [unused] = free_ports(1)
        for flags, status, message in [
            (defined(url=f"me:secret@127.0.0.1:{unused}"), 1, f"cannot reach a Flink cluster at http://127.0.0.1:{unused}: nothing listens"),
            (defined(url=f"127.0.0.1:{old.server_port}"), 1, "runs Flink 1.18.1, and Osprey supports 2."),
            (defined(url=f"127.0.0.1:{old.server_port}/other"), 1, "does not answer as a Flink cluster does"),
            (defined(url="ftp://127.0.0.1"), 2, "expected an address such as"),
            (["--parallelism", 17], 1, "too few slots: the job needs 17 for the tasks of read, and the cluster at"),
            (["--workers", 2], 2, "--workers is for the local engine"),
            (defined(**{"options.execution.checkpointing.unaligned.enabled": "true"}), 2, "Osprey needs it to be false"),
        ]:
            result = run("word_count", *self.flink, *flags)
            self.assertEqual((result.returncode, result.stdout), (status, ""), result.stderr)
            self.assertIn(message, result.stderr)
